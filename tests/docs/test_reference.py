"""The manual's examples work as written, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import tomllib

import pytest
from pydantic import TypeAdapter

from pytest_vibevideo.agents.config import SystemConfig
from pytest_vibevideo.cli.main import parse
from pytest_vibevideo.judging.catalog import PanelConfig
from pytest_vibevideo.run.config import Config
from pytest_vibevideo.suite.measures import Measure, parse_measure
from tests.support.manual import PAGES, blocks
from tests.support.project import ROOT


def commands(program, language="(?:sh|console)"):
    lines = (part.removeprefix("$ ") for block in blocks(language) for part in re.split(r"\n| && (?=pytest)", block))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def test_the_hook_examples_run(project):
    project.task()
    project.videos("tide")
    project.conftest("\n".join(blocks("python", [ROOT / "docs/reference/hooks.md"])))

    run = project.pytest("--system=studio")

    assert run.cases["tide-studio"].properties.items() >= {"l1.passed": "9", "l3.TM": "5.0"}.items()
    assert (project.run / "winner.txt").read_text() == "studio"


def test_each_pytest_command_selects_items(project):
    """Running them would need keys, and hours."""
    project.task()
    project.videos("tide", name="mine")
    assert project.pytest("--system=mine").code == 0
    shutil.move(project.run, project.path / "runs/main")
    shutil.copytree(project.suite, project.path / "suite")
    project.configure('[systems.with-skill]\nextends = "astra"\n[systems.pale]\nextends = "mine"')
    for typed in commands("pytest", "sh"):
        args = [re.sub(r"^--ray=.*", "--ray=127.0.0.1:1", arg) for arg in typed]  # an example's address is not ours
        if not args[0].startswith("tests/"):
            assert project.pytest(*args, "--collect-only", "-q", defaults=False).code == 0, args


def test_each_vibevideo_command_parses():
    assert all(parse(args).run for args in commands("vibevideo"))


def test_each_config_and_measure_is_valid():
    tutorial = tomllib.loads(*blocks("toml", [ROOT / "docs/tutorial.md"]))["systems"]  # other pages extend its system
    for table in map(tomllib.loads, blocks("toml")):
        assert Config.model_validate(table | {"systems": tutorial | table.get("systems", {})})
    for block in blocks("json"):
        found = json.loads(block if block.startswith("{") else f"{{{block}}}")
        if "measure" in found:  # whole files are tried by following their pages
            assert parse_measure(found["measure"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], path


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)}" not in readme] == []


def test_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("pytest_vibevideo/**/*.py"), *ROOT.glob("examples/*.*"), ROOT / "conftest.py"]
    named = {path for source in sources for path in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text())}
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_every_option_key_and_kind_of_measure_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    options = re.findall(r'add\(\s*"(--[\w-]+)"', (ROOT / "pytest_vibevideo/plugin/options.py").read_text())
    kinds = TypeAdapter(Measure).json_schema()["discriminator"]["mapping"]
    names = {*options, *kinds, *SystemConfig.model_fields, *PanelConfig.model_fields}
    assert options
    assert sorted(name for name in names if not re.search(rf"{name}\b", manual)) == []
