"""One more look at a window or a part of the picture, for the items that a judge had to leave unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import ValidationError

from pytest_vibevideo.judging.prompts import prompt
from pytest_vibevideo.judging.questions import Question, QuestionSet, ReplyForm, Seconds
from pytest_vibevideo.judging.rubric import DimensionAnswer, ItemAnswer, RubricAnswer
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.judgement import ItemVerdict

_SMALLEST_SIDE = 0.02


class LookForm(ReplyForm):
    start_s: Seconds
    end_s: Seconds
    region: list[float] | None = None


class ItemAnswerWithLook(ItemAnswer):
    look: LookForm | None = None


class FirstReply(ReplyForm):
    items: list[ItemAnswerWithLook]
    dimensions: list[DimensionAnswer]


@dataclass(frozen=True)
class LookRequest:
    start_s: float
    end_s: float
    region: Region | None

    def __str__(self) -> str:
        window = f"{self.start_s:g} to {self.end_s:g} s"
        return f"{window} in the region {list(self.region)}" if self.region else window


@dataclass(frozen=True)
class FirstAnswer:
    answer: RubricAnswer
    look: LookRequest | None


def offering_a_look(asked: QuestionSet[RubricAnswer], duration_s: float) -> QuestionSet[FirstAnswer]:
    def parse(question: Question[RubricAnswer], entry: object) -> FirstAnswer:
        answer = question.parse(entry)
        is_open = isinstance(answer, ItemVerdict) and answer.verdict == "unknown"
        return FirstAnswer(answer, _look(entry, duration_s) if is_open else None)

    return QuestionSet(
        name=asked.name,
        context=f"{asked.context}\n\n{prompt('offer-a-look')}",
        questions=tuple(Question(one.section, one.id, one.content, partial(parse, one)) for one in asked.questions),
        schema=FirstReply,
        is_blind=lambda answers: asked.is_blind([one.answer for one in answers]),
    )


def second_questions(asked: QuestionSet[RubricAnswer], first: Sequence[FirstAnswer]) -> QuestionSet[RubricAnswer]:
    """The items for which the judge asked to look again, each with its first observation."""
    open_ones: Mapping[str, FirstAnswer] = {one.answer.id: one for one in first if one.look}
    questions = (
        replace(one, content={**one.content, "first_observation": seen.answer.reason, "look": str(seen.look)})
        for one in asked.questions
        if one.section == "items" and (seen := open_ones.get(one.id))
    )
    context = f"{asked.context}\n\n{prompt('second-look')}"
    return QuestionSet("second-look", context, tuple(questions), asked.schema)


def _look(entry: object, duration_s: float) -> LookRequest | None:
    """An invalid request is not asked for again: the item stays unknown, or the look shows the whole picture."""
    try:
        form = ItemAnswerWithLook.model_validate(entry).look
    except ValidationError:
        return None
    if form is None:
        return None
    start_s, end_s = sorted(min(max(time_s, 0), duration_s) for time_s in (form.start_s, form.end_s))
    if form.region is None or len(form.region) != 4:
        return LookRequest(start_s, end_s, None)
    left, top, right, bottom = (min(max(side, 0), 1) for side in form.region)
    is_sound = min(right - left, bottom - top) >= _SMALLEST_SIDE
    return LookRequest(start_s, end_s, (left, top, right, bottom) if is_sound else None)
