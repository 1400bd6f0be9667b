"""Finds a text among the lines of one picture. It may run on from one line to the next."""

from collections.abc import Sequence

from pytest_vibevideo.media.matching.tokens import is_number, tokens
from pytest_vibevideo.records.text import Line

_LOOKS_LIKE = {"0": "o", "1": "i"}


def shows(lines: Sequence[Line], text: str) -> bool:
    """By whole words and whole numbers. Spaces do not count, except that they divide numbers."""
    wanted = "".join(map(_marked, tokens(text)))
    parts = [[_marked(token) for token in tokens(line.text)] for line in lines]
    # A letter on a tile of its own has no neighbours to tell it from a digit.
    twins = [line for line in lines if line.text in _LOOKS_LIKE and len(wanted) > 1]
    lines, parts = [*lines, *twins], [*parts, *([_LOOKS_LIKE[line.text]] for line in twins)]
    stack = [(row, start, 0) for row, line in enumerate(parts) for start in range(len(line))]
    seen: set[tuple[int, int, int]] = set()
    while stack:
        row, start, done = stack.pop()
        for token in parts[row][start:]:
            if not wanted.startswith(token, done):
                break
            if (done := done + len(token)) == len(wanted):
                return True
        else:
            onward = {(later, 0, done) for later, line in enumerate(lines) if runs_on(lines[row], line)} - seen
            seen |= onward
            stack += onward
    return False


def may_be_part(line: str, text: str) -> bool:
    """Whether the line could hold the text's start, its end or its middle."""
    wanted, read = tokens(text), "".join(tokens(line))
    return bool(wanted and read) and (read in "".join(wanted) or wanted[0] in read or wanted[-1] in read)


def runs_on(first: Line, second: Line) -> bool:
    """Whether a reader could go straight from the end of one to the start of the other."""
    (left, top, right, bottom), (next_left, next_top, next_right, next_bottom) = first.box, second.box
    height, next_height = bottom - top, next_bottom - next_top
    if height > 1.5 * (right - left) and next_height > next_right - next_left and next_right < (left + right) / 2:
        # Columns of Chinese go from right to left.
        return left - next_right < 2 * (right - left) and next_top < bottom and top < next_bottom
    size = max(height, next_height)
    if abs((top + bottom) - (next_top + next_bottom)) < size:
        return (left + right) / 2 < next_left < right + 2.5 * size
    return next_top > top and next_top - bottom < 1.5 * size and next_left < right and left - next_right < 8 * size


def _marked(token: str) -> str:
    return f"[{token.removesuffix('.00')}]" if is_number(token) else token
