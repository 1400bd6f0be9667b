"""What every pytest run imports. Outside a benchmark project it only keeps pytest out of run folders, explains
a failed `assert` on a video, and offers `--approve-videos`.

PYTEST_DONT_REWRITE
"""

# ruff: noqa: PTH110 - unlike Path.exists, os.path.exists does not raise for a folder that we may not read

import os
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pytest

from pytest_vibevideo import progress
from pytest_vibevideo.marker import RUN_FILE

_PROJECT_SIGNS = ("benchmark/test_vibevideo.py", "vibevideo.toml")
_OTHER_PROJECT_SIGNS = ("pyproject.toml", "pytest.toml", "pytest.ini", "tox.ini", "setup.cfg", "setup.py", ".git")


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    parser.getgroup("vibevideo", "testing videos, and benchmarking agents on making them").addoption(
        "--approve-videos", action="store_true", help="Save each video that Video.matches finds new or changed."
    )
    config = pluginmanager.get_plugin("pytestconfig")
    if isinstance(config, pytest.Config) and (project := find_benchmark_project(config)):
        from pytest_vibevideo.plugin.register import register

        register(pluginmanager, project)


def pytest_configure(config: pytest.Config) -> None:
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        config.add_cleanup(partial(setattr, progress, "uncaptured", progress.uncaptured))
        progress.uncaptured = capture.global_and_fixture_disabled
    if config.getoption("approve_videos"):
        from pytest_vibevideo.plugin.approving import Approving

        config.pluginmanager.register(Approving(), "vibevideo-approving")


def find_benchmark_project(config: pytest.Config) -> Path | None:
    """The benchmark project that pytest was pointed at, or started in."""
    here = config.invocation_params.dir
    for start in (config.rootpath, *_named_paths(config), here):
        for folder in (start, *start.parents):
            if any(os.path.exists(folder / sign) for sign in _PROJECT_SIGNS):
                return folder
            if any(os.path.exists(folder / sign) for sign in _OTHER_PROJECT_SIGNS):
                break
    named_config = any(str(arg).startswith("--vibevideo-config") for arg in config.invocation_params.args)
    return here if named_config else None


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """pytest imports the conftest.py of a path that it is given before any hook could skip that path."""
    for path in list(_named_paths(early_config)) or [early_config.invocation_params.dir]:
        if _in_run_folder(path.resolve()):
            raise pytest.UsageError(f"{path} is in a pytest-vibevideo run folder, whose files an agent wrote.")


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return os.path.exists(collection_path / RUN_FILE) or None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if "pytest_vibevideo.media.assertions" in sys.modules:
        from pytest_vibevideo.plugin.video_assertions import explain_failure

        explain_failure(item, call.excinfo)


def _named_paths(config: pytest.Config) -> Iterator[Path]:
    for arg in config.known_args_namespace.file_or_dir:
        if os.path.exists(path := config.invocation_params.dir / arg.partition("::")[0]):
            yield path


@cache
def _in_run_folder(path: Path) -> bool:
    return os.path.exists(path / RUN_FILE) or (path != path.parent and _in_run_folder(path.parent))
