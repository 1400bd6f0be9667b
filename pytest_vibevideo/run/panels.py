"""Which of the built-in and configured panels judge a run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.catalog import default_panels, known_panels, paper_panels
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.judging.panel import panel_judge
from pytest_vibevideo.judging.panel_models import PanelModels
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.run.config import Config
from pytest_vibevideo.run.plan import Plan


def builtin_judges(plan: Plan) -> list[Judge]:
    options, config, earlier = plan.options, plan.config, Run.read_if_there(plan.folder.record)
    names = (
        options.panels
        or recorded_panels(earlier, config)
        or (paper_panels(config.panels) if options.paper_conditions else ())
        or default_panels((system.vendor for system in plan.systems.values() if system.vendor), config.panels)
    )
    judges = judges_of(panel_models(names, config), plan.folder.path, options.max_cost_usd)
    return as_recorded(judges, earlier) if earlier and not options.redo else judges


def recorded_panels(run: Run | None, config: Config) -> list[str]:
    """The run's built-in and configured panels.

    An imported panel, or a hook's, is left out even if it shares a name.
    """
    known = {name.lower() for name in known_panels(config.panels)}
    return [name for name, panel in (run.panels if run else {}).items() if panel.configured and name.lower() in known]


def panel_models(names: Iterable[str], config: Config) -> list[PanelModels]:
    found = (PanelModels.find(name, config.panels, config.prices) for name in names)
    return list({models.name: models for models in found}.values())


def judges_of(panels: Sequence[PanelModels], run_folder: Path, max_cost_usd: float | None) -> list[Judge]:
    budget = Budget(run_folder, max_cost_usd)
    return [panel_judge(models, budget) for models in panels]


def as_recorded(judges: Sequence[Judge], run: Run) -> list[Judge]:
    """If a new release changed a panel, the run keeps the old version: its judgements still count, and asking it for
    more is refused.
    """
    return [_frozen(judge, old) if (old := _earlier_release(judge.panel, run)) else judge for judge in judges]


def _earlier_release(panel: Panel, run: Run) -> Panel | None:
    old = run.panels.get(panel.name)
    if not (old and old.configured) or old.version == panel.version:
        return None
    # The first release did not record the user's settings, so only a change of model can be told.
    is_users_change = old.user_settings != panel.user_settings if old.user_settings else old.models != panel.models
    return None if is_users_change else old


def _frozen(judge: Judge, old: Panel) -> Judge:
    def refuse(_: object) -> NoReturn:
        raise InputError(
            f"Panel {old.name} has a new version since this run began, and some videos lack its judgement. Scores of "
            "two versions are never mixed: add --redo to judge every video again. Earlier judgements are kept."
        )

    return replace(judge, panel=old, version=old.version, assess=refuse, verify=refuse)
