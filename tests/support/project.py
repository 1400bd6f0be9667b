"""A user's benchmark project in a temporary folder, driven through the real commands."""

import json
import os
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.cli.main import main
from pytest_vibevideo.files import cache_folder
from tests.support.clips import make_clip

ROOT = Path(__file__).parents[2]
SPEC = {"width": 320, "height": 180, "fps": 30, "duration_s": [1, 3], "audio_required": True}
DELIVER = "cp /opt/agent/good.mp4 out.mp4; echo '[]' > timeline.json"


def write_task(suite, task_id, *, brief="Make a short film about tides.", delivery=None, rubric=None, **more):
    folder = suite / "tasks" / task_id
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "prompt.txt").write_text(brief, encoding="utf-8")
    spec = {"task_id": task_id, "title": task_id.title(), "delivery": SPEC | (delivery or {}), **more}
    (folder / "task.json").write_text(json.dumps(spec))
    (suite / "rubrics").mkdir(exist_ok=True)
    (suite / "rubrics" / f"{task_id}.json").write_text(json.dumps(make_rubric() | (rubric or {})))
    return folder


def make_rubric(secret="moonpull"):
    items = [
        {"id": "R1", "title": "Tide", "criticality": "core", "modality": "visual", "pass_condition": secret},
        {"id": "R2", "title": "Surf", "criticality": "detail", "modality": "audio", "pass_condition": "Surf is heard."},
    ]
    return {"task_rubric": items, "quality_rubric": [{"id": name} for name in ("VQ", "VA", "CL", "TM", "AQ")]}


@dataclass
class Case:
    outcome: str
    message: str
    properties: dict


@dataclass
class Outcome:
    code: int
    output: str
    cases: dict
    """By the item's id, such as `tide-mine`."""

    @property
    def outcomes(self):
        return {name: case.outcome for name, case in self.cases.items()}


def read_cases(xml):
    cases = {}
    for element in ET.parse(xml).iter("testcase") if xml.exists() else ():
        name = element.get("name").partition("[")[2].removesuffix("]") or element.get("name")
        assert name not in cases, f"{name} is two test cases"
        bad = [child for child in element if child.tag in ("failure", "error", "skipped")]
        assert len(bad) <= 1
        properties = {entry.get("name"): entry.get("value") for entry in element.iter("property")}
        cases[name] = Case(bad[0].tag if bad else "passed", (bad[0].text or "") if bad else "", properties)
    return cases


class Project:
    def __init__(self, folder: Path):
        self.path = folder / "project"
        self.suite = folder / "suite"
        self.run = self.path / "runs" / "one"
        self.xml = folder / "out.xml"
        assert main(["init", str(self.path)]) == 0
        # Downloads are shared. Admission is not, or parallel tests would queue behind one another.
        cache = folder / "cache"
        cache.mkdir()
        for name in {"models", "harnesses", *(entry.name for entry in cache_folder("").iterdir())} - {"admission"}:
            (cache / name).symlink_to(cache_folder(name))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self.env = {name: value for name, value in inherited.items() if not name.endswith("_API_KEY")}
        self.env["VIBEVIDEO_CACHE"] = str(cache)
        self.env.setdefault("VIBEVIDEO_NATURAL_VOICE", "0")  # the scripts in speed/ download no voice either

    def task(self, task_id="tide", **details):
        return write_task(self.suite, task_id, **details)

    def configure(self, toml):
        with (self.path / "vibevideo.toml").open("a") as file:
            file.write(f"\n{toml}\n")

    def agent(self, script=DELIVER, name="mine", **clip):
        """A shell script as a system, with a passing video at /opt/agent/good.mp4."""
        folder = self.path / f"agent-{name}"
        if not folder.exists():
            make_clip(folder / "good.mp4", **{"seconds": 1} | clip)
            self.configure(
                f'[systems.{name}]\ncommand = ["sh", "/opt/agent/main.sh"]\n'
                f'mounts = {{ "./{folder.name}" = "/opt/agent" }}'
            )
        (folder / "main.sh").write_text(script)
        return folder

    def videos(self, *task_ids, name="studio", **clip):
        self.configure(f'[systems.{name}]\nvideos = "{name}/"')
        (self.path / name).mkdir()
        return [make_clip(self.path / name / f"{task_id}.mp4", **{"seconds": 1} | clip) for task_id in task_ids]

    def conftest(self, source):
        (self.path / "conftest.py").write_text(source)

    def start(self, *args, defaults=True, **popen):
        usual = [f"--suite={self.suite}", f"--run-dir={self.run}", "--sandbox=bwrap"] if defaults else []
        self.xml.unlink(missing_ok=True)
        command = [sys.executable, "-m", "pytest", *usual, f"--junitxml={self.xml}", *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": self.path}
        return subprocess.Popen(command, env=self.env, start_new_session=True, **pipes | popen)

    def finish(self, process, timeout=300):
        try:
            output, _ = process.communicate(timeout=timeout)
        finally:
            process.kill()
        print(output)
        return Outcome(process.returncode, output, read_cases(self.xml))

    def pytest(self, *args, **how):
        return self.finish(self.start(*args, **how))

    def attempts(self, pattern="*/*"):
        return sorted(self.run.glob(f"rollouts/{pattern}/repeat-*/attempt-*"))

    def rows(self):
        return {row["system"]: row for row in json.loads((self.run / "leaderboard.json").read_text())["systems"]}


def wait_until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value
