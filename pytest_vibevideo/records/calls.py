"""The paid calls of one attempt: a JSON Lines file with one line as a call starts and one as it ends."""

import re
import time
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, ValidationError

from pytest_vibevideo.records.base import Facts, Record, Text
from pytest_vibevideo.records.rollout import Rollout, Tokens, ToolUsage

CallStatus = Literal["in_flight", "answered", "rejected", "provider_fault", "refused_key", "out_of_credit", "abandoned"]
"""`rejected` is known to be the caller's own doing. `abandoned` was still running when the gateway closed."""

Cause = Literal[
    "refused_key",
    "out_of_credit",
    "context_full",
    "bad_request",
    "content_refused",
    "not_served",
    "busy",
    "temporary",
    "firewall",
    "untrusted_certificate",
    "unusable_reply",
    "unexplained",
]
"""Why a call failed, as `llm/errors.py` tells it."""


class Call(Record):
    """One request to a provider. A retry is a call of its own."""

    model_config = ConfigDict(frozen=False, validate_assignment=True)

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    kind: Literal["anthropic", "responses", "chat", "gemini", "token_count", "speech"]
    model: str
    tool_model: str | None = None
    """Its name under the system's `tool_models`. None for the agent's own model, and for speech."""
    started_at: float = Field(default_factory=time.time)
    """Unix time."""
    status: CallStatus = "in_flight"
    asked_model: Text | None = None
    """The model that the agent named, where it was not the pinned one."""
    answered_model: Text | None = None
    """The model that the provider says answered."""
    http_status: int | None = None
    cause: Cause | None = None
    error: Text | None = None
    hung_up: bool = False
    """The agent left before the reply ended."""
    metered: bool = False
    """The provider's final usage arrived, or the call failed unbilled. If not, `tokens` and `cost_usd` are a part."""
    tokens: Tokens = Tokens()
    cache_write_1h: int = 0
    """The part of `tokens.cache_write` that is kept for an hour."""
    characters: int = 0
    """Of speech."""
    cost_usd: float | None = None
    """At list price. None when unknown."""
    billed_usd: float | None = None
    first_token_s: float | None = None
    """From the request to the first output, for a stream."""
    generation_s: float | None = None
    """From the first output to the end, for a stream."""
    wall_s: float | None = None

    def again(self) -> "Call":
        return Call(kind=self.kind, model=self.model, tool_model=self.tool_model, asked_model=self.asked_model)

    @property
    def failure(self) -> str:
        return f"HTTP {self.http_status}: {self.error}" if self.http_status else str(self.error)

    @property
    def runs_model(self) -> bool:
        """Whether it is a call to the agent's own model."""
        return self.kind not in ("token_count", "speech") and not self.tool_model


class Totals(Facts):
    """Sums over an attempt's calls. A total that lacks a part is None."""

    calls: int
    unmetered_calls: int
    tokens: Tokens | None
    cost_usd: float | None
    """At list price."""
    billed_usd: float | None
    """What the provider said it charged, if it did so for every answered call."""
    tokens_at_least: Tokens
    cost_at_least_usd: float
    tool_usage: tuple[ToolUsage, ...]
    charge_usd: float
    """For caps only, never for reports: a call without final usage counts as much as the dearest call."""
    other_models: tuple[str, ...]


def add_up(calls: Collection[Call]) -> Totals:
    """The costs cover every call, and the tokens only the agent's own model."""
    tokens = _tokens([call for call in calls if not call.tool_model])
    unmetered = [call for call in calls if not call.metered]
    known = sum(call.cost_usd or 0 for call in calls)
    bills = [call.billed_usd for call in calls if call.status == "answered" or call.billed_usd or not call.metered]
    return Totals(
        calls=len(calls),
        unmetered_calls=len(unmetered),
        tokens=None if any(call.runs_model for call in unmetered) else tokens,
        cost_usd=None if unmetered or any(call.cost_usd is None for call in calls) else known,
        billed_usd=sum(bill or 0 for bill in bills) if bills and None not in bills else None,
        tokens_at_least=tokens,
        cost_at_least_usd=known,
        tool_usage=tuple(_tool_usage(calls)),
        charge_usd=charge(calls),
        other_models=other_models(calls),
    )


def _tokens(calls: Collection[Call]) -> Tokens:
    return Tokens(**{name: sum(getattr(call.tokens, name) for call in calls) for name in Tokens.model_fields})


def _tool_usage(calls: Collection[Call]) -> Iterator[ToolUsage]:
    for name, model in dict.fromkeys((call.tool_model, call.model) for call in calls if call.tool_model):
        own = [call for call in calls if call.tool_model == name]
        is_whole = all(call.metered and call.cost_usd is not None for call in own)
        cost_usd = sum(call.cost_usd or 0 for call in own)
        yield ToolUsage(
            name=name, model=model, calls=len(own), tokens=_tokens(own), cost_usd=cost_usd, is_whole=is_whole
        )


def charge(calls: Collection[Call]) -> float:
    costs = [max(call.cost_usd or 0, call.billed_usd or 0) for call in calls]
    dearest = max(costs, default=0)
    return sum(cost if call.metered else dearest for call, cost in zip(calls, costs, strict=True))


def read_calls(log: Path) -> list[Call]:
    """Each call's last state. One that a crash cut short, or whose line is damaged, is `in_flight` at unknown cost."""
    calls = {}
    # What follows the last line break is empty, or was torn by a crash.
    for number, line in enumerate(log.read_bytes().split(b"\n")[:-1] if log.exists() else [], 1):
        try:
            call = Call.model_validate_json(line)
        except ValidationError:
            call = Call(id=f"line-{number}", kind="chat", model="", started_at=0, error=f"Line {number} is damaged.")
        calls[call.id] = call
    return list(calls.values())


def other_models(calls: Collection[Call]) -> tuple[str, ...]:
    """The models that answered in place of the one that was asked. A dated snapshot is the same model."""

    def family(name: str) -> str:
        return re.sub(r"[-@](latest|\d[\d-]{2,})$", "", name.lower().rpartition("/")[2].partition(":")[0])

    answered = {(call.model, call.answered_model) for call in calls if call.answered_model}
    return tuple(sorted({other for asked, other in answered if family(other) != family(asked)}))


def unanswered_s(calls: Collection[Call], ended_at: float) -> float:
    """How long the agent had waited, when it ended, for a reply that never began.

    Until then, a call that hangs looks like a model that is thinking.
    """
    calls = [call for call in calls if call.runs_model or call.tool_model]
    served_at = max((call.started_at for call in calls if call.status == "answered"), default=0)
    silent_since = [
        call.started_at
        for call in calls
        if call.status in ("in_flight", "abandoned", "provider_fault")
        and call.first_token_s is None
        and served_at < call.started_at < ended_at
        and (call.status == "in_flight" or ended_at < call.started_at + (call.wall_s or 0))
    ]
    return ended_at - min(silent_since, default=ended_at)


def read_totals(log: Path) -> Totals:
    """What an attempt used, however it ended."""
    return add_up(read_calls(log))


def with_usage(rollout: Rollout, totals: Totals) -> Rollout:
    usage = {
        "tokens": totals.tokens,
        "cost_usd": totals.cost_usd,
        "billed_usd": totals.billed_usd,
        "tool_usage": totals.tool_usage,
        "other_models": totals.other_models,
        "tokens_at_least": totals.tokens_at_least if totals.tokens is None else None,
        "cost_at_least_usd": totals.cost_at_least_usd if totals.cost_usd is None else None,
    }
    return rollout.model_copy(update=usage)
