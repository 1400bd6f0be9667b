"""A panel of models as a `Judge`."""

import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from pydantic import BaseModel

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging import facts
from pytest_vibevideo.judging.claims import ClaimReader
from pytest_vibevideo.judging.costs import forecast
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.judging.panel_models import PanelModel, PanelModels
from pytest_vibevideo.judging.program_checks import check_questions
from pytest_vibevideo.judging.questions import Answer, AnswerCollector, QuestionSet
from pytest_vibevideo.judging.quiz import grade_answer, quiz_questions
from pytest_vibevideo.judging.rubric import RubricAnswer, RubricReply
from pytest_vibevideo.judging.second_look import offering_a_look, second_questions
from pytest_vibevideo.judging.video_parts import View, sample_media, video_media
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.images import texts_and_images
from pytest_vibevideo.llm.request import Media, sections
from pytest_vibevideo.records.calls import add_up
from pytest_vibevideo.records.judgement import DimensionScore, ItemVerdict, Judgement, QuizAnswer
from pytest_vibevideo.records.replies import REPLIES_FOLDER, read_replies
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.threads import run_all_in_threads

T = TypeVar("T")

_ENVELOPE_BYTES = 16_000  # the schema, a note on what was missing, and the JSON around all of it


def panel_judge(models: PanelModels, budget: Budget | None = None) -> Judge:
    clients = {member.view: ModelClient(member.endpoint, budget) for member in models.members}
    panel = models.panel

    def try_each(check: Callable[[ModelClient, Media, type[BaseModel]], T]) -> list[T]:
        try:
            return [check(client, sample_media(view, client.endpoint), RubricReply) for view, client in clients.items()]
        except InputError as fault:
            raise InputError(f"Panel {models.name}: {fault}") from None

    def verify(tasks: Sequence[Task]) -> None:
        try_each(ModelClient.verify)
        # Where sound is optional, the speech model is fetched only if a video turns out to speak.
        if spoken := [task for task in tasks if task.quiz or (models.is_deaf and task.needs_audio)]:
            from pytest_vibevideo.checks.readiness import prepare_models

            prepare_models(spoken, lambda line: print(line, file=sys.stderr), transcripts=True)

    return Judge(
        panel,
        assess=lambda evidence: _Assessment(models, clients, evidence).judgement(),
        version=panel.version,
        verify=verify,
        ceiling_usd=lambda task: forecast(models, task).most_usd,
        claim_reader=ClaimReader(clients[models.main.view], panel.name),
        reads_transcript=lambda task: models.is_deaf or task.quiz is not None,
        likely_usd=lambda task: forecast(models, task).likely_usd,
        probe=lambda: sum(try_each(ModelClient.require_access)),
    )


class _Assessment:
    """One panel's work on one video."""

    def __init__(self, models: PanelModels, clients: Mapping[View, ModelClient], evidence: Evidence) -> None:
        assert evidence.scan, "only a playable video is judged"
        self._models, self._clients, self._evidence = models, clients, evidence
        self._task, self._scan = evidence.task, evidence.scan
        self._folders: list[Path] = []
        self._storyboard: list[str | bytes] = []
        self._making_storyboard = threading.Lock()

    def judgement(self) -> Judgement:
        jobs: list[Callable[[], list[Any]]] = [self._rubric, self._quiz, self._program_checks]
        answers, quiz, program_checks = run_all_in_threads(jobs)
        verdicts = {answer.id: answer for answer in answers if isinstance(answer, ItemVerdict)}
        scores = {answer.id: answer for answer in answers if isinstance(answer, DimensionScore)}
        spent = add_up([reply for folder in self._folders for reply in read_replies(folder)])
        assert self._task.rubric
        return Judgement(
            panel=self._models.name,
            items=tuple(verdicts[item.id] for item in self._task.rubric.task_rubric),
            dimensions=tuple(scores[name] for name in self._models.panel.dimensions),
            quiz=fmean(answer.right for answer in quiz) if quiz else None,
            quiz_answers=tuple(quiz),
            program_checks=tuple(program_checks),
            cost_usd=spent.cost_usd,
            other_models=spent.other_models,
        )

    def _rubric(self) -> list[RubricAnswer]:
        models, task, duration_s = self._models, self._task, self._scan.duration_s
        measured, heard, sound = facts.brief_facts(self._evidence), [], ""
        if models.listener:
            heard = self._ask(models.listener, models.listener_questions(task, duration_s, measured))
            sound = "\n".join(map(_observation, heard))
        elif models.is_deaf:
            sound = sections(
                transcript=facts.transcript_text(self._evidence),
                sound_measurements=facts.sound_text(self._evidence) if models.with_evidence else None,
            )
        asked = models.main_questions(task, duration_s, measured, sound)
        is_offered_a_look = models.main.view == "storyboard"
        return [*heard, *(self._ask_with_second_look(asked) if is_offered_a_look else self._ask(models.main, asked))]

    def _ask_with_second_look(self, asked: QuestionSet[RubricAnswer]) -> list[RubricAnswer]:
        """Answers from the second look come last in the list, so they replace the first ones."""
        from pytest_vibevideo.judging.storyboard import closer_looks

        member = self._models.main
        first = self._ask(member, offering_a_look(asked, self._scan.duration_s))
        looks = [one.look for one in first if one.look]
        second = self._ask(
            member,
            second_questions(asked, first),
            images=lambda: closer_looks(self._evidence, looks, member.endpoint.max_frames),
        )
        return [*(one.answer for one in first), *second]

    def _first_look(self) -> list[str | bytes]:
        """Made once, for the rubric and the quiz, which are asked at the same time."""
        from pytest_vibevideo.judging.sound_facts import spectrogram_content
        from pytest_vibevideo.judging.storyboard import first_look

        evidence = self._evidence
        with self._making_storyboard:
            if not self._storyboard:
                shows_sound = self._models.is_deaf and not facts.is_silent(evidence)
                room = self._models.main.endpoint.max_frames - shows_sound
                frames = first_look(evidence, facts.event_times(evidence), room)
                self._storyboard = [*frames, *(spectrogram_content(evidence.video_file) if shows_sound else ())]
        return self._storyboard

    def _quiz(self) -> list[QuizAnswer]:
        quiz, member = self._task.quiz, self._models.main
        if not quiz or not quiz.questions:
            return []
        transcript = None if member.hears else facts.transcript_text(self._evidence)
        choices = self._ask(member, quiz_questions(quiz, self._scan.duration_s, transcript))
        return [
            grade_answer(question, choice, self._evidence)
            for question, choice in zip(quiz.questions, choices, strict=True)
        ]

    def _program_checks(self) -> list[ItemVerdict]:
        return self._ask(
            self._models.main, check_questions(self._task, facts.full_facts(self._evidence)), with_video=False
        )

    def _ask(
        self,
        member: PanelModel,
        asked: QuestionSet[Answer],
        *,
        with_video: bool = True,
        images: Callable[[], list[str | bytes]] | None = None,
    ) -> list[Answer]:
        """`images` are for a model that sees a storyboard, in place of the first look."""
        evidence, panel = self._evidence, self._models.panel

        def media() -> Media:
            # Room for all questions at once, so that every batch is shown the same bytes.
            text_bytes = asked.request(asked.questions, Media()).text_bytes + _ENVELOPE_BYTES
            if member.view == "storyboard":
                return texts_and_images((images or self._first_look)(), member.endpoint, text_bytes)
            shape = self._scan.width, self._scan.height
            return video_media(member.view, member.endpoint, evidence.judge_media, shape, text_bytes)

        replies = evidence.folder / REPLIES_FOLDER / panel.name
        identity = evidence.deliverables.video_digest, panel.version
        collector = AnswerCollector(asked, self._clients[member.view], replies, identity)
        self._folders.append(collector.folder)
        return collector.collect(media if with_video else Media)


def _observation(answer: RubricAnswer) -> str:
    """What the listener observed. Its verdict and score are left out, so that they cannot sway the main judge."""
    times = ", ".join(f"{span.start_s:g} to {span.end_s:g} s" for span in answer.evidence)
    return f"{times or 'No time given'}: {facts.quoted(answer.reason)}"
