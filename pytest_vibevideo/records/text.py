"""What was read on a video's screen. Times are seconds from the first frame."""

from collections.abc import Iterable

from pytest_vibevideo.records.base import DerivedRecord, Facts, Text

TICKS_PER_S = 12
"""Lines are followed through this many frames a second, and start and end on them."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in heights of the displayed picture."""


class Line(Facts):
    """One line of text, for as long as it was followed."""

    text: Text
    box: Box
    start_s: float
    end_s: float

    def overlaps(self, other: "Line") -> bool:
        """In place."""
        return all(self.box[axis] < other.box[axis + 2] and other.box[axis] < self.box[axis + 2] for axis in (0, 1))


class Second(Facts):
    start_s: int
    looks: int
    """How many times in this second the whole picture was searched, if it had changed."""
    lines: tuple[Line, ...]
    skimmed_for: tuple[Text, ...] = ()
    """If there are any, `lines` has only what could be a part of these texts, and may lack some of that."""
    closely: bool = False
    """Otherwise a line among clutter may be missing, so only this shows that a text is not there."""


class ScreenText(DerivedRecord):
    model: str
    method: int = 0
    seconds: tuple[Second, ...] = ()
    """Only those that somebody asked about."""


def joined(lines: Iterable[Line], moved: float = 0.02) -> list[Line]:
    """Pieces of one line that follow on, and have moved no further than this, become one. In order of appearance."""
    found: list[Line] = []
    current: list[int] = []
    for line in sorted(lines, key=lambda line: (line.start_s, line.box[1], line.box[0])):
        current = [index for index in current if found[index].end_s >= line.start_s]
        for index in current:
            earlier = found[index]
            if earlier.text == line.text and all(
                abs(a - b) <= moved for a, b in zip(earlier.box, line.box, strict=True)
            ):
                found[index] = earlier.model_copy(update={"end_s": max(earlier.end_s, line.end_s)})
                break
        else:
            current.append(len(found))
            found.append(line)
    return found
