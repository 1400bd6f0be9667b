"""Make a folder into a benchmark project. No file is overwritten."""

import argparse
from importlib.resources import files
from pathlib import Path

from pytest_vibevideo.cli.options import add_json_option
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.suite.loader import BUNDLED

_PYTEST_CONFIGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    wanted = {
        "benchmark/test_vibevideo.py": (BUNDLED / "benchmark/test_vibevideo.py").read_bytes(),
        "vibevideo.toml": (files("pytest_vibevideo.cli") / "vibevideo.toml").read_bytes(),
        ".gitignore": b"runs/\n",
    }
    # A pytest.ini would silence the settings that a project already has.
    if not any((folder / name).exists() for name in _PYTEST_CONFIGS):
        wanted["pytest.ini"] = b"[pytest]\ntestpaths = benchmark\n"
    written = [name for name in wanted if not (folder / name).exists()]
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(wanted[name])
    if args.json:
        print_json({"written": written, "kept": [name for name in wanted if name not in written]})
    else:
        for name in wanted:
            print(f"{'wrote' if name in written else 'kept '} {folder / name}")
        if b"runs" not in (folder / ".gitignore").read_bytes():
            print(f"Add runs/ to {folder / '.gitignore'}: a run holds videos, logs and all that the agents wrote.")
        print(f"Next, in {folder.resolve()}, try a bundled task: pytest benchmark/ -k bumper")
        print("Or start a task of your own: vibevideo tasks new ID")
    return 0
