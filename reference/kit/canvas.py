"""A frame as a list of marks, from back to front. Colours are written `#rrggbb`."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from . import stencils
from .motion import Point, between, lerp
from .stencils import Box, Stencil


class Mark(NamedTuple):
    stencil: Stencil
    box: Box
    colour: str
    alpha: int

    def mask(self, within: Box) -> Image.Image:
        mask = self.stencil.mask.crop(shifted(within, self.box))
        if self.alpha == 255:
            return mask
        dimmed = Image.new("L", mask.size)
        dimmed.paste(self.alpha, mask=mask)
        return dimmed

    def paint(self, within: Box) -> Image.Image | str:
        return self.stencil.colours.crop(shifted(within, self.box)) if self.stencil.colours else self.colour


class Canvas:
    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self._opacity = 1.0

    @contextmanager
    def faded(self, opacity: float) -> Iterator[None]:
        outer = self._opacity
        self._opacity *= opacity
        yield
        self._opacity = outer

    def line(self, points: Iterable[Point], width: float, colour: str, opacity: float = 1, taper: bool = False) -> None:
        self._add(lambda: stencils.stroke(tuple(points), width, taper), colour, opacity)

    def dashes(self, start: Point, end: Point, width: float, colour: str, drawn: float = 1) -> None:
        """The first `drawn` of a dashed line."""
        count = round(math.dist(start, end) / (6 * width))
        for dash in range(math.ceil(count * drawn)):
            self.line([between(start, end, (dash + share) / (count - 0.5)) for share in (0, 0.5)], width, colour)

    def disc(self, centre: Point, radius: float, colour: str, opacity: float = 1) -> None:
        self.line((centre, centre), 2 * radius, colour, opacity if radius > 0 else 0)

    def ring(self, centre: Point, radius: float, width: float, colour: str, opacity: float = 1) -> None:
        self._add(lambda: stencils.ring(centre, radius, width), colour, opacity)

    def box(self, corner: Point, opposite: Point, colour: str, opacity: float = 1, radius: float = 0) -> None:
        self._add(lambda: stencils.box(corner, opposite, radius), colour, opacity)

    def polygon(self, points: Iterable[Point], colour: str, opacity: float = 1) -> None:
        self._add(lambda: stencils.polygon(tuple(points)), colour, opacity)

    def glow(self, centre: Point, radius: float, colour: str, opacity: float = 1, squash: float = 1) -> None:
        self._add(lambda: stencils.glow(round(radius), round(radius * squash)), colour, opacity, centre)

    def text(
        self,
        text: str,
        at: Point,
        size: int,
        colour: str,
        opacity: float = 1,
        *,
        align: str = "left",
        serif: bool = False,
        weight: float = 0,
    ) -> None:
        """`at` is on the baseline. A `weight` of 0.015 is about bold."""
        anchor = {"left": "ls", "centre": "ms", "right": "rs"}[align]
        self._add(lambda: stencils.lettering(text, size, serif, weight, anchor), colour, opacity, at)

    def picture(self, picture: Stencil, at: Point = (0, 0), opacity: float = 1) -> None:
        self._add(lambda: picture, "", opacity, at)

    def flattened(self, area: Box) -> Image.Image:
        """As RGBA: a layer to draw once and use in many frames."""
        image = Image.new("RGBA", (area[2] - area[0], area[3] - area[1]))
        for mark in self.marks:
            if shared := overlap(mark.box, area):
                mask = mark.mask(shared)
                layer = Image.new("RGBA", mask.size)
                layer.paste(mark.paint(shared), (0, 0, *mask.size))
                layer.putalpha(mask)
                image.alpha_composite(layer, shifted(shared, area)[:2])
        return image

    def _add(self, make: Callable[[], Stencil], colour: str, opacity: float, at: Point = (0, 0)) -> None:
        if (alpha := min(255, round(255 * opacity * self._opacity))) > 0:
            stencil = make()
            left, top = stencil.left + round(at[0]), stencil.top + round(at[1])
            box = (left, top, left + stencil.mask.width, top + stencil.mask.height)
            self.marks.append(Mark(stencil, box, colour, alpha))


def blend(a: str, b: str, share: float) -> str:
    channels = zip(ImageColor.getrgb(a), ImageColor.getrgb(b), strict=True)
    return "#" + "".join(f"{round(lerp(one, other, share)):02x}" for one, other in channels)


def gradient(width: int, stops: dict[int, str]) -> Stencil:
    """Colours by their height in the frame, dithered against banding."""
    rows = np.arange(min(stops), max(stops))
    channels = np.array([ImageColor.getrgb(colour) for colour in stops.values()]).T
    column = np.stack([np.interp(rows, list(stops), channel) for channel in channels], 1)
    pixels = column[:, None] + np.random.default_rng(0).random((len(rows), width, 1), np.float32)
    return stencils.picture(Image.fromarray(pixels.astype(np.uint8)).convert("RGBA"), top=min(stops))


def overlap(a: Box, b: Box) -> Box | None:
    if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]:
        return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return None


def shifted(box: Box, origin: Box) -> Box:
    """Relative to the top left corner of `origin`."""
    return box[0] - origin[0], box[1] - origin[1], box[2] - origin[0], box[3] - origin[1]
