"""Checking a run's models before any call: that they are still served, and have keys and prices."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.agents.system import System
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.gateway.speech.config import SpeechConfig, SpeechEngine
from pytest_vibevideo.judging.catalog import PAPER_PANELS, find_panel, known_panels, paper_panels, retirements
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.judging.sheets import DEFAULT_JUDGES
from pytest_vibevideo.llm.model_table import Retirement, find_retirement, is_listed
from pytest_vibevideo.llm.prices import Price, find_price
from pytest_vibevideo.llm.providers import Model, find_model
from pytest_vibevideo.run.config import Config
from pytest_vibevideo.run.panels import panel_models
from pytest_vibevideo.run.plan import Plan


def require_usable_model(system: System, config: Config) -> None:
    """Raises `InputError` for a model that is retired, or whose spending no cap could hold."""
    table = next((table for name, table in config.systems.items() if name == system.name.partition("@")[0]), None)
    if model := system.model:
        _require_usable(model, is_capped=bool(table and table.cost_cap))
    for tool in system.setup.tool_models:
        _require_usable(tool.model, is_capped=tool.cost_cap_usd is not None)


def _require_usable(model: Model, *, is_capped: bool) -> None:
    if model.retirement:
        model.retirement.refuse_if_past()
    if (model.key_env or is_capped) and not (model.price or model.reports_its_cost):
        raise InputError(
            f"The price of {model.name} is unknown, so no cost cap could hold. Give its input and output rates, in USD "
            f'per million tokens, under [prices."{model.name}"]. They may be 0.'
        )


def speech_retirement(speech: SpeechEngine) -> Retirement | None:
    return find_retirement(speech.engine, speech.api_base)


def require_used_prices(config: Config, config_file: Path) -> None:
    """Refuses a price that names no model in use, since a misspelt name would be silently ignored."""
    models = set(_named_models(config))
    for name, price in config.prices.items():
        if not (is_listed(name) or any(_applies(name, price, model, api_base) for model, api_base in models)):
            names = {short for model, _ in models for short in (model, model.partition("/")[2] or model)}
            [nearest] = difflib.get_close_matches(name, names, n=1, cutoff=0)
            raise InputError(f'{config_file}: [prices."{name}"] names no model in use. The nearest is "{nearest}".')


def model_notices(plan: Plan, systems: Sequence[System], judges: Sequence[Judge]) -> Iterator[str]:
    """What the user should know before the run starts."""
    config = plan.config
    retiring = [model.retirement for system in systems for model in system.models]
    retiring += [speech_retirement(plan.speech)] if systems else []
    for panel in (judge.panel for judge in judges if judge.panel.configured):
        retiring += retirements(find_panel(panel.name, config.panels)[1])
        if panel_models([panel.name], config)[0].panel.version != panel.version:
            yield f"Panel {panel.name} has a new version. Its earlier judgements stand; --redo would buy them again."
    yield from dict.fromkeys(str(one) for one in retiring if one)
    if plan.options.paper_conditions and (lost := what_the_paper_lost(config)):
        yield lost


def what_the_paper_lost(config: Config) -> str | None:
    panels = [name for name in PAPER_PANELS if name not in paper_panels(config.panels)]
    presets = {name: find_model(preset.model).retirement for name, preset in PRESETS.items()}
    retired = {name: one for name, one in presets.items() if one and one.is_past}
    causes = [*(one for name in panels for one in retirements(find_panel(name, config.panels)[1])), *retired.values()]
    if not causes:
        return None
    lost = [*(f"the panel {name}" for name in panels), *(f"the system {name}" for name in retired)]
    return " ".join(
        [
            f"The paper can no longer be reproduced in full, since {' and '.join(lost)} cannot run.",
            *dict.fromkeys(map(str, causes)),
            *(
                ["The paper's scores are means over J1, J2 and J3, so compare with it panel by panel."]
                if panels
                else []
            ),
        ]
    )


def _named_models(config: Config) -> Iterator[tuple[str, str | None]]:
    yield from ((preset.model, None) for preset in PRESETS.values())
    yield (config.speech or SpeechConfig()).engine, None
    for system in config.systems.values():
        yield from [(system.model, system.api_base)] if system.model else []
        yield from ((tool.model, tool.api_base) for tool in system.tool_models.values())
    tables = [*DEFAULT_JUDGES.values(), *config.sheet_judges.values()]
    for name in known_panels(config.panels):
        with suppress(InputError):  # it is refused when it is used
            panel = find_panel(name, config.panels)[1]
            tables += filter(None, (panel, panel.audio))
    yield from ((table.model, table.api_base) for table in tables if table.model)


def _applies(name: str, price: Price, model: str, api_base: str | None) -> bool:
    with suppress(InputError):
        if isinstance(find_model(model, api_base=api_base, prices={name: price}).price, Price):
            return True
    return isinstance(find_price(model, {name: price}), Price)


def require_keys_and_prices(plan: Plan, systems: Sequence[System]) -> None:
    require_used_prices(plan.config, plan.config_file)
    if any(not system.bundled for system in systems) and (retirement := speech_retirement(plan.speech)):
        retirement.refuse_if_past()
    for system in systems:
        try:
            require_usable_model(system, plan.config)
            system.require_keys()
        except InputError as fault:
            raise InputError(f"The system {system.name} cannot run: {fault}") from None
        if system.ceiling_usd(plan.speech) is None and plan.options.max_cost_usd is not None:
            if system.info.model and not system.model:
                raise InputError(f"--max-cost cannot hold for {system.name}, whose calls do not pass the gateway.")
            unpriced = next((model.name for model in system.models if model.price is None), None)
            raise InputError(
                f"--max-cost cannot hold for {system.name}: the price of {unpriced or plan.speech.engine} is unknown. "
                f'Give it under [prices."{unpriced or plan.speech.engine}"] in {plan.config_file}.'
            )
