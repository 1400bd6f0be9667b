"""Open a shell in the sandbox of a system and a task, or of a finished attempt."""

import argparse
import os
import shutil
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pytest_vibevideo.cli.options import add_config_option, add_suite_option
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.sandbox.protocol import Console
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.project import find_project

_ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(['sh', '-c', sys.argv[1]])))"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("attempt", type=Path, nargs="?", metavar="ATTEMPT", help="an attempt's folder in a run")
    parser.add_argument("--system", metavar="NAME", help="default: baseline")
    parser.add_argument("--task", metavar="ID", help="default: the suite's first")
    add_suite_option(parser)
    parser.add_argument("--sandbox", type=str.lower, metavar="auto|docker|bwrap|none")
    parser.add_argument("--allow-host", action="append", default=[], metavar="HOST", help="repeatable")
    parser.add_argument("-c", "--command", metavar="TEXT", help="run this in place of an interactive shell")
    add_config_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_vibevideo.run.plan import load_plan
    from pytest_vibevideo.run.shell import run_shell

    project = find_project(Path())
    system, task, run_dir, finished = args.system or "baseline", args.task, project / "runs/.shell", None
    if args.attempt:
        finished = Attempt(args.attempt.resolve())
        if not (finished.record.is_file() and finished.workspace.is_dir()) or args.system or args.task:
            raise InputError(
                "Name either a folder such as RUN/rollouts/SYSTEM/TASK/repeat-1/attempt-001, or --system and --task."
            )
        _, task_folder, system_folder, _, run_dir, *_ = finished.path.parents
        system, task = system_folder.name, task_folder.name
    options = Options(
        run_dir,
        (system,),
        args.suite,
        args.vibevideo_config,
        project,
        sandbox=args.sandbox,
        allow_hosts=tuple(args.allow_host),
    )
    plan = load_plan(options)
    task = task or next(iter(plan.suite.tasks))
    _say(f"{system} on {task}. `start-agent` runs the agent. Nothing that you do here is kept.")
    with _console(args.command) as (command, console):
        return run_shell(plan, task, finished, command, console, _say)


@contextmanager
def _console(text: str | None) -> Iterator[tuple[list[str], Console]]:
    console = Console(partial(os.read, 0), partial(_write, sys.stdout.buffer), partial(_write, sys.stderr.buffer))
    if text or not sys.stdin.isatty():
        yield ["bash", *(["-c", text] if text else [])], console
        return

    def read_keys(size: int) -> bytes:
        """The terminal is put in raw mode only now, so that Ctrl-C works while the sandbox is prepared."""
        tty.setraw(0, termios.TCSANOW)
        return os.read(0, size)

    columns, rows = shutil.get_terminal_size()
    start = f"stty rows {rows} cols {columns}; TERM=xterm PS1='sandbox:\\w$ ' exec bash --norc"
    settings = termios.tcgetattr(0)
    try:
        yield ["python3", "-I", "-c", _ON_A_TERMINAL, start], Console(read_keys, console.stdout, console.stderr)
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, settings)


def _write(stream: BinaryIO, data: bytes) -> None:
    stream.write(data)
    stream.flush()


def _say(words: str) -> None:
    line = words if words.startswith("vibevideo: ") else f"vibevideo: {words}"
    print(line, end="\r\n" if sys.stderr.isatty() else "\n", file=sys.stderr)
