"""The sheet panel's rounds. One is held when the rollouts are done, and another whenever the videos have changed."""

import itertools
import random
import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.files import content_key, write_atomically
from pytest_vibevideo.judging.sheets import DEFAULT_JUDGES, ask_for_marks, ceiling_usd, instructions
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.endpoint import resolve
from pytest_vibevideo.llm.images import sample_image
from pytest_vibevideo.records.calls import add_up
from pytest_vibevideo.records.replies import read_replies
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.sheets import (
    ROUND_FILE,
    ROUND_REPLIES,
    Category,
    SheetEntry,
    SheetRound,
    by_renderer,
    read_rounds,
)
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.threads import run_in_threads


def sheet_panels(plan: Plan, trials: Collection[Trial]) -> list["SheetPanel"]:
    """For the selected tasks that have sheets, if the user asked for the panel now or earlier in the run."""
    tasks = (plan.suite.tasks[name] for name in dict.fromkeys(trial.task for trial in trials))
    with_sheets = [task for task in tasks if task.spec.contact_sheet]
    if plan.options.sheet_panel and not with_sheets:
        raise InputError("--sheet-panel needs a task with a contact_sheet, and none is selected. Name one with -k.")
    asked = plan.options.sheet_panel or plan.config.sheet_judges
    return [SheetPanel(plan, task) for task in with_sheets if asked or read_rounds(plan.folder.path, task.id)]


@dataclass(frozen=True)
class SheetPanel:
    plan: Plan
    task: Task

    @cached_property
    def judges(self) -> dict[str, ModelClient]:
        config, cap = self.plan.config, self.plan.options.max_cost_usd
        if unnamed := [name for name, table in config.sheet_judges.items() if not table.model]:
            raise InputError(f'[sheet_judges.{unnamed[0]}] names no model. Add one, such as model = "openai/name".')
        return {
            name: ModelClient(resolve(table, config.prices), Budget(self.plan.folder.path, cap))
            for name, table in (config.sheet_judges or DEFAULT_JUDGES).items()
        }

    def prepare(self, selected: Collection[Trial], missing: Collection[Trial]) -> list[float | None]:
        """Checks before the rollouts that a round can be held after them. Returns the most that each call can cost."""
        if not (self.task.rubric and self.task.rubric.sheet_categories):
            raise InputError(
                f"{self.task.side_file('rubrics')}: sheet_categories is missing. The sheet panel needs it."
            )
        results = self._results()
        checked = {result.trial for result in results if result.playable is not None} - set(missing)
        coming = {trial for trial in selected if trial.task == self.task.id} - checked
        # Those made here share a renderer, and those made elsewhere lack one.
        rounds = len({self.plan.systems[trial.system].runs_code for trial in coming}) + len(list(self._due()))
        sheets = len(coming | checked)
        for name, judge in self.judges.items() if rounds else ():
            try:
                if sheets > judge.endpoint.max_frames:
                    raise InputError(f"it takes {judge.endpoint.max_frames} images a call, and there are {sheets}.")
                judge.verify(sample_image())
            except InputError as fault:
                raise InputError(f"Sheet judge {name}: {fault}") from None
        return [ceiling_usd(judge, self.task, sheets) for judge in self.judges.values()] * rounds

    def probe(self) -> float:
        """Returns what it cost in USD."""
        spent_usd = 0.0
        for name, judge in self.judges.items():
            try:
                spent_usd += judge.require_access(sample_image())
            except InputError as fault:
                raise InputError(f"Sheet judge {name}: {fault}") from None
        return spent_usd

    def hold_rounds(self) -> list[str]:
        """The caller holds the run's lock. Returns what went wrong; another call asks only for what is missing."""
        faults = []
        for one in self._due():
            try:
                faults += self._hold(one)
            except (InfrastructureError, OSError) as fault:
                faults.append(f"round {one.number}: {fault}")
        return faults

    def _results(self) -> list[Result]:
        results = self.plan.folder.load().results if self.plan.folder.record.exists() else {}
        return [result for trial, result in results.items() if trial.task == self.task.id]

    def _due(self) -> Iterator[SheetRound]:
        models = {name: judge.endpoint.model for name, judge in self.judges.items()}
        efforts = {name: judge.endpoint.config.effort for name, judge in self.judges.items()}
        terms = content_key(models, efforts, instructions(self.task))
        held = read_rounds(self.plan.folder.path, self.task.id)
        numbers = itertools.count(held[-1].number + 1 if held else 1)
        assert self.task.rubric
        for renderer, results in by_renderer(self._results()).items():
            entries = [entry for result in results if (entry := SheetEntry.of(result))]
            last = next((one for one in reversed(held) if one.renderer == renderer), None)
            is_current = last and (last.terms == terms or self._stands(last))
            if last and is_current and set(last.key.values()) == set(entries):
                yield from [last] * (not last.is_complete)
            elif entries:
                yield SheetRound(
                    task=self.task.id,
                    number=next(numbers),
                    renderer=renderer,
                    terms=terms,
                    judges=models,
                    categories=tuple(Category.model_validate(dict(one)) for one in self.task.rubric.sheet_categories),
                    key=_fresh_letters(entries, last.key if last else {}),
                )

    def _stands(self, one: SheetRound) -> bool:
        """A finished round is not bought again because a release changed the default judges."""
        as_defaults = content_key(one.judges, dict.fromkeys(one.judges), instructions(self.task))
        return one.is_complete and one.terms == as_defaults and not self.plan.config.sheet_judges

    def _hold(self, one: SheetRound) -> list[str]:
        folder = one.folder(self.plan.folder.path)
        one.write(folder / ROUND_FILE)
        sheets = {letter: self._sheet(one, letter) for letter in one.key}
        waiting = [name for name in one.judges if name not in one.marks]
        asks = [
            partial(ask_for_marks, self.judges[name], self.task, sheets, folder / ROUND_REPLIES / name)
            for name in waiting
        ]
        answers = dict(zip(waiting, run_in_threads(asks), strict=True))
        marks = {name: answer for name, answer in answers.items() if not isinstance(answer, Exception)}
        cost = add_up(read_replies(folder / ROUND_REPLIES)).cost_usd
        one.model_copy(update={"marks": one.marks | marks, "cost_usd": cost}).write(folder / ROUND_FILE)
        return [f"round {one.number}, judge {name}: {answers[name]}" for name in waiting if name not in marks]

    def _sheet(self, one: SheetRound, letter: str) -> bytes:
        """Made once for each video, and kept with each round as the judges saw it."""
        from pytest_vibevideo.media.snapshots import contact_sheet

        shown = one.folder(self.plan.folder.path) / f"{letter}.jpg"
        if not shown.exists():
            entry, spec = one.key[letter], self.task.spec.contact_sheet
            assert spec
            attempt = Attempt(self.plan.folder.path / entry.attempt)
            made = attempt.path / f"sheet-{content_key(entry.video_digest, spec.model_dump())}.jpg"
            if not made.exists():
                write_atomically(made, contact_sheet(attempt.video, spec.columns, spec.rows, spec.step_s))
            write_atomically(shown, made.read_bytes())
        return shown.read_bytes()


def _fresh_letters(entries: Sequence[SheetEntry], before: dict[str, SheetEntry]) -> dict[str, SheetEntry]:
    """Gives each video a random letter other than its last one. They are shown in alphabetical order."""
    alphabet = string.ascii_uppercase
    names = alphabet if len(entries) <= len(alphabet) else [first + second for first in alphabet for second in alphabet]
    while True:
        key = dict(zip(random.SystemRandom().sample(names, len(entries)), entries, strict=True))
        if not key.items() & before.items():
            return dict(sorted(key.items()))
