"""List, write, generate, lint and review the tasks of a suite."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pytest_vibevideo.cli.options import (
    add_json_option,
    add_panel_options,
    add_suite_option,
    suite_to_read,
    suite_to_write,
)
from pytest_vibevideo.cli.output import print_json, print_table
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.suite.lint import lint_suite
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.suite.scaffold import new_task
from pytest_vibevideo.suite.schemas import write_schemas
from pytest_vibevideo.suite.statistics import TaskSummary, summarize, totals


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, action: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        subparser.set_defaults(action=action)
        add_json_option(subparser)
        return subparser

    def add_for_task(name: str, action: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        subparser = add(name, action)
        subparser.add_argument("id", metavar="ID")
        subparser.add_argument("--suite", metavar="DIR", help="default: the project's own")
        return subparser

    add_suite_option(add("list", _list))
    add_suite_option(add("lint", _lint))
    new = add_for_task("new", _new)
    new.add_argument("--category", default="explainers", help="default: %(default)s")
    new.add_argument("--language", default="en", help="default: %(default)s")
    draft = add_for_task("draft", _draft)
    files: dict[str, Any] = {"type": Path, "action": "extend", "nargs": "+", "default": [], "metavar": "FILE"}
    draft.add_argument("--request", default="", metavar="TEXT", help="what the video is to be")
    draft.add_argument("--from", dest="sources", help="a request, notes or a paper: text, Markdown or PDF", **files)
    draft.add_argument("--input", help="a file for the agent to use", **files)
    draft.add_argument("--category", help="default: the model's choice")
    draft.add_argument("--language", help="default: the model's choice")
    add_panel_options(draft, "whose model writes it")
    add_for_task("accept", _accept)
    review = add_for_task("review", _review)
    review.add_argument("--rounds", type=int, default=4, metavar="N", help="at most (default: %(default)s)")
    add_panel_options(review, "whose model reviews; repeatable, and the last one also adjudicates")
    generate = add("generate", _generate)
    generate.add_argument("folder", type=Path, metavar="DIR", help="the suite to make, or to add to")
    generate.add_argument(
        "--seed", type=int, metavar="N", help="the same seed gives the same tasks (default: a new one)"
    )
    levels: dict[str, Any] = {"type": int, "choices": range(1, 6), "action": "extend", "nargs": "+"}
    generate.add_argument("--level", metavar="N", help="one or more, from 1 to 5 (default: 3)", **levels)
    generate.add_argument("--family", action="extend", nargs="+", metavar="NAME", help="default: all")
    generate.add_argument("--count", type=int, default=1, metavar="K", help="for each family and level (default: 1)")
    generate.add_argument("--language", default="en", help="en or zh (default: %(default)s)")
    add("schemas", _schemas).add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _list(args: argparse.Namespace) -> int:
    """Show each task, and the suite's statistics."""
    suite = load_suite(suite_to_read(args))
    tasks = [summarize(task) for task in suite.regular.values()]
    apart = [name for name, task in suite.tasks.items() if task.spec.only_when_selected]
    if args.json:
        print_json({"tasks": list(map(asdict, tasks)), "statistics": totals(tasks), "only_when_selected": apart})
        return 0
    print_table(
        ("id", "category", "language", "size", "seconds", "needs", "requirements", "measured"), map(_row, tasks)
    )
    print()
    for name, value in totals(tasks).items():
        text = ", ".join(f"{key} {count}" for key, count in value.items()) if isinstance(value, dict) else value
        print(f"{name.replace('_', ' ').replace('checks', 'requirements')}: {text}")
    if apart:
        print(f"only when selected: {', '.join(apart)}")
    return 0


def _row(task: TaskSummary) -> tuple[str, ...]:
    size, seconds = f"{task.width}x{task.height}", "{:g}-{:g}".format(*task.duration_s)
    needs = "speech" if task.needs_speech else "sound" if task.needs_audio else "-"
    return task.id, task.category, task.language, size, seconds, needs, str(task.checks), str(task.measured_checks)


def _lint(args: argparse.Namespace) -> int:
    """Find defects in briefs, rubrics and quizzes."""
    from pytest_vibevideo.checks.builtin import verify_names

    defects = lint_suite(suite_to_read(args), verify_names)
    if args.json:
        print_json({"defects": [asdict(defect) for defect in defects]})
    else:
        for defect in defects:
            for line in defect.message.splitlines():
                print(f"{printable(line)} [{defect.rule}]")
        print(f"Defects: {len(defects)}." if defects else "No defects.")
    return 1 if defects else 0


def _new(args: argparse.Namespace) -> int:
    """Start a task from placeholders."""
    return _report_written(args, new_task(suite_to_write(args), args.id, args.category, args.language))


def _draft(args: argparse.Namespace) -> int:
    """Have a model write a task from a request, notes or a paper, for you to accept."""
    from pytest_vibevideo.cli.authoring import draft

    args.suite = suite_to_write(args)
    return draft(args)


def _accept(args: argparse.Namespace) -> int:
    """Move a draft into the suite."""
    from pytest_vibevideo.authoring.drafts import accept_draft

    return _report_written(args, accept_draft(suite_to_write(args), args.id))


def _review(args: argparse.Namespace) -> int:
    """Have models review a task's rubric and quiz, and fix what is confirmed."""
    from pytest_vibevideo.cli.authoring import review

    args.suite = suite_to_write(args)
    return review(args)


def _generate(args: argparse.Namespace) -> int:
    """Write seeded tasks whose core items a program decides."""
    from pytest_vibevideo.cli.generating import generate

    return _report_written(args, generate(args))


def _schemas(args: argparse.Namespace) -> int:
    """Write JSON Schemas of task.json, a rubric and a quiz, for an editor."""
    return _report_written(args, write_schemas(args.folder))


def _report_written(args: argparse.Namespace, paths: list[Path]) -> int:
    if args.json:
        print_json({"written": list(map(str, paths))})
    else:
        print("\n".join(f"Wrote {path}" for path in paths))
    return 0
