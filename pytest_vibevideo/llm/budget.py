"""`--max-cost`: one ledger in the run folder, shared by all workers and by every continuation of the run."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.records.base import Facts, Record
from pytest_vibevideo.records.calls import read_totals

DEFAULT_COST_CAP_USD = 50.0
_POLL_S = 0.2
_ROUNDING_USD = 1e-9


class BudgetExhaustedError(InfrastructureError):
    """What is left of the run's budget cannot cover this work, so it was not started."""


class _Held(Facts):
    usd: float
    call_log: str | None
    """Relative to the ledger's folder."""
    kind: str | None = None


class _Ledger(Record):
    spent_usd: float = 0
    held: dict[str, _Held] = {}
    dearest_usd: dict[str, float] = {}
    """By kind of work."""


@dataclass
class Reservation:
    cost_usd: float | None = None
    """Set it to what the work really cost, unless a call log tells."""
    granted_usd: float = 0


class Budget:
    """With no limit nothing waits, but spending is still recorded for a continuation that sets one."""

    def __init__(self, run_folder: Path, limit_usd: float | None) -> None:
        self._folder = run_folder.resolve() / "budget"
        self.limit_usd = limit_usd

    @contextmanager
    def reserve(self, usd: float, call_log: Path | None = None, kind: str | None = None) -> Iterator[Reservation]:
        """Hold `usd` for the block, waiting while other reservations may yet free enough.

        When the block ends, or its process dies, the run is charged the reservation's `cost_usd`, else what
        `call_log` shows, else all of `usd`. Give each log to one reservation only. Never reserve inside a
        reservation: it could wait for itself. Raises `BudgetExhaustedError` when `usd` can never be covered.

        Work of a named `kind` may start with less than `usd`, if what is left covers the costliest of its kind so far.
        """
        name = uuid.uuid4().hex
        log = os.path.relpath(call_log.resolve(), self._folder) if call_log else None
        self._folder.mkdir(parents=True, exist_ok=True)
        # The system frees this lock when its process dies. A process id could be reused, or be another host's.
        try:
            with FileLock(self._alive(name)):
                while not (held := self._admit(name, _Held(usd=usd, call_log=log, kind=kind))):
                    time.sleep(_POLL_S)
                reservation = Reservation(granted_usd=held.usd)
                try:
                    yield reservation
                finally:
                    with self._ledger() as ledger:
                        self._save(self._settled(ledger, name, reservation.cost_usd))
        finally:
            self._alive(name).unlink(missing_ok=True)

    def charge(self, usd: float) -> None:
        """For what was spent without a reservation."""
        with self._ledger() as ledger:
            self._save(ledger.model_copy(update={"spent_usd": ledger.spent_usd + usd}))

    def spent_usd(self) -> float:
        """What has been charged against the limit. It holds allowances for unknown costs, so it is not for reports."""
        with self._ledger() as ledger:
            return ledger.spent_usd

    def _admit(self, name: str, held: _Held) -> _Held | None:
        with self._ledger() as ledger:
            if self.limit_usd is not None:
                left = self.limit_usd - ledger.spent_usd
                if held.kind and left > _ROUNDING_USD:
                    enough = max(left, ledger.dearest_usd.get(held.kind, 0))
                    held = held.model_copy(update={"usd": min(held.usd, enough)})
                if held.usd > left + _ROUNDING_USD:
                    raise BudgetExhaustedError(
                        f"Not started: it may cost ${held.usd:.2f}, and ${max(left, 0):.2f} is left of --max-cost "
                        f"{self.limit_usd:g}. Continue the run with a higher --max-cost."
                    )
                if held.usd + sum(other.usd for other in ledger.held.values()) > left + _ROUNDING_USD:
                    return None
            self._save(ledger.model_copy(update={"held": ledger.held | {name: held}}))
            return held

    @contextmanager
    def _ledger(self) -> Iterator[_Ledger]:
        """Locked, and with the reservations of dead processes settled."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "ledger.lock"):
            ledger = _Ledger.read_if_there(self._folder / "ledger.json") or _Ledger()
            for name in list(ledger.held):
                try:
                    FileLock(self._alive(name)).acquire(blocking=False).lock.release()
                except Timeout:
                    continue
                ledger = self._settled(ledger, name, None)
                self._save(ledger)
                self._alive(name).unlink(missing_ok=True)
            yield ledger

    def _settled(self, ledger: _Ledger, name: str, cost_usd: float | None) -> _Ledger:
        others = dict(ledger.held)
        held = others.pop(name)
        if cost_usd is None:
            cost_usd = read_totals(self._folder / held.call_log).charge_usd if held.call_log else held.usd
        dearest = {held.kind: max(cost_usd, ledger.dearest_usd.get(held.kind, 0))} if held.kind else {}
        return _Ledger(spent_usd=ledger.spent_usd + cost_usd, held=others, dearest_usd=ledger.dearest_usd | dearest)

    def _save(self, ledger: _Ledger) -> None:
        ledger.write(self._folder / "ledger.json")

    def _alive(self, name: str) -> Path:
        return self._folder / f"{name}.lock"
