"""Show the leaderboard of one or more runs and write their report, or compare a run with another."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.analysis.comparison import compare
from pytest_vibevideo.analysis.gate_options import (
    COVERAGE_HELP,
    DROP_HELP,
    METRIC_HELP,
    GateOptions,
    coverage_share,
    max_drop,
)
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.arguments import name_list
from pytest_vibevideo.cli.options import add_json_option
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.marker import RUN_FILE
from pytest_vibevideo.report.comparison import comparison_lines
from pytest_vibevideo.report.files import report_folder, write_into_run, write_report
from pytest_vibevideo.report.site.views import ReportView
from pytest_vibevideo.report.standings import terminal_lines
from pytest_vibevideo.run.gc_pause import gc_paused
from pytest_vibevideo.store import RunFolder

_MOST_PROCESSES = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the report's folder (default: RUN/report)")
    parser.add_argument(
        "--public",
        action="store_true",
        help="a self-contained folder without briefs, rubrics and transcripts (default: RUN/public)",
    )
    parser.add_argument("--compare-to", type=Path, metavar="OTHER", help="exit 1 if RUN is worse than this run")
    parser.add_argument("--compare-metric", action="extend", type=name_list, metavar="NAME", help=METRIC_HELP)
    parser.add_argument("--min-coverage", type=coverage_share, metavar="SHARE", help=COVERAGE_HELP)
    parser.add_argument("--max-drop", action="append", type=max_drop, metavar="[NAME=]AMOUNT", help=DROP_HELP)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.compare_to and len(args.runs) > 1:
        raise InputError("--compare-to compares one RUN with another. Name a single RUN.")
    gate_options = GateOptions(args.compare_metric, args.min_coverage, args.max_drop)
    if not args.compare_to and gate_options != GateOptions():
        raise InputError("--compare-metric, --min-coverage and --max-drop need --compare-to.")
    out = _own_folder(args.runs, args.out, public=args.public)
    with gc_paused():  # records hold no cycles, and searching a million verdicts for them would double the time
        runs = [RunFolder(path).load() for path in args.runs]
        comparison = compare(runs[0], RunFolder(args.compare_to).load(), gate_options) if args.compare_to else None
        folder = out.resolve() if out else report_folder(runs[0].path)
        report = ReportView(gather_results(runs), folder, args.public, comparison=comparison)
        page = None  # written first, so that a reader such as `head` cannot cut it short
        if out:
            page = write_report(report, _processes())
        elif len(runs) == 1 and os.access(runs[0].path, os.W_OK):
            page = write_into_run(report, _processes())
        board = report.full_board
    if args.json:
        compared = {"comparison": comparison.model_dump(mode="json")} if comparison else {}
        print_json(board.model_dump(mode="json") | compared)
    else:
        print("\n".join([*terminal_lines(board), *(["", *comparison_lines(comparison)] if comparison else [])]))
        print(f"\nReport: {page}" if page else "\nAdd --out DIR to write the report.")
    return 1 if board.shard_faults or (comparison and not comparison.passed) else 0


def _own_folder(runs: Sequence[Path], out: Path | None, *, public: bool) -> Path | None:
    if public and not out and len(runs) > 1:
        raise InputError("--public over several runs needs --out DIR.")
    if not (folder := out or (runs[0] / "public" if public else None)):
        return None
    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a folder.")
    if (folder / RUN_FILE).exists():
        raise InputError(f"--out {folder} is a run, with its rubrics and logs. Name a folder for the report alone.")
    return folder


def _processes() -> int:
    """How many processes write pages. Only Linux can fork safely."""
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES) if sys.platform == "linux" else 1
