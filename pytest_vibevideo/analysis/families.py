"""Each system's score on the generated tasks, by family and level."""

from collections import defaultdict
from collections.abc import Iterator

from pytest_vibevideo.analysis.metrics import mean
from pytest_vibevideo.analysis.result_set import ResultSet
from pytest_vibevideo.records.base import Facts
from pytest_vibevideo.records.result import Result


class FamilyScore(Facts):
    system: str
    family: str
    level: int
    score: float | None
    """The mean over the rollouts that were scored. None when none was."""
    scored: int
    solved: int
    """How many rollouts scored 1."""
    unscored: int
    """Trials that are still to run, or that met a fault which is not the agent's."""


def family_scores(result_set: ResultSet) -> Iterator[FamilyScore]:
    for system in result_set.systems:
        groups: dict[tuple[str, int], list[Result]] = defaultdict(list)
        for result in system.results:
            task = result_set.tasks[result.trial.task]
            if task.family and task.level:
                groups[task.family, task.level].append(result)
        for (family, level), results in sorted(groups.items()):
            scores = [result.figures["task_score"] for result in results if "task_score" in result.figures]
            yield FamilyScore(
                system=system.name,
                family=family,
                level=level,
                score=mean(scores),
                scored=len(scores),
                solved=scores.count(1),
                unscored=len(results) - len(scores),
            )
