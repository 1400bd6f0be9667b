"""The L2 items and L3 dimensions, as questions."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from pytest_vibevideo.judging.prompts import prompt
from pytest_vibevideo.judging.questions import Question, QuestionSet, ReplyForm, Seconds, time_in_video
from pytest_vibevideo.llm.request import sections
from pytest_vibevideo.records.checks import Verdict
from pytest_vibevideo.records.judgement import Dimension, DimensionScore, EvidenceSpan, ItemVerdict
from pytest_vibevideo.suite.rubric import RubricItem
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import AnySpelling

RubricAnswer = ItemVerdict | DimensionScore

_ENOUGH_TO_TELL = 4
"""If this many answers about the picture are all undecided, the model did not see the video.

Every panel scores four dimensions of the picture.
"""


class AnswerSpan(ReplyForm):
    start_s: Seconds
    end_s: Seconds
    channel: Annotated[Literal["visual", "audio", "audio_visual", "transcript", "facts"], AnySpelling]


class ItemAnswer(ReplyForm):
    id: str
    observation: str
    evidence: list[AnswerSpan]
    verdict: Annotated[Verdict, AnySpelling]


class DimensionAnswer(ReplyForm):
    id: str
    observation: str
    evidence: list[AnswerSpan]
    score: Annotated[float, Field(ge=1, le=5, strict=True)] | None


class RubricReply(ReplyForm):
    items: list[ItemAnswer]
    dimensions: list[DimensionAnswer]


def rubric_questions(
    name: str,
    task: Task,
    items: Sequence[RubricItem],
    dimensions: Sequence[Dimension],
    duration_s: float,
    facts: str,
    hearing: str,
    *,
    by_transcript: bool,
) -> QuestionSet[RubricAnswer]:
    """`hearing` tells the model what it has of the sound. With `by_transcript`, that is the transcript alone."""
    assert task.rubric, "a task without a rubric is never judged"
    criteria = {entry.id: entry.model_dump(mode="json", exclude_none=True) for entry in task.rubric.quality_rubric}
    questions: list[Question[RubricAnswer]] = [
        *(
            Question(
                "items",
                item.id,
                item.model_dump(mode="json", exclude_none=True, exclude={"measure", "sync_moment"}),
                partial(_verdict, item, duration_s, by_transcript),
            )
            for item in items
        ),
        *(
            Question("dimensions", name, criteria.get(name, {"id": name}), partial(_score, name, duration_s))
            for name in dimensions
        ),
    ]
    guidance = json.dumps(task.rubric.model_extra, ensure_ascii=False) if task.rubric.model_extra else None
    material = sections(brief=task.brief, rubric_guidance=guidance, measured_facts=facts)
    context = "\n\n".join(filter(None, (prompt("rubric"), material, hearing)))
    return QuestionSet(name, context, tuple(questions), RubricReply, _is_blind)


def decides_nothing(answers: Sequence[RubricAnswer]) -> bool:
    return not any(one.verdict in ("pass", "fail") if isinstance(one, ItemVerdict) else one.score for one in answers)


def _is_blind(answers: Sequence[RubricAnswer]) -> bool:
    visual = sum(one.modality == "visual" if isinstance(one, ItemVerdict) else one.id != "AQ" for one in answers)
    return visual >= _ENOUGH_TO_TELL and decides_nothing(answers)


def _verdict(item: RubricItem, duration_s: float, by_transcript: bool, entry: object) -> ItemVerdict:
    answer = ItemAnswer.model_validate(entry)
    verdict, reason = answer.verdict, answer.observation
    if verdict == "pass" and not answer.evidence:
        raise ValueError("a pass needs a span of evidence")
    grounded = any(span.channel in ("transcript", "facts") for span in answer.evidence)
    # The picture alone can fail an item that needs both picture and sound, but cannot pass it.
    needs_sound = (item.modality, verdict) in (("audio", "pass"), ("audio", "fail"), ("audio_visual", "pass"))
    if by_transcript and needs_sound and not grounded:
        verdict, reason = "unknown", f"The judge cannot hear, and cited no transcript for its {verdict}: {reason}"
    return ItemVerdict(
        id=item.id,
        verdict=verdict,
        core=item.criticality == "core",
        modality=item.modality,
        reason=reason,
        evidence=_spans(answer.evidence, duration_s),
    )


def _score(name: Dimension, duration_s: float, entry: object) -> DimensionScore:
    answer = DimensionAnswer.model_validate(entry)
    if answer.score is not None and not answer.evidence:
        raise ValueError("a score needs a span of evidence")
    evidence = _spans(answer.evidence, duration_s)
    return DimensionScore(id=name, score=answer.score, reason=answer.observation, evidence=evidence)


def _spans(spans: Sequence[AnswerSpan], duration_s: float) -> tuple[EvidenceSpan, ...]:
    if any(span.end_s < span.start_s for span in spans):
        raise ValueError("a span ends before it starts")
    return tuple(
        EvidenceSpan(
            start_s=time_in_video(span.start_s, duration_s),
            end_s=time_in_video(span.end_s, duration_s),
            channel=span.channel,
        )
        for span in spans
    )
