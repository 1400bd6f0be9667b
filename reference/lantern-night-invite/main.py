"""One spark lights five lanterns, and the alley with them. Then a riddle, and the notice."""

import math
from collections.abc import Callable
from functools import cache
from threading import Thread

from alley import LAMPLIGHT, MOONLIGHT, alley, blossom, sky
from kit.canvas import Canvas
from kit.delivery import deliver
from kit.film import Film
from kit.motion import Point, between, during, ease, ease_out, ramp, wobble
from kit.sound import BELL, Mix, struck
from kit.stencils import Stencil, glow, picture
from lanterns import GOLD, LANTERNS, PAPER, RIB, tassel
from PIL import Image, ImageChops, ImageEnhance

SECONDS, FRAME = 24, (0, 0, 1080, 1920)
LIGHTINGS, RIDDLE, NOTICE = (5, 6.5, 8, 9.5, 11), 12, 17
LINES = (("八月十五晚七点半", 17.1), ("社区小广场集合", 17.8), ("自带灯笼 免费参加", 18.5))
RAIN = ("下雨改到活动室", 19.3)
CORD = 128
"""From the rope to a lantern's middle."""


def rope(x: float) -> Point:
    return x, 640 - 62 * ((x - 540) / 540) ** 2


HOOKS = [rope(x) for x in (126, 335, 540, 745, 950)]
MIDDLES = [(x, y + CORD) for x, y in HOOKS]


def cut_out(lantern: Callable[[Canvas], None]) -> tuple[Image.Image, Image.Image]:
    """Unlit and lit, with the hook at the middle of the top edge."""
    c = Canvas()
    c.line([(0, -CORD), (0, 0)], 3, GOLD)
    tassel(c)
    lantern(c)
    lit = c.flattened((-150, -CORD, 150, 180))
    moonlit = ImageChops.multiply(ImageEnhance.Color(lit).enhance(0.45), Image.new("RGBA", lit.size, "#6674b4"))
    return moonlit, lit


def lamplight() -> list[Stencil]:
    """For each lantern, the part of the warm alley that its light reaches, and its sheen on the paving."""
    c = Canvas()
    alley(c, LAMPLIGHT)
    warm, pools = c.flattened(FRAME), []
    for x, y in MIDDLES:
        reach = Image.new("L", warm.size)
        for (across, down), centre in (((340, 620), y + 130), ((340, 420), 1220)):
            reach.paste(255, (round(x) - across, round(centre) - down), glow(across, down).mask)
        pool = warm.copy()
        pool.putalpha(ImageChops.multiply(warm.getchannel("A"), reach))
        sheen = Canvas()
        sheen.glow((540 + 0.9 * (x - 540), 1480), 120, "#ff9440", 0.3, squash=3.2)
        pools.append(picture(Image.alpha_composite(pool, sheen.flattened(FRAME))))
    return pools


CUT_OUTS, POOLS = [cut_out(lantern) for lantern in LANTERNS.values()], lamplight()


@cache
def hung(index: int, lit: bool, degrees: float) -> Stencil:
    return picture(CUT_OUTS[index][lit].rotate(degrees, Image.Resampling.BICUBIC, center=(150, 0)), -150)


def swing(age: float) -> float:
    """In degrees."""
    return round(10 * wobble(age, 1.5, 4.2), 1)


def turn_ahead() -> None:
    """Turning is the slowest part of a frame, so another core does it while the opening is drawn."""
    for index in range(len(LANTERNS)):
        for frame in range(5 * 30):
            hung(index, True, swing(frame / 30))


def ground(c: Canvas) -> None:
    sky(c)
    alley(c, MOONLIGHT)


def draw(c: Canvas, t: float) -> None:
    for pool, middle, touched in zip(POOLS, MIDDLES, LIGHTINGS, strict=True):
        c.picture(pool, opacity=ease_out(t, touched, 0.7))
        c.glow(middle, 210, "#ffc866", 0.7 * ease_out(t, touched, 0.3))
    c.line([rope(x) for x in range(0, 1081, 40)], 4.5, "#b99a6b")
    for index in range(5):
        petals(c, t, index)
    riddle(c, t)
    for index, (hook, touched) in enumerate(zip(HOOKS, LIGHTINGS, strict=True)):
        degrees, lit = swing(t - touched), ease_out(t, touched, 0.25)
        if lit < 1:
            c.picture(hung(index, False, degrees), hook)
        c.picture(hung(index, True, degrees), hook, lit)
        c.disc(hook, 7, "#b99a6b")
    spark(c, t)
    c.text("桂花里中秋灯会", (540, 486), 116, "#ffe6a3", ease(t, -0.1, 0.7), align="centre", serif=True, weight=0.016)
    for row, (line, start) in enumerate(LINES):
        shown = ease_out(t, start, 0.5)
        at = (540, 1482 + 116 * row - 18 * shown)
        c.text(line, at, 94, PAPER if row else GOLD, shown, align="centre", weight=0.014)
    c.text(RAIN[0], (540, 1796), 64, "#d5dbff", ease(t, RAIN[1]), align="centre", weight=0.008)


def petals(c: Canvas, t: float, index: int) -> None:
    """Osmanthus drifts down from the branch, and is gone before the title."""
    fallen = (t / 6 + index / 5) % 1
    with c.faded(math.sin(math.pi * fallen)):
        blossom(c, (90 + 157 * index % 340 + 70 * fallen + 12 * math.sin(2 * t + index), 190 + 170 * fallen), t / 5)


def flight(t: float) -> Point:
    """It hops from off the left edge to each lantern's middle, touching the paper at the stated time."""
    stops = [(4, (-30.0, 1010.0)), *((at, (x - 12, y + 44)) for at, (x, y) in zip(LIGHTINGS, MIDDLES, strict=True))]
    leg = min(4, sum(t >= at for at in LIGHTINGS))
    (left, start), (arrives, end) = stops[leg : leg + 2]
    done = ramp(t, left, arrives - left)
    x, y = between(start, end, done)
    return x, y + 170 * math.sin(math.pi * done) ** 0.8 if done < 1 else y


def spark(c: Canvas, t: float) -> None:
    with c.faded(during(t, 4, LIGHTINGS[-1] + 0.35, 0.25)):
        c.line([flight(t - 0.025 * step) for step in range(16, -1, -1)], 13, GOLD, taper=True)
        c.glow(flight(t), 80, "#ffb340")
        c.disc(flight(t), 10 + math.sin(23 * t), "#fffbe8")


def riddle(c: Canvas, t: float) -> None:
    top, bottom = 985, 985 + 290 * during(t, RIDDLE + 0.15, NOTICE - 0.1, 0.55)
    with c.faded(during(t, RIDDLE, NOTICE, 0.2)):
        c.line([(140, top), (540, 925), (940, top)], 3, GOLD)
        c.box((128, top), (952, bottom), "#fdeecb")
        for edge in (top, bottom):
            c.line([(112, edge), (968, edge)], 18, RIB)
        c.text("一口咬掉牛尾巴", (540, 1122), 104, "#3a1414", ramp(bottom, 1145, 30), align="centre", weight=0.014)
        c.text("打一字", (540, 1228), 68, "#b82a1e", ramp(bottom, 1245, 25), align="centre", weight=0.014)


def sound() -> Mix:
    """A bell for each lantern, up the pentatonic scale, over a plucked string."""
    mix, string = Mix(SECONDS), [(n, 1 / n**1.4, 0.9 / n**0.8) for n in range(1, 8)]
    for index, (touched, midi) in enumerate(zip(LIGHTINGS, (74, 76, 78, 81, 83), strict=True)):
        mix.add(struck(midi, BELL, 2.8), touched, 0.32, pan=(index - 2) / 3)
    for start, tune in ((0.5, (50, 57, 62, 64)), (12.1, (59, 66, 69, 66, 64, 57)), (17.1, (62, 66, 69, 71, 69, 74))):
        for beat, midi in enumerate(tune):
            mix.add(struck(midi, string, 3, bend=0.02), start + 0.7 * beat, 0.2)
    mix.add(struck(50, string, 3), 20.6, 0.22)
    return mix


CUES = [
    (0, "标题；五盏灯未亮"),
    (4, "火光从左侧飞入"),
    *((touched, f"点亮{name}") for touched, name in zip(LIGHTINGS, LANTERNS, strict=True)),
    (RIDDLE, "灯谜纸条展开"),
    *((start, f"通知：{line}") for line, start in (*LINES, RAIN)),
]

Thread(target=turn_ahead).start()
deliver(Film(SECONDS, ground, draw, CUES, sound()))
