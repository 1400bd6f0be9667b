"""The command-line options."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_vibevideo.arguments import name_list, positive
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.userfiles import path_from

_PATH_OPTIONS = ("--suite", "--run-dir", "--vibevideo-config", "--compare-to")


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mgt])i?b?", text.strip().lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"give a size with its unit, such as 4G or 512M, not {text!r}")
    return int(float(match[1]) * 1024 ** (2 + "mgt".index(match[2])))


def _score(text: str) -> float:
    if not 1 <= (score := float(text)) <= 5:
        raise argparse.ArgumentTypeError(f"scores run from 1 to 5, not {text}")
    return score


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4}) ?/ ?(\d{1,4})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"give I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(match[1]), int(match[2])


def _suite(text: str) -> Path:
    from pytest_vibevideo.suite.project import suite_argument

    return suite_argument(text)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vibevideo", "benchmarking agents on making videos")

    def add(name: str, metavar: str | None, text: str, **more: object) -> None:
        shown = {"metavar": metavar} if metavar else {}
        group.addoption(name, dest=_destination(name), help=text, **shown, **more)

    add("--system", "NAME", "A system to run. Repeatable. Default: baseline.", action="extend", type=name_list)
    suite = "The folder that holds tasks/ and rubrics/, or `bundled`. Default: the project's, else the bundled one."
    add("--suite", "DIR", suite, type=_suite)
    add("--run-dir", "DIR", "The run folder to start or continue. Default: a new one under runs/.", type=Path)
    add("--vibevideo-config", "FILE", "Default: vibevideo.toml.", type=Path)
    add("--sandbox", "auto|docker|bwrap|none", "Where agents run. Default: auto.", type=str.lower)
    add("--panel", "NAME", "A panel of judges. Repeatable.", action="extend", type=name_list)
    add("--sheet-panel", None, "Have three judges compare a task's contact sheets at the end.", action="store_true")
    add("--max-cost", "USD", "The most that the whole run may spend, on agents and judges.", type=positive(float))
    add("--min-score", "SCORE", "Fail an item whose l3.overall is lower. From 1 to 5.", type=_score)
    add("--l2-strict", None, "Fail an item that fails a core requirement.", action="store_true")
    add(
        "--fail-on-defects",
        None,
        "Fail an item whose video has a defect, as `vibevideo lint` finds.",
        action="store_true",
    )
    add("--repeats", "K", "Rollouts of each system on each task. Default: 1.", type=positive(int))
    add("--time-budget", "SECONDS", "Time for each rollout. Default: the task's, or 3600.", type=positive(float))
    add("--cpus", "N", "CPUs for each rollout, a fraction if you like. Default: an equal share.", type=positive(float))
    add("--memory", "SIZE", "Memory for each rollout, such as 4G. Default: an equal share.", type=_size)
    add("--disk", "SIZE", "The most that each rollout may keep on disk. Default: 200G.", type=_size)
    add("--allow-host", "HOST", "A host that agents may reach, or * for all. Repeatable.", action="append")
    gpu = "Which tasks get a GPU. Default: those that prefer one, if there is one."
    add("--gpu", "preferred|all|none", gpu, type=str.lower, choices=("preferred", "all", "none"))
    paper = "VibeVideoBench's limits, open network, speech engine and panels."
    add("--conditions", "paper", paper, type=str.lower, choices=("paper",))
    add("--shard", "I/N", "Run the Ith of N parts of the selection, balanced by expected time.", type=_shard)
    add("--ray", "ADDRESS", "Run rollouts and scans on the Ray cluster whose head is at HOST:PORT.", type=str.strip)
    add("--dry-run", None, "Say what the run would do, cost and take, and make no call.", action="store_true")
    add("--redo", None, "Continue although conditions changed or rollouts must be made again.", action="store_true")
    retry = "Make the finished rollout of this item again, as in average-speed-trap-astra. Repeatable."
    add("--retry-rollout", "ID", retry, action="append")
    parser.addini("vibevideo_heartbeat_s", "Seconds between progress lines in a log.", type="float", default=60.0)


def read_options(config: pytest.Config, project: Path, new_run_dir: Path, workers: int) -> Options:
    def path(name: str) -> Path | None:
        value: Path | None = given(config, name)
        return path_from(config.invocation_params.dir, value) if value else None

    return Options(
        run_dir=path("--run-dir") or new_run_dir,
        systems=tuple(given(config, "--system") or ()),
        suite=path("--suite"),
        config_file=path("--vibevideo-config"),
        project=project,
        outputs=tuple(path_from(config.invocation_params.dir, name) for name in _output_files(config)),
        sandbox=given(config, "--sandbox"),
        repeats=given(config, "--repeats"),
        time_budget_s=given(config, "--time-budget"),
        cpus=given(config, "--cpus"),
        memory_bytes=given(config, "--memory"),
        disk_bytes=given(config, "--disk"),
        allow_hosts=tuple(given(config, "--allow-host") or ()),
        gpu=given(config, "--gpu"),
        paper_conditions=given(config, "--conditions") == "paper",
        panels=tuple(given(config, "--panel") or ()),
        sheet_panel=given(config, "--sheet-panel"),
        max_cost_usd=given(config, "--max-cost"),
        shard=given(config, "--shard"),
        ray=given(config, "--ray"),
        redo=given(config, "--redo"),
        retry=tuple(given(config, "--retry-rollout") or ()),
        workers=workers,
    )


@pytest.hookimpl(tryfirst=True)  # before xdist starts workers
def pytest_configure(config: pytest.Config) -> None:
    if given(config, "--dry-run"):
        config.option.dist, config.option.xmlpath = "no", None  # an earlier run's XML is not to be emptied


def _output_files(config: pytest.Config) -> list[str]:
    """pytest's own, and those of pytest-html and pytest-reportlog."""
    names = [config.getoption(option, None) for option in ("xmlpath", "log_file", "debug", "htmlpath", "report_log")]
    return [os.path.expandvars(name) for name in names if name]


def given(config: pytest.Config, name: str) -> Any:
    return config.getoption(_destination(name))


def _destination(name: str) -> str:
    return "vibevideo_" + name.removeprefix("--").replace("-", "_")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """pytest picks its root folder and ini file before it knows our options, taking `--suite DIR` for a test path.

    So it is started again with `--suite=DIR`.
    """
    typed = [str(arg) for arg in config.invocation_params.args]
    if (joined := join_path_options(typed)) != typed:
        if capture := config.pluginmanager.get_plugin("capturemanager"):
            capture.stop_global_capturing()  # or the second start would find no terminal, which --pdb needs
        return pytest.main(joined, config.invocation_params.plugins)
    return None


def join_path_options(args: Sequence[str]) -> list[str]:
    joined: list[str] = []
    for arg in args:
        if joined and joined[-1] in _PATH_OPTIONS:
            joined[-1] += f"={arg}"
        else:
            joined.append(arg)
    return joined
