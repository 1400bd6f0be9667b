"""What the report's words mean."""

from markupsafe import Markup

from pytest_vibevideo.analysis.metrics import JUDGED_METRICS
from pytest_vibevideo.report.site.views import ReportView

TITLE = "Terms"
ORDER = 900
PUBLIC = True

METRIC_TERMS = {
    "score0": (
        "Score of all rollouts",
        "Called score0 in the files. The judges' mean over the dimensions of quality, each from 1 to 5, in which a "
        "rollout without a playable video counts as 0.",
    ),
    "score": ("Score of videos", "Called score in the files. The same mean over playable videos alone."),
    "l2_rate": (
        "Requirements met",
        "Called L2. Of the rubric's items that the judges passed or failed, the share that passed. Items that a "
        "judge left unknown are not counted, so the share that was decided stands beneath it.",
    ),
    "strict": (
        "Strict",
        "The share of rollouts in which the judges failed no core requirement. A rollout without a video fails.",
    ),
    "quiz": (
        "Quiz",
        "The share of questions that a model answered rightly from the video alone. A rollout without a video gets 0.",
    ),
    "checks_rate": (
        "Checks",
        "The share of delivery checks and measured checks passed. A rollout without a video fails them all. "
        "On a generated task, delivery checks earn nothing, and each that fails counts as a miss.",
    ),
    "deliver": ("Delivered", "The share of rollouts that left an MP4."),
    "l1_rate": (
        "Delivery checks",
        "Called L1. Programs check that the file is what the task asked for: its size, frame rate, length and sound.",
    ),
    "measured_rate": ("Measured checks", "Requirements that a program can decide, such as words that must be shown."),
}
_GENERAL_TERMS = {
    "Rollout": "One attempt of one system at one task.",
    "Requirement": "An item of a task's rubric. A core one is essential, and the others are details.",
    "Time and cost": "The agent's mean for one rollout, in minutes and at list price, without the judges.",
    "Coverage": "The rollouts that were made and measured, of those planned.",
    "Error": "A fault of the machine, a provider or a judge. It enters no score.",
}


def render(report: ReportView) -> Markup:
    shown = (terms for metric, terms in METRIC_TERMS.items() if report.board.all_panels or metric not in JUDGED_METRICS)
    entries = (Markup("<dt>{}</dt><dd>{}</dd>").format(*term) for term in (*shown, *_GENERAL_TERMS.items()))
    return Markup('<dl class="terms">{}</dl>').format(Markup().join(entries))
