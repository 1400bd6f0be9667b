"""The program checks that a rubric proposes in free text and that no rule of ours decides."""

from typing import Annotated

from pytest_vibevideo.checks.education import education_rules
from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging.prompts import prompt
from pytest_vibevideo.judging.questions import Question, QuestionSet, ReplyForm
from pytest_vibevideo.llm.request import sections
from pytest_vibevideo.records.checks import Verdict
from pytest_vibevideo.records.judgement import ItemVerdict
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import AnySpelling


class CheckAnswer(ReplyForm):
    id: str
    observation: str
    verdict: Annotated[Verdict, AnySpelling]


class ChecksReply(ReplyForm):
    checks: list[CheckAnswer]


def check_questions(task: Task, facts: str) -> QuestionSet[ItemVerdict]:
    # A rule measures nothing until `decide` is called, so the rules can be listed without a video.
    decided = {rule.id for rule in education_rules(Evidence(task, Deliverables(), None, None, None, task.folder))}
    questions = tuple(
        Question("checks", proposal.id, proposal.model_dump(mode="json", exclude_none=True), _verdict)
        for proposal in (task.rubric.program_check_proposals if task.rubric else ())
        if proposal.id not in decided
    )
    material = sections(brief=task.brief, measured_facts=facts)
    return QuestionSet("checks", f"{prompt('program-checks')}\n\n{material}", questions, ChecksReply)


def _verdict(entry: object) -> ItemVerdict:
    answer = CheckAnswer.model_validate(entry)
    return ItemVerdict(id=answer.id, verdict=answer.verdict, reason=answer.observation)
