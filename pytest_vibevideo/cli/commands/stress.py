"""Damage copies of a run's videos, and report what its checks and judges notice."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.analysis.stress import stress_report
from pytest_vibevideo.checks.readiness import prepare_models
from pytest_vibevideo.cli.options import add_json_option, add_panel_options, add_suite_option, read_config
from pytest_vibevideo.cli.output import print_json, say
from pytest_vibevideo.errors import FatalError, InputError, VibeVideoError, unknown_name
from pytest_vibevideo.judging.costs import Forecast, forecast
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.judging.panel_models import PanelModels
from pytest_vibevideo.records.calls import add_up
from pytest_vibevideo.records.replies import REPLIES_FOLDER, Reply, read_replies
from pytest_vibevideo.records.stress import CONTROL, StressedVideo
from pytest_vibevideo.report.formats import dollars_or_unknown
from pytest_vibevideo.report.stress import stress_lines
from pytest_vibevideo.run.panels import judges_of, panel_models
from pytest_vibevideo.run.rejudging import find_backlog
from pytest_vibevideo.run.stress.planted import KnownVideo, known_videos, measure_accuracy
from pytest_vibevideo.run.stress.subjects import STRESS_FOLDER, Subject, choose_subjects, playable
from pytest_vibevideo.run.stress.variants import VARIANTS
from pytest_vibevideo.store import RunFolder, StoredRun


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN")
    parser.add_argument("--videos", type=int, default=12, metavar="N", help="how many to damage (default: 12)")
    parser.add_argument("--system", action="append", default=[], metavar="NAME", help="only its videos; repeatable")
    parser.add_argument("--task", action="append", default=[], metavar="ID", help="only its videos; repeatable")
    parser.add_argument(
        "--variant", action="append", choices=VARIANTS, metavar="NAME", help=f"repeatable: {', '.join(VARIANTS)}"
    )
    add_panel_options(parser, "also ask this panel; repeatable (default: none)")
    planted = "generated tasks that a panel judges with and without a planted fault (default: 8)"
    parser.add_argument("--planted", type=int, default=8, metavar="N", help=planted)
    parser.add_argument("--dry-run", action="store_true", help="estimate the cost, and make and call nothing")
    add_suite_option(parser, default="the run's suite, else its copy in RUN")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    folder = RunFolder(args.folder.resolve())
    stored, home = folder.load(), folder.path / STRESS_FOLDER
    config = read_config(args)[0]
    panels = panel_models(args.panel, config)
    # The stress test has a budget of its own, so that what the rollouts cost does not count toward --max-cost.
    judges = judges_of(panels, home, args.max_cost)
    names = [name for name in VARIANTS if name == CONTROL or name in (args.variant or VARIANTS)]
    with folder.locked():
        subjects = _subjects(args, stored, names)
        known = known_videos(home / "planted", args.planted if judges else 0)
        costs = {
            models.name: _forecast(models, judge, subjects, known) for models, judge in zip(panels, judges, strict=True)
        }
        copies = sum(len(subject.variants) for subject in subjects)
        plan = [f"{copies} variant(s) of {len(subjects)} video(s), in {home}", *map(_estimate, costs.items())]
        if args.dry_run:
            rows = [{"panel": name, **vars(cost)} for name, cost in costs.items()]
            summary = {"videos": len(subjects), "copies": copies, "panels": rows}
            print_json(summary) if args.json else print("\n".join(plan))
            return 0
        say("\n".join(plan))
        for judge in judges:
            tasks = [subject.original.task for subject in subjects if subject.unjudged(judge)]
            if tasks := [*tasks, *(video.solved.task for video in known if video.awaits(judge))]:
                judge.verify(tasks)
        prepare_models((subject.original.task for subject in subjects), say)
        earlier = {reply.id for reply in _replies(subjects, known)}
        stressed, faults = _examine_all(subjects, judges, folder.path)
        accuracy, gaps = measure_accuracy(known, judges, say) if known else ({}, [])
        faults += gaps
        report = stress_report(stressed, names, list(costs), faults).model_copy(update={"accuracy": accuracy})
        report.write(home / "stress.json")
    spent = add_up([reply for reply in _replies(subjects, known) if reply.id not in earlier])
    if args.json:
        print_json(report.model_dump(mode="json") | {"calls": spent.calls, "cost_usd": spent.cost_usd})
    else:
        print("\n".join(stress_lines(report)))
        if judges:
            print(f"Made {spent.calls} call(s); cost {dollars_or_unknown(spent.cost_usd)}.")
        if faults:
            print(f"{len(faults)} fault(s) left gaps in these figures. The same command does only what is missing.")
    return 3 if faults else 0


def _subjects(args: argparse.Namespace, stored: StoredRun, variants: Sequence[str]) -> list[Subject]:
    if args.planted < 0:
        raise InputError(f"--planted must be 0 or more, not {args.planted}.")
    if args.videos < 1:
        raise InputError(f"--videos must be 1 or more, not {args.videos}.")
    for kind, asked, known in (("system", args.system, stored.run.systems), ("task", args.task, stored.run.tasks)):
        if unknown := [name for name in asked if name not in known]:
            raise unknown_name(kind, unknown[0], known)
    systems, tasks = args.system or stored.run.systems, args.task or stored.run.tasks
    wanted = [result for result in playable(stored) if result.trial.system in systems and result.trial.task in tasks]
    if not wanted:
        raise InputError(f"{args.folder} has no playable video{' of that choice' if args.system or args.task else ''}.")
    suite = find_backlog(stored, [], args.suite, redo=False).tasks
    return choose_subjects(stored, suite, wanted, args.videos, [VARIANTS[name] for name in variants])


def _forecast(models: PanelModels, judge: Judge, subjects: Sequence[Subject], known: Sequence[KnownVideo]) -> Forecast:
    parts = [forecast(models, video.solved.task) for video in known if video.awaits(judge)]
    for subject in subjects:
        if (scan := subject.original.scan) and (videos := subject.unjudged(judge)):
            parts += [forecast(models, subject.original.task, scan.duration_s)] * videos
    return Forecast.total(parts)


def _estimate(panel: tuple[str, Forecast]) -> str:
    name, cost = panel
    likely, most = map(dollars_or_unknown, (cost.likely_usd, cost.most_usd))
    return f"Panel {name}: {cost.calls} call(s), likely {likely}, at most {most}"


def _examine_all(
    subjects: Sequence[Subject], judges: Sequence[Judge], run_folder: Path
) -> tuple[list[StressedVideo], list[str]]:
    from pytest_vibevideo.run.stress.examining import examine

    stressed, faults = [], []
    for number, subject in enumerate(subjects, 1):
        say(f"[{number}/{len(subjects)}] {subject.trial}")
        video, met = examine(subject, judges, run_folder)
        stressed.append(video)
        for where, fault in met.items():
            words = str(fault) if isinstance(fault, VibeVideoError) else f"{type(fault).__name__}: {fault}"
            faults.append(f"{subject.trial}, {where}: {words}")
            say(faults[-1])
        if any(isinstance(fault, FatalError) for fault in met.values()):
            break
    return stressed, faults


def _replies(subjects: Sequence[Subject], known: Sequence[KnownVideo]) -> list[Reply]:
    folders = [*(subject.original.folder for subject in subjects), *(video.attempt.path for video in known)]
    folders += [subject.attempt(variant).path for subject in subjects for variant in subject.variants]
    return [reply for folder in folders for reply in read_replies(folder / REPLIES_FOLDER)]
