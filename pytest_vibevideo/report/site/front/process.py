"""Why each system lost videos, how it made the others, and whether it told the truth."""

from typing import get_args

from markupsafe import Markup

from pytest_vibevideo.analysis.correlation import spearman
from pytest_vibevideo.records.process import FailureCause
from pytest_vibevideo.report.formats import correlated, spaced
from pytest_vibevideo.report.site.axes import Axis, percent_tick
from pytest_vibevideo.report.site.plots import Dot, series, stacked_bars, xy_plot
from pytest_vibevideo.report.site.templating import side_by_side, table, tables
from pytest_vibevideo.report.site.views import ReportView
from pytest_vibevideo.report.tables.process import (
    StatsBySystem,
    claim_tables,
    figure_name,
    median_tables,
    stack_table,
    stats_by_system,
    tool_tables,
)

TITLE = "Process"
ORDER = 65
PUBLIC = True

_COLOURS = {spaced(cause): series(number) for number, cause in enumerate(get_args(FailureCause))} | {
    "unclassified": "muted"
}


def render(report: ReportView) -> Markup | None:
    if not (by_system := stats_by_system(report.board)):
        return None
    stacks = stack_table(report.board)
    return (
        side_by_side(_causes(by_system), _inspection(report, by_system))
        + tables(claim_tables(by_system))
        + table(stacks, folded=len(stacks.rows) > 12)
        + tables((*median_tables(by_system), *tool_tables(by_system)), folded=True)
    )


def _causes(by_system: StatsBySystem) -> Markup | None:
    if not (most := max(stats.causes.total() for stats in by_system.values())):
        return None
    rows = {system: {spaced(cause): n for cause, n in one.causes.most_common()} for system, one in by_system.items()}
    return stacked_bars(rows, "Why final videos were lost", _COLOURS, Axis.around([0, max(most, 4)], "Rollouts"))


def _inspection(report: ReportView, by_system: StatsBySystem) -> Markup | None:
    points = {
        system: (stats.medians["process.looks"], stats.figure)
        for system, stats in by_system.items()
        if "process.looks" in stats.medians and stats.figure is not None
    }
    if len(points) < 2:
        return None
    looks, figures = ({system: point[axis] for system, point in points.items()} for axis in (0, 1))
    label = "Looks at its own frames, in the median rollout"
    if found := spearman(looks, figures):
        label += f". Rank correlation {correlated(found)}"
    dots = [Dot(*point, report.colour(system), system) for system, point in points.items()]
    y = Axis.around(figures.values(), figure_name(report.board), "{:g}".format if report.board.panels else percent_tick)
    return xy_plot(Axis.around([0, *looks.values()], label), y, dots, "Self-inspection against quality")
