"""One item for each trial, and the fixture that runs it."""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_vibevideo.plugin.conflicts import timeout_marks
from pytest_vibevideo.plugin.state import State
from pytest_vibevideo.plugin.usage import as_usage_error
from pytest_vibevideo.run.gc_pause import gc_paused

if TYPE_CHECKING:
    from pytest_vibevideo.records.checks import Check
    from pytest_vibevideo.records.result import Result, Trial
    from pytest_vibevideo.trial.outcome import Outcome


@dataclass(frozen=True)
class Delivery:
    """What the `delivery` fixture gives a test: a trial that has been rolled out, checked and judged."""

    result: Result
    outcome: Outcome
    run_folder: Path

    @property
    def missed(self) -> tuple[Check, ...]:
        """The L1 checks and the user's gates that failed."""
        return self.outcome.missed

    @property
    def video(self) -> Path | None:
        return self.run_folder / self.result.video if self.result.video else None

    def explain(self) -> str:
        from pytest_vibevideo.report.explanation import explain

        return explain(self.result, self.outcome, self.run_folder)


def trial_of(item: pytest.Item) -> Trial | None:
    trial: Trial | None = getattr(getattr(item, "callspec", None), "params", {}).get("vibevideo_trial")
    return trial


def selected_trials(items: list[pytest.Item]) -> dict[str, Trial]:
    """By node id, without those that are skipped."""
    trials = ((item, trial_of(item)) for item in items)
    return {item.nodeid: trial for item, trial in trials if trial and not item.get_closest_marker("skip")}


class Items:
    def __init__(self, state: State) -> None:
        self.state = state
        self.fault: pytest.UsageError | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Collected items live until the process ends, and garbage collection would take a quarter of this time."""
        with gc_paused():
            return (yield)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "vibevideo_trial" not in metafunc.fixturenames:
            return
        from pytest_vibevideo.plugin.selection import is_offered

        try:
            with as_usage_error():
                plan = self.state.plan
        except pytest.UsageError as fault:  # raised from here, it would be a collection error with a traceback
            self.fault = fault
            return
        marks = {
            name: self._mark(name)
            for name in {word for task in plan.suite.tasks.values() for word in (task.category, task.language)}
        }
        params, no_timeout = [], timeout_marks(metafunc.config)
        for trial in plan.trials():
            task, system = plan.suite.tasks[trial.task], plan.systems[trial.system]
            if not is_offered(task, metafunc.config):
                continue
            skip = [] if system.accepts(task) else [pytest.mark.skip(f"{system.name} has nothing for this task")]
            params.append(
                pytest.param(
                    trial,
                    id=plan.item_id(trial),
                    marks=[marks[task.category], marks[task.language], *no_timeout, *skip],
                )
            )
        metafunc.parametrize("vibevideo_trial", params)

    def _mark(self, name: str) -> pytest.MarkDecorator:
        # A category must not turn into one of pytest's own marks.
        name = (
            f"{name}_tasks"
            if name in ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings")
            else name
        )
        self.state.config.addinivalue_line("markers", f"{name}: the tasks of this category or language")
        mark: pytest.MarkDecorator = getattr(pytest.mark, name)
        return mark

    @pytest.hookimpl(wrapper=True)  # a shard is a part of what `-k` and `-m` leave
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        if self.fault:
            raise self.fault
        yield
        if trials := selected_trials(items):
            self._keep_shard(items, list(trials.values()))

    def _keep_shard(self, items: list[pytest.Item], trials: list[Trial]) -> None:
        from pytest_vibevideo.run.shards import shard_of

        with as_usage_error():
            shard = shard_of(self.state.plan, trials)
        if shard:
            self.state.status.post_shard(shard)
            elsewhere = set(shard.elsewhere)
            self.state.config.hook.pytest_deselected(items=[item for item in items if trial_of(item) in elsewhere])
            items[:] = [item for item in items if trial_of(item) not in elsewhere]

    @pytest.hookimpl(tryfirst=True)  # before xdist tells the controller
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.state.is_worker and (trials := selected_trials(session.items)):
            self.state.status.post_selection(trials)

    @pytest.fixture
    def delivery(self, request: pytest.FixtureRequest, vibevideo_trial: Trial) -> Delivery:
        """Runs the agent in its sandbox, checks and judges its video, and records the user properties."""
        from pytest_vibevideo.plugin.streaming import streaming
        from pytest_vibevideo.report.explanation import explain_faults
        from pytest_vibevideo.report.files import write_early_page
        from pytest_vibevideo.report.properties import properties
        from pytest_vibevideo.trial.outcome import outcome_of, stop_reason
        from pytest_vibevideo.trial.runner import run_trial

        trial, worker, status = vibevideo_trial, self.state.worker, self.state.status
        spec, streams = worker.spec_of(trial), request.config.getoption("capture", None) == "no"
        try:
            with streaming(spec.folder, trial) if streams else nullcontext():
                result = run_trial(
                    spec, lambda stage: status.post_activity(str(trial), stage, spec.folder.trial(trial))
                )
        finally:
            status.clear_activity(os.getpid())
        folder, panels = worker.plan.folder.path, list(worker.run.panels.values())
        request.node.user_properties.extend(properties(result, worker.run.tasks[trial.task], panels, folder))
        write_early_page(folder, worker.run, result)
        outcome = outcome_of(result, self.state.gates(result, panels))
        if reason := stop_reason(outcome.faults):
            request.session.shouldstop = reason
        if outcome.verdict == "error":  # pytest calls a failure in a fixture an error
            pytest.fail("\n".join(explain_faults(outcome.faults, folder)), pytrace=False)
        return Delivery(result, outcome, folder)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """Shows only our explanation of a failed delivery, which pytest's own assertion output would bury."""
        try:
            return (yield)
        except AssertionError as failure:
            delivery = getattr(item, "funcargs", {}).get("delivery")
            if not isinstance(delivery, Delivery) or (words := delivery.explain()).split("\n")[0] not in str(failure):
                raise
        pytest.fail(words, pytrace=False)
