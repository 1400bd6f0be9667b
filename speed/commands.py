"""Whole commands at the usual size and at ten times that: python -m speed.commands [PART...]

The usual run is 36 tasks by 9 systems, judged by three panels. No call is made to a model.
"""

import shutil
import sys
import tempfile
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.records.base import FORMAT
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.store import RunFolder
from speed.report import ITEMS, REASON, SYSTEMS, add_attempt_files, generate
from speed.usage import VIBEVIDEO, usage_of
from tests.support.clips import make_clip
from tests.support.judges import KEY, items, judging
from tests.support.project import Project
from tests.support.providers import ScriptedProvider

TASKS = 36
PYTEST = (sys.executable, "-m", "pytest")
PANELS = ("--panel=openai", "--panel=anthropic", "--panel=gemini")


def add_tasks(project, count):
    for number in range(count):
        project.task(f"task{number}", brief=REASON * 30, rubric={"task_rubric": items(*["visual"] * ITEMS)})
    return f"--suite={project.suite}"


def planning(project, scale):
    suite = add_tasks(project, TASKS * scale)
    for number in range(SYSTEMS):
        project.configure(f'[systems.system{number}]\ncommand = "true"\nmodel = "{PRESETS["astra"].model}"')
    dry_run = (*PYTEST, suite, "--dry-run", *PANELS, *(f"--system=system{number}" for number in range(SYSTEMS)))
    yield "--dry-run", dry_run

    folder = RunFolder(project.path / "runs/earlier")
    generate(folder.path, TASKS * scale)
    run = Run.read(folder.record)
    systems = {name: one.model_copy(update={"model": PRESETS["astra"].model}) for name, one in run.systems.items()}
    run.model_copy(update={"systems": systems}).write(folder.record)
    yield "--dry-run, beside an earlier run", dry_run
    yield "doctor", (VIBEVIDEO, "doctor", suite)
    yield "tasks list", (VIBEVIDEO, "tasks", "list", suite)
    yield "shell -c true", (VIBEVIDEO, "shell", suite, "--sandbox=bwrap", "-c", "true")


def reports(project, scale):
    run, other = project.path / "runs/one", project.path / "runs/other"
    generate(run, TASKS * scale)
    shutil.copytree(run, other)
    add_attempt_files(run)
    yield "report, every page anew", (VIBEVIDEO, "report", run)
    yield "report, pages kept", (VIBEVIDEO, "report", run)
    yield "the same with --compare-to", (VIBEVIDEO, "report", run, "--compare-to", other, "--max-drop=0.1")
    yield "report --public", (VIBEVIDEO, "report", run, "--public")
    yield "judge --dry-run", (VIBEVIDEO, "judge", run, "--dry-run", *PANELS)
    for path in run.glob("rollouts/*/*/*/result.json"):
        path.write_text(path.read_text().replace(f'"format": {FORMAT}', '"format": 1'))
    yield "report on results of format 1, every page anew", (VIBEVIDEO, "report", run)


def set_up(project, scale):
    """Twelve rollouts of an agent with 100 files of its own, copied as a skill's are, and a package of as many."""
    (kit := project.path / "kit").mkdir()
    with zipfile.ZipFile(project.path / "kit-1-py3-none-any.whl", "w") as wheel:
        for number in range(100 * scale):
            (kit / f"part{number}.md").write_text(REASON * 30)
            wheel.writestr(f"kit/part{number}.py", f"# {REASON * 30}")
        wheel.writestr("kit-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: kit\nVersion: 1\n")
        wheel.writestr("kit-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("kit-1.dist-info/RECORD", "")
    Path(project.env["VIBEVIDEO_CACHE"], "requirements").unlink(missing_ok=True)  # so that it is really installed
    project.agent()
    project.configure('files = { kit = "~/kit" }\nrequirements = ["kit-1-py3-none-any.whl"]')
    run = (*PYTEST, add_tasks(project, 12), f"--run-dir={project.run}", "--sandbox=bwrap", "--system=mine")
    yield "a run with files and requirements", run
    yield "the same, continued", run
    other = shutil.copytree(project.run, project.path / "runs/other", symlinks=True)
    yield "the same with --compare-to", (*run, f"--compare-to={other}", "--gate-only")


def evidence(project, scale):
    """What a panel that cannot hear is shown and told of a 24 s video in 360p."""
    seconds = 24 * scale
    project.task(delivery={"duration_s": [seconds - 1, seconds + 1], "width": 640, "height": 360})
    project.videos()
    make_clip(project.path / "studio/tide.mp4", seconds=seconds, width=640, height=360)
    yield "a run of one video", (*PYTEST, f"--suite={project.suite}", f"--run-dir={project.run}", "--system=studio")
    with ScriptedProvider(judging()) as provider:
        project.configure(f'[panels.openai]\napi_base = "{provider.url}"\nkey_env = "JUDGE_KEY"')
        project.env["JUDGE_KEY"] = KEY
        yield "judge, with evidence", (VIBEVIDEO, "judge", project.run, "--panel=openai")


PARTS = {part.__name__: part for part in (planning, reports, set_up, evidence)}


def measure(part, scale):
    with tempfile.TemporaryDirectory() as folder:
        with redirect_stdout(None):
            project = Project(Path(folder))
        return [(name, usage_of(command, project.path, project.env)) for name, command in part(project, scale)]


def main(names):
    for name in names or PARTS:
        for (what, usual), (_, large) in zip(measure(PARTS[name], 1), measure(PARTS[name], 10), strict=True):
            print(f"{what}: {usual}; at ten times the size {large} ({large.cpu_s / usual.cpu_s:.1f}x)", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
