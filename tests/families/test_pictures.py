"""The promises that briefs make of supplied pictures, without which they could not be read."""

from random import Random

import cv2
import numpy as np
import pytest

from pytest_vibevideo.families.chart.trays import draw_tray
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.tangle import tangle
from pytest_vibevideo.families.kit.tearing import Tearing, lay_out, tear


@pytest.mark.parametrize(("frayed_pixels", "kept"), [(0, 1), (2, 0.978)])
def test_tearing_loses_only_what_frays_and_the_scraps_lie_apart(frayed_pixels, kept):
    desk = lay_out(tear(Canvas.filled(600, 400, (0, 0, 255)), Random(1), Tearing(6, 130, frayed_pixels)))
    _, _, patches, _ = cv2.connectedComponentsWithStats((desk.pixels[..., 2] > 164).astype(np.uint8))
    areas = patches[1:, cv2.CC_STAT_AREA]
    assert np.count_nonzero(areas > 100) == 6
    assert areas.sum() / (600 * 400) == pytest.approx(kept, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_the_spots_of_a_blighted_pod_are_in_view_under_a_heap(seed):
    for blighted, spots in ((0, {0}), (1, {1, 2, 3})):
        pixels = draw_tray(Random(seed), sound=40, blighted=blighted, yellow=20).pixels
        _, _, patches, _ = cv2.connectedComponentsWithStats(cv2.inRange(pixels, (104, 58, 30), (104, 58, 30)))
        assert np.count_nonzero(patches[1:, cv2.CC_STAT_AREA] > 20) in spots


def test_tangled_lines_cross_squarely_and_end_clear_of_each_other():
    lines = tangle(Random(1), [(200, 200), (400, 200), (200, 400), (400, 400)], (0, 0, 600, 600), 700)
    crossings = 0
    for index, line in enumerate(lines):
        assert line[-1].min() < 0 or line[-1].max() > 600
        for other in lines[:index] + lines[index + 1 :]:
            assert np.linalg.norm(other - line[-1], axis=1).min() > 20
            for here, there in np.argwhere(np.linalg.norm(line[1:, None] - other[1:], axis=2) < 5):
                (a, b), (c, d) = line[here + 1] - line[here], other[there + 1] - other[there]
                assert abs(a * d - b * c) / np.hypot(a, b) / np.hypot(c, d) > 0.5
                crossings += 1
    assert crossings
