"""Judge a run's videos with another panel, or fill its gaps, without running an agent."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.analysis.assembly import build_leaderboard
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.cli.options import add_json_option, add_panel_options, add_suite_option, read_config
from pytest_vibevideo.cli.output import print_json, print_table
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.agreement import CheckAgreement, agreement_with_checks
from pytest_vibevideo.judging.costs import Forecast, forecast
from pytest_vibevideo.judging.panel_models import PanelModels
from pytest_vibevideo.records.calls import add_up
from pytest_vibevideo.records.replies import REPLIES_FOLDER, read_replies
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.report.files import write_run_report
from pytest_vibevideo.report.formats import dollars_or_unknown
from pytest_vibevideo.report.standings import terminal_lines
from pytest_vibevideo.run.panels import as_recorded, judges_of, panel_models, recorded_panels
from pytest_vibevideo.run.rejudging import Backlog, find_backlog, judge_backlog
from pytest_vibevideo.store import RunFolder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN")
    add_panel_options(parser, "repeatable (default: the run's panels)")
    parser.add_argument("--dry-run", action="store_true", help="estimate the cost, and call nothing")
    parser.add_argument("--redo", action="store_true", help="go on although a recorded panel has changed")
    add_suite_option(parser, default="the run's suite, else its copy in RUN")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    folder, config = RunFolder(args.folder.resolve()), read_config(args)[0]
    run = folder.load().run
    panels = panel_models(args.panel or recorded_panels(run, config), config)
    if not panels:
        raise InputError(f"{args.folder} has no built-in or configured panel yet. Name one with --panel.")
    judges = judges_of(panels, folder.path, args.max_cost)
    judges = judges if args.redo else as_recorded(judges, run)
    if args.dry_run:
        _show_forecast(find_backlog(folder.load(), judges, args.suite, redo=args.redo), panels, as_json=args.json)
        return 0

    faults: list[str] = []
    done: list[Result] = []

    def report(result: Result, its_faults: Sequence[str]) -> None:
        faults.extend(f"{result.trial}: {fault}" for fault in its_faults)
        done.extend([] if its_faults else [result])
        sys.stderr.write(f"{result.trial}: {'; '.join(its_faults) or 'judged'}\n")

    with folder.locked():
        backlog = find_backlog(folder.load(), judges, args.suite, redo=args.redo)
        folders = [video.attempt.path / REPLIES_FOLDER for video in backlog.videos]
        earlier = {reply.id for path in folders for reply in read_replies(path)}
        try:
            judge_backlog(backlog, report)
        finally:
            stored = folder.load()
            board = build_leaderboard(gather_results([stored]))
            write_run_report(stored, board, None)
    spent = add_up([reply for path in folders for reply in read_replies(path) if reply.id not in earlier])
    left = len(backlog.videos) - len(done)
    agreement = agreement_with_checks(stored.results.values())
    if args.json:
        summary = {"judged": len(done), "left": left, "calls": spent.calls, "cost_usd": spent.cost_usd}
        figures = {
            "agreement_with_checks": [one.model_dump(mode="json") for one in agreement],
            "leaderboard": board.model_dump(mode="json"),
        }
        print_json(summary | {"errors": faults} | figures)
    else:
        print("\n".join(terminal_lines(board)))
        _show_agreement(agreement)
        print(f"\nJudged {len(done)} video(s) in {spent.calls} call(s); cost {dollars_or_unknown(spent.cost_usd)}.")
        if left:
            print(f"{left} video(s) are left. The same command makes only the missing calls.")
    return 3 if left else 0


def _show_agreement(agreement: Sequence[CheckAgreement]) -> None:
    if not agreement:
        return
    print("\nJudges against measured checks, on the same items")
    rows = []
    for one in agreement:
        counts = one.both_pass, one.both_fail, one.only_judge_passes, one.only_check_passes, one.judge_undecided
        rows.append((one.panel, "-" if one.rate is None else f"{one.rate:.0%}", *map(str, counts)))
    print_table(("panel", "agree", "both pass", "both fail", "judge alone", "check alone", "undecided"), rows)


def _show_forecast(backlog: Backlog, panels: Sequence[PanelModels], *, as_json: bool) -> None:
    rows = []
    for models in panels:
        each = [forecast(models, video.task, video.duration_s) for video in backlog.awaiting(models.name)]
        rows.append((models.name, len(each), Forecast.total(each)))
    if as_json:
        print_json({"panels": [{"panel": name, "videos": videos, **vars(total)} for name, videos, total in rows]})
    else:
        print_table(
            ("panel", "videos", "calls", "likely", "at most"),
            (
                (name, str(n), str(t.calls), dollars_or_unknown(t.likely_usd), dollars_or_unknown(t.most_usd))
                for name, n, t in rows
            ),
        )
