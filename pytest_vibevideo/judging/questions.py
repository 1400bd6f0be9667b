"""Putting a set of questions to one model, in batches, until each has one valid answer."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pytest_vibevideo.files import content_key
from pytest_vibevideo.judging.prompts import prompt, prompts_version
from pytest_vibevideo.llm.ask import ask_until_valid
from pytest_vibevideo.llm.client import ContentRefusedError, ModelClient
from pytest_vibevideo.llm.parsing import describe_problem, finished_entries, json_object
from pytest_vibevideo.llm.request import Media, Request
from pytest_vibevideo.records.replies import Reply, question_locked, read_replies
from pytest_vibevideo.threads import raise_worst, run_in_threads

Answer = TypeVar("Answer", covariant=True)
Seconds = Annotated[float, Field(strict=True)]

_OVERSHOOT_S = 0.5  # a model that rounds the length of the video up is not wrong about it
_PROBLEMS_SHOWN = 12


class ReplyForm(BaseModel):
    """A form that judges reply in. In each, the evidence comes before the decision."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


def time_in_video(time_s: float, duration_s: float) -> float:
    if not 0 <= time_s <= duration_s + _OVERSHOOT_S:
        raise ValueError(f"{time_s:g} s is outside the video, which lasts {duration_s:g} s")
    return min(time_s, duration_s)


@dataclass(frozen=True)
class Question(Generic[Answer]):
    section: str
    """The list of the reply that holds its answer."""
    id: str
    content: Mapping[str, object]
    """What the model is told of it."""
    parse: Callable[[object], Answer]
    """From an entry of the reply to the answer. It raises `ValueError` for an entry that will not do."""

    @property
    def name(self) -> str:
        return f"{self.section}/{self.id}"


@dataclass(frozen=True)
class QuestionSet(Generic[Answer]):
    name: str
    context: str
    questions: tuple[Question[Answer], ...]
    schema: type[BaseModel]
    """The same for every batch, since providers cache it with the prefix."""
    is_blind: Callable[[Sequence[Answer]], bool] = lambda answers: False
    """Whether the answers of one reply show that the model did not see the video."""
    if_refused: Mapping[str, object] | None = None
    """The entry that answers each open question if the provider refuses the video. Without one, that is an error."""

    def batches(self, max_items: int) -> list[list[Question[Answer]]]:
        """Splits the questions into batches of about equal size. The first batch has all the dimensions."""
        dimensions = [question for question in self.questions if question.section == "dimensions"]
        items = [question for question in self.questions if question.section != "dimensions"]
        count = max(1, math.ceil(len(items) / max_items))
        batches = [items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)]
        return [batch for batch in ([*batches[0], *dimensions], *batches[1:]) if batch]

    def request(self, batch: Sequence[Question[Answer]], media: Media, note: str = "", cache: bool = False) -> Request:
        by_section = {
            section: [question.content for question in batch if question.section == section]
            for section in self.schema.model_fields
        }
        question = f"{note}Answer these, and only these:\n{json.dumps(by_section, ensure_ascii=False)}"
        asked = tuple(question.name for question in batch)
        return Request(prompt("system"), media, self.context, question, self.schema, prompts_version(), asked, cache)


class AnswerCollector(Generic[Answer]):
    """The answers to one set about one video. It starts from the stored replies, so that none is paid for twice."""

    def __init__(self, asked: QuestionSet[Answer], client: ModelClient, replies: Path, identity: object) -> None:
        """`identity` is whatever else the answers depend on: the video, and how the model is shown it."""
        key = content_key(identity, asked.context, [question.content for question in asked.questions])
        self.folder = replies / f"{asked.name}-{key}"
        self._set, self._client = asked, client
        self._answers: dict[str, Answer] = {}
        self._problems: dict[str, str] = {}

    def collect(self, load_media: Callable[[], Media]) -> list[Answer]:
        """In the order of the questions. Every batch is tried before a fault is raised."""
        if not self._set.questions:
            return []
        with question_locked(self.folder):
            for reply in read_replies(self.folder):
                self._take(reply)
            if batches := list(filter(self._open, self._set.batches(self._client.endpoint.config.max_items))):
                media = load_media()
                jobs = [partial(self._ask, batch, media, len(batches) > 1) for batch in batches]
                # A provider has the media in its cache only once a first call has been answered.
                lead = 1 if media.parts else 0
                raise_worst([*run_in_threads(jobs[:lead]), *run_in_threads(jobs[lead:])])
        return [self._answers[question.name] for question in self._set.questions]

    def _open(self, batch: Sequence[Question[Answer]]) -> list[Question[Answer]]:
        return [question for question in batch if question.name not in self._answers]

    def _ask(self, batch: Sequence[Question[Answer]], media: Media, cache: bool) -> None:
        note = ""

        def problem_with(reply: Reply) -> str:
            nonlocal note
            self._take(reply)
            ids = defaultdict(list)
            for question in self._open(batch)[:_PROBLEMS_SHOWN]:
                ids[self._problems[question.name]].append(question.id)
            problem = ". ".join(f"{', '.join(names)}: {words}" for words, names in ids.items())
            if reply.status == "answered":
                note = f"Your last reply could not be used for these. {problem}.\n\n"
            return problem

        def request() -> Request:
            return self._set.request(self._open(batch), media, note, cache)

        try:
            ask_until_valid(self._client, self.folder, request, problem_with)
        except ContentRefusedError:
            if (entry := self._set.if_refused) is None:
                raise
            self._answers |= {
                question.name: question.parse({"id": question.id, **entry}) for question in self._open(batch)
            }

    def _take(self, reply: Reply) -> None:
        """The first valid answer to a question stands."""
        try:
            found, unreadable = json_object(reply), None
        except ValueError as fault:
            found, unreadable = finished_entries(reply), str(fault)
        answers = {}
        for question in self._open([question for question in self._set.questions if question.name in reply.asked]):
            try:
                answers[question.name] = question.parse(_entry(found.get(question.section), question.id))
            except ValueError as fault:
                self._problems[question.name] = unreadable or describe_problem(fault)
        if self._set.is_blind(list(answers.values())):
            self._problems |= dict.fromkeys(answers, "nothing was decided, as if the video had not been seen")
        else:
            self._answers |= answers


def _entry(section: Any, question_id: str) -> object:
    entries = [
        entry
        for entry in (section if isinstance(section, list) else [])
        if isinstance(entry, dict) and str(entry.get("id")).strip() == question_id.strip()
    ]
    if len(entries) != 1:
        raise ValueError(f"answered {len(entries)} times" if entries else "not answered")
    return entries[0] | {"id": question_id}
