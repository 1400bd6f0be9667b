"""An attempt's trajectory, from the steps that were seen."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime

from pytest_vibevideo.agents.deliverables import REPLY_BYTES
from pytest_vibevideo.gateway.conversation import Conversation
from pytest_vibevideo.records.rollout import Rollout
from pytest_vibevideo.records.run import SystemInfo
from pytest_vibevideo.records.trajectory import Agent, AgentFacts, FinalMetrics, Step, Trajectory, TrajectoryFacts
from pytest_vibevideo.store import Attempt, log_tail


def write_trajectory(
    attempt: Attempt,
    system: SystemInfo,
    prompt: str,
    seen: Sequence[Step],
    rollout: Rollout,
    conversation: Conversation | None = None,
) -> None:
    """Where no model was seen, the end of the program's output stands for its reply."""
    asked = Step(step_id=1, source="user", message=prompt, timestamp=datetime.fromtimestamp(rollout.started_at, UTC))
    replies = seen or [Step(step_id=2, source="agent", message=log_tail(attempt.stdout, REPLY_BYTES))]
    steps = [step.model_copy(update={"step_id": number}) for number, step in enumerate([asked, *replies], 1)]
    tokens = rollout.tokens
    Trajectory(
        session_id=uuid.uuid4().hex,
        agent=Agent(
            name=system.harness,
            version=system.harness_version or "unknown",
            model_name=system.model,
            tool_definitions=tuple(conversation.tool_definitions) or None if conversation else None,
            extra=AgentFacts(system_prompt=conversation.system_prompt if conversation else None),
        ),
        steps=tuple(steps),
        final_metrics=FinalMetrics(
            total_prompt_tokens=tokens.prompt if tokens else None,
            total_completion_tokens=tokens.output if tokens else None,
            total_cached_tokens=tokens.cache_read if tokens else None,
            total_cost_usd=rollout.cost_usd,
            total_steps=len(steps),
        ),
        extra=TrajectoryFacts(effort=system.effort, tools_observed=bool(seen)),
    ).write(attempt.trajectory)


def last_reply(attempt: Attempt) -> str | None:
    """The model's final message. None for a `command` system, whose own output is the better guide."""
    trajectory = Trajectory.read_if_there(attempt.trajectory)
    return trajectory.final_message if trajectory and trajectory.agent.name != "command" else None
