"""Settling a run's sandbox and limits from the options, the machine and what the run has recorded."""

import math
from collections.abc import Sequence

from pytest_vibevideo.agents.system import System
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.gateway.hosts import parse_hosts
from pytest_vibevideo.records.run import Limits
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.sandbox.admission import default_share
from pytest_vibevideo.sandbox.choose import choose_sandbox
from pytest_vibevideo.sandbox.protocol import OpenSandbox, Sandbox, Share

PAPER_LIMITS = Limits(cpus=8, memory_bytes=32 * 2**30, time_budget_s=3600, allow_hosts=("*",), gpu="none")


def choose_run_sandbox(
    options: Options, earlier: Limits | None, systems: Sequence[System], open_sandbox: OpenSandbox
) -> Sandbox | None:
    if not any(system.runs_code for system in systems):
        return None
    asked = None if options.sandbox == "auto" else options.sandbox
    return open_sandbox(asked or (earlier and earlier.sandbox) or "auto")


def capacity_of(sandbox: Sandbox | None) -> Share:
    return (sandbox or choose_sandbox("none")).capacity()


def choose_limits(
    options: Options,
    earlier: Limits | None,
    systems: Sequence[System],
    sandbox: Sandbox | None,
    capacities: Sequence[Share] = (),
) -> Limits:
    """`capacities` has one for each machine, if they are not just this one."""
    if options.paper_conditions:
        earlier = PAPER_LIMITS.model_copy(update={"sandbox": earlier and earlier.sandbox})
    elif earlier is None or (sandbox and earlier.sandbox is None):
        # Memory is split among as many rollouts as the CPUs admit at once.
        least = options.cpus or max(system.min_cpus for system in systems)
        share = _equal_share(capacities or [capacity_of(sandbox)], options.workers, least)
        earlier = Limits(cpus=share.cpus, memory_bytes=share.memory_bytes)
    return Limits(
        sandbox=sandbox.name if sandbox else earlier.sandbox,
        cpus=options.cpus or earlier.cpus,
        memory_bytes=options.memory_bytes or earlier.memory_bytes,
        disk_bytes=options.disk_bytes or earlier.disk_bytes,
        time_budget_s=options.time_budget_s or earlier.time_budget_s,
        allow_hosts=tuple(sorted({str(rule) for rule in parse_hosts(options.allow_hosts)})) or earlier.allow_hosts,
        gpu=options.gpu or earlier.gpu,
    )


def _equal_share(capacities: Sequence[Share], workers: int, least_cpus: float) -> Share:
    """The workers are spread by CPUs over the machines that are large enough, and all get the smallest share."""
    usable = [one for one in capacities if one.cpus >= least_cpus] or capacities
    total = sum(one.cpus for one in usable)
    shares = [default_share(one, math.ceil(workers * (one.cpus / total)), min_cpus=least_cpus) for one in usable]
    return Share(min(share.cpus for share in shares), min(share.memory_bytes for share in shares))


def roomiest(capacities: Sequence[Share], want: Share) -> Share:
    """The capacity of a machine that has room for the share, or else of the one that comes nearest."""
    return max(capacities, key=lambda one: (min(one.cpus, want.cpus), one.memory_bytes))


def clamp_share(want: Share, capacity: Share) -> Share:
    """Cuts a share down to the machine, since a finished rollout may be scanned on a smaller one than made it."""
    return Share(min(want.cpus, capacity.cpus), min(want.memory_bytes, capacity.memory_bytes))


def require_room(limits: Limits, capacities: Sequence[Share], machine: str) -> None:
    capacity = roomiest(capacities, Share(limits.cpus, limits.memory_bytes))
    if limits.cpus > capacity.cpus:
        raise InputError(
            f"A rollout is to have {limits.cpus:g} CPUs, and {machine} has {capacity.cpus:g}. Lower --cpus."
        )
    if limits.memory_bytes > capacity.memory_bytes:
        raise InputError(
            f"A rollout is to have {limits.memory_bytes / 2**30:.1f} GiB, and {machine} has "
            f"{capacity.memory_bytes / 2**30:.1f}. Lower --memory."
        )
