"""The game's task, its verifier and its reference video."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from pydantic import BaseModel

from pytest_vibevideo.families.family import Family, GeneratedTask, Requirement
from pytest_vibevideo.families.game import rules
from pytest_vibevideo.families.game.inputs import FIRST_TICK_S, TICK_S, play, random_level, write_inputs
from pytest_vibevideo.families.game.rules import COLORS, Cell, Game, Piece, replay
from pytest_vibevideo.families.kit.briefs import write_brief
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import PALETTE, WHITE, Box, Color, Point, around, between, blend
from pytest_vibevideo.families.kit.screen import Screen, centre, first_miss, frame_times, miss
from pytest_vibevideo.families.kit.style import Style
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.video import Video

SIDE, SLIDE_S, AT_REST_S = 40, 0.24, 0.32
_TICKS = {1: 12, 2: 18, 3: 30, 4: 42, 5: 54}
_STRETCHES = 6


class Playthrough(BaseModel):
    rows: list[str]
    actions: list[str | None]

    @property
    def duration_s(self) -> float:
        return round(2 * FIRST_TICK_S + len(self.actions) * TICK_S, 2)

    @cached_property
    def corner(self) -> tuple[int, int]:
        return 320 - len(self.rows[0]) * SIDE // 2, 194 - len(self.rows) * SIDE // 2

    def place(self, cell: Cell) -> Point:
        return self.corner[0] + (cell[0] + 0.5) * SIDE, self.corner[1] + (cell[1] + 0.5) * SIDE

    def stretches(self) -> dict[int, range]:
        """The ticks, from 1, that each pair of requirements covers."""
        size = len(self.actions) // _STRETCHES
        return {number + 1: range(number * size + 1, (number + 1) * size + 1) for number in range(_STRETCHES)}


class GameFamily(Family[Playthrough]):
    name, category, languages, solution_type = "game", "games", ("en", "zh"), Playthrough
    faults = {
        "pieces_jump": "motion",
        "gems_stay": "board",
        "crates_stay": "board",
        "a_tick_late": "board",
        "one_wrong_key": "board",
    }

    def generate(self, rng: Random, level: int, language: str, inputs: Path) -> GeneratedTask[Playthrough]:
        while True:
            rows = random_level(rng, level)
            session = Playthrough(rows=rows, actions=play(rng, rows, _TICKS[level], level))
            if _is_lively(session):
                break
        write_inputs(rng, rows, session.actions, level, inputs)
        requirements = []
        for number, ticks in session.stretches().items():
            when = f"ticks {ticks[0]} to {ticks[-1]}"
            requirements.append(Requirement(f"board-{number}", f"the board that the rules give after each of {when}"))
            requirements.append(Requirement(f"motion-{number}", f"pieces that slide from cell to cell in {when}"))
        duration_s = session.duration_s
        brief = write_brief(__file__, language, level=level, session=session, duration_s=duration_s, has_sound=False)
        return GeneratedTask(brief.splitlines()[0], brief, requirements, session, duration_s)

    def verify(self, solution: Playthrough, video: Video) -> Mapping[str, Answer]:
        screen, games = Screen(video), replay(solution.rows, solution.actions)
        answers: dict[str, Answer] = {}
        for number, ticks in solution.stretches().items():
            wrong_cells: list[Answer] = []
            jumps: list[Answer] = []
            for tick in ticks:
                jumps = jumps or list(_jumps(screen, solution, games[tick]))
                wrong_cells = wrong_cells or list(_wrong_cells(screen, solution, games[tick]))
            answers |= {f"board-{number}": first_miss(wrong_cells), f"motion-{number}": first_miss(jumps)}
        return answers

    def render(self, solution: Playthrough, inputs: Path, target: Path, rng: Random, fault: str | None = None) -> None:
        style = Style.random(rng)
        actions = _with_a_wrong_key(solution) if fault == "one_wrong_key" else solution.actions
        games = replay(solution.rows, actions)
        board = _draw_board(style, solution, games[0])

        def draw(time_s: float) -> Canvas:
            time_s -= TICK_S * (fault == "a_tick_late")
            tick = min(max(0, math.floor((time_s - FIRST_TICK_S) / TICK_S + 1.001)), len(actions))
            share = 1 if fault == "pieces_jump" else style.progress(time_s, _start_s(tick), SLIDE_S)
            canvas, game = board.copy(), games[tick]
            settled = game if share > 0.7 else games[max(0, tick - 1)]
            _draw_fittings(canvas, style, solution, settled, games[0].gems if fault == "gems_stay" else settled.gems)
            for piece, first in zip(game.pieces, games[0].pieces, strict=True):
                shown = first if fault == "crates_stay" and piece.kind == rules.CRATE else piece
                at = between(solution.place(_origin(shown)), solution.place(shown.cell), share)
                _draw_piece(canvas, style, shown, at)
            style.caption(canvas, f"Tick {tick}    Gems {len(games[0].gems) - len(settled.gems)}")
            return canvas

        style.encoder.write(target, solution.duration_s, draw)


def _is_lively(session: Playthrough) -> bool:
    """The player gets somewhere in every stretch, takes a gem and moves a crate."""
    games = replay(session.rows, session.actions)
    keeps_moving = all(len({games[tick].player.cell for tick in ticks}) > 1 for ticks in session.stretches().values())
    moves_a_crate = any(piece.kind == rules.CRATE and piece.move for game in games for piece in game.pieces)
    return keeps_moving and moves_a_crate and games[-3].gems != games[0].gems


def _with_a_wrong_key(session: Playthrough) -> list[str | None]:
    """In the last tick where another key sends the player elsewhere."""
    games = replay(session.rows, session.actions)
    index, key = next(
        (index, key)
        for index in reversed(range(len(session.actions)))
        for key in rules.DIRECTIONS
        if games[index].after(key).player.cell != games[index + 1].player.cell
    )
    return [*session.actions[:index], key, *session.actions[index + 1 :]]


def _start_s(tick: int) -> float:
    return FIRST_TICK_S + (tick - 1) * TICK_S


def _origin(piece: Piece) -> Cell:
    across, down = piece.move or (0, 0)
    return piece.cell[0] - across, piece.cell[1] - down


def _name(cell: Cell) -> str:
    return f"column {cell[0] + 1}, row {cell[1] + 1}"


def _wrong_cells(screen: Screen, session: Playthrough, game: Game) -> Iterator[Answer]:
    time_s, contents = _start_s(game.tick) + AT_REST_S, game.contents()
    middles = [around(session.place(cell), 0.3 * SIDE) for cell in game.tiles]
    for cell, seen in zip(game.tiles, screen.main_colors(time_s, middles, 0.1), strict=True):
        if seen != (wanted := COLORS.get(contents.get(cell, ""))):
            words = f"after tick {game.tick}, {_name(cell)} is {seen or 'empty'}, and should be {wanted or 'empty'}"
            yield miss(words, time_s, around(session.place(cell), SIDE / 2))


def _jumps(screen: Screen, session: Playthrough, game: Game) -> Iterator[Answer]:
    start_s = _start_s(game.tick)
    for piece in (piece for piece in game.pieces if piece.move):
        ends = np.array([session.place(_origin(piece)), session.place(piece.cell)])
        path = (*(ends.min(axis=0) - SIDE / 2), *(ends.max(axis=0) + SIDE / 2))
        crates = [other for other in game.pieces if other.kind == piece.kind and other != piece]
        if any({other.cell, _origin(other)} & {piece.cell, _origin(piece)} for other in crates):
            continue  # two crates share a cell in turn, and cannot be told apart
        if not _slides(screen, COLORS[piece.kind], path, start_s, session.place(piece.cell)):
            words = f"in tick {game.tick}, nothing {COLORS[piece.kind]} is seen on its way to {_name(piece.cell)}"
            yield miss(words, start_s + SLIDE_S / 2, path)


def _slides(screen: Screen, color: Color, path: Box, start_s: float, end: Point) -> bool:
    """It must arrive, or a piece that merely stood between two cells would pass."""
    at_rest = screen.find(start_s + AT_REST_S, color, path)
    if not at_rest or math.dist(centre(at_rest), end) > 0.3 * SIDE:
        return False
    boxes = (screen.find(time_s, color, path) for time_s in frame_times(start_s, start_s + SLIDE_S))
    places = (centre(box) for box in boxes if box)
    return any(math.dist(at, centre(path)) < 0.36 * SIDE and math.dist(at, centre(at_rest)) > 4 for at in places)


def _draw_board(style: Style, session: Playthrough, game: Game) -> Canvas:
    canvas = style.background("Vault Run")
    for cell, tile in game.tiles.items():
        x, y = at = session.place(cell)
        canvas.box(around(at, SIDE / 2 - 1), style.tint(0.06 + 0.04 * (sum(cell) % 2)), 3)
        if tile == rules.WALL:
            style.block(canvas, around(at, SIDE / 2 - 2), "blue")
        elif tile == rules.ICE:
            canvas.box(around(at, SIDE / 2 - 2), (190, 220, 234), 4)
            for shift in (-4, 4):
                canvas.line([(x - 7 + shift, y + 7), (x + 7 + shift, y - 7)], 1, WHITE)
        elif tile in (rules.PLATE, rules.DOOR):
            canvas.ring(at, 11 if tile == rules.PLATE else 3, 2, style.tint(0.5))
        elif tile in rules.BELTS:
            across, down = rules.BELTS[tile]
            for tip in (1, 10):
                wings = [(tip - 8, -8), (tip, 0), (tip - 8, 8)]
                canvas.line(
                    [(x + a * across - b * down, y + a * down + b * across) for a, b in wings], 2, style.tint(0.45)
                )
    return canvas


def _draw_fittings(canvas: Canvas, style: Style, session: Playthrough, game: Game, gems: set[Cell]) -> None:
    for cell, sign in game.contents().items():
        if sign == rules.DOOR:
            style.block(canvas, around(session.place(cell), 17), "red")
            canvas.disc(session.place(cell), 3, (40, 30, 30))
    for x, y in map(session.place, gems):
        canvas.polygon(
            [(x - 12, y - 4), (x - 6, y - 11), (x + 6, y - 11), (x + 12, y - 4), (x, y + 12)], PALETTE["cyan"]
        )
        canvas.polygon([(x - 5, y - 4), (x, y - 10), (x + 5, y - 4)], blend(PALETTE["cyan"], WHITE, 0.65))


def _draw_piece(canvas: Canvas, style: Style, piece: Piece, at: Point) -> None:
    x, y = at
    if piece.kind == rules.CRATE:
        style.block(canvas, around(at, 16), "orange")
        for slant in (-10, 10):
            canvas.line([(x - 10, y - slant), (x + 10, y + slant)], 2, (176, 88, 16))
        return
    style.ball(canvas, at, 15, COLORS[piece.kind])
    across, down = piece.move or (0, 0)
    for side in (-5, 5):
        canvas.disc((x + side, y - 2), 3.6, WHITE)
        canvas.disc((x + side + 1.5 * across, y - 2 + 1.5 * down), 1.7, (30, 30, 36))


FAMILY = GameFamily()
