"""Which suite a command reads when it is given none."""

from pathlib import Path

from pytest_vibevideo.marker import CONFIG_FILE
from pytest_vibevideo.suite.loader import BUNDLED
from pytest_vibevideo.userfiles import UserModel, path_from, read_toml


class SuiteSetting(UserModel):
    """The part of vibevideo.toml that names the suite, for commands that need no more of it."""

    unknown_keys = "keep"

    suite: str | None = None
    """The folder that holds tasks/, from the config's own folder, or `bundled`."""


def find_project(start: Path) -> Path:
    """The nearest folder that has a config or tasks, without leaving the repository. If there is none, `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / CONFIG_FILE).is_file() or holds_tasks(folder):
            return folder
        if (folder / ".git").exists():
            break
    return start


def project_suite(project: Path, config_file: Path | None = None) -> Path:
    """The one that the config names, else the project's own tasks, else the bundled ones."""
    config_file = config_file or project / CONFIG_FILE
    named = read_toml(config_file, SuiteSetting).suite if config_file.is_file() else None
    if named:
        return BUNDLED if names_bundled(named) else path_from(config_file.parent, named)
    return project.resolve() if holds_tasks(project) else BUNDLED


def names_bundled(typed: str) -> bool:
    """A folder of that name is written `./bundled`."""
    return typed.lower() == "bundled"


def suite_argument(typed: str) -> Path:
    """The value of `--suite`."""
    return BUNDLED if names_bundled(typed) else Path(typed)


def holds_tasks(folder: Path) -> bool:
    return any(folder.glob("tasks/*/task.json"))


def suite_words(root: Path) -> str:
    return "the bundled suite" if root == BUNDLED else f"the suite in {root}"
