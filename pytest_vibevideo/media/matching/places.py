"""Where a name or a value stands, on the screen or in the speech, and what stands beside it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, permutations

from pytest_vibevideo.media.matching.lines import may_be_part, shows
from pytest_vibevideo.media.matching.phrases import sound, written_terms
from pytest_vibevideo.media.matching.tokens import is_number
from pytest_vibevideo.records.text import Line

Place = tuple[float, float]
"""On the screen, in heights of the picture. In speech, the first is the word's number."""

_DIGIT_BY_DIGIT = 3
_ACROSS, _DOWN = 0.06, 0.015
"""The middles of names of different lengths are not in line."""


def places_on_screen(lines: Sequence[Line], text: str) -> list[Place]:
    """The middle of each mention. Of a text that runs on to another line, the middle of each of those lines."""
    places = []
    for line in lines:
        left, top, right, bottom = line.box
        terms = _terms(line.text)
        edges = [0, *accumulate(len(term) + 1 for term in terms)]
        for start, stop in _mentions(terms, text):
            places.append((left + (right - left) * (edges[start] + edges[stop]) / 2 / edges[-1], (top + bottom) / 2))
    if places or not shows(lines, text):
        return places
    boxes = (line.box for line in lines if may_be_part(line.text, text))
    return [((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in boxes]


def places_in_speech(said: Sequence[str], text: str) -> list[Place]:
    return [((start + stop - 1) / 2, 0) for start, stop in _mentions(tuple(map(_folded, said)), text)]


def are_paired(names: Sequence[Sequence[Place]], values: Sequence[Sequence[Place]]) -> bool:
    """Whether each value belongs to its name. Each of them has one place or more."""
    return _are_in_step(names, values) or _are_nearest(names, values)


def _are_in_step(names: Sequence[Sequence[Place]], values: Sequence[Sequence[Place]]) -> bool:
    """Each value stands to its name as the others do, as in a table."""
    first, *others = (
        [(x - name_x, y - name_y) for name_x, name_y in name for x, y in value]
        for name, value in zip(names, values, strict=True)
    )
    return any(
        all(any(abs(x - across) <= _ACROSS and abs(y - down) <= _DOWN for x, y in offsets) for offsets in others)
        for across, down in first
    )


def _are_nearest(names: Sequence[Sequence[Place]], values: Sequence[Sequence[Place]]) -> bool:
    """No other way of giving the values to the names keeps them nearer.

    With squared distances, it does not matter on which side of their names the values stand, or how far off.
    """
    costs = [[min(math.dist(a, b) ** 2 for a in name for b in value) for value in values] for name in names]
    stated, *others = (sum(map(list.__getitem__, costs, order)) for order in permutations(range(len(values))))
    return all(stated <= other + 1e-9 for other in others)


def _mentions(terms: tuple[str, ...], text: str) -> Iterator[tuple[int, int]]:
    """A code such as 101 may be given digit by digit, and the 万 of 23.3万 may stand with the unit."""
    digits = [tuple(text)] if text.isdigit() and len(text) >= _DIGIT_BY_DIGIT else []
    for wanted in {_terms(text), _terms(text.removesuffix("万") or text), *digits}:
        starts = (start for start in range(len(terms)) if terms[start : start + len(wanted)] == wanted)
        yield from ((start, start + len(wanted)) for start in starts)


@lru_cache(maxsize=4096)
def _terms(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, written_terms(text)))


def _folded(term: str) -> str:
    """14.00 is 14, and `points` is `point`."""
    if is_number(term):
        return term.rstrip("0").rstrip(".") if "." in term else term
    return sound(term).removesuffix("s")
