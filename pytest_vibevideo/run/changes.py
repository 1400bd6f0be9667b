"""Refusing to continue a run under other conditions than it began with, and naming what changed."""

from collections.abc import Sequence

from pytest_vibevideo.agents.system import System
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.listing import first_few
from pytest_vibevideo.llm.prices import LIST_PRICE
from pytest_vibevideo.records.mounts import MountedFiles
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.rollout import BUNDLED_CODE
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.trial.history import History

_WORDS = {
    "system": "system config",
    "mounts": "mounted files",
    "disk": "disk limit",
    BUNDLED_CODE: "code of the baseline or reference",
    "files": "files that it starts with",
    "mcp_servers": "MCP servers",
    "tool_models": "tool models",
    "args": "harness's arguments",
    "pass_env": "variables in pass_env",
    "packages": "the list of packages of {}",
    "image_id": "the image of {}",
    "speech_engine": "the speech engine",
    "gpu_renderer": "the renderer for GPU tasks",
    "price": "the price of {}",
    "api_base": "the api_base of {}",
    "cost_cap": "the cost cap of {}",
    "abilities": "what {} is told of its model",
    "harness": "the harness of {}",
    "panel": "panel {}",
}
"""How messages name the parts of a rollout's key and a run's conditions. Any other key is shown as it is."""


def record_mounts(plan: Plan, systems: Sequence[System]) -> None:
    for system in systems:
        if digests := system.mounted_files(plan.hidden):
            MountedFiles(digests=digests).write(plan.folder.mounted_files(system.name))


def _changed_files(plan: Plan, system: str) -> str:
    before = MountedFiles.read_if_there(plan.folder.mounted_files(system))
    now = MountedFiles(digests=plan.systems[system].mounted_files(plan.hidden))
    names = sorted({name for name, _ in before.digests.items() ^ now.digests.items()}) if before else []
    return f": {first_few(names, 5)}" if names else ""


def refuse_changes(plan: Plan, earlier: Run, run: Run, outdated: dict[str, list[Trial]]) -> None:
    folder, reasons = plan.folder, []
    if any(History.of(folder, trial).counted for trial in earlier.trials):  # else there is nothing to mix with
        before, now = _conditions(earlier), _conditions(run)
        # The first release recorded a list price as its rates, which cannot be told from a price of the user's.
        changed = [key for key, was in before.items() if now[key] not in (was, LIST_PRICE)]
        reasons += [f"{_words(key)} was {before[key]} and is now {now[key]}" for key in changed]
    for part, trials in outdated.items():
        if part == BUNDLED_CODE and not run.panels:  # making them again costs nothing
            continue
        files = _changed_files(plan, trials[0].system) if part == "mounts" else ""
        reasons.append(f"the {_words(part)} changed for {len(trials)} finished rollout(s), such as {trials[0]}{files}")
    if reasons:
        raise InputError(
            f"Continuing {folder.path} would mix conditions or buy rollouts again:\n"
            + "".join(f"  - {reason}\n" for reason in reasons)
            + "Undo the change, leave out --run-dir to start a new run, or add --redo to go ahead. "
            "Earlier attempts are kept either way."
        )


def _conditions(run: Run) -> dict[str, object]:
    conditions: dict[str, object] = dict(run.limits) if run.limits and run.limits.sandbox else {}
    if run.toolchain:
        conditions["toolchain"] = run.toolchain
    conditions |= run.conditions
    conditions |= {f"harness:{name}": system.harness_version for name, system in run.systems.items()}
    return conditions | {f"panel:{name}": (*panel.models, panel.version) for name, panel in run.panels.items()}


def _words(key: str) -> str:
    kind, _, name = key.partition(":")
    return _WORDS.get(kind, kind).format(name)
