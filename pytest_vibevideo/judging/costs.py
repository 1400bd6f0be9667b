"""What a panel will cost on a video of a task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_vibevideo.judging.panel_models import PanelModel, PanelModels
from pytest_vibevideo.judging.program_checks import check_questions
from pytest_vibevideo.judging.questions import QuestionSet
from pytest_vibevideo.judging.quiz import quiz_questions
from pytest_vibevideo.judging.video_parts import media_tokens
from pytest_vibevideo.llm.ask import ASKS
from pytest_vibevideo.llm.endpoint import Endpoint
from pytest_vibevideo.llm.request import Media
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.records.rollout import Tokens
from pytest_vibevideo.suite.task import Task

_THINKING_TOKENS = 3000
_TOKENS_AN_ANSWER = 120
_SPEECH_BYTES_A_SECOND = 25


@dataclass(frozen=True)
class Forecast:
    calls: int
    likely_usd: float | None
    """With each question asked once, and nothing read from a cache. None when a price is unknown."""
    most_usd: float | None
    """With each question asked as often as it may be, and every reply of full length."""

    @classmethod
    def total(cls, parts: Sequence["Forecast"]) -> "Forecast":
        likely_usd, most_usd = total(part.likely_usd for part in parts), total(part.most_usd for part in parts)
        return cls(sum(part.calls for part in parts), None if most_usd is None else likely_usd, most_usd)


def forecast(models: PanelModels, task: Task, duration_s: float | None = None) -> Forecast:
    """Without `duration_s`, the video is taken to be as long as the task allows."""
    parts = []
    for endpoint, tokens in _calls(models, task, duration_s or task.spec.delivery.duration_s[1]):
        likely_usd = endpoint.price.cost(tokens) if endpoint.price else None
        parts.append(Forecast(1, likely_usd, endpoint.most_usd(tokens.uncached, ASKS)))
    if models.main.view == "storyboard":
        parts.append(_second_look(models, task, duration_s or task.spec.delivery.duration_s[1]))
    return Forecast.total(parts)


def _second_look(models: PanelModels, task: Task, seconds: float) -> Forecast:
    """A judge may never ask for a second look, so it adds only to the upper bound: one look for every item."""
    endpoint, delivery = models.main.endpoint, task.spec.delivery
    asked = models.main_questions(task, seconds, "x" * 1000, _sound_text(seconds))
    media = Media(tokens=media_tokens("storyboard", endpoint, seconds, (delivery.width, delivery.height)))
    batches = asked.batches(endpoint.config.max_items)
    most = [Forecast(0, 0, endpoint.most_usd(asked.request(batch, media).tokens, ASKS)) for batch in batches]
    return Forecast.total(most)


def _sound_text(seconds: float) -> str:
    """Filler text as long as the transcript and the sound measurements will be."""
    return "x" * round(seconds * _SPEECH_BYTES_A_SECOND + 1000)


def _calls(models: PanelModels, task: Task, seconds: float) -> Iterator[tuple[Endpoint, Tokens]]:
    delivery, main, facts = task.spec.delivery, models.main, "x" * 1000
    size = delivery.width, delivery.height
    speech = _sound_text(seconds)
    sets: list[tuple[PanelModel, QuestionSet[Any], bool]] = [(main, check_questions(task, facts), False)]
    sets.append((main, models.main_questions(task, seconds, facts, speech), True))
    if models.listener:
        sets.append((models.listener, models.listener_questions(task, seconds, facts), True))
    if task.quiz:
        sets.append((main, quiz_questions(task.quiz, seconds, None if main.hears else speech), True))
    for member, asked, with_video in sets:
        endpoint = member.endpoint
        media = Media(tokens=media_tokens(member.view, endpoint, seconds, size)) if with_video else Media()
        for batch in asked.batches(endpoint.config.max_items):
            output = min(endpoint.max_output_tokens, _THINKING_TOKENS + _TOKENS_AN_ANSWER * len(batch))
            yield endpoint, Tokens(uncached=asked.request(batch, media).tokens, output=output)
