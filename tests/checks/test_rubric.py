"""Rubric items that read the picture."""

from pytest_vibevideo.checks.builtin import builtin_checks
from pytest_vibevideo.checks.evidence import gather_evidence
from pytest_vibevideo.media import frames
from pytest_vibevideo.media.marked_frame import marked_frame
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.suite.lint_measures import measure_faults
from pytest_vibevideo.suite.loader import load_task
from tests.support.clips import make_clip
from tests.support.pictures import LOGO, drawing, logo
from tests.support.project import make_rubric, write_task


def task_with(folder, *measures):
    items = [
        {"id": f"M{number}", "title": "t", "criticality": "core", "pass_condition": "p", "measure": measure}
        for number, measure in enumerate(measures)
    ]
    task = load_task(write_task(folder, "t", rubric={"task_rubric": items}))
    (task.folder / "inputs").mkdir(exist_ok=True)
    (task.folder / "inputs" / "logo.svg").write_text(LOGO)
    return task


def test_each_item_has_its_own_verdict_and_a_miss_has_its_frame(tmp_path):
    task = task_with(
        tmp_path,
        {"kind": "image_shown", "image": "inputs/logo.svg"},
        {"kind": "image_shown", "image": "inputs/logo.svg", "min_s": 1.9},
        {"kind": "still", "between": [5, 6]},
        {"kind": "color_shown", "color": "Blue", "min_share": 0.5},
    )
    video = make_clip(tmp_path / "a.mp4", picture=lambda time: drawing(*[(logo(120), 100, 90)] * (time > 0.6)))
    evidence = gather_evidence(task, Deliverables(video="a.mp4", bare=True), video, tmp_path / "attempt")
    checks = [check for check in builtin_checks(evidence) if check.id.startswith("M")]
    assert [check.verdict for check in checks] == ["pass", "fail", "fail", "pass"]
    assert checks[1].expected == "the image logo.svg on screen for 1.9 s"
    frame = marked_frame(video, checks[1].time_s, checks[1].box)
    assert (255, 0, 170) in [frame.getpixel((x, 90)) for x in range(42, 54)]
    assert evidence.open_video().shows_color("yellow")


def test_the_scan_serves_the_picture_measures_as_a_decode_of_their_own_would(tmp_path, monkeypatch):
    task = task_with(
        tmp_path, {"kind": "moves", "max_still_s": 1}, {"kind": "still", "between": [1.2, 2]}, {"kind": "seamless_loop"}
    )
    video = make_clip(tmp_path / "a.mp4", picture=lambda time: drawing((logo(60), round(60 + 90 * time), 90)))

    def checks():
        return builtin_checks(gather_evidence(task, Deliverables(video="a.mp4", bare=True), video, tmp_path))

    with monkeypatch.context() as patch:
        patch.setattr(frames, "decode_from", None)
        during_the_scan = checks()
    assert [check.verdict for check in during_the_scan if check.id.startswith("M")] == ["pass", "fail", "fail"]
    assert checks() == during_the_scan


def test_an_image_that_cannot_be_read_stops_the_run_before_any_rollout(project):
    measure = {"kind": "image_shown", "image": "inputs/absent.png"}
    project.task(rubric={"task_rubric": [make_rubric()["task_rubric"][0] | {"measure": measure}]})
    project.videos("tide")
    outcome = project.pytest("--system=studio")
    assert "absent.png cannot be read as an image" in outcome.output
    assert not project.attempts()


def test_lint_refuses_an_absent_image_and_a_script_that_cannot_be_read(tmp_path):
    task = task_with(
        tmp_path,
        {"kind": "image_shown", "image": "inputs/logo.svg"},
        {"kind": "image_shown", "image": "logo.svg"},
        {"kind": "label_values", "region": [0, 0, 1, 1], "values": [1, "Счёт"]},
    )
    first, second = (words for _, words in measure_faults(task))
    assert first.startswith("M1.measure.image: 'logo.svg' is not a file")
    assert "is in Cyrillic" in second
