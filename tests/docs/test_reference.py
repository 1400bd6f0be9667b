"""The manual's examples work as written, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import tomllib

import pytest
from pydantic import TypeAdapter

from pytest_vibevideo.cli.main import parse
from pytest_vibevideo.run.config import Config
from pytest_vibevideo.suite.rubric import RubricItem
from tests.support.clips import make_clip
from tests.support.manual import PAGES, blocks
from tests.support.project import ROOT


def commands(program):
    lines = (part.removeprefix("$ ") for block in blocks("(?:sh|console)") for part in re.split(r"\n| && ", block))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def test_the_hook_examples_run(project):
    project.task()
    project.videos("tide")
    project.conftest("\n".join(blocks("python", [ROOT / "docs/reference/hooks.md"])))

    run = project.pytest("--system=studio")

    assert run.cases["tide-studio"].properties.items() >= {"l1.passed": "9", "l3.TM": "5.0"}.items()
    assert (project.run / "winner.txt").read_text() == "studio"


def test_the_scan_example_runs(tmp_path):
    names = {"video": make_clip(tmp_path / "a.mp4", seconds=1), "folder": tmp_path}
    exec(*blocks("python", [ROOT / "docs/scan.md"]), names)
    assert names["facts"].frame_count == len(names["signals"].motion) == 30


def test_each_pytest_command_selects_items(project):
    """Running them would need keys, and hours."""
    project.task()
    project.videos("tide", name="mine")
    assert project.pytest("--system=mine").code == 0
    shutil.move(project.run, project.path / "runs/main")
    for suite in ("suite", "my-suite", "path/to/vibevideobench"):
        shutil.copytree(project.suite, project.path / suite)
    project.configure('[systems.with-skill]\nextends = "astra"')
    for typed in commands("pytest"):
        args = [re.sub(r"^--ray=.*", "--ray=127.0.0.1:1", arg) for arg in typed]  # an example's address is not ours
        if not args[0].startswith("tests/"):
            assert project.pytest(*args, "--collect-only", "-q", defaults=False).code == 0, args


def test_each_vibevideo_command_parses():
    assert all(parse(args).run for args in commands("vibevideo"))


def test_each_config_and_measure_is_valid():
    for block in blocks("toml"):
        assert Config.model_validate(tomllib.loads(block)).model_fields_set
    for block in blocks("json"):
        found = json.loads(block if block.startswith("{") else f"{{{block}}}")
        measure = TypeAdapter(RubricItem.model_fields["measure"].annotation)
        assert measure.validate_python(found.get("measure", found))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], path
