"""What a run already holds for a trial, and whether it can be used again."""

from dataclasses import dataclass

from pytest_vibevideo.errors import DamagedRecordError
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import BUNDLED_CODE, Rollout
from pytest_vibevideo.store import Attempt, RunFolder
from pytest_vibevideo.trial.outcome import is_fair_test


@dataclass(frozen=True)
class History:
    attempts: tuple[tuple[Attempt, Rollout], ...]
    """Oldest first."""
    damaged: tuple[Attempt, ...]
    """The attempts whose record cannot be read and has no copy in the result."""

    @classmethod
    def of(cls, folder: RunFolder, trial: Trial) -> "History":
        attempts, damaged = [], []
        for attempt in folder.attempts(trial):
            try:
                rollout = attempt.rollout()
            except DamagedRecordError:
                if not (rollout := _copy_in_result(folder, trial, attempt)):
                    damaged.append(attempt)
            if rollout:
                attempts.append((attempt, rollout))
        return cls(tuple(attempts), tuple(damaged))

    @property
    def counted(self) -> list[tuple[Attempt, Rollout]]:
        return [
            (attempt, rollout) for attempt, rollout in self.attempts if is_fair_test(rollout) and not rollout.retried
        ]

    def reusable(self, key: dict[str, str]) -> tuple[Attempt, Rollout] | None:
        """The finished attempt that was made from exactly these things. Raises if a damaged one might have been."""
        found = next((pair for pair in self.counted if not _differences(pair[1], key)), None)
        if self.damaged and not found:
            path = self.damaged[0].path
            raise DamagedRecordError(
                f"The record of the rollout in {path} is damaged, so it cannot be scored. Restore the folder from a "
                "backup, or move it away and continue the run to pay for a new rollout."
            )
        return found

    def changes(self, key: dict[str, str]) -> list[str]:
        """The parts of the key that differ from the last finished attempt's."""
        return _differences(self.counted[-1][1], key) if self.counted else []

    def costs_beside(self, scored: Attempt | None) -> tuple[float | None, ...]:
        known = (rollout.cost_usd for attempt, rollout in self.attempts if attempt != scored)
        return (*known, *(None for _ in self.damaged))


def _differences(rollout: Rollout, key: dict[str, str]) -> list[str]:
    """A rollout from before the bundled code was digested stands, since no change to that code can be shown."""
    recorded = {BUNDLED_CODE: key.get(BUNDLED_CODE, "")} | rollout.key
    return [part for part, digest in key.items() if recorded.get(part, "") != digest]


def _copy_in_result(folder: RunFolder, trial: Trial, attempt: Attempt) -> Rollout | None:
    """Restores a damaged rollout record from its copy in the result, before the result is overwritten."""
    result = Result.read_if_there(folder.result(trial))
    if not (result and result.rollout and result.attempt and folder.path / result.attempt == attempt.path):
        return None
    result.rollout.write(attempt.record)
    return result.rollout
