"""Finds the subcommand, and turns our errors into messages and exit codes."""

import argparse
import atexit
import gc
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

from pytest_vibevideo.cli import commands
from pytest_vibevideo.errors import InputError, VibeVideoError, unknown_name

_MEASURE_ONE_VIDEO = ("check", "lint", "sync")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # A trailing underscore lets a module stand for a command that is a Python keyword.
    modules = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    parser = argparse.ArgumentParser(prog="vibevideo", description="Measure videos and report on benchmark runs.")
    parser.add_argument("--version", action="store_true", help="print the version")
    if "--version" in argv[:1]:
        from importlib.metadata import version  # slow to import

        print(f"vibevideo {version('pytest-vibevideo')}")
        parser.exit()
    if argv and not argv[0].startswith("-") and argv[0] not in modules:
        parser.error(str(unknown_name("command", argv[0], modules)))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    # Importing only the command that was asked for keeps it quick to start.
    for name in argv[:1] if argv and argv[0] in modules else modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    if not argv:
        parser.exit(2, parser.format_help())
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    if argv is None and sys.argv[1] in _MEASURE_ONE_VIDEO:
        from pytest_vibevideo.cli.memory import reuse_freed_memory  # other commands need not load ctypes

        reuse_freed_memory()
    atexit.register(gc.freeze)  # a last search for garbage would take up to a tenth of a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a brief may be in a script that the terminal lacks
    try:
        return int(args.run(args))
    except (VibeVideoError, OSError) as error:
        print(f"vibevideo: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    except KeyboardInterrupt:
        return 130
