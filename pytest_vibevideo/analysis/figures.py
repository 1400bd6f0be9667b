"""The parts of leaderboard.json. Rates run from 0 to 1, and None is not measured.

docs/reference/metrics.md has the methods.
"""

from typing import Literal

from pytest_vibevideo.records.base import Facts
from pytest_vibevideo.records.sheets import Category

RankingMetric = Literal["score0", "checks_rate"]


class Estimate(Facts):
    value: float
    interval: tuple[float, float] | None = None
    """95%, over the choice of tasks. None with too few tasks."""
    tasks: int
    """How many tasks have a part in it."""


class SystemFigures(Facts):
    """One system in one table."""

    rank: int | None = None
    """Equal for equal figures, and where missing results could reverse the order. None when it is not ranked."""
    system: str
    planned: int
    """Its trials on the table's tasks."""
    complete: int
    """Those of them for which all that the table needs was measured."""
    tasks: int
    """How many tasks the figures cover: for a ranked system, those complete for all ranked systems."""
    figures: dict[str, Estimate] = {}
    """By metric. One that was not measured is absent."""


class Breakdown(Facts):
    by: Literal["set", "category", "language", "panel"]
    name: str
    """Such as `main`, `education`, `lessons`, `zh` or `J1`."""
    planned_tasks: int
    ranked_tasks: int
    systems: tuple[SystemFigures, ...]
    """Best first."""


class SystemPair(Facts):
    """Two ranked systems, in the ranking metric. `first` stands higher on the leaderboard."""

    first: str
    second: str
    difference: Estimate
    """First minus second, paired by task."""
    leads: float | None
    """The probability that the first leads on the population of tasks. None with too few tasks, or if undecided."""
    tied: bool
    """The figures are equal, the interval of their difference holds zero, or the pair is undecided."""
    undecided: bool = False
    """The results that are missing could reverse their order."""
    wins: int
    """Tasks on which the first did better."""
    draws: int
    losses: int


class Correlation(Facts):
    """Spearman's, over systems."""

    rho: float
    p_value: float
    """Two-sided."""
    systems: int


class Reliability(Facts):
    """On the tasks of the row's figures. A rollout passes when its video is playable and fails no L1 check."""

    repeats: int
    """The fewest that any task has."""
    by_repeat: tuple[float | None, ...]
    """The ranking metric from each repeat alone."""
    mean: float | None
    spread: float | None
    """The sample standard deviation of `by_repeat`."""
    pass_at_k: tuple[float, ...]
    """For k from 1 up, the chance that any of k rollouts passes. Empty when a video was never checked."""
    pass_all_k: tuple[float, ...]
    """pass^k: the chance that all k do."""
    did_not_finish: float
    """The share of rollouts with no playable video."""
    timed_out: float
    usd_per_pass: float | None
    """The agent's cost of all rollouts, over those that pass."""


class Spend(Facts):
    usd: float | None
    """None when any part is unknown."""
    known_usd: float
    """The sum of the known parts, which is a lower bound."""
    unknown: int
    """How many parts are unknown."""


class Cost(Facts):
    """The three totals cover all of the system's trials. The ratios cover the row's tasks and the agent alone."""

    agent: Spend
    """The rollouts that count."""
    judges: Spend
    unscored: Spend
    """Attempts that were interrupted, met an error or were replaced."""
    usd_per_point: float | None
    """Of score0, as are the other points."""
    points_per_usd: float | None
    output_tokens: float | None
    """For a rollout."""
    output_tokens_per_point: float | None
    cache_hit: float | None
    """Cache reads over all input tokens."""


class Efficiency(Facts):
    """Cost or time against the ranking metric, for the ranked systems that have both."""

    frontier: tuple[str, ...]
    """Those that no other beats on both, cheapest or quickest first."""
    correlation: Correlation | None


class VerdictAgreement(Facts):
    """On the items that both sides passed or failed."""

    items: int
    agreement: float | None
    kappa: float | None
    """Cohen's. None when both gave one verdict throughout."""
    only_first_passed: int
    only_second_passed: int


class PanelPair(Facts):
    first: str
    second: str
    by_item: VerdictAgreement
    videos: int
    """Those that both scored."""
    by_video: float | None
    """Pearson's r of their overall scores, on the dimensions that both judge."""
    mean_gap: float | None
    """The mean absolute difference of those scores."""
    by_ranking: Correlation | None
    """Of score0."""


class Strictness(Facts):
    """On the videos that every averaged panel scored."""

    panel: str
    videos: int
    score: float | None
    l2_rate: float | None
    strict: float | None
    leniency: float | None
    """Its score less the mean of the panels."""


class SelfPreference(Facts):
    panel: str
    system: str
    """One whose model sits on the panel."""
    videos: int
    gap: float
    """The panel's score for its videos, less the other panels'."""
    excess: float | None
    """That gap less the same gap on the videos of other models: what leniency does not explain."""


class Rescored(Facts):
    system: str
    rank: int | None
    score0: float | None
    """None when no panel is left for it."""
    panels: tuple[str, ...]


class Reranking(Facts):
    systems: tuple[Rescored, ...]
    tau: float | None
    """Kendall's tau-b against the leaderboard."""


class Judges(Facts):
    pairs: tuple[PanelPair, ...]
    strictness: tuple[Strictness, ...]
    spread: float | None
    """A video's highest panel score less its lowest, on average."""
    self_preference: tuple[SelfPreference, ...]
    without_own_model: Reranking | None
    """None when it would leave no panel out for any system."""
    without_own_family: Reranking | None
    """With each panel's leniency taken off first."""


class RequirementFigures(Facts):
    """A rubric item or a check of one task, over the playable videos of all systems."""

    task: str
    language: str
    id: str
    title: str | None
    """None for a check that is no rubric item, and in a public report."""
    level: Literal["l1", "l2"]
    core: bool
    videos: int
    """Those on which a judge or a program passed or failed it."""
    failed: int
    """Those on which all who decided it failed it."""
    judges_split: int
    """Those on which the judges disagree, and no program decided it."""
    program_disputed: int
    """Those on which a judge contradicts the program."""
    failed_by: tuple[str, ...]
    """The systems that made the failed videos."""
    disputed_for: tuple[str, ...]
    failed_by_all: bool
    """Every video of two or more systems failed it, or failed its program's check. The task may be at fault."""

    @property
    def disputes(self) -> int:
        return self.judges_split + self.program_disputed

    @property
    def failures(self) -> float:
        """What "most failed" goes by. A dispute counts half."""
        return self.failed + self.disputes / 2


class Rating(Facts):
    system: str
    elo: Estimate | None
    """None when no chain of votes links it to the largest group of systems."""
    wins: int
    losses: int
    ties: int
    both_bad: int


class GapAgreement(Facts):
    """Votes with a winner whose videos' scores differ by at least `low` and by less than `high`."""

    low: float
    high: float | None
    votes: int
    agreement: float | None


class VoteAgreement(Facts):
    panel: str | None
    """None for the mean of the averaged panels."""
    by_ranking: Correlation | None
    """Of the ratings with `score`, since raters see no lost video."""
    votes: int
    """Those with a winner, on videos whose scores differ."""
    by_pair: float | None
    by_gap: tuple[GapAgreement, ...]
    both_bad_score: float | None
    """The mean score of the videos in pairs called both bad."""
    decisive_score: float | None


class Humans(Facts):
    votes: int
    raters: int
    lapsed: int
    """Votes left out because a video has since been replaced."""
    damaged: tuple[str, ...] = ()
    """The vote files that could not be read, relative to their run folder."""
    ratings: tuple[Rating, ...]
    """Best first."""
    agreement: tuple[VoteAgreement, ...]


class SheetRow(Facts):
    system: str
    repeat: int
    playable: bool | None
    gate_missed: tuple[str, ...]
    rank: int | None = None
    """Only for a contestant that passed the gate."""
    points: float | None = None
    """The median of the judges' totals. None when the last complete round did not see this video."""
    totals: dict[str, int] = {}
    categories: dict[str, float] = {}
    """The median in each. They need not add up to `points`."""
    spread: int | None = None
    """The highest total less the lowest."""
    drift: float | None = None
    """Since the round before."""


class RoundFigures(Facts):
    number: int
    videos: int
    mean_spread: float
    mean_drift: float | None
    """Unsigned, over the videos that were also in the round before."""
    rank_stability: Correlation | None
    """Spearman's, over the same videos. None for fewer than three."""


class SheetTable(Facts):
    """The sheet panel on the videos of one task, run and renderer. Its points enter no other figure."""

    task: str
    renderer: str | None
    judges: dict[str, str]
    categories: tuple[Category, ...]
    contenders: tuple[SheetRow, ...]
    rounds: tuple[RoundFigures, ...]
    """The complete ones. The last gives the points."""
    cost_usd: float | None
    """Of all rounds."""
