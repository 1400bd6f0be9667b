"""What a section is given: the whole report, or one rollout of it."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pytest_vibevideo.analysis.assembly import build_leaderboard
from pytest_vibevideo.analysis.comparison import Comparison
from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.analysis.metrics import Scores, passes
from pytest_vibevideo.analysis.result_set import ResultSet
from pytest_vibevideo.analysis.task_texts import TaskTexts
from pytest_vibevideo.analysis.verdicts import ItemVerdicts
from pytest_vibevideo.records.base import Record
from pytest_vibevideo.records.faults import Fault
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import TaskInfo
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.report.formats import ABSENT, clock, dollars, percent, points, spaced
from pytest_vibevideo.report.site.names import PAGES, rollout_file
from pytest_vibevideo.report.site.plots import series
from pytest_vibevideo.report.stored_video import aspect_of, stored_video
from pytest_vibevideo.trial.outcome import outcome_of

_NO_TEXTS = TaskTexts()

Kind = TypeVar("Kind", bound=Record)


@dataclass(frozen=True)
class PageContext:
    """All that a rollout's page may know of its report. It has no leaderboard, so the page can be made early."""

    result_set: ResultSet
    """The records: each row's results, the tasks and the panels."""
    folder: Path
    """Where index.html goes. Resolved."""
    public: bool

    def link_to(self, path: Path) -> str:
        """A resolved path in a run, from the folder of index.html."""
        return quote(os.fsencode(os.path.relpath(path, self.folder)))


@dataclass(frozen=True)
class ReportView(PageContext):
    given_board: Leaderboard | None = None
    """Without it, the leaderboard is built when it is first needed."""
    comparison: Comparison | None = None

    @cached_property
    def full_board(self) -> Leaderboard:
        return self.given_board or build_leaderboard(self.result_set)

    @cached_property
    def board(self) -> Leaderboard:
        """As this report may show it."""
        return self.full_board.for_public() if self.public else self.full_board

    @cached_property
    def unranked_rollouts(self) -> list["RolloutPage"]:
        """One for each planned trial, without building the leaderboard. A task's are together, which helps caches."""
        pages = (
            RolloutPage(self, system.name, result, folder)
            for system in self.result_set.systems
            for result, folder in zip(system.results, system.folders, strict=True)
        )
        return sorted(pages, key=lambda page: page.task.id)

    @cached_property
    def systems(self) -> list[str]:
        """In the leaderboard's order."""
        return [row.system for row in self.board.systems]

    @cached_property
    def rollouts(self) -> list["RolloutPage"]:
        """In the leaderboard's order."""
        return sorted(self.unranked_rollouts, key=lambda page: self.systems.index(page.system))

    @cached_property
    def by_task(self) -> dict[str, list["RolloutPage"]]:
        """In order of category."""
        pages = defaultdict(list)
        for page in self.rollouts:
            pages[page.task.id].append(page)
        return dict(sorted(pages.items(), key=lambda entry: (entry[1][0].task.category, entry[0])))

    def colour(self, system: str) -> str:
        """The same in every plot."""
        return series(self.systems.index(system))


@dataclass(frozen=True)
class RolloutPage:
    context: PageContext = field(repr=False)
    system: str
    """The row's name, which has the run's added when several runs repeat a trial."""
    result: Result
    run_folder: Path

    @property
    def task(self) -> TaskInfo:
        return self.context.result_set.tasks[self.result.trial.task]

    @property
    def texts(self) -> TaskTexts:
        """Empty in a public report."""
        return _NO_TEXTS if self.context.public else self.context.result_set.texts(self.run_folder, self.task.id)

    @property
    def label(self) -> str:
        repeat = self.result.trial.repeat
        return f"{self.system}, repeat {repeat}" if repeat > 1 else self.system

    @property
    def verdicts(self) -> dict[str, ItemVerdicts]:
        """By requirement and check. Empty without a playable video, which fails them all for the one reason."""
        return self.context.result_set.verdicts(self.result) if self.result.playable else {}

    @cached_property
    def attempt_folder(self) -> Path | None:
        """Of the attempt that counts. None without one, or when a shared copy of the run lacks it."""
        folder = self.run_folder / self.result.attempt if self.result.attempt else None
        return folder if folder and folder.is_dir() else None

    def record(self, kind: type[Kind], name: str) -> Kind | None:
        """A record in the attempt's folder, if it is there."""
        return kind.read_if_there(self.attempt_folder / name) if self.attempt_folder else None

    @cached_property
    def scan(self) -> Scan | None:
        return self.record(Scan, "scan.json")

    @cached_property
    def file(self) -> str:
        """Its name in the pages folder."""
        return rollout_file(self.system, self.task.id, self.result.trial.repeat)

    @cached_property
    def video(self) -> Path | None:
        return stored_video(self.run_folder, self.result) if self.attempt_folder and not self.is_withheld else None

    @property
    def is_withheld(self) -> bool:
        """A public report leaves out the baseline's video, which shows the brief and reads it aloud."""
        return self.context.public and self.context.result_set.harness_of(self.system) == "baseline"

    @property
    def aspect(self) -> float:
        return aspect_of(self.scan)

    @cached_property
    def video_url(self) -> str | None:
        """From the folder of index.html."""
        if not self.video:
            return None
        if self.context.public:
            return f"{PAGES}/{self.file.removesuffix('.html')}.mp4"
        return self.context.link_to(self.video)

    @cached_property
    def scores(self) -> Scores:
        return self.context.result_set.scores(self.result)

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        return outcome_of(self.result).faults

    @cached_property
    def outcome(self) -> str:
        """As pytest has it, without the user's gates."""
        return "no video" if self.result.playable is False else outcome_of(self.result).verdict.replace("_", " ")

    @property
    def cause(self) -> str:
        """Why the video was lost, in words that quote no agent."""
        if (failure := self.result.failure) and failure.cause != "unclassified":
            return spaced(failure.cause)
        return "the video does not play" if self.result.delivered else "no video file was found"

    @cached_property
    def figure(self) -> float | None:
        return self.context.result_set.video_figure(self.result)

    @property
    def key_figures(self) -> dict[str, str]:
        """The main figures, shown at the top of its page and under its video on the task's page."""
        scores, rollout, checks = self.scores, self.result.rollout, passes(self.result.checks)
        return {
            "Score": points(scores.score),
            "Requirements met": percent(scores.l2_rate),
            "Requirements decided": percent(scores.l2_decided),
            "Checks passed": f"{checks.part:g}/{checks.whole:g}" if checks.whole else ABSENT,
            "Quiz": percent(scores.quiz),
            "Time": clock(rollout.wall_s if rollout else None),
            "Cost": dollars(rollout.cost_usd, rollout.cost_at_least_usd) if rollout else ABSENT,
        }
