"""Saving a trial's result, and the tracebacks behind its faults."""

import traceback
from contextlib import suppress

from pytest_vibevideo.errors import FatalError, VibeVideoError
from pytest_vibevideo.records.checks import CheckReport
from pytest_vibevideo.records.faults import Fault, Stage
from pytest_vibevideo.records.replies import call_costs
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.store import Attempt, RunFolder
from pytest_vibevideo.trial.history import History
from pytest_vibevideo.trial.outcome import exception_fault


def last_result(folder: RunFolder, trial: Trial) -> Result:
    return Result.read_if_there(folder.result(trial)) or Result(trial=trial)


def save_result(folder: RunFolder, result: Result) -> None:
    """Saves the result with all that the trial has cost so far, scored or not."""
    scored = Attempt(folder.path / result.attempt) if result.attempt else None
    history = History.of(folder, result.trial)
    result.unscored_costs_usd = history.costs_beside(scored)
    result.retries = sum(rollout.retried for _, rollout in history.attempts)
    result.judge_calls_usd = call_costs(attempt.path for attempt in folder.attempts(result.trial))
    result.write(folder.result(result.trial))


def save_checked(folder: RunFolder, result: Result, attempt: Attempt) -> None:
    """Saves the result before judging. Earlier judgements of the same video are kept, also from panels not used now."""
    CheckReport(checks=result.checks).write(attempt.checks)
    if (earlier := last_result(folder, result.trial)).attempt == result.attempt:
        result.judgements = earlier.judgements
    save_result(folder, result)


def try_to_save(folder: RunFolder, result: Result) -> None:
    """A failed write stops the run, since no later trial could be saved either.

    A continued run rebuilds the result from the attempt's records.
    """
    try:
        save_result(folder, result)
    except OSError as error:
        words = f"Cannot write to {folder.path}: {error.strerror}. Fix that and continue the run."
        result.faults += (exception_fault(FatalError(words), "saving"),)


def record_crash(folder: RunFolder, trial: Trial, words: str) -> Result:
    """For a trial whose worker died. What it had saved stays."""
    result = last_result(folder, trial)
    result.faults = (Fault(stage="worker", owner="unknown", kind="worker_died", message=words),)
    try_to_save(folder, result)
    return result


def record_exception(
    folder: RunFolder, trial: Trial, error: Exception, stage: Stage, panel: str | None = None
) -> Fault:
    """The traceback of an exception that we did not expect is kept with the latest attempt."""
    if not isinstance(error, VibeVideoError):
        attempts = folder.attempts(trial)
        path = (attempts[-1].path if attempts else folder.trial(trial)) / "traceback.txt"
        with suppress(OSError):
            with path.open("a", encoding="utf-8", errors="replace") as file:
                traceback.print_exception(error, file=file, chain=False)  # a provider's error may quote a key
            return exception_fault(error, stage, panel, str(path.relative_to(folder.path)))
    return exception_fault(error, stage, panel)
