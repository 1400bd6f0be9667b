"""The explain stage: how a video was made or lost, from the attempt's records and workspace."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_vibevideo.agents.workspace_files import MAX_WORDS_BYTES, source_files, written_reports
from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging.judge import Judge, claim_reader
from pytest_vibevideo.records.calls import read_calls
from pytest_vibevideo.records.claims import Claim, ModelClaims
from pytest_vibevideo.records.observation import Observation
from pytest_vibevideo.records.process import Failure, Process, Work
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.trajectory import Trajectory
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.trial.explain.claim_rules import scan_facts
from pytest_vibevideo.trial.explain.claims import claims_in
from pytest_vibevideo.trial.explain.code import code_of, is_wanted
from pytest_vibevideo.trial.explain.energy import EnergyFactors, energy_of
from pytest_vibevideo.trial.explain.failure import failure_of
from pytest_vibevideo.trial.explain.habits import commands, habits_of
from pytest_vibevideo.trial.explain.pace import pace_of
from pytest_vibevideo.trial.explain.work import work_of

CLOSING_LINES = 3
"""How many lines at the end of a plain program's output count as its final message."""


@dataclass(frozen=True)
class Explanation:
    failure: Failure | None = None
    process: Process | None = None
    claims: tuple[Claim, ...] = ()


def explain(result: Result, evidence: Evidence, factors: EnergyFactors) -> Explanation:
    """It is empty for a video made elsewhere."""
    rollout, attempt, spec = result.rollout, Attempt(evidence.folder), evidence.task.spec.delivery
    if rollout is None or evidence.deliverables.bare:
        return Explanation()
    seen, trajectory = Observation.read_if_there(attempt.observation), Trajectory.read_if_there(attempt.trajectory)
    uses = trajectory.tool_uses() if trajectory else None
    ran = (command for use in uses or () for command in commands(use))
    process = Process(
        work=work_of(seen, spec) if seen else Work(),
        pace=pace_of(read_calls(attempt.calls), rollout.wall_s),
        habits=None if uses is None else habits_of(uses),
        code=code_of(source_files(attempt.workspace, is_wanted), ran) if attempt.workspace.is_dir() else None,
        energy=energy_of(seen, rollout.tokens, factors),
    )
    facts = scan_facts(evidence.scan) | result.figures
    claims = claims_in(agent_words(result, evidence, trajectory), facts, result.checks)
    return Explanation(failure_of(rollout, evidence.scan, seen, spec), process, tuple(claims))


def model_claims(result: Result, evidence: Evidence, judges: Sequence[Judge]) -> tuple[Claim, ...]:
    """The claims that a model checks.

    They are read after judging, since the panel's observations are evidence, and are kept if a later run has no panel.
    """
    attempt, reader = Attempt(evidence.folder), claim_reader(judges)
    if stored := ModelClaims.read_if_there(attempt.model_claims):
        return stored.claims
    if not (reader and result.process and any(one.panel == reader.panel for one in result.judgements)):
        return ()
    words = agent_words(result, evidence, Trajectory.read_if_there(attempt.trajectory))
    found = ModelClaims(claims=tuple(reader.read(words, evidence, result)))
    found.write(attempt.model_claims)
    return found.claims


def agent_words(result: Result, evidence: Evidence, trajectory: Trajectory | None) -> dict[str, str]:
    """An agent that was cut off never gave its final message: its last words were about work under way."""
    said = ""
    if trajectory and result.rollout and result.rollout.status == "finished":
        said = trajectory.final_message[-MAX_WORDS_BYTES:].strip()
        if not trajectory.extra.tools_observed:
            said = "\n".join(said.splitlines()[-CLOSING_LINES:])
    words = {"final message": said} | written_reports(Attempt(evidence.folder), evidence.deliverables)
    return {source: text for source, text in words.items() if text.strip()}
