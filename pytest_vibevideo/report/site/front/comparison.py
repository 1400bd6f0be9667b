"""The run against the one named with --compare-to."""

from functools import partial

from markupsafe import Markup

from pytest_vibevideo.analysis.comparison import SystemComparison
from pytest_vibevideo.analysis.metrics import POINT_METRICS
from pytest_vibevideo.report.comparison import comparison_tables
from pytest_vibevideo.report.formats import amount
from pytest_vibevideo.report.site.axes import Axis, percent_tick
from pytest_vibevideo.report.site.plots import Dot, Lane, Rules, lanes
from pytest_vibevideo.report.site.templating import tables
from pytest_vibevideo.report.site.views import ReportView

TITLE = "Comparison"
ORDER = 15
PUBLIC = True


def render(report: ReportView) -> Markup | None:
    if not report.comparison:
        return None
    passed = report.comparison.passed
    verdict = Markup('<p><span class="badge {}">{}</span></p>').format(
        *(("pass", "every gate passed") if passed else ("fail", "a gate did not pass"))
    )
    return verdict + _plot(report, report.comparison.systems) + tables(comparison_tables(report.comparison))


def _plot(report: ReportView, systems: tuple[SystemComparison, ...]) -> Markup:
    metric = systems[0].gates[0].name
    gaps = {one.system: change.difference for one in systems for change in one.changes if change.metric == metric}
    if not gaps:
        return Markup()
    ends = (end for gap in gaps.values() for end in gap.interval or (gap.value,))
    axis = Axis.around([0, *ends], words="{:+g}".format if metric in POINT_METRICS else partial(percent_tick, sign="+"))
    rows = (
        Lane(
            name,
            [Rules([0]), Dot(gap.value, colour=report.colour(name), x_interval=gap.interval)],
            amount(metric, gap.value),
        )
        for name, gap in gaps.items()
    )
    return lanes(axis, rows, f"Change in {metric}, paired by task")
