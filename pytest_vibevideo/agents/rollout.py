"""One run of a program in the sandbox. It records what happened, however it ends, and blames nobody."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_vibevideo.agents.agent_sandbox import AgentSandbox, Program
from pytest_vibevideo.agents.deliverables import collect
from pytest_vibevideo.agents.disk import is_disk_full, require_disk_space, require_room_to_pay
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.agents.layout import prompt_for
from pytest_vibevideo.agents.observing.idle import IdleWatch
from pytest_vibevideo.agents.observing.observer import Observer
from pytest_vibevideo.agents.observing.suspension import SuspensionWatch
from pytest_vibevideo.agents.system import RolloutRequest, time_budget_s
from pytest_vibevideo.agents.trajectory import last_reply, write_trajectory
from pytest_vibevideo.agents.workspace import trim
from pytest_vibevideo.errors import DiskShareError
from pytest_vibevideo.gateway.server import Gateway
from pytest_vibevideo.records.calls import Call, add_up, read_calls, unanswered_s, with_usage
from pytest_vibevideo.records.rollout import Conditions, Incidents, Rollout, Status
from pytest_vibevideo.records.trajectory import Step
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.protocol import Deadline, Exit, Reason
from pytest_vibevideo.store import log_tail

MAX_RESUMES = 10

_STATUS: dict[Reason, Status] = {
    "exited": "finished",
    "deadline": "timed_out",
    "out_of_memory": "out_of_memory",
    "out_of_disk": "out_of_disk",
}


def run_program(program: Program, request: RolloutRequest) -> Rollout:
    running = _RunningProgram(program, request)
    running.rollout.write(request.attempt.record)
    try:
        running.run()
    except Exception as error:
        running.rollout.status, running.rollout.error = "error", str(error)
        if isinstance(error, DiskShareError):
            trim(request.attempt.workspace)
        raise
    finally:
        try:
            running.record()
        finally:
            scratch.remove(running.layout.folder)
    return running.rollout


class _RunningProgram:
    def __init__(self, program: Program, request: RolloutRequest) -> None:
        assert request.environment, "a run with a program in it has a sandbox"
        self.program, self.request = program, request
        self.environment, self.attempt, limits = request.environment, request.attempt, request.limits
        self.budget_s = time_budget_s(request.task, limits.time_budget_s)
        self.prompt = prompt_for(request.task, self.budget_s)
        self.sandbox = AgentSandbox(program, request.task, self.environment, limits, self.attempt)
        self.layout = self.sandbox.layout
        self.deadline = Deadline(self.budget_s)
        self.gateway: Gateway | None = None
        self.observer = Observer(self.attempt, is_remote=self.environment.toolchain.is_remote)
        self.idle = IdleWatch(self._show_idle)
        self.suspension = SuspensionWatch()
        self.ended_at = self.earlier_wall_s = self.left_at_cap_s = self.suspended_s = 0.0
        conditions = Conditions(
            sandbox=self.environment.sandbox.name,
            toolchain=self.environment.toolchain.id,
            renderer=self.environment.toolchain.renderer,
            harness_version=program.info.harness_version,
            cpus=limits.cpus,
            memory_bytes=limits.memory_bytes,
            disk_bytes=self.sandbox.disk_bytes,
            time_budget_s=self.budget_s,
            network=self.sandbox.hosts,
            speech_engine=self.environment.speech.name if request.task.may_speak else None,
        )
        self.rollout = Rollout(key=request.key, status="interrupted", started_at=time.time(), conditions=conditions)

    def run(self) -> None:
        self.sandbox.lay_out()
        require_disk_space(self.attempt.path)
        if self.program.info.model or self.program.setup.tool_models:
            require_room_to_pay(self.attempt.path, self.sandbox.disk_bytes)
        config = self.sandbox.gateway_config(self.request.granted_usd or self.program.cost_cap_usd)
        with Gateway(config, self._extend, self._end_early) as self.gateway:
            self._converse(self.gateway)

    def _converse(self, gateway: Gateway) -> None:
        """A harness that quits on a provider's fault is told to go on."""
        access = self.sandbox.access(gateway)
        first = self.program.start(self.prompt, access, self.environment)
        self.layout.connect(access, first.files)
        self.deadline = Deadline(self.budget_s)
        self._extend(0)
        with self.suspension:
            end = self._run_job(first, gateway)
            while end.reason == "exited" and gateway.account.ending == "fine" and gateway.account.last_call_faulted:
                again = self.program.resume(access, self.environment, self.attempt)
                if again is None or self.rollout.resumes == MAX_RESUMES:
                    break
                self.rollout.status, self.rollout.resumes = "interrupted", self.rollout.resumes + 1
                self.rollout.write(self.attempt.record)
                self.earlier_wall_s += end.wall_s
                self.ended_at = 0
                end = self._run_job(again, gateway)
        if gateway.account.last_call_faulted:  # whether the rollout counts then depends on what the agent delivered
            self.record()
            self.rollout.deliverables = collect(self.attempt, last_reply(self.attempt), self.request.task.spec.delivery)

    def _run_job(self, invocation: Invocation, gateway: Gateway) -> Exit:
        job = replace(
            self.sandbox.job(invocation, gateway, self.request.share),
            watcher=lambda sample: self._watch(sample, gateway),
            ended=lambda end: self._record_early(end, gateway),
            credit_time=self._credit_transfer,
        )
        try:
            end = self.environment.sandbox.run(job, self.deadline)
        finally:
            self._save_observation()
        self._note_end(end, gateway)
        return end

    def _watch(self, sample: Mapping[str, Any], gateway: Gateway) -> None:
        self.observer.see({**sample, "commands": list(map(gateway.account.scrub_record, sample.get("commands", ())))})
        logs = filter(Path.exists, (self.attempt.stdout, self.attempt.stderr, self.attempt.calls))
        self.idle.see(sample.get("cpu_s"), sum(log.stat().st_size for log in logs), gateway.is_busy)

    def _show_idle(self, idle_s: float | None) -> None:
        with suppress(OSError):  # a failed progress display must not fail the rollout
            if idle_s is None:
                self.attempt.idle_marker.unlink()
            else:
                self.attempt.idle_marker.touch()
                os.utime(self.attempt.idle_marker, (time.time() - idle_s,) * 2)

    def _note_end(self, end: Exit, gateway: Gateway) -> None:
        if not self.ended_at:  # a suspension after the agent's end took nothing from it
            self.ended_at, self.suspended_s = time.time(), self.suspension.total_s()
        rollout = self.rollout
        rollout.status = "cost_capped" if gateway.account.ending == "cost_capped" else _STATUS[end.reason]
        rollout.idle_s = self.idle.idle_s and round(self.idle.idle_s, 1)
        rollout.exit_code, rollout.wall_s = end.code, round(self.earlier_wall_s + end.wall_s, 3)
        rollout.conditions = rollout.conditions.model_copy(update={"unenforced": end.unenforced})

    def _record_early(self, end: Exit, gateway: Gateway) -> None:
        """Saves the rollout as soon as the agent ends.

        Cleaning up and waiting for the last usage can take minutes, and being killed then must not lose it.
        """
        self._note_end(end, gateway)
        with suppress(OSError):  # it is written again once all is known
            self._save_observation()
            self.record()

    def _save_observation(self) -> None:
        self.observer.save(self.left_at_cap_s or self.deadline.remaining())

    def _extend(self, seconds: float) -> None:
        self.deadline.extend(seconds)
        self.layout.announce_deadline(self.budget_s, max(self.deadline.remaining(), 0))

    def _credit_transfer(self, seconds: float) -> None:
        self._extend(seconds)
        self.observer.skip(seconds)

    def _end_early(self) -> None:
        self.left_at_cap_s = max(self.left_at_cap_s, self.deadline.remaining())
        self.deadline.expire()

    def record(self) -> None:
        gateway, calls = self.gateway, read_calls(self.attempt.calls)
        totals = add_up(calls)
        # A program with no model may have paid for one elsewhere, if it had a way out.
        sealed = self.environment.isolates and not self.sandbox.hosts
        if self.program.model or (calls and sealed):
            self.rollout = with_usage(self.rollout, totals)
        elif calls:
            self.rollout.cost_at_least_usd, self.rollout.tool_usage = totals.cost_at_least_usd, totals.tool_usage
        steps: Sequence[Step] = gateway.steps if gateway else ()
        try:  # the trajectory comes first, since a rollout that counts is never made again to give it one
            steps = self.program.review(steps, self.attempt, self.layout.home) if gateway else ()
            self.rollout.used = self.program.setup.used_in(steps)
            write_trajectory(
                self.attempt,
                self.program.info,
                self.prompt,
                steps,
                self.rollout,
                gateway.conversation if gateway else None,
            )
        finally:
            if gateway:
                self.rollout.credited_s = round(gateway.account.credit.given_s, 3)
                self.rollout.incidents = self._incidents(gateway, calls, steps)
            self.rollout.write(self.attempt.record)

    def _last_call_error(self, gateway: Gateway, calls: Sequence[Call]) -> str | None:
        last = next((call for call in reversed(calls) if call.runs_model and call.error), None)
        if not (last and gateway.account.last_call_faulted):
            return None
        came_too_late = self.rollout.status != "finished" and last.started_at + (last.wall_s or 0) > self.ended_at
        return None if came_too_late else last.error

    def _incidents(self, gateway: Gateway, calls: Sequence[Call], steps: Sequence[Step]) -> Incidents:
        errors = [call.error for call in calls if call.runs_model and call.error]
        answered = bool(steps) or any(call.runs_model and call.status == "answered" for call in calls)
        never_answered = self.program.is_harness and not answered
        bypassed = self.program.is_harness and not self.program.model
        logs = (log_tail(log, 600) for log in (self.attempt.stderr, self.attempt.stdout))
        return Incidents(
            gateway_ending=gateway.account.ending,
            gateway_reason=gateway.account.reason,
            last_call_error=self._last_call_error(gateway, calls),
            unanswered_s=round(unanswered_s(calls, self.ended_at), 3),
            suspended_s=round(self.suspended_s, 3),
            disk_full=is_disk_full(self.attempt.path),
            granted_usd=self.request.granted_usd,
            never_answered=never_answered,
            bypassed_gateway=bypassed,
            last_words=(errors[0] if errors else " ".join(logs).strip()) if never_answered or bypassed else "",
        )
