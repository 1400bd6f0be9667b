"""A random level and a session of play, and the files in which the client hands them over."""

from collections import Counter
from pathlib import Path
from random import Random

from pytest_vibevideo.families.game.rules import BELTS, CRATE, DIRECTIONS, DOOR, FLOOR, GEM, ICE, PLATE, WALL, Game
from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import around
from pytest_vibevideo.families.kit.photo import PAPER, PENCIL, photograph_sheet
from pytest_vibevideo.families.kit.tangle import label_place, tangle
from pytest_vibevideo.families.kit.tearing import photograph_three_sheets

FIRST_TICK_S, TICK_S = 0.8, 0.4
PULLS = [f"pull {direction}" for direction in DIRECTIONS]

KeyMap = dict[str, list[str]]
"""The keys that give each action."""

_SIZES = {1: (8, 6), 2: (10, 7), 3: (12, 8), 4: (14, 8), 5: (14, 8)}
_WASD = dict(zip(DIRECTIONS, "wdsa", strict=True))


def random_level(rng: Random, level: int) -> list[str]:
    columns, rows = _SIZES[level]
    cells = columns * rows
    signs = "P" + WALL * (cells // 8) + CRATE * (cells // 11) + GEM * (cells // 12)
    signs += ICE * (cells // 8) * (level >= 2)
    signs += (f"G{PLATE * 4}{DOOR * 4}" + "".join(rng.choices(list(BELTS), k=cells // 9))) * (level >= 3)
    signs += "H" * (level >= 4)
    shuffled = "".join(rng.sample(signs.ljust(cells, FLOOR), cells))
    return [shuffled[start : start + columns] for start in range(0, cells, columns)]


def play(rng: Random, rows: list[str], ticks: int, level: int) -> list[str | None]:
    """A player who explores, likes crates and gems, and sometimes waits or walks into things."""
    choices: list[str | None] = [*DIRECTIONS, *PULLS * (level >= 4), *[None] * (level >= 2)]
    game, visits, actions = Game.start(rows), Counter[tuple[int, int]](), []

    def appeal(later: Game) -> float:
        crates = sum(piece.kind == CRATE and piece.move is not None for piece in later.pieces)
        return float((1 + 3 * crates + 6 * len(game.gems - later.gems)) / (1 + visits[later.player.cell]) ** 1.5)

    for _ in range(ticks):
        visits[game.player.cell] += 1
        (action,) = rng.choices(choices, [appeal(game.after(choice)) for choice in choices])
        game = game.after(action)
        actions.append(action)
    return actions


def write_inputs(rng: Random, rows: list[str], actions: list[str | None], level: int, inputs: Path) -> None:
    if level < 4:
        (inputs / "level.txt").write_text("\n".join(rows) + "\n", encoding="utf-8")
        key_maps = [{name: [name, name.upper(), _WASD[name]] if level > 1 else [name] for name in DIRECTIONS}]
    else:
        photograph_sheet(_level_sheet(rng, rows), rng, inputs / "level.jpg", curl=3 * level - 8)
        key_maps = _write_wiring(rng, level, inputs)
    _write_log(rng, actions, key_maps, level, inputs / "keys.csv")


def _write_wiring(rng: Random, level: int, inputs: Path) -> list[KeyMap]:
    """At level 5 each action has two buttons, and the rig is wired three times."""
    actions = [*DIRECTIONS, *PULLS] * (level - 3)
    wirings = [rng.sample(actions, len(actions)) for _ in range(3 if level == 5 else 1)]
    sheets = [_wiring_sheet(rng, wired, 300 * level) for wired in wirings]
    if level == 5:
        photograph_three_sheets(sheets, rng, inputs, "wiring")
    else:
        photograph_sheet(sheets[0], rng, inputs / "wiring.jpg", curl=5)
    return [
        {name: [str(button) for button, action in enumerate(wired, 1) if action == name] for name in wired}
        for wired in wirings
    ]


def _write_log(rng: Random, actions: list[str | None], key_maps: list[KeyMap], level: int, path: Path) -> None:
    """The key maps take equal turns."""
    presses = []
    for tick, action in enumerate(actions):
        keys = key_maps[tick * len(key_maps) // len(actions)]
        early, late, later = (
            round(FIRST_TICK_S + (tick - 1) * TICK_S + hundredths / 100, 2)
            for hundredths in sorted(rng.sample(range(3, 38), 3))
        )
        stray = rng.choice(keys[rng.choice(list(keys))])
        if action:
            key = rng.choice(keys[action])
            presses.append((late, 1, "press", key))
            presses += [(later, 1, "release", key)] * (level >= 2)
            presses += [(early, 1, "press", stray)] * (level >= 2 and rng.random() < 0.3)
        presses += [(later, 2, "press", stray)] * (level >= 3 and rng.random() < 0.3)
    rows = [
        (f"{round(time_s * 1000)}ms" if level >= 3 and rng.random() < 0.4 else f"{time_s:.2f}s", *rest)
        for time_s, *rest in (rng.sample(presses, len(presses)) if level >= 3 else sorted(presses))
    ]
    write_csv(path, ("time", "pad", "event", "key"), rows)


def _level_sheet(rng: Random, rows: list[str]) -> Canvas:
    side, faint = 70, (176, 190, 200)
    sheet = Canvas.filled(side * (len(rows[0]) + 1), side * (len(rows) + 1), PAPER)
    for y, row in enumerate(rows, 1):
        for x, sign in enumerate(row, 1):
            sheet.box(around((x * side, y * side), side / 2 + 1), faint)
            sheet.box(around((x * side, y * side), side / 2 - 1), (96, 96, 104) if sign == WALL else PAPER)
            at = x * side + rng.uniform(-7, 7), y * side + rng.uniform(-7, 7)
            if sign in BELTS:
                arrow = dict(zip(BELTS, "↑→↓←", strict=True))[sign]
                sheet.text(arrow, at, 38, PENCIL)
            elif sign not in (WALL, FLOOR):
                sheet.text({PLATE: "○", GEM: "◆"}.get(sign, sign), at, rng.randint(30, 40), PENCIL)
    return sheet


def _wiring_sheet(rng: Random, wired: list[str], length: float) -> Canvas:
    sheet = Canvas.filled(1500, 1100, PAPER)
    columns = len(wired) // 4
    places = [(150 + (x + 0.5) * 1200 / columns, 190 + 240 * y) for y in range(4) for x in range(columns)]
    starts = [(x + rng.uniform(-50, 50), y + rng.uniform(-30, 30)) for x, y in places]
    area = (90, 70, 1410, 1030)
    wires = tangle(rng, starts, area, length)
    for wire in wires:
        sheet.line(wire, 2, PENCIL)
    for button, (start, wire, action) in enumerate(zip(starts, wires, wired, strict=True), 1):
        sheet.disc(start, 17, PENCIL)
        sheet.text(str(button), start, 20, PAPER)
        sheet.disc(wire[-1], 6, PENCIL)
        x, y = label_place(wire, area, 36)
        for line, word in enumerate(words := action.split()):
            sheet.text(word, (x, y + 19 * (line - (len(words) - 1) / 2)), 20, PENCIL)
    return sheet
