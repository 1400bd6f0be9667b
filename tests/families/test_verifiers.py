"""Each family on its reference, on every planted fault, and on a video that does none of the work."""

from functools import cache
from random import Random

import numpy as np
import pytest

from pytest_vibevideo import score
from pytest_vibevideo.checks.score import check_file
from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.encoding import Encoder
from pytest_vibevideo.families.kit.palette import BLACK, HEIGHT, PALETTE, WIDTH
from pytest_vibevideo.families.registry import BUNDLED_FAMILIES, find_family
from pytest_vibevideo.families.solving import SolvedTask

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    suite = tmp_path_factory.mktemp("suite")
    return cache(lambda name, level: SolvedTask.of(generate_task(suite, find_family(name), 1, level)))


@pytest.mark.parametrize("name", BUNDLED_FAMILIES)
def test_the_reference_scores_one_at_the_hardest_level(solved, name, tmp_path):
    hardest = solved(name, 5)
    hardest.render(tmp_path / "reference.mp4")
    assert score(tmp_path / "reference.mp4", hardest.task.folder) == 1


@pytest.mark.parametrize("name", BUNDLED_FAMILIES)
def test_a_silent_video_of_all_the_colours_scores_nothing(solved, name, tmp_path):
    task, stripes = solved(name, 1).task, Canvas.filled(WIDTH, HEIGHT, BLACK)
    stripes.pixels[:] = np.resize(np.repeat(list(PALETTE.values()), 4, axis=0), (WIDTH, 3))
    Encoder().write(tmp_path / "stripes.mp4", sum(task.spec.delivery.duration_s) / 2, lambda time_s: stripes)
    assert score(tmp_path / "stripes.mp4", task.folder) == 0


@pytest.mark.parametrize(
    ("name", "fault"), [(name, fault) for name in BUNDLED_FAMILIES for fault in find_family(name).faults]
)
def test_a_planted_fault_fails_the_requirement_that_it_is_about(solved, name, fault, tmp_path):
    easiest = solved(name, 1)
    easiest.render(tmp_path / "faulty.mp4", fault)
    failed = [check.id for check in check_file(easiest.task, tmp_path / "faulty.mp4") if check.verdict == "fail"]
    assert any(item.startswith(easiest.family.faults[fault]) for item in failed), failed


def test_wrong_towers_do_not_fail_the_rows_in_front_of_them(solved, tmp_path):
    hardest = solved("scene", 5)
    guessed = hardest.solution.model_copy(deep=True)
    for tower in (tower for tower in guessed.towers if tower.row >= 7):
        tower.color = "yellow"
    hardest.family.render(guessed, tmp_path, tmp_path / "guessed.mp4", Random(1))
    failed = [check.id for check in check_file(hardest.task, tmp_path / "guessed.mp4") if check.verdict == "fail"]
    assert [item for item in failed if item.startswith("row")] == [f"row-{row}" for row in range(8, 13)]
