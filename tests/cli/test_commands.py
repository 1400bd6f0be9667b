import json
import shutil

import pytest

from pytest_vibevideo.cli.main import main
from pytest_vibevideo.records.base import FORMAT
from tests.support.clips import make_clip
from tests.support.project import write_task


@pytest.fixture
def vibevideo(capsys):
    def run(*args):
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in args and out else out + err

    return run


def test_check_gives_each_verdict_and_an_exit_code(project, vibevideo, tmp_path):
    project.task()

    def check(video, *args, task="tide"):
        return vibevideo("check", video, "--task", task, "--suite", project.suite, *args)

    code, report = check(make_clip(tmp_path / "good.mp4"), "--json")
    assert (code, {one["id"] for one in report["checks"] if one["verdict"] == "not_applicable"}) == (
        0,
        {"project", "timeline"},
    )

    code, report = check(make_clip(tmp_path / "slow.mp4", fps=25), "--json")
    [missed] = [one for one in report["checks"] if one["verdict"] == "fail"]
    assert (code, missed["expected"], missed["measured"]) == (1, "30 fps, evenly spaced", "25 fps")

    (tmp_path / "empty.mp4").touch()
    assert check(tmp_path / "empty.mp4")[0] == 1
    assert check(tmp_path / "absent.mp4")[0] == 2
    assert "Did you mean 'tide'?" in check(tmp_path / "good.mp4", task="tides")[1]


def test_a_moved_run_is_reported_on_without_its_suite(project, vibevideo, tmp_path):
    project.task()
    project.videos("tide")
    project.pytest("--system=studio")
    written = json.loads((project.run / "leaderboard.json").read_text())
    assert "Name the runs inside it" in vibevideo("report", project.run.parent)[1]
    moved = project.run.rename(tmp_path / "moved")
    shutil.rmtree(project.suite)

    assert vibevideo("report", moved, "--json") == (0, written)

    [result] = moved.rglob("result.json")
    result.write_text(result.read_text().replace(f'"format": {FORMAT}', '"format": 99', 1))
    code, words = vibevideo("report", moved)
    assert (code, "Upgrade pytest-vibevideo" in words) == (2, True)


def test_init_overwrites_nothing_and_leaves_a_projects_pytest_settings_in_force(vibevideo, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.pytest]")
    (tmp_path / "vibevideo.toml").write_text("# mine")

    code, report = vibevideo("init", tmp_path, "--json")

    assert (code, report["written"]) == (0, ["benchmark/test_vibevideo.py", ".gitignore"])
    assert (tmp_path / "vibevideo.toml").read_text() == "# mine"


def test_doctor_names_what_is_wrong(project, vibevideo):
    project.task(inputs=["data.csv"])

    code, report = vibevideo("doctor", "--suite", project.suite, "--json")

    [suite] = [finding for finding in report["findings"] if finding["subject"] == "suite"]
    assert (code, report["ready"], "lacks its input data.csv" in suite["detail"]) == (1, False, True)


def test_doctor_reports_each_system_and_panel_by_itself(project, vibevideo):
    project.task()
    project.configure('[systems.argon]\ncost_cap = 3\n[systems.far]\nvideos = "~no-such-user/renders"')
    project.configure(
        '[panels.empty]\nsees = "video"\n[panels.local]\nmodel = "openai/x"\napi_base = "http://127.0.0.1:9"'
    )

    options = "--suite", project.suite, "--vibevideo-config", project.path / "vibevideo.toml"
    found = {finding["subject"]: finding["ok"] for finding in vibevideo("doctor", *options, "--json")[1]["findings"]}

    subjects = "config", "system argon", "system far", "panel empty", "panel local"
    assert [found[subject] for subject in subjects] == [True, False, False, False, True]


def test_init_on_a_file_is_bad_usage(tmp_path):
    (tmp_path / "notes").touch()
    assert main(["init", str(tmp_path / "notes")]) == 2


def test_init_says_when_git_would_take_the_runs(tmp_path, capsys):
    (tmp_path / ".gitignore").write_text("*.pyc\n")
    assert main(["init", str(tmp_path)]) == 0
    assert "Add runs/ to" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argv", "code", "words"),
    [(["--version"], 0, "vibevideo 0."), (["sytems"], 2, "mean 'systems'"), ([], 2, "doctor")],
)
def test_the_first_things_that_people_type(capsys, argv, code, words):
    with pytest.raises(SystemExit) as leaving:
        main(argv)
    assert (leaving.value.code, words in "".join(capsys.readouterr())) == (code, True)


def test_commands_find_the_projects_suite_and_config_from_a_folder_inside_it(vibevideo, tmp_path, monkeypatch):
    write_task(tmp_path, "tide")
    (tmp_path / "vibevideo.toml").write_text('[systems.studio]\nvideos = "."')
    monkeypatch.chdir(tmp_path / "rubrics")

    details = {one["subject"]: one["detail"] for one in vibevideo("doctor", "--json")[1]["findings"]}

    assert (details["suite"], details["system studio"]) == (f"1 tasks in {tmp_path}", "Ready.")
    assert "studio" in vibevideo("systems")[1]
    assert "three-drops-bumper" in vibevideo("tasks", "list", "--suite=bundled")[1]
    assert vibevideo("tasks", "new", "kite", "--suite=bundled")[0] == 2
