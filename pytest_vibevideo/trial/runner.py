"""One trial: rollout, checking, judging, explaining. Each stage does only what is missing.

The stages report what happened. `outcome.py` says whose fault it was.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from pytest_vibevideo.errors import MachineLostError
from pytest_vibevideo.records.faults import Stage
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.trial.cleanup import remove_leftovers
from pytest_vibevideo.trial.explain.explanation import explain, model_claims
from pytest_vibevideo.trial.history import History
from pytest_vibevideo.trial.judge import judge_video
from pytest_vibevideo.trial.measure import EnterStage
from pytest_vibevideo.trial.outcome import is_fair_test
from pytest_vibevideo.trial.results import last_result, record_exception, save_checked, try_to_save
from pytest_vibevideo.trial.rollout import collect_deliverables, roll_out
from pytest_vibevideo.trial.spec import TrialSpec

MAX_LOST_MACHINES = 3
"""How many lost nodes a trial is retried after. Each can cost a rollout, and the agent may be what crashes them."""


def run_stages(spec: TrialSpec, result: Result, enter: EnterStage) -> None:
    """Fills in `result`. `enter` tells the terminal which stage has begun."""
    enter("waiting")
    rollout_key = spec.system.key(spec.task, spec.limits, spec.hidden)
    finished_earlier = History.of(spec.folder, spec.trial).reusable(rollout_key)
    needs_sandbox = spec.system.runs_code and not finished_earlier

    with spec.take_slot(needs_sandbox) as slot:  # the first two stages hold a share of a machine
        enter("rollout")
        attempt, rollout = finished_earlier or roll_out(spec, slot, rollout_key)
        if not is_fair_test(rollout):
            result.spoiled_rollout = rollout
            return
        result.attempt, result.rollout = str(attempt.path.relative_to(spec.folder.path)), rollout

        enter("checking")
        deliverables = collect_deliverables(spec, attempt, rollout)
        measured = slot.measure(spec.measure_request(attempt, deliverables), enter)  # with the built-in checks
        evidence = measured.evidence
        result.checks = (*measured.checks, *spec.user_checks(evidence))
    result.playable, result.figures = evidence.scan is not None, measured.figures
    result.defects, result.defects_error = measured.defects.defects, measured.defects.error
    save_checked(spec.folder, result, attempt)

    if result.playable and spec.judges and spec.task.is_judged:
        enter("judging")
        judged = judge_video(spec.judges, evidence, spec.folder, result)
        result.judgements, result.faults = judged.judgements, judged.faults

    enter("explaining")  # how the video was made or lost, and whether what the agent said of it is true
    explained = explain(result, evidence, spec.energy)
    result.failure, result.process, result.claims = explained.failure, explained.process, explained.claims
    result.claims += model_claims(result, evidence, spec.judges)


def run_trial(spec: TrialSpec, show_stage: EnterStage) -> Result:
    """Runs the stages and saves the result. Any exception but an interrupt ends up among its faults."""
    folder, result = spec.folder, Result(trial=spec.trial)
    stage: Stage = "waiting"

    def enter(name: Stage) -> None:
        nonlocal stage
        show_stage(stage := name)

    with ExitStack() as lock:
        try:
            lock.enter_context(folder.trial_locked(spec.trial))
            remove_leftovers(folder, spec.trial)
            _retrying_lost_machines(lambda: run_stages(spec, result, enter))
        except KeyboardInterrupt:
            try_to_save(folder, last_result(folder, spec.trial))  # so that the report has its cost so far
            raise
        except Exception as error:  # noqa: BLE001 - it is this trial's error, and the run goes on
            result.faults += (record_exception(folder, spec.trial, error, stage),)
        current = result.without_stale_judgements(spec.run.panels, spec.run.tasks[spec.trial.task].rubric_key)
        try_to_save(folder, current)
    return current


def _retrying_lost_machines(work: Callable[[], None]) -> None:
    """A rollout that had finished when its machine was lost stands, and is only checked again."""
    for _ in range(MAX_LOST_MACHINES):
        with suppress(MachineLostError):
            return work()
    return work()
