"""Read an experiment of the VibeVideoBench reference pipeline into a run folder."""

import argparse
from pathlib import Path

from pytest_vibevideo.analysis.assembly import build_leaderboard
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.cli.options import add_json_option, add_suite_option, suite_to_read
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.report.files import write_run_report
from pytest_vibevideo.report.standings import terminal_lines
from pytest_vibevideo.store import RunFolder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", type=Path, metavar="DIR", help="holds runs/ and judge_results/")
    add_suite_option(parser)
    parser.add_argument("--run-dir", type=Path, required=True, metavar="DIR", help="the run folder to write")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_vibevideo.run.importing import import_experiment
    from pytest_vibevideo.suite.loader import load_suite

    folder = RunFolder(args.run_dir)
    imported = import_experiment(args.experiment, load_suite(suite_to_read(args)), folder)
    stored = folder.load()
    board = build_leaderboard(gather_results([stored]))
    page = write_run_report(stored, board)
    if args.json:
        print_json(vars(imported))
        return 0
    print(f"Imported {imported.rollouts} rollout(s) and {imported.videos} video file(s) into {folder.path}.")
    for reason, paths in imported.dropped.items():
        more = " and more (--json lists all)" if len(paths) > 3 else ""
        print(printable(f"Dropped {len(paths)}, {reason}: {', '.join(paths[:3])}{more}"))
    print("", *terminal_lines(board), "", f"Report: {page}", sep="\n")
    return 0
