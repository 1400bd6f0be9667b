"""The options that several subcommands share, and the files that they name."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_vibevideo.arguments import name_list, positive
from pytest_vibevideo.errors import InputError

if TYPE_CHECKING:
    from pytest_vibevideo.run.config import Config


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_suite_option(parser: argparse.ArgumentParser, default: str = "the project's own, else the bundled one") -> None:
    from pytest_vibevideo.suite.project import suite_argument

    text = f"the folder that holds tasks/ and rubrics/, or `bundled` (default: {default})"
    parser.add_argument("--suite", type=suite_argument, metavar="DIR", help=text)


def suite_to_read(args: argparse.Namespace) -> Path:
    from pytest_vibevideo.suite.project import find_project, project_suite, suite_words

    root: Path = args.suite or project_suite(find_project(Path()), vars(args).get("vibevideo_config"))
    if not (args.suite or args.json):
        print(f"Reading {suite_words(root)}.", file=sys.stderr)
    return root


def suite_to_write(args: argparse.Namespace) -> Path:
    """The suite that a command adds to. It is never the one inside the installed package."""
    from pytest_vibevideo.suite.loader import BUNDLED
    from pytest_vibevideo.suite.project import find_project, names_bundled, project_suite
    from pytest_vibevideo.userfiles import typed_path

    if args.suite and names_bundled(args.suite):
        raise InputError("The bundled suite cannot be changed. Name a folder of your own with --suite.")
    if args.suite:
        return typed_path(args.suite)
    project = find_project(Path())
    root = project_suite(project, vars(args).get("vibevideo_config"))
    return Path(os.path.relpath(project if root == BUNDLED else root))


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vibevideo-config", type=Path, metavar="FILE", help="default: vibevideo.toml")


def read_config(args: argparse.Namespace) -> "tuple[Config, Path]":
    """The one that was named, or else the project's, with its path."""
    from pytest_vibevideo.run.config import load_config
    from pytest_vibevideo.suite.project import find_project

    return load_config(args.vibevideo_config, find_project(Path()))


def existing_file(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder; name a file' if path.is_dir() else 'no such file'}.")
    return path


def add_panel_options(parser: argparse.ArgumentParser, panel_help: str) -> None:
    parser.add_argument("--panel", action="extend", type=name_list, default=[], metavar="NAME", help=panel_help)
    parser.add_argument(
        "--max-cost", type=positive(float), metavar="USD", help="the most to spend, earlier spending included"
    )
    add_config_option(parser)
