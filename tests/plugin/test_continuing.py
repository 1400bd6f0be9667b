"""A run that is cut short or changed loses no rollout and buys none twice."""

import json
import os
import shutil
import signal

import psutil
import pytest

from pytest_vibevideo.suite.loader import PACKAGE
from tests.support.clips import make_clip
from tests.support.paid_run import is_alive
from tests.support.project import DELIVER, wait_until
from tests.support.providers import ScriptedProvider

# The task named `slow` hangs on its first attempt, and says so.
STALLING = f"""
if grep -q '"slow"' task.json && [ ! -e /opt/agent/__pycache__/go ]; then touch stalled; sleep 654; fi
{DELIVER}"""


@pytest.fixture
def stalling(sandboxed):
    sandboxed.task("quick", delivery={"duration_s": [1, 9]})
    sandboxed.task("slow")
    folder = sandboxed.agent(STALLING)
    (folder / "__pycache__").mkdir()  # no part of the agent's key
    return sandboxed


def start_and_stall(project, *args):
    process = project.start("--system=mine", *args)
    wait_until(lambda: list(project.run.glob("rollouts/mine/slow/*/*/workspace/stalled")))
    wait_until(lambda: list(project.run.glob("rollouts/mine/quick/*/result.json")))
    return process, psutil.Process(process.pid).children(recursive=True)


def assert_continues(project, family):
    wait_until(lambda: not any(map(is_alive, family)), timeout=30)
    (project.path / "agent-mine/__pycache__/go").touch()
    run = project.pytest()
    assert run.outcomes == {"quick-mine": "passed", "slow-mine": "passed"}
    assert "1 rollout(s) to make and 1 kept" in run.output
    statuses = [json.loads((attempt / "rollout.json").read_text())["status"] for attempt in project.attempts()]
    assert statuses == ["finished", "interrupted", "finished"]


@pytest.mark.parametrize(
    ("kill", "number", "workers"),
    [(os.killpg, signal.SIGINT, 2), (os.kill, signal.SIGTERM, 0), (os.kill, signal.SIGTERM, 2)],
    ids=["ctrl-c", "sigterm", "sigterm-to-controller"],
)
def test_an_interrupted_run_reports_and_says_how_to_continue(stalling, kill, number, workers):
    process, family = start_and_stall(stalling, "-n", workers)
    kill(process.pid, number)
    run = stalling.finish(process)

    assert run.code == 2
    assert "slow-mine" not in run.cases or run.cases["slow-mine"].outcome == "error"
    assert f"--run-dir={stalling.run}" in run.output.partition("To do what is missing: pytest")[2]
    assert (stalling.rows()["mine"]["complete"], stalling.rows()["mine"]["planned"]) == (1, 2)
    assert_continues(stalling, family)


def test_a_killed_run_is_locked_until_it_dies_and_then_continues(stalling):
    process, family = start_and_stall(stalling, "-n", 2)
    second = stalling.pytest()
    assert (second.code, "Another command is working on" in second.output) == (4, True)

    os.killpg(process.pid, signal.SIGKILL)
    stalling.finish(process)
    assert_continues(stalling, family)


def test_a_dead_worker_is_an_error_with_properties(stalling):
    process, family = start_and_stall(stalling, "-n", 1)
    psutil.Process(process.pid).children()[0].kill()
    run = stalling.finish(process)

    assert run.outcomes == {"quick-mine": "passed", "slow-mine": "error"}
    assert run.cases["slow-mine"].properties.items() >= {"task": "slow", "status": "error"}.items()
    assert "1 passed, 1 error" in run.output
    assert_continues(stalling, family)


def test_a_change_stops_the_run_until_it_is_accepted(sandboxed):
    sandboxed.task()
    sandboxed.agent()
    assert sandboxed.pytest("--system=mine", "--cpus=1", "--time-budget=100").code == 0

    def refusal(*args):
        run = sandboxed.pytest(*args)
        assert run.code == 4
        return run.output

    assert "cpus was 1.0 and is now 0.5" in refusal("--cpus=0.5")
    sandboxed.agent(f"{DELIVER} # improved")
    sandboxed.task(brief="Make a long film about tides.")
    words = refusal("-n", "2")
    assert "the mounted files changed for 1 finished rollout(s), such as mine on tide: /opt/agent/main.sh" in words
    assert "the task changed" in words
    assert len(sandboxed.attempts()) == 1

    assert sandboxed.pytest("--redo").code == 0
    first, second = (json.loads((attempt / "rollout.json").read_text()) for attempt in sandboxed.attempts())
    assert first["conditions"] == second["conditions"]
    assert second["conditions"].items() >= {"cpus": 1, "time_budget_s": 100, "sandbox": "bwrap"}.items()
    assert (sandboxed.attempts()[0] / "video.mp4").exists()


OWN_COPY_OF_THE_BASELINE = """
from pathlib import Path
from pytest_vibevideo.agents import catalog, program

def baseline():
    system = program.baseline_system()
    system.mounts = {"/opt/agent/programs": Path("programs").resolve()}
    return system

catalog.BUNDLED_SYSTEMS["baseline"] = baseline
"""


def test_a_changed_baseline_is_run_again_unasked_only_where_no_panel_would_be_paid(sandboxed):
    sandboxed.task()
    sandboxed.conftest(OWN_COPY_OF_THE_BASELINE)
    programs = shutil.copytree(PACKAGE / "programs", sandboxed.path / "programs")
    assert sandboxed.pytest().code == 0

    (programs / "new.py").touch()
    with ScriptedProvider() as provider:
        sandboxed.configure(f'[panels.own]\nmodel = "own"\napi_base = "{provider.url}"')
        judged = sandboxed.pytest("--panel=own")
    assert (judged.code, "the code of the baseline or reference changed for 1" in judged.output) == (4, True)
    assert (sandboxed.pytest().code, len(sandboxed.attempts())) == (0, 2)

    # An earlier release did not record the code.
    record = sandboxed.attempts()[0] / "rollout.json"
    rollout = json.loads(record.read_text())
    del rollout["key"]["bundled_code"]
    record.write_text(json.dumps(rollout))
    (programs / "newer.py").touch()
    assert (sandboxed.pytest().code, len(sandboxed.attempts())) == (0, 2)


def test_a_crash_after_the_agent_ended_costs_no_rollout(sandboxed):
    sandboxed.task()
    sandboxed.agent()
    sandboxed.conftest(
        "import os, pytest_vibevideo.trial.rollout as stage\n"
        "if os.environ.get('CRASH'): stage.collect = lambda *args: os._exit(9)"
    )
    sandboxed.env["CRASH"] = "1"
    assert sandboxed.pytest("--system=mine").code == 9
    del sandboxed.env["CRASH"]

    assert sandboxed.pytest().outcomes == {"tide-mine": "passed"}
    assert len(sandboxed.attempts()) == 1


def test_a_moved_project_that_mounts_itself_is_continued(sandboxed, tmp_path):
    sandboxed.suite, sandboxed.xml = sandboxed.path, sandboxed.path / "out.xml"
    sandboxed.task()
    make_clip(sandboxed.path / "good.mp4", seconds=1)
    sandboxed.configure(f'[systems.mine]\ncommand = ["sh", "-c", "{DELIVER}"]\nmounts = {{ "." = "/opt/agent" }}')
    assert sandboxed.pytest("--system=mine").code == 0

    sandboxed.path = sandboxed.path.rename(tmp_path / "moved")
    sandboxed.run, sandboxed.xml = sandboxed.path / "runs/one", sandboxed.path / "again.xml"
    run = sandboxed.pytest("--run-dir=runs/one", defaults=False)

    assert (run.outcomes, len(sandboxed.attempts())) == ({"tide-mine": "passed"}, 1)
    assert f"of the suite in {sandboxed.path};" in run.output
