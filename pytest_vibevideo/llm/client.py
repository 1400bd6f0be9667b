"""Paid calls to one model: within its provider's limits and the run's budget, retried, and stored as they end."""

import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from pytest_vibevideo.errors import InfrastructureError, InputError, TransientError
from pytest_vibevideo.files import reserving_space
from pytest_vibevideo.llm import transport
from pytest_vibevideo.llm.budget import Budget, Reservation
from pytest_vibevideo.llm.endpoint import Endpoint
from pytest_vibevideo.llm.errors import ProviderError
from pytest_vibevideo.llm.keys import scrub, secret_ones
from pytest_vibevideo.llm.rate_limit import RateLimiter
from pytest_vibevideo.llm.request import Media, Request
from pytest_vibevideo.llm.retries import RetryPolicy, UnusableModelError, backoff_s
from pytest_vibevideo.records.replies import Reply
from pytest_vibevideo.records.rollout import Tokens

FIRST_PAUSE_S = 2.0
_LONGEST_RETRY_AFTER_S = 600.0
_REPLY_BYTES = 2**19

PROBE_TEXT = "This only tests the connection. Give the shortest valid reply."
PROBE_TOKENS = Tokens(uncached=3000, output=1024)
"""The most that a probe takes. Some models refuse a limit that leaves no room to think."""
PROBE_TIMEOUT_S = 60


class ContentRefusedError(InfrastructureError):
    """The provider's filter refused the request, and would do so again."""


class ModelClient:
    """Making one reads no key and does not import litellm. Many threads may share it."""

    def __init__(self, endpoint: Endpoint, budget: Budget | None = None) -> None:
        self.endpoint = endpoint
        self._budget = budget
        self._policy = RetryPolicy(endpoint.key_env)

    def verify(self, media: Media, schema: type[BaseModel] | None = None) -> None:
        """Raises `InputError` for what would fail every call with such media. Sends nothing."""
        if self.endpoint.retirement:
            self.endpoint.retirement.refuse_if_past()
        self._require_price()
        transport.rehearse(self.endpoint, Request("", media, "", "?", schema, ""), self._policy.keys[0])

    def probe(self, media: Media, schema: type[BaseModel] | None, key: str) -> Reply:
        """The cheapest real call with such media. It is neither retried nor stored."""
        config = self.endpoint.config.model_copy(update={"timeout_s": PROBE_TIMEOUT_S})
        endpoint = replace(self.endpoint, max_output_tokens=PROBE_TOKENS.output, config=config)
        reply = Reply(kind="chat", model=endpoint.model, prompt_version="")
        self._record(transport.send(endpoint, Request("Reply in JSON.", media, "", PROBE_TEXT, schema, ""), key), reply)
        return reply

    def require_access(self, media: Media, schema: type[BaseModel] | None = None) -> float:
        """Raises `InputError` if a probe shows that every call would fail. A temporary fault is ignored.

        Returns the USD to charge to the run's budget, which does not exist yet when a new run is probed.
        """
        most_usd, spent_usd = self.endpoint.price.cost(PROBE_TOKENS) if self.endpoint.price else None, 0.0
        try:
            while True:
                key = self._policy.usable_key()
                reply = self.probe(media, schema, key)
                spent_usd += (most_usd or 0) if reply.cost_usd is None else reply.cost_usd
                if self._policy.next_step(reply, key, retries=0) != "next_key":
                    return spent_usd
        except UnusableModelError as fault:
            raise InputError(str(fault)) from None

    def call(self, request: Request, folder: Path) -> Reply:
        """A reply with the status `answered`, or one that was lost on its way, which may have been billed."""
        self._require_price()
        config, model = self.endpoint.config, self.endpoint.model
        limiter, retries = RateLimiter(self.endpoint.api_base or self.endpoint.provider, config.concurrency), 0
        while True:
            with limiter.take():
                key = self._policy.usable_key()
                reply, error = self._send(request, key, folder)
                if error and 0 < error.retry_after_s <= _LONGEST_RETRY_AFTER_S:
                    limiter.pause(error.retry_after_s)
            step = self._policy.next_step(reply, key, retries)
            if error and error.cause == "content_refused":
                raise ContentRefusedError(f"{model} refused the content. {reply.failure}")
            if error is None or error.may_be_billed:
                return reply
            if error.cause == "not_served":  # every later rollout would be paid for, and none scored
                raise UnusableModelError(f"{model} is no longer served. {reply.failure}")
            if step == "done":
                raise InfrastructureError(f"{model} rejected the request. {reply.failure}")
            if step == "retry":
                if retries == config.retries or error.retry_after_s > _LONGEST_RETRY_AFTER_S:
                    raise TransientError(f"{model} gave no answer in {retries + 1} call(s). {reply.failure}")
                # Also after a short Retry-After: the other workers wake with this one, and the limit is hit again.
                time.sleep(backoff_s(FIRST_PAUSE_S, retries))
                retries += 1

    def _require_price(self) -> None:
        if self._budget and self._budget.limit_usd is not None and self.endpoint.price is None:
            raise InputError(
                f"--max-cost cannot apply, since the price of {self.endpoint.model} is unknown. Give its input and "
                f'output rates under [prices."{self.endpoint.model}"], or leave out --max-cost.'
            )

    def _send(self, request: Request, key: str, folder: Path) -> tuple[Reply, ProviderError | None]:
        endpoint = self.endpoint
        held = self._budget.reserve(endpoint.most_usd(request.tokens) or 0) if self._budget else None
        with held or nullcontext(Reservation()) as reservation:
            reply = Reply(kind="chat", model=endpoint.model, prompt_version=request.prompt_version, asked=request.asked)
            path = folder / f"{reply.id}.json"
            reservation.cost_usd = 0
            with reserving_space(path, _REPLY_BYTES) as keep:  # so that a full disk cannot lose a paid reply
                reply.write(path)  # so that a crash leaves a call of unknown cost, and not none
                reservation.cost_usd = None
                try:
                    outcome = transport.send(endpoint, request, key)
                except transport.MediaDroppedError:
                    path.unlink()
                    reservation.cost_usd = 0
                    raise
                self._record(outcome, reply)
                keep(reply.as_text())
            reservation.cost_usd = reply.cost_usd
        return reply, outcome if isinstance(outcome, ProviderError) else None

    def _record(self, outcome: transport.Completion | ProviderError, reply: Reply) -> None:
        reply.wall_s = time.time() - reply.started_at
        if isinstance(outcome, ProviderError):
            outcome.record_in(reply, self._scrub)
            return
        price, tokens = self.endpoint.price, outcome.tokens
        reply.status, reply.finish_reason, reply.answered_model = "answered", outcome.finish_reason, outcome.model
        reply.text = self._scrub(outcome.text).replace("\r", "")  # a record would keep it as a mark that is no JSON
        reply.metered, reply.tokens = tokens is not None, tokens or Tokens()
        reply.cost_usd = price.cost(tokens) if price and tokens else None

    def _scrub(self, text: str) -> str:
        return scrub(text, secret_ones(self._policy.keys))
