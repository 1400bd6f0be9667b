"""Asking a model until its reply is valid. Each reply is stored as it arrives, so none is paid for twice."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.images import texts_and_images
from pytest_vibevideo.llm.parsing import describe_problem, json_object
from pytest_vibevideo.llm.request import Request
from pytest_vibevideo.records.calls import Totals, add_up
from pytest_vibevideo.records.replies import Reply, question_locked, read_replies

Shape = TypeVar("Shape", bound=BaseModel)

ASKS = 3
"""The most calls that may be billed for one question in one command."""

_QUOTED_BYTES = 100_000  # room for a refused reply, which is quoted when the question is put again
_UNENFORCEABLE = re.compile(r'"additionalProperties": (?!false)|"prefixItems"|"oneOf"')


@dataclass(frozen=True)
class JsonAnswer(Generic[Shape]):
    value: Shape
    spent: Totals
    """All that this question has cost, now or earlier, failed calls included."""


class NoValidAnswerError(InfrastructureError):
    """The model was asked as often as it may be. A later invocation asks again."""


def ask_until_valid(
    model: ModelClient, folder: Path, request: Callable[[], Request], problem_with: Callable[[Reply], str | None]
) -> None:
    """`request` makes each request anew, so that it can tell the model what was wrong with its last reply."""
    for _ in range(ASKS):
        if not (problem := problem_with(model.call(request(), folder))):
            return
    raise NoValidAnswerError(f"{model.endpoint.model} gave no valid answer in {ASKS} calls. {problem}. See {folder}.")


def ask_json(
    model: ModelClient,
    shape: type[Shape],
    content: str | Sequence[str | bytes],
    folder: Path,
    *,
    system: str = "",
    check: Callable[[Shape], object] = lambda value: None,
) -> JsonAnswer[Shape]:
    """The first reply that `shape` and `check` accept. Either refuses one with a `ValueError`, which the model is told.

    `content` is texts and images (the bytes of JPEG or PNG files) in order. A question that was answered before is
    answered from `folder`. Calls under an attempt's `REPLIES_FOLDER` count as its judge cost.
    """
    parts = [content] if isinstance(content, str) else list(content)
    schema = json.dumps(shape.model_json_schema(), ensure_ascii=False)
    system = f"{system}\n\nReply with one JSON object and nothing else. Its JSON Schema:\n{schema}".lstrip()
    digests = [part if isinstance(part, str) else [hashlib.sha256(part).hexdigest()] for part in parts]
    folder /= content_key(system, digests, model.endpoint.model, model.endpoint.config.effort, None)
    accepted: list[Shape] = []
    note = ""

    def problem_with(reply: Reply) -> str | None:
        nonlocal note
        try:
            check(value := shape.model_validate(json_object(reply)))
        except ValueError as fault:
            problem = describe_problem(fault)
            if reply.status == "answered":
                note = f"Your last reply:\n{reply.text}\n\nIt was refused: {problem}\nGive it again, corrected."
            return problem
        accepted.append(value)
        return None

    with question_locked(folder):
        if all(map(problem_with, read_replies(folder))):
            media = texts_and_images(parts, model.endpoint, len(json.dumps(system)) + len(schema) + _QUOTED_BYTES)
            enforced, version = None if _UNENFORCEABLE.search(schema) else shape, content_key(system)
            ask_until_valid(model, folder, lambda: Request(system, media, "", note, enforced, version), problem_with)
        return JsonAnswer(accepted[0], add_up(read_replies(folder)))
