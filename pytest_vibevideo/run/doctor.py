"""Whether a run could start here."""

import importlib.util
import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from pytest_vibevideo.agents.catalog import find_system
from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.checks import readiness
from pytest_vibevideo.errors import InputError, VibeVideoError
from pytest_vibevideo.findings import Finding
from pytest_vibevideo.gateway.speech.config import prepare_speech
from pytest_vibevideo.judging.catalog import find_panel, retirements
from pytest_vibevideo.llm.endpoint import resolve
from pytest_vibevideo.llm.keys import read_keys
from pytest_vibevideo.llm.model_table import Retirement, find_retirement
from pytest_vibevideo.run.config import Config, load_config
from pytest_vibevideo.run.models import require_used_prices
from pytest_vibevideo.run.panels import panel_models
from pytest_vibevideo.run.system_status import system_statuses
from pytest_vibevideo.sandbox import choose
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.suite.project import project_suite
from pytest_vibevideo.suite.typos import stray_files

_ROOM_BYTES = 5 * 2**30


@dataclass(frozen=True)
class Diagnosis:
    required: list[Finding]
    """No run can start unless these are ok."""
    optional: list[Finding]
    """A problem with one of these stops only the runs that use it."""
    has_config: bool

    @property
    def is_ready(self) -> bool:
        return all(finding.ok for finding in self.required)


def diagnose(suite: Path | None, config_file: Path | None, project: Path) -> Diagnosis:
    config = _tried("config", lambda: _config(config_file, project))
    required = [
        *choose.diagnose(),
        *readiness.diagnose(),
        _tried("suite", lambda: _suite(suite or project_suite(project, config_file))),
        config,
        _disk(project),
    ]
    return Diagnosis(required, _optional(*load_config(config_file, project)) if config.ok else [], config.ok)


def _disk(project: Path) -> Finding:
    free = shutil.disk_usage(project).free
    if free > _ROOM_BYTES:
        return Finding("disk", True, f"{free / 2**30:.0f} GiB is free.")
    return Finding(
        "disk", False, f"Only {free / 2**30:.1f} GiB is free.", "pass --run-dir on a disk with over 5 GiB free"
    )


def _optional(config: Config, path: Path) -> list[Finding]:
    statuses = system_statuses(config, path)
    presets = ", ".join(one.name for one in statuses if one.name in PRESETS and one.ready) or "No preset"
    configured = {*config.systems, *map(str.lower, config.systems)}
    return [
        _pip(),
        _tried("speech for agents", partial(_speech, config)),
        _tried("prices", partial(_prices, config, path)),
        Finding("presets", True, f"{presets} can run now. `vibevideo systems` says what each one needs."),
        *(Finding(f"system {one.name}", one.ready, one.detail) for one in statuses if one.name in configured),
        *(_tried(f"panel {name}", partial(_panel, name, config)) for name in config.panels),
        *_retirements(config, path),
    ]


def _pip() -> Finding:
    if importlib.util.find_spec("pip"):
        return Finding("harness installs", True, "pip is there to make them.")
    return Finding("harness installs", False, "They need pip, which is not installed.", "python -m ensurepip")


def _speech(config: Config) -> str:
    if config.speech is None:
        return "Kokoro, downloaded for an agent's first task with narration; eSpeak NG if that fails"
    return prepare_speech(config.speech, config.prices).name


def _prices(config: Config, path: Path) -> str:
    require_used_prices(config, path)
    return f"{len(config.prices)} come from the config, and the rest from litellm {version('litellm')}."


def _panel(name: str, config: Config) -> str:
    [models] = panel_models([name], config)
    for endpoint in (member.endpoint for member in models.members):
        if endpoint.retirement:
            endpoint.retirement.refuse_if_past()
        if endpoint.key_env:
            read_keys(endpoint.key_env)
    return ", ".join(models.panel.models)


def _retirements(config: Config, path: Path) -> list[Finding]:
    """One for each model that is retired or soon will be, with all in the config that uses it."""
    users: dict[Retirement | None, list[str]] = defaultdict(list)
    for name in config.systems:
        with suppress(InputError):  # it has a finding of its own
            for model in find_system(name, config.systems, path, config.prices).models:
                users[model.retirement].append(f"the system {name}")
    for name in config.panels:
        with suppress(InputError):
            for retirement in retirements(find_panel(name, config.panels)[1]):
                users[retirement].append(f"the panel {name}")
    for name, table in config.sheet_judges.items():
        with suppress(InputError):
            users[resolve(table).retirement if table.model else None].append(f"the sheet judge {name}")
    if config.speech:
        users[find_retirement(config.speech.engine, config.speech.api_base)].append("speech for agents")
    return [
        Finding("models", False, f"{one} It is used by {' and '.join(names)}.", "name another model in vibevideo.toml")
        for one, names in users.items()
        if one
    ]


def _tried(subject: str, attempt: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, attempt())
    except VibeVideoError as fault:
        return Finding(subject, False, str(fault))


def _suite(root: Path) -> str:
    suite, find_strays = load_suite(root), cache(stray_files)
    for task in suite.tasks.values():
        task.verify(find_strays)
    apart = len(suite.tasks) - len(suite.regular)
    return f"{len(suite.regular)} tasks in {suite.root}" + f", and {apart} to be run only by name" * bool(apart)


def _config(named: Path | None, project: Path) -> str:
    config, path = load_config(named, project)
    return (
        f"{len(config.systems)} system(s) in {path}"
        if path.exists()
        else f"There is no {path.name}, so there are only the bundled systems."
    )
