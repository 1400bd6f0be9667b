"""One rollout's calls to its providers: the log, the cost cap, retries, and why the gateway ended the rollout."""

import asyncio
import errno
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from pytest_vibevideo.gateway.config import GatewayConfig, ToolModel
from pytest_vibevideo.gateway.credit import DeadlineCredit
from pytest_vibevideo.llm.errors import ProviderError
from pytest_vibevideo.llm.keys import scrub, secret_ones
from pytest_vibevideo.llm.retries import RetryPolicy, UnusableModelError, backoff_s
from pytest_vibevideo.records.calls import Call, charge, read_calls
from pytest_vibevideo.records.rollout import GatewayEnding

_LONGEST_CLIENT_BACKOFF_S = 60
_MOST_LOST_SHARE = 0.1
"""The share of the cost cap that an agent may lose to a provider's faults before its rollout stops counting."""


@dataclass(eq=False)
class AgentConnection:
    """The agent's side of one request."""

    left_at: float | None = None
    """When it hung up, on the monotonic clock."""


@dataclass
class CallAttempt:
    """One request to a provider. The sender fills it in as it learns, so that a cancelled one keeps its usage."""

    call: Call
    key: str
    started: float = field(default_factory=time.monotonic)
    error: ProviderError | None = None
    passed_on: bool = False
    """Part of the reply has reached the agent, so it cannot be tried again."""


Send = Callable[[CallAttempt], Awaitable[None]]


class Account:
    """Only the gateway's thread changes it."""

    def __init__(self, config: GatewayConfig, extend: Callable[[float], None], end: Callable[[], None]) -> None:
        self.config = config
        self.credit = DeadlineCredit(extend, config.patience_s)
        self.calls = {call.id: call for call in read_calls(config.call_log)}
        self.ending: GatewayEnding = "fine"
        """Anything but `fine` means that the gateway has ended the agent, and `reason` says why."""
        self.reason = ""
        self.closing = False
        self.passwords: list[str] = []
        """The passwords of the host's proxy.

        No model sees them and one may be a common word, so only errors are scrubbed of them.
        """
        self._model_policy = RetryPolicy(config.model.key_env if config.model else None)
        self._speech_policy = RetryPolicy(config.speech.key_env)
        self._tool_policies = {tool.name: RetryPolicy(tool.model.key_env) for tool in config.tool_models}
        policies = (self._model_policy, self._speech_policy, *self._tool_policies.values())
        self._secrets = secret_ones(key for policy in policies for key in policy.keys)
        self._private = secret_ones(map(os.environ.get, config.private_env))
        self._end_agent = end
        self._woken = asyncio.Event()
        self._faulted_at = self._served_at = float("-inf")
        self._late_overloads = 0
        """How many model calls in a row met an overload inside their stream, too late to be retried here."""
        config.call_log.parent.mkdir(parents=True, exist_ok=True)
        with config.call_log.open("a+b") as file:  # drop a line that a crash tore
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)

    def scrub(self, text: str) -> str:
        return scrub(text, self._secrets)

    def scrub_record(self, text: str) -> str:
        """For what is stored. The agent itself may see the private variables, so its replies keep them."""
        return scrub(text, [*self._secrets, *self._private])

    def scrub_error(self, text: str) -> str:
        return scrub(text, [*self._secrets, *self._private, *self.passwords])

    def has_reached_cap(self, tool: ToolModel) -> bool:
        calls = [call for call in self.calls.values() if call.tool_model == tool.name and call.status != "in_flight"]
        return tool.cost_cap_usd is not None and charge(calls) >= tool.cost_cap_usd

    @property
    def last_call_faulted(self) -> bool:
        """Whether the agent's last model call met a provider fault, so that its exit may not be its own."""
        # A side call that was already running when the fault came does not show that the agent got over it.
        return self._faulted_at > self._served_at

    def end(self, ending: GatewayEnding, reason: str) -> None:
        """The first ending stands. Once the agent is gone, only a fault of ours can still spoil the rollout."""
        if self.ending == "fine" and (not self.closing or ending == "gateway_fault"):
            self.reason, self.ending = self.scrub_error(reason), ending
            self._woken.set()
            self._end_agent()

    def close(self) -> None:
        self.closing = True
        self._woken.set()

    async def call(self, call: Call, send: Send, client: AgentConnection) -> CallAttempt | None:
        """The attempt whose reply the agent gets. None if the rollout ended or the agent hung up before one came."""
        try:
            if call.runs_model and self.last_call_faulted:  # the CLI's own wait after a broken stream was lost too
                self.credit.lose(self._faulted_at, min(time.monotonic(), self._faulted_at + _LONGEST_CLIENT_BACKOFF_S))
            if call.runs_model and self._late_overloads:  # a CLI would use up its retries and resumes within a minute
                await self._wait(backoff_s(self.config.first_backoff_s, self._late_overloads - 1), client)
            return await self._retried(call, send, client)
        except UnusableModelError as fault:
            self.end(fault.ending, str(fault))
            return None
        finally:
            self.credit.resolve(client)

    async def _retried(self, call: Call, send: Send, client: AgentConnection) -> CallAttempt | None:
        own_policy = self._speech_policy if call.kind == "speech" else self._model_policy
        policy, retries = self._tool_policies[call.tool_model] if call.tool_model else own_policy, 0
        while self.ending == "fine" and not self.closing and client.left_at is None:
            attempt = CallAttempt(call := call.again(), policy.usable_key())
            await self._logged(send, attempt, client)
            self._note(attempt, client)
            step = policy.next_step(call, attempt.key, retries)
            retry_after_s = attempt.error.retry_after_s if attempt.error else 0
            if call.status == "provider_fault" and self.credit.left_s <= retry_after_s:
                minutes = self.config.patience_s / 60
                self.end("outage", f"Faults of {call.model}'s provider outlast {minutes:g} minutes. {call.failure}")
            if step == "done" or attempt.passed_on:
                return attempt
            if step == "retry" and client.left_at is None:
                pause_s = min(backoff_s(self.config.first_backoff_s, retries), self.credit.left_s)
                await self._wait(max(pause_s, retry_after_s), client)
                retries += 1
        return None

    def _note(self, attempt: CallAttempt, client: AgentConnection) -> None:
        call = attempt.call
        if call.status not in ("answered", "rejected"):
            failed_at = max(client.left_at or time.monotonic(), attempt.started)
            self.credit.lose(attempt.started, failed_at)
            if call.runs_model:
                self._faulted_at = max(self._faulted_at, failed_at)
                self._late_overloads += attempt.passed_on and call.cause == "busy"
        elif call.runs_model:
            self._served_at, self._late_overloads = max(self._served_at, attempt.started), 0

    async def _wait(self, seconds: float, client: AgentConnection) -> None:
        start = time.monotonic()
        self.credit.doubt(client)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), seconds)
        self.credit.lose(start, max(client.left_at or time.monotonic(), start))

    async def _logged(self, send: Send, attempt: CallAttempt, client: AgentConnection) -> None:
        call = attempt.call
        self._append(call)
        call.status = "abandoned"
        try:
            await send(attempt)
            call.status = "answered"
        finally:
            if attempt.error:
                attempt.error.record_in(call, self.scrub_error)
            call.wall_s, call.hung_up = time.monotonic() - attempt.started, client.left_at is not None
            self._append(call)
            asyncio.get_running_loop().run_in_executor(None, self._sync)
        self._enforce_cap()

    def _enforce_cap(self) -> None:
        calls, cap_usd = [call for call in self.calls.values() if call.status != "in_flight"], self.config.cost_cap_usd
        if charge(calls) < cap_usd:
            return
        reached = f"The rollout reached its cost cap of ${cap_usd:g}"
        if charge([call for call in calls if call.status != "provider_fault"]) < (1 - _MOST_LOST_SHARE) * cap_usd:
            self.end("outage", f"{reached} only through calls that its provider broke off.")
        else:
            self.end("cost_capped", f"{reached}.")

    def _append(self, call: Call) -> None:
        self.calls[call.id] = call.model_copy()
        line = call.model_dump_json(exclude_none=True).encode() + b"\n"
        with self.config.call_log.open("ab", buffering=0) as file:
            size = file.tell()
            if file.write(line) < len(line):
                file.truncate(size)  # with a later line after it, a torn one would make the log unreadable
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.config.call_log))

    def _sync(self) -> None:
        """Off the event loop: a line that is written already survives all but the machine's own crash."""
        with suppress(OSError), self.config.call_log.open("ab") as file:
            os.fsync(file.fileno())
