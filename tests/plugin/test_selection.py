"""Options, selection, and what is refused before any rollout."""

import subprocess
import sys

import pytest

from tests.support.project import write_task


def collected(project, *args, **how):
    run = project.pytest("--collect-only", "-q", *args, **how)
    return [line.partition("[")[2][:-1] for line in run.output.splitlines() if "::" in line]


def test_items_are_task_by_system_by_repeat_longest_first(project):
    project.task("short", category="Classroom Lessons")
    project.task("long", delivery={"duration_s": [60, 90]}, language="zh")
    project.videos()

    assert collected(project, "--system=studio,baseline", "--repeats=2") == [
        *("long-baseline-r1", "long-baseline-r2", "short-baseline-r1", "short-baseline-r2"),
        *("long-studio-r1", "long-studio-r2", "short-studio-r1", "short-studio-r2"),
    ]
    assert collected(project, "-k", "lessons") == ["short-baseline"]
    assert collected(project, "-m", "zh", "--strict-markers") == ["long-baseline"]
    assert not project.run.exists()


def test_the_word_bundled_names_our_suite_and_a_path_names_a_folder(project):
    write_task(project.path / "bundled", "own")

    assert "three-drops-bumper-baseline" in collected(project, "--suite", "Bundled", defaults=False)
    assert collected(project, "--suite=./bundled", defaults=False) == ["own-baseline"]


@pytest.mark.parametrize("function", ["plan.load_plan", "shards.shard_of"])
def test_a_fault_of_the_file_system_while_collecting_is_a_usage_error(project, function):
    project.task()
    project.conftest(
        "from pytest_vibevideo.run import plan, shards\n"
        "def refuse(*_): raise PermissionError(13, 'Permission denied', 'runs/one')\n"
        f"{function} = refuse"
    )

    run = project.pytest()

    assert (run.code, "Permission denied: 'runs/one'" in run.output, "Traceback" in run.output) == (4, True, False)


def test_a_path_option_may_point_anywhere_in_either_form(project, tmp_path):
    project.task()
    (project.suite / "conftest.py").write_text("raise SystemExit('the suite is not a test path')")
    (project.path / "test_other.py").write_text("def test_other(): pass")
    (tmp_path / "other.toml").write_text('[systems.far]\nvideos = "suite"')

    args = ("--suite", "../suite", "--vibevideo-config", tmp_path / "other.toml", "--system", "far")
    run = project.pytest("--collect-only", "-q", *args, defaults=False)

    assert run.output.startswith("benchmark/test_vibevideo.py::test_video[tide-far]\n\n1 test")


@pytest.mark.parametrize(
    ("toml", "args", "words"),
    [
        ("", ["--system=basline"], "Unknown system 'basline'. Did you mean 'baseline'?"),
        ("", ["--system=nobody", "-n", "2"], "Add your own as [systems.nobody] in"),
        ("[systems.a]\ncomand = ['x']", [], "vibevideo.toml: systems.a: unknown key 'comand'; did you mean 'command'?"),
        ("[systems.a]\ncommand = 'x'\nmounts = {gone = '/opt/a'}", ["--system=a"], "systems.a.mounts:"),
        ("", ["--vibevideo-config=gone.toml"], "gone.toml: cannot be read"),
        ("", ["--memory=4"], "such as 4G"),
        ("", ["--sandbox=none", "--cpus=4096"], "Lower --cpus"),
        ("", ["--run-dir=."], "is not a run folder"),
        ("", ["--suite=~nobody-here/suite"], "~nobody-here/suite"),
    ],
    ids=["system", "system-xdist", "key", "mount", "config", "memory", "cpus", "run-dir", "unknown-user"],
)
def test_bad_input_stops_the_run_before_any_rollout(project, toml, args, words):
    project.task()
    project.configure(toml)

    run = project.pytest(*args)

    assert (run.code, words in run.output, "Traceback" in run.output) == (4, True, False)
    assert not (project.path / "runs").exists()


def test_a_missing_input_matters_only_when_its_task_is_selected(project):
    project.task("fine")
    project.task("needy", inputs=["data.csv"])
    project.videos("fine")

    refused = project.pytest("--system=studio", "-n", "2")
    assert (refused.code, "needy lacks its input data.csv" in refused.output) == (4, True)
    assert project.pytest("--system=studio", "-k", "not needy").code == 0


def test_without_a_sandbox_a_foreign_agent_needs_consent(project):
    project.task()
    project.agent('cp "$(dirname "$0")/good.mp4" out.mp4; test -s prompt.txt && echo [] > timeline.json')
    project.conftest(
        "from pytest_vibevideo.api import choose_sandbox\ndef pytest_vibevideo_sandbox(): return choose_sandbox('none')"
    )

    refused = project.pytest("--system=mine", "--sandbox=auto")
    assert (refused.code, "--sandbox=none" in refused.output) == (4, True)
    assert project.pytest("--system=baseline", "--sandbox=auto").code == 0
    assert project.pytest("--system=mine", "--sandbox=none").code == 0
    assert "not enforced" in project.rows()["mine"]["caveats"][0]


def test_an_unrelated_project_is_left_alone(tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser): parser.addoption('--system')")
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n"
        "def test_theirs(request):\n"
        "    assert request.config.getoption('system') == 'linux'\n"
        "    ours = {name.partition('.')[2] for name in sys.modules if name.startswith('pytest_vibevideo.')}\n"
        "    assert ours == {'plugin', 'plugin.entry', 'marker', 'progress'}\n"
    )

    run = subprocess.run(
        [sys.executable, "-m", "pytest", "--system", "linux"], cwd=tmp_path, capture_output=True, text=True
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert not (tmp_path / "runs").exists()
