"""Each rater's progress in the voting. All of it is in the run's files, so servers can restart, or run side by side.

Under `votes/`, a ballot is a file in `open/` until it is answered. Then it is a vote, or a file in `skipped/`.
"""

import random
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from pytest_vibevideo.errors import DamagedRecordError, InputError
from pytest_vibevideo.records.vote import Ballot, Choice, Shown, Vote
from pytest_vibevideo.report.voting.blind_copies import BlindCopies
from pytest_vibevideo.report.voting.pairing import Pair, all_pairs, next_pair, pair_of
from pytest_vibevideo.store import StoredRun

MOST_OPEN = 100


class RaterProgress(NamedTuple):
    ballot: Ballot | None
    """None once the rater has seen every pair."""
    answered: int
    pairs: int
    last: Ballot | None
    """What an undo would take back: a `Vote`, or a ballot that was skipped."""


class Ballots:
    def __init__(self, stored: StoredRun, copies: BlindCopies) -> None:
        self.stored, self.copies = stored, copies
        if not all_pairs(copies.trials):
            raise InputError(f"{stored.path} has no task with playable videos from two systems, so nothing to vote on.")
        self._votes = stored.path / "votes"
        self._open, self._skipped = self._votes / "open", self._votes / "skipped"
        self._lock = FileLock(self._votes / ".lock")

    def progress_of(self, rater: str) -> RaterProgress:
        """A reload shows the same pair."""
        while True:
            with self._lock:
                place = self._progress_of(rater)
            if not (ballot := place.ballot) or all(self.copies.of(one.trial) for one in (ballot.left, ballot.right)):
                return place

    def find(self, ballot_id: str) -> Ballot | None:
        """The open ballot with this id."""
        return next((ballot for ballot in self._read(self._open, Ballot).values() if ballot.id == ballot_id), None)

    def answer(self, ballot_id: str, choice: Choice | None) -> bool:
        """None skips the pair. False if it was closed without an answer. A second answer changes nothing."""
        with self._lock:
            if any(one.id == ballot_id for one in self._answers().values()):
                return True
            if not (ballot := self.find(ballot_id)):
                return False
            answered = ballot.model_copy(update={"cast_at": time.time()})
            if choice:
                Vote(**dict(answered), choice=choice).save(self.stored.path)
            else:
                answered.write(self._skipped / f"{ballot.id}.json")
            (self._open / f"{ballot.id}.json").unlink()
            return True

    def undo(self, rater: str, answer_id: str) -> None:
        """Puts that pair before the rater again, the same way round."""
        with self._lock:
            for path, answer in self._answers().items():
                if (answer.rater, answer.id) == (rater, answer_id):
                    self._show(rater, (answer.left.trial, answer.right.trial))
                    path.unlink()

    def _progress_of(self, rater: str) -> RaterProgress:
        answers, pairs = self._answers().values(), all_pairs(self.copies.trials)
        own = [answer for answer in answers if answer.rater == rater]
        unseen = set(pairs).difference(map(pair_of, own))
        on_screen = self._read(self._open, Ballot).values()
        ballot = next((one for one in on_screen if one.rater == rater and pair_of(one) in unseen), None)
        if unseen and not ballot:
            counted = [pair_of(one) for one in (*on_screen, *(one for one in answers if isinstance(one, Vote)))]
            ballot = self._show(rater, next_pair(unseen, counted, random.Random()))
        return RaterProgress(
            ballot, len(pairs) - len(unseen), len(pairs), max(own, key=lambda one: one.cast_at, default=None)
        )

    def _show(self, rater: str, sides: Pair) -> Ballot:
        """In place of any that the rater has open. If too many are open, the oldest is closed too."""
        newest_first = sorted(self._read(self._open, Ballot).items(), key=lambda entry: -entry[1].cast_at)
        for number, (path, other) in enumerate(newest_first, 1):
            if other.rater == rater or number >= MOST_OPEN:
                path.unlink()
        left, right = (Shown(trial=trial, attempt=self.stored.results[trial].attempt or "") for trial in sides)
        ballot = Ballot(id=secrets.token_hex(16), left=left, right=right, rater=rater, cast_at=time.time())
        ballot.write(self._open / f"{ballot.id}.json")
        return ballot

    def _answers(self) -> dict[Path, Ballot]:
        return self._read(self._votes, Vote) | self._read(self._skipped, Ballot)

    def _read(self, folder: Path, kind: type[Ballot]) -> dict[Path, Ballot]:
        """The ballots in a folder, without those that are damaged or whose videos were replaced."""
        found = {}
        for path in folder.glob("[!.]*.json"):
            with suppress(DamagedRecordError, FileNotFoundError):
                found[path] = _read_once(path, kind)
        return {path: ballot for path, ballot in found.items() if ballot.is_about(self.stored.results)}


@lru_cache(maxsize=100_000)
def _read_once(path: Path, kind: type[Ballot]) -> Ballot:
    """A ballot's file is never rewritten. Its name stands in for an id that is missing or forged."""
    return kind.read(path).model_copy(update={"id": path.stem})
