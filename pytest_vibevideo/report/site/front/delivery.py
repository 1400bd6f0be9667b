"""What the lost videos cost each system, and which checks the others failed."""

from markupsafe import Markup

from pytest_vibevideo.report.formats import percent, points
from pytest_vibevideo.report.site.axes import Axis
from pytest_vibevideo.report.site.plots import Dot, Lane, PlotLine, lanes
from pytest_vibevideo.report.site.templating import tables
from pytest_vibevideo.report.site.views import ReportView
from pytest_vibevideo.report.tables.profiles import delivery_tables

TITLE = "Delivery"
ORDER = 60
PUBLIC = True


def render(report: ReportView) -> Markup:
    return _plot(report) + tables(delivery_tables(report.board))


def _plot(report: ReportView) -> Markup:
    views = [(row, row.score0, row.score) for row in report.board.systems if row.score0 is not None and row.score]
    if all(zeroed == delivered for _, zeroed, delivered in views):
        return Markup()
    rows = []
    for row, zeroed, delivered in views:
        colour = report.colour(row.system)
        marks = (
            PlotLine([(zeroed, 0.5), (delivered, 0.5)], colour),
            Dot(delivered, colour=colour, hollow=True, tip=f"delivered videos: {points(delivered)}"),
            Dot(zeroed, colour=colour, tip=f"all rollouts: {points(zeroed)}"),
        )
        rows.append(Lane(row.system, marks, percent(row.playable)))
    label = "● all rollouts, with 0 for a lost video · ○ delivered videos alone · on the right, the playable share"
    return lanes(
        Axis.around((one for _, *both in views for one in both), label), rows, "What lost videos take from the score"
    )
