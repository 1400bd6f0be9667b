"""The requirements and checks that systems fail, and those on which the verdicts differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_vibevideo.analysis.figures import RequirementFigures
from pytest_vibevideo.analysis.result_set import ResultSet
from pytest_vibevideo.analysis.task_texts import Wording
from pytest_vibevideo.analysis.verdicts import ItemStatus, ItemVerdicts
from pytest_vibevideo.records.run import TaskInfo

_FINDINGS = {"fail", "judges_split", "program_disputed"}

SystemVerdicts = tuple[str, ItemVerdicts]


def failed_requirements(result_set: ResultSet) -> list[RequirementFigures]:
    """The requirements that a judge or a program failed in any playable video, the most failed first."""
    return sorted(_requirements(result_set), key=lambda one: (-one.failures, one.task, one.id))


def _requirements(result_set: ResultSet) -> Iterator[RequirementFigures]:
    by_task: dict[str, dict[str, list[SystemVerdicts]]] = defaultdict(lambda: defaultdict(list))
    folders = {}
    for system in sorted(result_set.systems, key=lambda system: system.name):
        for result, folder in zip(system.results, system.folders, strict=True):
            if result.playable:
                folders[result.trial.task], items = folder, by_task[result.trial.task]
                for name, verdicts in result_set.verdicts(result).items():
                    items[name].append((system.name, verdicts))
    for task, items in by_task.items():
        wordings = result_set.texts(folders[task], task).requirements
        for name, videos in items.items():
            if any(verdicts.status in _FINDINGS for _, verdicts in videos):
                yield _requirement(result_set.tasks[task], name, wordings.get(name), videos)


def _requirement(
    task: TaskInfo, name: str, wording: Wording | None, videos: Sequence[SystemVerdicts]
) -> RequirementFigures:
    systems: dict[ItemStatus, list[str]] = defaultdict(list)
    for system, verdicts in videos:
        systems[verdicts.status].append(system)
    failed, split, disputed = systems["fail"], systems["judges_split"], systems["program_disputed"]
    checks = [verdicts.check.verdict if verdicts.check else verdicts.status for _, verdicts in videos]
    first = videos[0][1]
    return RequirementFigures(
        task=task.id,
        language=task.language,
        id=name,
        title=wording.title if wording else None,
        level="l1" if first.is_l1 else "l2",
        core=wording.core if wording else first.is_core,
        videos=len(failed) + len(split) + len(disputed) + len(systems["pass"]),
        failed=len(failed),
        judges_split=len(split),
        program_disputed=len(disputed),
        failed_by=tuple(dict.fromkeys(failed)),
        disputed_for=tuple(sorted({*split, *disputed})),
        failed_by_all=len({system for system, _ in videos}) > 1
        and (len(failed) == len(videos) or set(checks) == {"fail"}),
    )
