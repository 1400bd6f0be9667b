"""Cuts sound into passages that Whisper can hear at once. It takes as long over a pause as over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pytest_vibevideo.media.signals import SAMPLE_RATE
from pytest_vibevideo.media.speech.voice import PASSAGE_S, Audio
from pytest_vibevideo.records.base import Span

_MARGIN_S = 0.4
_LONGEST_PAUSE_S = 2
"""A longer one is left out, but for the margins."""


@dataclass(frozen=True)
class Excerpt:
    """Parts of the sound, joined end to end."""

    parts: tuple[Span, ...]

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.parts)

    def samples(self, audio: Audio) -> Audio:
        return np.concatenate([audio[round(a * SAMPLE_RATE) : round(b * SAMPLE_RATE)] for a, b in self.parts])

    def to_video(self, span: Span) -> Span:
        """A span that crosses a joint is cut to the part that holds most of it."""
        pieces, offset = [], 0.0
        for start, end in self.parts:
            pieces.append((max(start, start + span[0] - offset), min(end, start + span[1] - offset)))
            offset += end - start
        start, end = max(pieces, key=lambda piece: piece[1] - piece[0])
        return min(start, end), end

    def from_video(self, time_s: float) -> float:
        return sum(min(end, time_s) - start for start, end in self.parts if start < time_s)


def excerpt_of(group: Sequence[Span], utterances: Sequence[Span], seconds: float) -> Excerpt:
    """`group` is some of the `utterances`. Neighbours divide the pause between them, so no word is heard twice."""
    places = {span: place for place, span in enumerate(utterances)}
    parts: list[Span] = []
    for span in group:
        place = places[span]
        before = (utterances[place - 1][1] + span[0]) / 2 if place else 0
        after = (span[1] + utterances[place + 1][0]) / 2 if place + 1 < len(utterances) else seconds
        start_s, end_s = round(max(before, span[0] - _MARGIN_S), 3), round(min(after, span[1] + _MARGIN_S), 3)
        if parts and utterances[place - 1] in group and span[0] - utterances[place - 1][1] <= _LONGEST_PAUSE_S:
            start_s = parts.pop()[0]
        parts.append((start_s, end_s))
    return Excerpt(tuple(parts))


def grouped(utterances: Sequence[Span], longest_s: float = PASSAGE_S) -> list[list[Span]]:
    """Into as few passages as will hold them, with their margins."""
    groups: list[list[Span]] = []
    for span in utterances:
        if groups and _length_s([*groups[-1], span]) <= longest_s - 1:
            groups[-1].append(span)
        else:
            groups.append([span])
    # A scrap at the end would be heard without context, so it takes some of the passage before.
    while len(groups) > 1 and len(groups[-2]) > 1 and _length_s([groups[-2][-1], *groups[-1]]) <= longest_s / 2:
        groups[-1].insert(0, groups[-2].pop())
    return groups


def _length_s(group: Sequence[Span]) -> float:
    pauses = (later[0] - earlier[1] for earlier, later in pairwise(group))
    return group[-1][1] - group[0][0] - sum(pause - 2 * _MARGIN_S for pause in pauses if pause > _LONGEST_PAUSE_S)
