"""The grounded quiz: an answer stands only if its quotation is in the video, near the time that it gives."""

from difflib import SequenceMatcher
from functools import partial
from typing import Literal

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging import facts
from pytest_vibevideo.judging.prompts import prompt
from pytest_vibevideo.judging.questions import Question, QuestionSet, ReplyForm, Seconds, time_in_video
from pytest_vibevideo.llm.request import sections
from pytest_vibevideo.media.matching.tokens import fold, has_han
from pytest_vibevideo.records.judgement import QuizAnswer
from pytest_vibevideo.suite import rubric

NOT_COVERED = "E"
COVERAGE = 0.6
SAID_WITHIN_S = 20
SHOWN_WITHIN_S = 1


class QuizChoice(ReplyForm):
    id: str
    time_s: Seconds | None
    quotation: str
    choice: str


class QuizReply(ReplyForm):
    answers: list[QuizChoice]


def quiz_questions(quiz: rubric.Quiz, duration_s: float, transcript: str | None) -> QuestionSet[QuizChoice]:
    """The judge gets neither the brief nor any extra key of a question, since they may give the answers away."""
    questions = tuple(
        Question(
            "answers",
            question.id,
            question.model_dump(mode="json", include={"id", "question", "options"}),
            partial(_choice, question, duration_s),
        )
        for question in quiz.questions
    )
    material = sections(length=f"{duration_s:g} s", transcript=transcript)
    return QuestionSet("quiz", f"{prompt('quiz')}\n\n{material}", questions, QuizReply)


def grade_answer(question: rubric.QuizQuestion, choice: QuizChoice, evidence: Evidence) -> QuizAnswer:
    grounded_in = _ground(choice, evidence)
    return QuizAnswer(
        id=question.id,
        chosen=choice.choice,
        time_s=choice.time_s,
        quotation=choice.quotation,
        grounded_in=grounded_in,
        right=(choice.choice if grounded_in else NOT_COVERED) == question.answer,
    )


def coverage(quotation: str, source: str) -> float:
    """The share of the quotation's characters that the source has, in order.

    Only runs of characters count: any page of text holds the single letters of any sentence.
    """
    wanted, there = ("".join(filter(str.isalnum, fold(text))) for text in (quotation, source))
    shortest = min(len(wanted), 2 if has_han(wanted) else 4)
    runs = SequenceMatcher(None, wanted, there, autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size >= shortest) / len(wanted) if wanted else 0


def _choice(question: rubric.QuizQuestion, duration_s: float, entry: object) -> QuizChoice:
    answer = QuizChoice.model_validate(entry)
    letter = answer.choice.strip().upper()
    keys = {key.upper() for key in question.options} if isinstance(question.options, dict) else set()
    if len(letter) != 1 or not "A" <= letter <= "Z" or ("A" in keys and letter not in {*keys, NOT_COVERED}):
        raise ValueError("the choice must be the letter of an option, or E")
    time_s = None if answer.time_s is None else time_in_video(answer.time_s, duration_s)
    return answer.model_copy(update={"choice": letter, "time_s": time_s})


def _ground(choice: QuizChoice, evidence: Evidence) -> Literal["transcript", "screen"] | None:
    if choice.choice == NOT_COVERED or choice.time_s is None or not choice.quotation.strip():
        return None
    heard = facts.transcript(evidence)
    said = heard.between(choice.time_s - SAID_WITHIN_S, choice.time_s + SAID_WITHIN_S).text if heard else ""
    if coverage(choice.quotation, said) >= COVERAGE:
        return "transcript"
    shown = facts.screen_text(evidence, choice.time_s, SHOWN_WITHIN_S)
    return "screen" if coverage(choice.quotation, shown) >= COVERAGE else None
