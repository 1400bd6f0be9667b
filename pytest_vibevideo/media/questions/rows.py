"""Named things that stand in a row, such as the items on a shelf."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations

from pytest_vibevideo.media.answers import Answer, NotMeasurableError
from pytest_vibevideo.media.matching.places import Place, places_on_screen
from pytest_vibevideo.media.matching.tokens import tokens
from pytest_vibevideo.media.questions.text import TICK_S, require_readable
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.text import Line
from pytest_vibevideo.suite.measures import TextsInRow, quoted

_STEEPEST = 0.7
"""A row that is seen at an angle rises or falls by this much of its width."""
_UNEVEN = 0.25
"""How far from its even place a text may stand, in steps of the row."""
_HELD_TICKS = 3
"""Things pass each other on the way to their places."""
_LISTED = 6


def texts_in_row(measure: TextsInRow, file: VideoFile) -> Answer:
    names = tuple(dict.fromkeys((*measure.texts, *measure.others)))
    for name in names:
        require_readable(name)
    window = file.within_video(measure.between)
    held: dict[tuple[str, ...], None] = {}
    for skim_for in (names[0], None):
        ticks: dict[tuple[str, ...], int] = {}
        before, rows = None, []
        for time_s, lines in file.lines_by_tick(measure.between, skim_for=skim_for, closely=not skim_for):
            if lines != before:
                before, rows = lines, [row for row in rows_of(lines, names) if len(row) == len(measure.texts)]
            ticks = {row: ticks.get(row, 0) + 1 for row in rows}
            held |= dict.fromkeys(row for row in rows if ticks[row] >= _HELD_TICKS)
            if measure.texts in held:
                span = round(time_s - (_HELD_TICKS - 1) * TICK_S, 3), round(time_s + TICK_S, 3)
                return Answer(True, f"in a row from {span[0]:.1f} s", (span,), time_s=time_s)
    # A row that never changes may be a key, beside things whose names cannot be read.
    if len(held) < 2:
        raise NotMeasurableError(
            f"no changing row of {len(measure.texts)} of these names was read", "nobody", (window,)
        )
    return Answer(False, f"the rows are {'; '.join(map(quoted, list(held)[:_LISTED]))}", (window,))


def rows_of(lines: Sequence[Line], names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each whole run of evenly spaced names, from left to right. A sentence that mentions them is no row."""
    words = {token for name in names for token in tokens(name)}
    labels = [line for line in lines if words.issuperset(tokens(line.text))]
    named = {place: name for name in names for place in places_on_screen(labels, name)}

    def onward(first: Place, second: Place, steps: float = 1) -> Place | None:
        """What stands so many steps beyond the second."""
        due = tuple(b + steps * (b - a) for a, b in zip(first, second, strict=True))
        nearest = min(named, key=lambda place: math.dist(place, due))
        return nearest if math.dist(nearest, due) <= _UNEVEN * math.dist(first, second) else None

    for first, second in permutations(named, 2):
        is_level = abs(second[1] - first[1]) < _STEEPEST * (second[0] - first[0])
        if is_level and not onward(second, first) and not onward(first, second, -0.5):
            row = [first, second]
            while following := onward(row[-2], row[-1]):
                row.append(following)
            yield tuple(named[place] for place in row)
