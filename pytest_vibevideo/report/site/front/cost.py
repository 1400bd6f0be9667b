"""Cost and time against the ranking figure."""

from collections.abc import Callable, Mapping

from markupsafe import Markup

from pytest_vibevideo.analysis.figures import Efficiency
from pytest_vibevideo.report.formats import amount, clock, dollars
from pytest_vibevideo.report.site.axes import Axis, Scale, dollar_tick, percent_tick
from pytest_vibevideo.report.site.plots import Dot, PlotLine, xy_plot
from pytest_vibevideo.report.site.templating import side_by_side, tables
from pytest_vibevideo.report.site.views import ReportView
from pytest_vibevideo.report.tables.cost import cost_tables
from pytest_vibevideo.report.tables.profiles import METRIC_NAMES

TITLE = "Cost"
ORDER = 70
PUBLIC = True


def render(report: ReportView) -> Markup:
    board = report.board
    ranked = [row for row in board.systems if row.rank]
    costs = {row.system: row.cost_usd for row in ranked if row.cost_usd is not None}
    times = {row.system: row.wall_s for row in ranked if row.wall_s is not None}
    scale: Scale = "log" if costs and 0 < 5 * min(costs.values()) < max(costs.values()) else "linear"
    by_cost = _plot(report, "Cost", costs, board.by_cost, dollars, scale)
    by_time = _plot(report, "Time", times, board.by_time, clock, "time")
    return side_by_side(by_cost, by_time) + tables(cost_tables(board))


def _plot(
    report: ReportView,
    name: str,
    spent: Mapping[str, float],
    found: Efficiency,
    words: Callable[[float], str],
    scale: Scale,
) -> Markup | None:
    if len(set(spent.values())) < 2:
        return None
    metric = report.board.ranked_by
    figures = {row.system: row.figures[metric] for row in report.board.systems if row.system in spent}
    dots = [
        Dot(
            spent[system],
            one.value,
            report.colour(system),
            system,
            f"{system}: {amount(metric, one.value)} for {words(spent[system])}",
            y_interval=one.interval,
        )
        for system, one in figures.items()
    ]
    frontier = PlotLine([(spent[system], figures[system].value) for system in found.frontier], "muted", "dashed")
    label = f"Mean {name.lower()} of a rollout{', log scale' * (scale == 'log')}"
    label += ". Dashed: the Pareto frontier" * (len(found.frontier) > 1)
    ends = (end for one in figures.values() for end in one.interval or (one.value,))
    y = Axis.around(ends, METRIC_NAMES[metric], "{:g}".format if report.board.panels else percent_tick)
    x = Axis.around(spent.values(), label, clock if scale == "time" else dollar_tick, scale)
    return xy_plot(x, y, [frontier, *dots], f"{name} against quality")
