"""leaderboard.json: every figure of a report, so that whatever shows it computes nothing."""

from collections import Counter

from pytest_vibevideo.analysis.ab_tests import AbTest
from pytest_vibevideo.analysis.families import FamilyScore
from pytest_vibevideo.analysis.figures import (
    Breakdown,
    Correlation,
    Cost,
    Efficiency,
    Humans,
    Judges,
    RankingMetric,
    Reliability,
    RequirementFigures,
    SheetTable,
    SystemFigures,
    SystemPair,
)
from pytest_vibevideo.analysis.process import ProcessStats
from pytest_vibevideo.records.base import Record
from pytest_vibevideo.records.judgement import Dimension, Panel


class Row(SystemFigures):
    """The plain fields repeat the values of `figures`, which also has their intervals and more metrics."""

    model: str | None
    effort: str | None
    contestant: bool
    rank_range: tuple[int, int] | None
    """The best and the worst place that its ties allow."""
    tied_with: tuple[str, ...]
    errors: int
    """Trials with a fault of ours, the machine's or a provider's."""
    deliver: float | None
    playable: float | None
    l1_rate: float | None
    compliance: float | None
    measured_rate: float | None
    checks_rate: float | None
    score: float | None
    score0: float | None
    dimensions: dict[Dimension, float | None]
    l2_rate: float | None
    strict: float | None
    quiz: float | None
    failed_checks: dict[str, int]
    """How many of its videos failed each L1 check, commonest first."""
    wall_s: float | None
    """The mean of a rollout."""
    cost_usd: float | None
    """The agent's mean cost for a rollout. None when any is unknown."""
    cost_at_least_usd: float | None
    """A lower bound on that mean, when it is unknown and some of its parts are known."""
    cost: Cost
    reliability: Reliability | None
    """None with no complete task."""
    process: ProcessStats | None
    """Over all its rollouts that were observed. None when none was."""
    caveats: tuple[str, ...]
    """Why it may not compare with the other rows."""

    @property
    def label(self) -> str:
        """The same model at another effort is another contestant, so the name always shows it."""
        return f"{self.system} ({self.effort})" if self.effort and f"@{self.effort}" not in self.system else self.system


class CoreItems(Record):
    """The core items in the rubrics of the ranked tasks."""

    total: int
    measured: int
    """Those that a program decides."""


class Leaderboard(Record):
    ranked_by: RankingMetric
    ranked_tasks: tuple[str, ...]
    """The tasks that are complete for every ranked system."""
    panels: tuple[str, ...]
    """The panels that are averaged."""
    dimensions: tuple[Dimension, ...]
    """The dimensions that those panels score."""
    all_panels: tuple[Panel, ...]
    """Each has a breakdown, whether it is averaged or not."""
    systems: tuple[Row, ...]
    """Best first, and the unranked last."""
    pairs: tuple[SystemPair, ...]
    breakdowns: tuple[Breakdown, ...]
    grid: dict[str, dict[str, float | None]]
    """The ranking metric by system, then by each task that is complete for that system."""
    requirements: tuple[RequirementFigures, ...]
    """Those that any video failed in the view of any judge or program, the most failed first."""
    by_cost: Efficiency
    by_time: Efficiency
    quiz_with_score: Correlation | None
    judges: Judges | None
    """None with no panel."""
    humans: Humans | None
    """None with no vote."""
    split_by_renderer: tuple[str, ...] = ()
    """Tasks that are not ranked on, since the systems made them on different renderers."""
    contests: tuple[SheetTable, ...] = ()
    """The sheet panel's tables."""
    families: tuple[FamilyScore, ...] = ()
    """The scores on generated tasks."""
    ab_tests: tuple[AbTest, ...] = ()
    """Each system that extends another, against that one."""
    shard_faults: tuple[str, ...] = ()
    """Gaps and overlaps among the runs that are shards."""
    core_items: CoreItems | None = None
    """None when there are none, or a run did not count them."""

    def for_public(self) -> "Leaderboard":
        """Without the words of agents and rubrics: the names of tools, and the titles of items and categories."""
        rows = (
            row.model_copy(update={"process": row.process and row.process.model_copy(update={"tools": Counter()})})
            for row in self.systems
        )
        requirements = (one.model_copy(update={"title": None}) for one in self.requirements)
        sheets = (
            sheet.model_copy(
                update={"categories": tuple(one.model_copy(update={"title": ""}) for one in sheet.categories)}
            )
            for sheet in self.contests
        )
        return self.model_copy(
            update={"systems": tuple(rows), "requirements": tuple(requirements), "contests": tuple(sheets)}
        )
