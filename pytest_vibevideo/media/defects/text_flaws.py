"""What is wrong with one line of text in one frame."""

from statistics import mean

from pytest_vibevideo.media.defects.lettering import Lettering
from pytest_vibevideo.media.matching.tokens import has_han
from pytest_vibevideo.records.defects import DefectKind

LEAST_CONTRAST = 2.0
LEAST_SIZE, LEAST_HAN_SIZE = 0.0145, 0.0175
"""The font's, as a share of the picture's shorter side. A Chinese character holds more strokes."""
_SHORT_LETTERS = "acegijmnopqrsuvwxyz"
_SHORT_HEIGHT, _TALL_HEIGHT, _HAN_HEIGHT = 0.55, 0.76, 0.9
"""Of the font's size, in a usual typeface."""
_SURELY_TEXT = 0.85
"""OCR also reads a row of trees or windows, but is less sure of it."""


def flaws_of(lettering: Lettering, text: str) -> dict[DefectKind, str] | None:
    """None when it looks flawed, but may be no text, or is half hidden by something else."""
    flaws: dict[DefectKind, str] = {}
    size = lettering.height_share / mean(map(_height_of, filter(str.isalnum, text)))
    least_size = LEAST_HAN_SIZE if has_han(text) else LEAST_SIZE
    if lettering.cut_edge:
        flaws["text_cut_off"] = f"runs into the {lettering.cut_edge} edge of the frame"
    elif size < least_size:
        words = f"has a font size of about {size:.2%} of the picture's shorter side"
        flaws["text_small"] = f"{words}, and {least_size:.2%} is the least"
    if lettering.contrast < LEAST_CONTRAST:
        flaws["text_faint"] = f"has a contrast of {lettering.contrast:.2f}:1, and {LEAST_CONTRAST:g}:1 is the least"
    if flaws and lettering.reading.score >= _SURELY_TEXT:
        return flaws
    if flaws.keys() <= {"text_cut_off"} and lettering.is_overprinted:
        return {"text_overlap": "is garbled, as when one text is printed over another"}
    return None if flaws else {}


def _height_of(character: str) -> float:
    return _HAN_HEIGHT if has_han(character) else _SHORT_HEIGHT if character in _SHORT_LETTERS else _TALL_HEIGHT
