import csv
import re

import pytest

from accuracy.rubrics import cue_cards, misses, picture_measures
from pytest_vibevideo.suite.lint import lint_suite
from pytest_vibevideo.suite.lint_rules import uses_our_keys
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.suite.spec import CATEGORIES
from pytest_vibevideo.suite.statistics import summarize


@pytest.fixture(scope="module")
def tasks():
    return load_suite().regular


def test_it_is_lint_clean_under_every_rule(tasks):
    assert all(map(uses_our_keys, tasks.values()))
    assert lint_suite() == []


def test_it_covers_every_category_in_depth(tasks):
    summaries = [summarize(task) for task in tasks.values()]
    assert {task.category for task in summaries} == set(CATEGORIES)
    assert sum(task.checks for task in summaries) >= 25 * len(summaries)
    assert [task.id for task in summaries if task.measured_checks < 5] == []


def test_all_but_five_tasks_have_a_core_measure_of_the_picture(tasks):
    without = {name for name, task in tasks.items() if not picture_measures(task)}
    # Their briefs can be met with pictures that change in steps, and leave every colour free.
    assert without == {
        "cafe-critical-path",
        "huffman-rarest-first",
        "reservoir-dry-year",
        "ukulele-blues-along",
        "village-solar-ledger",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "kinds"),
    [("three-drops-bumper", {"travels", "image_shown"}), ("puddle-boots-drop", {"moves", "color_shown"})],
)
def test_cue_cards_fail_core_measures(tasks, tmp_path, task, kinds):
    assert set(misses(tasks[task], cue_cards(tasks[task], tmp_path)).values()) == kinds


def test_no_id_is_selected_by_another_keyword(tasks):
    for task in tasks.values():
        keywords = {*CATEGORIES, *tasks, "baseline", "reference", "video", "test"} - {task.category, task.id}
        assert [word for word in keywords if word in task.id] == []
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", task.id)


def test_each_brief_states_its_frame_size_and_each_input_is_listed(tasks):
    for task in tasks.values():
        size = rf"{task.spec.delivery.width}\s*(x|×|by)\s*{task.spec.delivery.height}"
        assert re.search(size, task.brief), task.id
        inputs = task.folder / "inputs"
        assert {path.relative_to(inputs).as_posix() for path in inputs.rglob("*") if path.is_file()} == {*task.inputs}


def test_the_measured_rhythm_is_the_supplied_score(tasks):
    task = tasks["three-against-four"]
    notes = csv.DictReader((task.folder / "inputs/notes.csv").read_text().splitlines())
    measured = {time for item in task.rubric.task_rubric for time in getattr(item.measure, "times_s", ())}
    assert measured == {float(note["time_s"]) for note in notes}
