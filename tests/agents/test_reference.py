import json
import os
import subprocess
import sys
from functools import partial

import pytest

from accuracy.reference import BREAKS, checks_in, copy_task, not_passed
from pytest_vibevideo.agents.reference import ReferenceSystem
from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.registry import find_family
from pytest_vibevideo.records.run import Limits
from pytest_vibevideo.suite.loader import BUNDLED, load_suite, load_task

BUMPER = "three-drops-bumper"
OWN_SOLUTION = """
from kit.delivery import deliver
from kit.film import Film
from kit.sound import BELL, Mix, struck

mix = Mix(1)
mix.add(struck(69, BELL, 0.5), 0.2, 0.5)
ground = lambda c: c.box((0, 0), (320, 180), "#203040")
deliver(Film(1, ground, lambda c, t: c.disc((300 * t, 90), 20, "#ffffff"), [(0.2, "Bell")], mix))
"""


def write_solution(project, task, source):
    (project.suite / "reference" / task).mkdir(parents=True)
    (project.suite / "reference" / task / "main.py").write_text(source)


def test_the_bundled_bumper_passes_every_check(sandboxed):
    copy_task(BUMPER, sandboxed.suite, broken=False)
    outcome = sandboxed.pytest("--system=reference")
    assert outcome.outcomes == {f"{BUMPER}-reference": "passed"}
    checks = checks_in(sandboxed.run, "reference")[BUMPER]
    assert not_passed(checks) == {}
    measured = {item.id for item in load_suite(sandboxed.suite).task(BUMPER).rubric.task_rubric if item.measure}
    assert measured <= {check.id for check in checks if check.verdict == "pass"}
    assert "not a contestant" in outcome.output


def test_a_late_chime_fails_that_check_alone(sandboxed):
    copy_task(BUMPER, sandboxed.suite, broken=True)
    sandboxed.pytest("--system=reference")
    assert not_passed(checks_in(sandboxed.run, "reference")[BUMPER]) == {BREAKS[BUMPER].check: "fail"}


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
def test_a_users_suite_brings_its_own_solutions(sandboxed, sandbox):
    sandboxed.task("tide")
    sandboxed.task("moon")
    write_solution(sandboxed, "tide", OWN_SOLUTION)
    outcome = sandboxed.pytest("--system=reference", f"--sandbox={sandbox}")
    assert outcome.outcomes == {"tide-reference": "passed", "moon-reference": "skipped"}

    workspace = sandboxed.attempts()[0] / "workspace"
    project = workspace / json.loads((workspace / "submission.json").read_text())["project"]
    subprocess.run([sys.executable, "main.py"], cwd=project, env={"PATH": os.defpath}, check=True)
    assert (project / "video.mp4").read_bytes() == (workspace / "video.mp4").read_bytes()


def test_no_other_agent_sees_a_solution(sandboxed):
    sandboxed.task("tide")
    write_solution(sandboxed, "tide", "# the answer")
    (sandboxed.suite / "notes.txt").write_text("in plain sight")
    command = '["sh", "-c", "cat /opt/suite/notes.txt /opt/suite/reference/tide/main.py"]'
    sandboxed.configure(f'[systems.mine]\ncommand = {command}\nmounts = {{ "{sandboxed.suite}" = "/opt/suite" }}')
    sandboxed.pytest("--system=mine")
    assert (sandboxed.attempts()[0] / "stdout.log").read_text() == "in plain sight"


def test_every_solution_has_a_broken_copy_that_still_applies(tmp_path):
    assert {path.parent.name for path in (BUNDLED / "reference").glob("*/main.py")} == set(BREAKS)
    for task, change in BREAKS.items():
        copy_task(task, tmp_path, broken=True)
        assert change.check in {item.id for item in load_suite(tmp_path).task(task).rubric.task_rubric if item.measure}


def test_only_the_bundled_solutions_may_run_without_a_sandbox(tmp_path):
    copy_task(BUMPER, tmp_path, broken=False)
    for root, trusted in ((BUNDLED, True), (tmp_path, False)):
        system = ReferenceSystem()
        system.verify([load_task(root / "tasks" / BUMPER)])
        assert system.bundled is trusted


def test_our_solutions_are_keyed_by_their_code(tmp_path, monkeypatch):
    (tmp_path / "families").mkdir()
    monkeypatch.setattr("pytest_vibevideo.agents.reference.PACKAGE", tmp_path)
    tasks = load_suite().task(BUMPER), generate_task(tmp_path / "suite", find_family("chart"), seed=1, level=1)
    drawn, generated = (partial(ReferenceSystem().key, task, Limits(cpus=1, memory_bytes=1)) for task in tasks)
    before = generated([])

    (tmp_path / "families/drawing.py").write_text("")

    assert generated([]) != before
    assert drawn([]) != drawn([BUNDLED / "reference" / BUMPER / "main.py"])
