"""How often each kind of damage was noticed, against what a clean re-encode alone changes."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from pytest_vibevideo.records.stress import (
    CONTROL,
    ORIGINAL,
    Detection,
    PanelShift,
    StressedVideo,
    StressReport,
    VariantResult,
)

_EVENTS_MOVED_MS = 70
_NARRATION_MOVED_MS = 300
_ROUNDING = 1e-9

Scores = dict[str, float]


def stress_report(
    videos: Sequence[StressedVideo], variants: Iterable[str], panels: Sequence[str], errors: Sequence[str]
) -> StressReport:
    noise = {panel: _noise(_changes(videos, CONTROL, panel)) for panel in panels}
    rows = (_detection(videos, variant, noise) for variant in variants)
    return StressReport(variants=tuple(rows), noise=noise, specimens=tuple(videos), errors=tuple(errors))


def _detection(videos: Sequence[StressedVideo], variant: str, noise: dict[str, float | None]) -> Detection:
    cases = [video.seen for video in videos if {ORIGINAL, CONTROL, variant} <= video.seen.keys()]
    timed = [(seen[ORIGINAL], seen[variant]) for seen in cases if seen[ORIGINAL].offset_ms is not None]
    return Detection(
        variant=variant,
        videos=len(cases),
        checks_caught=sum(bool(_newly_failed(seen, variant)) for seen in cases),
        sync_videos=len(timed),
        sync_moved=sum(_moved(before, after) for before, after in timed),
        sync_lost=sum(after.offset_ms is None for _, after in timed),
        panels={panel: _shift(_changes(videos, variant, panel), level) for panel, level in noise.items()},
    )


def _newly_failed(seen: dict[str, VariantResult], variant: str) -> set[str]:
    """The checks that the variant fails and its original passes.

    One that re-encoding alone breaks, such as a bitrate limit, counts only for the control.
    """
    broken = set(seen[ORIGINAL].passed) & set(seen[variant].failed)
    return broken if variant == CONTROL else broken & set(seen[CONTROL].passed)


def _moved(before: VariantResult, after: VariantResult) -> bool:
    if before.offset_ms is None or after.offset_ms is None:
        return False
    return abs(after.offset_ms - before.offset_ms) > (_NARRATION_MOVED_MS if before.by_narration else _EVENTS_MOVED_MS)


def _changes(videos: Sequence[StressedVideo], variant: str, panel: str) -> list[Scores]:
    changes = []
    for seen in (video.seen for video in videos if {ORIGINAL, variant} <= video.seen.keys()):
        before, after = (seen[name].scores.get(panel, {}) for name in (ORIGINAL, variant))
        changes.append({name: after[name] - before[name] for name in before if name in after})
    return [change for change in changes if "score" in change]


def _noise(changes: Sequence[Scores]) -> float | None:
    sizes = [abs(change["score"]) for change in changes]
    return round(float(np.quantile(sizes, 0.95, method="inverted_cdf")), 9) if sizes else None


def _shift(changes: Sequence[Scores], noise: float | None) -> PanelShift:
    names = dict.fromkeys(name for change in changes for name in change)
    return PanelShift(
        videos=len(changes),
        changes={name: round(fmean(change[name] for change in changes if name in change), 4) for name in names},
        fell=None if noise is None else sum(-change["score"] > noise + _ROUNDING for change in changes),
        rose=None if noise is None else sum(change["score"] > noise + _ROUNDING for change in changes),
    )
