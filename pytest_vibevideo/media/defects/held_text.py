"""Text that stays in place, and all that while is cut by the frame, printed over, too faint or too small."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from pytest_vibevideo.media.defects.held_lines import HELD_SAMPLES, STEP_S, HeldLine, held_lines
from pytest_vibevideo.media.defects.wording import is_part_of, letters, quoted
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.defects import Defect, DefectKind

_KINDS: tuple[DefectKind, ...] = ("text_cut_off", "text_overlap", "text_faint", "text_small")
_FIXED_KINDS = ("text_cut_off", "text_small")
"""A line that stays in place cannot lose these, so most of its samples speak for all."""


def find_held_text_defects(file: VideoFile) -> list[Defect]:
    lines = held_lines(file)
    return [defect for kind in _KINDS for defect in _defects(file, kind, lines)]


def _defects(file: VideoFile, kind: DefectKind, lines: list[HeldLine]) -> Iterator[Defect]:
    flawed: list[HeldLine] = []
    legible: list[HeldLine] = []
    for line in lines:
        for is_flawed, samples in _runs(line, kind):
            if is_flawed and len(samples) >= HELD_SAMPLES:
                flawed.append(samples)
            elif sum(not sample.flaws for sample in samples) > 1:
                legible.append(samples)
    if kind != "text_overlap":
        flawed = [run for run in flawed if not any(_makes_up_for(other, run) for other in legible)]
    for group in _groups(flawed):
        longest = max(group, key=len)
        shown = longest[len(longest) // 2]
        others = len({run[0].line.text for run in group if not run[0].line.overlaps(shown.line)})
        more = f" ({others} more {'line is' if others == 1 else 'lines are'} like it)" if others else ""
        yield Defect(
            kind=kind,
            message=f"{quoted(shown.line.text)} {shown.flaws[kind]}{more}",
            span=(group[0][0].time_s, max(run[-1].time_s for run in group)),
            time_s=shown.time_s,
            box=file.region_of([shown.line]),
        )


def _makes_up_for(legible: HeldLine, flawed: HeldLine) -> bool:
    """Text that can be read at another time is dimmed, shrunk or scrolled away on purpose."""
    is_same_sight = (
        legible[0].line.overlaps(flawed[0].line) and flawed[0].time_s <= legible[0].time_s <= flawed[-1].time_s
    )
    return not is_same_sight and is_part_of(letters(flawed[0].line.text), letters(legible[0].line.text))


def _runs(line: HeldLine, kind: DefectKind) -> Iterator[tuple[bool, HeldLine]]:
    """Those with the flaw and those without. Something that passes behind the text can hide it from one sample."""
    flawed = [sample for sample in line if kind in sample.flaws]
    if kind in _FIXED_KINDS and 2 * len(flawed) > len(line):
        yield True, flawed
        return
    has_flaw = [False, *(kind in sample.flaws for sample in line), False]
    is_in_run = [
        now or (before and after) for before, now, after in zip(has_flaw, has_flaw[1:], has_flaw[2:], strict=False)
    ]
    for is_flawed, run in groupby(zip(is_in_run, line, strict=True), key=itemgetter(0)):
        yield is_flawed, [sample for _, sample in run if (kind in sample.flaws) == is_flawed]


def _groups(runs: list[HeldLine]) -> list[list[HeldLine]]:
    """One defect stands for the lines that come and go together, and for one line that OCR read in two ways."""
    groups: list[list[HeldLine]] = []
    for run in sorted(runs, key=lambda run: run[0].time_s):
        if group := next((group for group in reversed(groups) if _belongs(run, group[-1])), None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _belongs(run: HeldLine, earlier: HeldLine) -> bool:
    is_together = all(abs(run[end].time_s - earlier[end].time_s) <= STEP_S for end in (0, -1))
    follows_on = run[0].time_s - earlier[-1].time_s <= 2 * STEP_S and run[0].line.overlaps(earlier[-1].line)
    return is_together or follows_on
