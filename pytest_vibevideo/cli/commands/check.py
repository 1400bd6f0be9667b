"""Check a video against a task's delivery spec and measured rubric items."""

import argparse
import os
from pathlib import Path

from pytest_vibevideo.checks.needs import needs_speech_model
from pytest_vibevideo.checks.readiness import prepare_models
from pytest_vibevideo.checks.score import check_file, task_score
from pytest_vibevideo.cli.options import add_json_option, add_suite_option, existing_file, suite_to_read
from pytest_vibevideo.cli.output import print_json, print_table, say
from pytest_vibevideo.media.speech import models
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.trial.outcome import check_faults


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--task", required=True, metavar="ID")
    add_suite_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin on the cores that the models need
    task = load_suite(suite_to_read(args)).task(args.task)
    video = existing_file(args.video)
    if needs_speech_model(task):
        models.fetch(models.chosen(), say)
    checks = check_file(task, video)
    if check_faults(checks):
        prepare_models([task], say)  # if the install is at fault, it says how to mend it
    score = task_score(task, checks)
    if args.json:
        print_json({"task": task.id, "score": score, "checks": [check.model_dump(mode="json") for check in checks]})
    else:
        rows = ((check.verdict, check.level, check.id, check.expected, check.measured) for check in checks)
        print_table(("verdict", "level", "check", "expected", "measured"), rows)
        if score is not None:
            print(f"\nScore: {score:.2f}")
    if any(check.verdict == "fail" for check in checks):
        return 1
    return 3 if check_faults(checks) else 0
