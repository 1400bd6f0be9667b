"""Cleaning a trial's folder after its work was cut short. The caller holds the trial's lock."""

from pytest_vibevideo.files import remove_temporary_files
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.store import RunFolder


def remove_leftovers(folder: RunFolder, trial: Trial) -> None:
    """What a killed worker left: the agent's home folder, its token, and files that were half written."""
    remove_temporary_files(folder.trial(trial), deep=False)
    for temporary in [*folder.trial(trial).glob(".*/"), *folder.trial(trial).glob("attempt-*/.*/")]:
        scratch.remove(temporary)
    for attempt in folder.attempts(trial):
        if attempt.scratch.exists():
            scratch.remove(attempt.scratch)
        remove_temporary_files(attempt.path, deep=False)
        for part in attempt.path.glob("*/"):
            if part != attempt.workspace:
                remove_temporary_files(part)
