"""A round of the sheet panel: all videos of one task, compared at once under shuffled letters."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median

from pytest_vibevideo.records.base import Facts, Record, Text
from pytest_vibevideo.records.replies import billed_costs
from pytest_vibevideo.records.result import Result, Trial

ROUNDS_FOLDER = "sheet-rounds"
ROUND_FILE = "round.json"
ROUND_REPLIES = "replies"


class SheetEntry(Facts):
    """One video."""

    trial: Trial
    attempt: str
    video_digest: str | None

    @classmethod
    def of(cls, result: Result) -> "SheetEntry | None":
        found = result.rollout and result.rollout.deliverables
        if not (result.playable and result.attempt and found):
            return None
        return cls(trial=result.trial, attempt=result.attempt, video_digest=found.video_digest)


class Category(Facts):
    id: Text
    title: Text
    points: int


class SheetScore(Facts):
    points: dict[str, int]
    """By category."""
    reason: Text


class SheetRound(Record):
    """Written before any judge is asked, and again as their answers come."""

    task: str
    number: int
    renderer: str | None
    """None for videos made elsewhere."""
    terms: str
    """A digest of the judges, the prompt and the sheet. Only rounds on the same terms show a drift."""
    judges: dict[str, str]
    """The model of each."""
    categories: tuple[Category, ...]
    key: dict[str, SheetEntry]
    """By letter. No judge sees it."""
    marks: dict[str, dict[str, SheetScore]] = {}
    """By judge, then by letter."""
    cost_usd: float | None = 0.0

    @property
    def is_complete(self) -> bool:
        """A median of some of the judges is not the panel's."""
        return self.marks.keys() == self.judges.keys()

    def folder(self, run_folder: Path) -> Path:
        return run_folder / ROUNDS_FOLDER / self.task / f"round-{self.number:03}"

    def totals(self, letter: str) -> dict[str, int]:
        return {judge: sum(self.marks[judge][letter].points.values()) for judge in self.judges}

    @property
    def scores(self) -> dict[SheetEntry, float]:
        return {entry: median(self.totals(letter).values()) for letter, entry in self.key.items()}


def read_rounds(run_folder: Path, task: str) -> list[SheetRound]:
    """Oldest first."""
    files = (run_folder / ROUNDS_FOLDER / task).glob(f"round-*/{ROUND_FILE}")
    return sorted(map(SheetRound.read, files), key=lambda one: one.number)


def with_round_costs(results: Mapping[Trial, Result], run_folder: Path, task: str) -> dict[Trial, Result]:
    """The results that took part in a round, each with an equal share of every call of its rounds."""
    shares: dict[Trial, list[float | None]] = defaultdict(list)
    for one in read_rounds(run_folder, task):
        costs = billed_costs(one.folder(run_folder) / ROUND_REPLIES)
        for entry in one.key.values():
            shares[entry.trial] += [cost and cost / len(one.key) for cost in costs]
    return {
        trial: result.model_copy(update={"judge_calls_usd": result.judge_calls_usd | {"sheet panel": tuple(costs)}})
        for trial, costs in shares.items()
        if (result := results.get(trial))
    }


def by_renderer(results: Iterable[Result]) -> dict[str | None, list[Result]]:
    """Groups the results that have a rollout by the renderer that it used."""
    groups = defaultdict(list)
    for result in results:
        if result.rollout:
            groups[result.rollout.conditions.renderer].append(result)
    return groups
