"""The actions of `vibevideo tasks` that ask a model."""

import argparse
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from pytest_vibevideo.authoring.drafts import DraftRequest, draft_folder, draft_task
from pytest_vibevideo.authoring.review import find_task, review_folder, revise
from pytest_vibevideo.cli.options import existing_file, read_config
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.catalog import find_panel
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.endpoint import resolve
from pytest_vibevideo.report.formats import dollars_or_unknown
from pytest_vibevideo.userfiles import typed_path


def draft(args: argparse.Namespace) -> int:
    root = typed_path(args.suite)
    sources, inputs = ([existing_file(path) for path in paths] for paths in (args.sources, args.input))
    model, *others = _models(args, draft_folder(root, args.id))
    if others:
        raise InputError("One model writes a draft. Give --panel once.")
    drafted = draft_task(
        root, DraftRequest(args.id, args.request, sources, inputs, args.category, args.language), model
    )
    if args.json:
        print_json(asdict(drafted) | {"written": list(map(str, drafted.written))})
        return 0
    print("\n".join([*(f"Wrote {path}" for path in drafted.written), *(f"Check: {note}" for note in drafted.to_check)]))
    command = shlex.join(["vibevideo", "tasks", "accept", args.id, "--suite", str(root)])
    print(f"Cost {dollars_or_unknown(drafted.cost_usd)}. Read the draft, and to add it to the suite run: {command}")
    return 0


def review(args: argparse.Namespace) -> int:
    if args.rounds < 1:
        raise InputError("--rounds must be 1 or more.")
    root = typed_path(args.suite)
    task, folder = find_task(root, args.id), review_folder(root, args.id)
    stream = sys.stderr if args.json else sys.stdout
    revision = revise(task, _models(args, folder), args.rounds, folder, lambda text: print(text, file=stream))
    if args.json:
        rounds = [
            {
                "findings": [finding.model_dump() | ruling.model_dump() for finding, ruling in one.cases],
                "changes": list(map(asdict, one.changes)),
            }
            for one in revision.rounds
        ]
        paths = {"written": list(map(str, revision.written)), "record": revision.record and str(revision.record)}
        print_json({"settled": revision.settled, "rounds": rounds, "cost_usd": revision.cost_usd} | paths)
    else:
        for path in revision.written:
            print(f"Wrote {path}. It is kept as it was in {revision.record}.")
        if revision.settled:
            outcome = "No confirmed finding is left."
        elif revision.rounds[-1].changes:
            outcome = "The last round's changes have not been reviewed. Run the command again."
        else:
            outcome = "You have to fix what is left yourself."
        print(f"{outcome} Cost {dollars_or_unknown(revision.cost_usd)}.")
    return 0 if revision.settled else 1


def _models(args: argparse.Namespace, folder: Path) -> list[ModelClient]:
    if not args.panel:
        raise InputError("Name the model with --panel: openai, anthropic, gemini, or a panel in vibevideo.toml.")
    config = read_config(args)[0]
    tables = dict(find_panel(name, config.panels) for name in args.panel)
    return [ModelClient(resolve(table, config.prices), Budget(folder, args.max_cost)) for table in tables.values()]
