"""Rounds of review of a task's rubric and quiz, in place. Nothing that its author wrote is lost."""

import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from pytest_vibevideo.authoring.drafts import defects_of, draft_folder
from pytest_vibevideo.authoring.edits import Edit, EntryChange, RubricFiles, edited
from pytest_vibevideo.authoring.prompts import instructions
from pytest_vibevideo.authoring.sources import describe_inputs
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.llm.ask import ask_json
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.request import sections
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.records.calls import add_up
from pytest_vibevideo.records.replies import read_replies
from pytest_vibevideo.suite.loader import load_readable
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.threads import run_all_in_threads
from pytest_vibevideo.userfiles import read_text


class ReviewFinding(BaseModel):
    about: str = Field(description="The id of an item, a dimension or a question, or else `brief` or `rubric`")
    problem: str
    kind: Literal[
        "over_specified", "prescribes_method", "not_atomic", "wrong_fact", "unchecked", "mislabelled", "undecidable"
    ]


class ReviewFindings(BaseModel):
    findings: list[ReviewFinding]


class Ruling(BaseModel):
    finding: int
    reason: str
    confirmed: bool
    needs_author: bool = False
    edits: list[Edit] = []


class Rulings(BaseModel):
    rulings: list[Ruling]

    @property
    def edits(self) -> list[Edit]:
        return [edit for ruling in self.rulings for edit in ruling.edits]


@dataclass(frozen=True)
class ReviewRound:
    cases: list[tuple[ReviewFinding, Ruling]]
    changes: list[EntryChange]

    @property
    def confirmed(self) -> int:
        return sum(ruling.confirmed for _, ruling in self.cases)


@dataclass(frozen=True)
class Revision:
    rounds: list[ReviewRound]
    written: list[Path]
    record: Path | None
    """The folder with the files as they were, and the account of each change. None when nothing changed."""
    cost_usd: float | None
    """Of the calls that were made now."""

    @property
    def settled(self) -> bool:
        return not self.rounds[-1].confirmed


def review_folder(root: Path, task_id: str) -> Path:
    return root / "reviews" / task_id


def find_task(root: Path, task_id: str) -> Task:
    """The suite's task, or else its draft."""
    draft = draft_folder(root, task_id)
    is_draft = (draft / "tasks" / task_id).is_dir() and not (root / "tasks" / task_id).exists()
    suite, faults = load_readable(draft if is_draft else root)
    if task_id in faults:
        raise InputError(faults[task_id])
    task = suite.task(task_id)
    _ = task.brief, task.quiz
    if task.rubric is None:
        raise InputError(f"{task.side_file('rubrics')}: is missing, so there is nothing to review.")
    return task


def revise(task: Task, models: Sequence[ModelClient], limit: int, folder: Path, say: Callable[[str], None]) -> Revision:
    """Files are written only at the end. After an interrupt, the stored replies lead back to the same place."""
    replies, original = folder / "replies", _rubric_files(task)
    earlier = {reply.id for reply in read_replies(replies)}
    revised, rounds = original, list[ReviewRound]()
    while len(rounds) < limit and (not rounds or rounds[-1].changes):
        revised, one = _review_once(task, revised, models, replies)
        rounds.append(one)
        say(describe_round(len(rounds), one))
    cost_usd = add_up([reply for reply in read_replies(replies) if reply.id not in earlier]).cost_usd
    changed = [kind for kind in original if revised[kind] != original[kind]]
    if not changed:
        return Revision(rounds, [], None, cost_usd)
    record = next(path for number in itertools.count(1) if not (path := folder / f"{number:03}").exists())
    write_atomically(record / "account.txt", "".join(f"{describe_round(*one)}\n" for one in enumerate(rounds, 1)))
    for kind in changed:
        write_atomically(record / f"{kind}-after.json", revised[kind])
    if _rubric_files(task) != original:
        raise InputError(f"{task.id} was edited during the review, so it is left alone. The proposals are in {record}.")
    for kind in changed:
        write_atomically(record / f"{kind}-before.json", task.side_file(kind).read_bytes())
        write_atomically(task.side_file(kind).resolve(), revised[kind])
    return Revision(rounds, [task.side_file(kind) for kind in changed], record, cost_usd)


def describe_round(number: int, one: ReviewRound) -> str:
    lines = [f"Round {number}: {len(one.cases)} finding(s), {one.confirmed} confirmed."]
    for finding, ruling in one.cases:
        outcome = "Rejected" if not ruling.confirmed else "Yours to fix" if ruling.needs_author else "Confirmed"
        lines += [f"  {finding.about} [{finding.kind}] {finding.problem}", f"    {outcome}: {ruling.reason}"]
    for change in one.changes:
        for mark, fields in (("-", change.before), ("+", change.after)):
            lines += [f"  {mark} {change.id} {json.dumps(fields, ensure_ascii=False)}"] if fields else []
    return printable("\n".join(lines))


def _rubric_files(task: Task) -> RubricFiles:
    return {kind: read_text(path) for kind in ("rubrics", "tags", "quiz") if (path := task.side_file(kind)).exists()}


def _review_once(
    task: Task, files: RubricFiles, models: Sequence[ModelClient], replies: Path
) -> tuple[RubricFiles, ReviewRound]:
    """Every model reviews, and the last one adjudicates. Each call starts from the task alone."""
    material = _material(task, files)
    ask = partial(ask_json, shape=ReviewFindings, content=material, folder=replies, system=instructions("review"))
    answers = run_all_in_threads([partial(ask, model) for model in models])
    findings = [finding for answer in answers for finding in answer.value.findings]
    rulings = _adjudicated(task, files, findings, models[-1], replies) if findings else Rulings(rulings=[])
    files, changes = edited(files, rulings.edits)
    return files, ReviewRound([(findings[ruling.finding - 1], ruling) for ruling in rulings.rulings], changes)


def _adjudicated(
    task: Task, files: RubricFiles, findings: Sequence[ReviewFinding], model: ModelClient, replies: Path
) -> Rulings:
    known = set(_defects(task, files))

    def check(answer: Rulings) -> None:
        if sorted(ruling.finding for ruling in answer.rulings) != list(range(1, len(findings) + 1)):
            raise ValueError(f"rule on each of the findings 1 to {len(findings)} exactly once")
        for ruling in answer.rulings:
            if ruling.edits and (ruling.needs_author or not ruling.confirmed):
                raise ValueError(f"finding {ruling.finding} is rejected or needs its author, so it takes no edits")
            if ruling.confirmed and not (ruling.needs_author or answer.edits):
                raise ValueError(f"finding {ruling.finding} is confirmed, so it needs edits or its author")
        if new := [defect for defect in _defects(task, edited(files, answer.edits)[0]) if defect not in known]:
            raise ValueError("\n".join(("the edits would bring defects:", *new)))

    numbered = [{"finding": number, **finding.model_dump()} for number, finding in enumerate(findings, 1)]
    material = [_material(task, files), sections(findings=json.dumps(numbered, ensure_ascii=False))]
    return ask_json(model, Rulings, material, replies, system=instructions("adjudicate"), check=check).value


def _material(task: Task, files: RubricFiles) -> str:
    folder = task.folder / "inputs"
    inputs = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    spec = read_text(task.folder / "task.json")
    return sections(brief=task.brief, spec=spec, inputs=describe_inputs(inputs), **files)


def _defects(task: Task, files: RubricFiles) -> list[str]:
    suite = {f"{kind}/{task.id}.json": text for kind, text in files.items()}
    return defects_of({f"tasks/{task.id}": task.folder, **suite})
