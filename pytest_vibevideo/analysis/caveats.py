"""Why a row of the leaderboard may not compare with the others."""

from collections.abc import Iterator

from pytest_vibevideo.analysis.result_set import ResultSet, SystemResults

_CONDITIONS = (
    "sandbox",
    "toolchain",
    "cpus",
    "memory_bytes",
    "disk_bytes",
    "time_budget_s",
    "network",
    "speech_engine",
    "renderer",
)
_SHARED_PARTS = ("task", "limits", "disk", "video")
"""The parts of a rollout's key that do not describe the system itself."""


class Caveats:
    def __init__(self, result_set: ResultSet) -> None:
        self._is_complete = result_set.is_complete
        self._planned = {result.trial.task for system in result_set.contestants for result in system.results}
        self._values: dict[tuple[str, str], set[object]] = {}
        for system in result_set.contestants:
            for where, value in _conditions(system):
                self._values.setdefault(where, set()).add(value)

    def of(self, system: SystemResults) -> list[str]:
        rollouts = [result.rollout for result in system.results if result.rollout]
        differing = dict.fromkeys(
            where[1] for where, value in _conditions(system) if self._values.get(where, set()) - {value}
        )
        parts = sorted({part for rollout in rollouts for part in rollout.key}.difference(_SHARED_PARTS))
        own_parts = parts if system.info.contestant else ()  # a reference solution is one program for each task
        mixed = [part for part in own_parts if len({rollout.key.get(part, "") for rollout in rollouts}) > 1]
        retried = sum(result.retries for result in system.results)
        mixed += [name for name in _CONDITIONS if name != "time_budget_s" and _varies(system, name)]
        mixed += ["harness_version"] * _varies(system, "harness_version")
        unenforced = sorted({limit for rollout in rollouts for limit in rollout.conditions.unenforced})
        own_tasks = {result.trial.task for result in system.results}
        unchecked = sum(bool(result.playable and not result.checks) for result in system.results)
        waiting = sum(bool(result.playable) and not self._is_complete(result) for result in system.results)
        has_lost = any(result.playable is False for result in system.results)
        others = sorted({name for rollout in rollouts for name in rollout.other_models})
        judgements = [one for result in system.results for one in result.judgements]
        other_judges = sorted({f"{name} for {one.panel}" for one in judgements for name in one.other_models})
        notes = {
            "not a contestant, so never ranked, and shown on its own tasks": not system.info.contestant,
            "made elsewhere, under unknown conditions": system.info.harness == "videos",
            f"{unchecked} video(s) have no L1 result": unchecked,
            f"{waiting} video(s) are not fully measured or judged, so its lost ones weigh too much": waiting
            and has_lost,
            f"ran {len(own_tasks)} of the {len(self._planned)} tasks": system.info.contestant
            and own_tasks != self._planned,
            f"differs from another row in {', '.join(differing)}": differing,
            f"its own rollouts differ in {', '.join(mixed)}": mixed,
            f"its provider says that another model answered: {', '.join(others)}": others,
            f"a judge's provider says that another model answered: {', '.join(other_judges)}": other_judges,
            f"{retried} rollout(s) were made again with --retry-rollout, which can flatter it": retried,
            f"not enforced: {', '.join(unenforced)}": unenforced,
        }
        return [note for note, applies in notes.items() if applies]


def differing_conditions(before: SystemResults, after: SystemResults) -> list[str]:
    """Each condition that differs on a task that both ran, with the first such values."""
    earlier = dict(_conditions(before))
    changes = {"model": (before.info.model, after.info.model), "effort": (before.info.effort, after.info.effort)}
    changes["harness_version"] = before.info.harness_version, after.info.harness_version
    found = {name: f"{name} {old} to {new}" for name, (old, new) in changes.items() if old != new}
    for (task, name), value in _conditions(after):
        if earlier.get((task, name), value) != value:
            found.setdefault(name, f"{name} {earlier[task, name]} to {value}")
    return list(found.values())


def _conditions(system: SystemResults) -> Iterator[tuple[tuple[str, str], object]]:
    """Compared task by task, since a task may set its own time budget."""
    for result in system.results:
        if result.rollout:
            values = {name: getattr(result.rollout.conditions, name) for name in _CONDITIONS}
            for name, value in {**values, "task version": result.rollout.key.get("task")}.items():
                if value is not None:
                    yield (result.trial.task, name), value


def _varies(system: SystemResults, name: str) -> bool:
    """None does not count: a task that forbids narration has no speech engine."""
    return len({getattr(result.rollout.conditions, name) for result in system.results if result.rollout} - {None}) > 1
