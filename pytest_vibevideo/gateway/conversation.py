"""The conversation as it passed the gateway, so that every harness's trajectory is measured the same way."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import JsonValue

from pytest_vibevideo.gateway.messages import ReturnedToolResult, as_arguments
from pytest_vibevideo.gateway.preamble import system_prompt, tool_definitions
from pytest_vibevideo.gateway.replies import ReplyParser
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.records.calls import Call
from pytest_vibevideo.records.trajectory import (
    Metrics,
    ResultFacts,
    Step,
    StepFacts,
    StepObservation,
    ToolCall,
    ToolResult,
)


class Conversation:
    def __init__(self, scrub: Callable[[str], str]) -> None:
        self.steps: list[Step] = []
        self.system_prompt: str | None = None
        self.tool_definitions: list[dict[str, JsonValue]] = []
        self._scrub = scrub
        self._open: list[tuple[int, ToolCall]] = []
        """The calls that have no result yet, each with its place in `steps`."""

    def note_preamble(self, request: bytes, *, offers_tools: bool) -> None:
        """Keeps the system prompt and tools of the first request that has tools, since a harness may first ask for a
        title.
        """
        if self.system_prompt is None or (offers_tools and not self.tool_definitions):
            with suppress(ValueError, TypeError, AttributeError, RecursionError):  # the provider will refuse it
                # Half a surrogate pair could not be written to the trajectory.
                text = printable(json.dumps(json.loads(request), ensure_ascii=False))
                body = json.loads(self._scrub(text))
                self.system_prompt, self.tool_definitions = system_prompt(body), tool_definitions(body)

    def add_reply(self, reply: ReplyParser, call: Call, *, aside: bool) -> None:
        tool_calls = tuple(
            ToolCall(
                tool_call_id=self._scrub(asked.id) or f"{call.id}-{number}",
                function_name=self._scrub(asked.name),
                arguments=as_arguments(self._scrub("".join(asked.arguments))),
            )
            for number, asked in enumerate(reply.tool_calls.values())
        )
        tokens = call.tokens
        metrics = Metrics(
            prompt_tokens=tokens.prompt,
            completion_tokens=tokens.output,
            cached_tokens=tokens.cache_read,
            cost_usd=call.cost_usd,
        )
        self._open += [(len(self.steps), tool_call) for tool_call in tool_calls]
        step = Step(
            step_id=len(self.steps) + 1,
            source="agent",
            message=self._scrub("".join(map(str, reply.text))),
            timestamp=datetime.now(UTC),
            tool_calls=tool_calls or None,
            metrics=metrics if call.metered else None,
            extra=StepFacts(call_id=call.id, aside=aside),
        )
        self.steps.append(step)

    def add_results(self, results: Iterable[ReturnedToolResult]) -> None:
        """A request that is sent again finds its calls closed, and adds nothing."""
        for returned in results:
            matches = [entry for entry in self._open if entry[1].tool_call_id == returned.id]
            matches = matches or [entry for entry in self._open if entry[1].function_name == returned.name]
            if matches:
                place, call = entry = max(matches, key=lambda match: match[0])  # the newest reply's first
                self._open.remove(entry)
                facts = ResultFacts(failed=bool(returned.is_error) or None, timestamp=datetime.now(UTC))
                result = ToolResult(source_call_id=call.tool_call_id, content=self._scrub(returned.text), extra=facts)
                step = self.steps[place]
                observation = StepObservation(results=(*(step.observation.results if step.observation else ()), result))
                self.steps[place] = step.model_copy(update={"observation": observation})
