"""Whose fault it was. Other modules report what happened, and this one alone says what counts against the agent.

An item passes, fails because the agent fell short, or is an error. The agent is blamed only on evidence: a fault of
unknown owner is an error, and errors enter no score (`ResultSet.is_complete` leaves them out). All here is a
pure function of records.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pytest_vibevideo.errors import DamagedRecordError, FatalError, InfrastructureError, InputError
from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.faults import Fault, Owner, Stage
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.rollout import GatewayEnding, Rollout

MAX_SUSPENDED_S = 30
MAX_LOST_SHARE = 0.1
"""The share of the time budget that an agent may lose to faults before its rollout stops counting."""

_GATEWAY_OWNERS: dict[GatewayEnding, Owner] = {
    "outage": "provider",
    "refused_key": "user",
    "out_of_credit": "user",
    "unknown_model": "user",
    "unreachable": "machine",
    "gateway_fault": "vibevideo",
}
_STOP_THE_RUN = {"refused_key", "out_of_credit", "unknown_model", "unreachable", "fatal"}
"""The kinds of fault that every later trial would meet too."""


@dataclass(frozen=True)
class Outcome:
    verdict: Literal["passed", "failed", "error", "not_run"]
    missed: tuple[Check, ...]
    """The L1 checks and the user's gates that failed."""
    faults: tuple[Fault, ...]
    """What was not the agent's doing. A failed item can have some too."""


def outcome_of(result: Result, gates: Sequence[Check] = ()) -> Outcome:
    """A missed check outranks a fault: it is evidence against the agent, whatever else went unmeasured."""
    missed = (*result.missed, *(gate for gate in gates if gate.verdict == "fail"))
    spoiled = rollout_fault(result.spoiled_rollout) if result.spoiled_rollout else None
    faults = (*filter(None, [spoiled]), *check_faults(result.checks), *result.faults, *check_faults(gates, "judging"))
    if missed or result.playable is False:
        return Outcome("failed", missed, faults)
    return Outcome("error" if faults else "not_run" if result.playable is None else "passed", missed, faults)


def stop_reason(faults: Iterable[Fault]) -> str | None:
    return next((fault.message for fault in faults if fault.kind in _STOP_THE_RUN), None)


def is_fair_test(rollout: Rollout) -> bool:
    """Whether the agent's exit or its own limits ended it. No other attempt is ever scored."""
    return rollout_fault(rollout) is None


def rollout_fault(rollout: Rollout) -> Fault | None:
    """Why an attempt was no fair test of the agent."""

    def fault(owner: Owner, kind: str, message: str) -> Fault:
        return Fault(stage="rollout", owner=owner, kind=kind, message=message)

    seen, status = rollout.incidents, rollout.status
    max_lost_s = MAX_LOST_SHARE * (rollout.conditions.time_budget_s or 0)
    if status in ("interrupted", "error"):
        return fault("unknown", status, rollout.error or "It was cut short.")
    if seen.disk_full:
        return fault("machine", "disk_full", "The run folder's disk is full. Free some space and continue the run.")
    if seen.gateway_ending in _GATEWAY_OWNERS:
        return fault(_GATEWAY_OWNERS[seen.gateway_ending], seen.gateway_ending, seen.gateway_reason)
    if seen.suspended_s > MAX_SUSPENDED_S or (status == "timed_out" and seen.suspended_s > max_lost_s):
        words = f"The host slept, or the run was suspended, for {seen.suspended_s:.0f} s of the rollout."
        return fault("machine", "suspended", words)
    if status == "cost_capped" and seen.granted_usd:
        words = f"Ended at ${seen.granted_usd:.2f}, the rest of --max-cost. Continue the run with a higher --max-cost."
        return fault("user", "max_cost", words)
    if seen.unanswered_s > max_lost_s:
        words = f"The rollout's last {seen.unanswered_s:.0f} s went to waiting for a reply that never came."
        return fault("provider", "no_reply", words)
    if status in ("finished", "timed_out") and seen.last_call_error is not None and not _handed_in(rollout):
        words = f"The agent gave up after a fault of its model's provider: {seen.last_call_error}"
        return fault("provider", "gave_up", words)
    if seen.never_answered:
        return fault("unknown", "no_answer", f"The harness never got an answer from its model. {seen.last_words}")
    if seen.bypassed_gateway and status == "finished" and rollout.exit_code:
        words = f"exited with {rollout.exit_code}, and without the gateway a provider fault cannot be ruled out"
        return fault("unknown", "unseen_exit", f"The harness {words}. {seen.last_words}")
    return None


def _handed_in(rollout: Rollout) -> bool:
    """Whether the agent exited cleanly with a video and a timing sheet, so that only its closing call failed.

    A video alone may be a draft.
    """
    files = rollout.deliverables
    return not rollout.exit_code and bool(files and files.video and files.timeline)


def check_faults(checks: Iterable[Check], stage: Stage = "checking") -> list[Fault]:
    """One for each check that is unknown through no property of the agent's work."""
    return [
        Fault(
            stage=stage, owner=one.owner, kind="not_measured", message=f"{one.id} could not be measured: {one.measured}"
        )
        for one in checks
        if one.owner and one.owner not in ("agent", "nobody")
    ]


def exception_fault(error: Exception, stage: Stage, panel: str | None = None, traceback: str | None = None) -> Fault:
    """What an agent gets wrong is a verdict, so an exception is never its fault."""
    owners: dict[type[Exception], tuple[Owner, str]] = {
        FatalError: ("unknown", "fatal"),
        DamagedRecordError: ("machine", "damaged_record"),
        InputError: ("user", "bad_input"),
        InfrastructureError: ("judge" if panel else "machine", "infrastructure"),
        OSError: ("machine", "os_error"),
        MemoryError: ("machine", "out_of_memory"),
        Exception: ("unknown", "exception"),
    }
    owner, kind = next(owners[base] for base in type(error).__mro__ if base in owners)
    words = str(error) if isinstance(error, InputError | InfrastructureError) else f"{type(error).__name__}: {error}"
    return Fault(stage=stage, owner=owner, kind=kind, message=words, panel=panel, traceback=traceback)
