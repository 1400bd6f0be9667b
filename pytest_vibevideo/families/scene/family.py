"""The 3D scene's task, its verifier and its reference video."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.families.family import Family, GeneratedTask, Requirement
from pytest_vibevideo.families.kit.briefs import write_brief
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.screen import LABELS, Labels, Screen, first_miss, miss
from pytest_vibevideo.families.kit.style import Style
from pytest_vibevideo.families.scene.drawing import draw_ground, draw_towers
from pytest_vibevideo.families.scene.inputs import COLORS, DURATION_S, random_district, write_inputs
from pytest_vibevideo.families.scene.model import Camera, District, Tower
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.video import Video

_VIEWS = 6
_VIEW_S = DURATION_S / _VIEWS
_LOOKS_S = (0.28, 0.92)
"""When in each view a frame is compared."""
_TITLE_BAND = 36
_LEAST_PIXELS = 40
"""A tower that is nearly always hidden gets the benefit of the doubt."""


@dataclass
class TopCount:
    """Pixels of a tower's top storey and of the air above it, and how many of each show the tower's colour."""

    top: int = 0
    top_colored: int = 0
    air: Counter[str] = field(default_factory=Counter)
    """By the plot of the tower that should be seen through it, or "" for none."""
    air_colored: Counter[str] = field(default_factory=Counter)

    @property
    def is_missing(self) -> bool:
        return self.top >= _LEAST_PIXELS and self.top_colored < 0.62 * self.top


class SceneFamily(Family[District]):
    name, category, solution_type = "scene", "building", District
    faults = {
        "far_towers_in_front": "view",
        "camera_late": "view",
        "camera_moves_in_steps": "view",
        "one_storey_too_many": "row",
        "one_storey_too_few": "row",
        "one_wrong_colour": "row",
    }

    def generate(self, rng: Random, level: int, language: str, inputs: Path) -> GeneratedTask[District]:
        district = random_district(rng, level)
        write_inputs(rng, district, level, inputs)
        requirements = [
            Requirement(
                f"view-{index + 1}",
                f"the camera's true view from {index * _VIEW_S:.1f} to {(index + 1) * _VIEW_S:.1f} s",
            )
            for index in range(_VIEWS)
        ]
        for row in range(1, district.side + 1):
            requirements.append(Requirement(f"row-{row}", f"towers of the right height and colour in row {row}"))
        brief = write_brief(
            __file__, language, level=level, side=district.side, colors=COLORS, duration_s=DURATION_S, has_sound=False
        )
        return GeneratedTask(brief.splitlines()[0], brief, requirements, district, DURATION_S)

    def verify(self, solution: District, video: Video) -> Mapping[str, Answer]:
        screen, counts, answers = Screen(video), defaultdict[str, TopCount](TopCount), {}
        for index in range(_VIEWS):
            misses = []
            for time_s in (index * _VIEW_S + look_s for look_s in _LOOKS_S):
                comparison = ViewComparison(solution.camera(time_s), solution.towers, screen.labels(time_s))
                comparison.count_tops(counts)
                if (share := comparison.agreement()) < 0.88:
                    misses.append(miss(f"only {share:.0%} of the towers' picture is as the camera sees it", time_s))
            answers[f"view-{index + 1}"] = first_miss(misses)
        missing = {plot for plot, count in counts.items() if count.is_missing}
        for row in range(solution.side):
            towers = (tower for tower in solution.towers if tower.row == row)
            complaints = (_tower_miss(tower, counts[tower.plot], missing) for tower in towers)
            answers[f"row-{row + 1}"] = first_miss(Answer(False, words) for words in complaints if words)
        return answers

    def render(self, solution: District, inputs: Path, target: Path, rng: Random, fault: str | None = None) -> None:
        style, district = Style.random(rng), solution.model_copy(deep=True)
        spoilt = rng.choice([tower for tower in district.towers if tower.storeys > 1])
        spoilt.storeys += {"one_storey_too_many": 1, "one_storey_too_few": -1}.get(fault or "", 0)
        spoilt.color = COLORS[COLORS.index(spoilt.color) - (fault == "one_wrong_colour")]
        sky, floor_lines = style.background("The new quarter"), style.has_gloss and district.side < 8

        def draw(time_s: float) -> Canvas:
            time_s = time_s // _VIEW_S * _VIEW_S if fault == "camera_moves_in_steps" else time_s
            canvas, camera = sky.copy(), district.camera(time_s - 0.3 * (fault == "camera_late"))
            draw_ground(canvas, camera, district.side, style.tint(0.14), style.tint(0.3))
            towers = camera.far_to_near(district.towers)[:: -1 if fault == "far_towers_in_front" else 1]
            draw_towers(canvas, camera, towers, floor_lines=floor_lines, edges=style.outline > 0)
            return canvas

        style.encoder.write(target, DURATION_S, draw)


class ViewComparison:
    """One frame against the true view. Pixels near an edge between colours are left out, as are muted details."""

    def __init__(self, camera: Camera, towers: list[Tower], seen: Labels) -> None:
        self._camera, self._towers, self._seen = camera, camera.far_to_near(towers), seen
        self._ranks = camera.depth_ranks(towers)
        self._wanted = np.array([0, *(LABELS[tower.color] for tower in self._towers)], np.uint8)[self._ranks]
        self._is_clear = cv2.morphologyEx(self._wanted, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) == 0
        self._is_clear[:_TITLE_BAND] = False

    def agreement(self) -> float:
        """Up to three tenths of the towers may be muted, as windows and outlines are."""
        wanted, seen = self._wanted[self._is_clear], self._seen[self._is_clear]
        right = np.count_nonzero((seen == wanted) & (wanted > 0))
        return float(right / max(np.count_nonzero(seen), 0.7 * np.count_nonzero(wanted)))

    def count_tops(self, counts: Mapping[str, TopCount]) -> None:
        plots = ["", *(tower.plot for tower in self._towers)]
        for rank, tower in enumerate(self._towers, 1):
            count, label = counts[tower.plot], LABELS[tower.color]
            # Only what the top storey adds to the picture tells this tower from a lower one.
            top = self._pixels_of(tower, tower.storeys)
            shown = self._seen[top][self._ranks[top] == rank]
            count.top += len(shown)
            count.top_colored += int(np.count_nonzero(shown == label))
            air = self._pixels_of(tower, tower.storeys + 1)
            is_open = (self._ranks[air] < rank) & (self._wanted[air] != label)
            behind, shown = self._ranks[air][is_open], self._seen[air][is_open]
            for counter, ranks in ((count.air, behind), (count.air_colored, behind[shown == label])):
                counter.update({plots[other]: pixels for other, pixels in Counter(ranks.tolist()).items()})

    def _pixels_of(self, tower: Tower, storey: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The clear pixels that the tower covers with this storey, and not without it."""
        taller, lower = (self._camera.silhouette(tower, 0, floor) for floor in (storey, storey - 1))
        left, top = (taller.min(axis=(0, 1)) >> 4).clip(0).tolist()
        right, bottom = ((taller.max(axis=(0, 1)) >> 4) + 1).clip(0).tolist()
        is_clear = self._is_clear[top:bottom, left:right]
        mask = np.zeros((is_clear.shape[0] + 1, is_clear.shape[1] + 1), np.uint8)
        for outline, value in ((taller, 1), (lower, 0)):
            cv2.fillConvexPoly(mask, outline - np.array([left << 4, top << 4], np.int32), (value,), cv2.LINE_8, 4)
        rows, columns = np.nonzero(mask[:-1, :-1] & is_clear)
        return rows + top, columns + left


def _tower_miss(tower: Tower, count: TopCount, missing: set[str]) -> str | None:
    """Where a tower behind it is `missing`, what stands there may have this one's colour, and tells nothing."""
    should = f"should be {tower.color}, with a height of {tower.storeys}"
    if count.is_missing:
        return f"the tower on {tower.plot} is too low, or of another colour: it {should}"
    air, colored = (sum(one[plot] for plot in one.keys() - missing) for one in (count.air, count.air_colored))
    if air >= _LEAST_PIXELS and colored > 0.5 * air:
        return f"the tower on {tower.plot} is too tall: it {should}"
    return None


FAMILY = SceneFamily()
