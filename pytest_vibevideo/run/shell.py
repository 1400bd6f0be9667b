"""A shell in the sandbox that a system gets for a task. Nothing that is done in it is kept or scored."""

import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_vibevideo.agents.agent_sandbox import AgentSandbox
from pytest_vibevideo.agents.installs import Target
from pytest_vibevideo.agents.layout import TASK_FILES, prompt_for
from pytest_vibevideo.agents.program import ProgramSystem
from pytest_vibevideo.agents.system import time_budget_s
from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.gateway.config import GatewayConfig
from pytest_vibevideo.gateway.server import Gateway
from pytest_vibevideo.llm.providers import Model
from pytest_vibevideo.records.calls import read_totals
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.run.environment import conditions_of, environment_for, prepare_environment, system_environment
from pytest_vibevideo.run.limits import choose_limits, choose_run_sandbox, clamp_share
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.choose import choose_sandbox
from pytest_vibevideo.sandbox.protocol import Console, Deadline, Share
from pytest_vibevideo.store import Attempt

_MAX_SESSION_S = 7 * 24 * 3600

Say = Callable[[str], None]


def run_shell(
    plan: Plan, task_id: str, finished: Attempt | None, command: Sequence[str], console: Console, say: Say
) -> int:
    """For the plan's one system. With a finished attempt, in a copy of its workspace. Returns the exit code."""
    with scratch.scratch_folder("shell") as folder:
        sandbox = _agent_sandbox(plan, task_id, Attempt(folder), say)
        sandbox.lay_out()
        if finished:
            _copy_workspace(finished, sandbox)
        config = _with_usable_models(sandbox.gateway_config(sandbox.program.cost_cap_usd), say)
        with Gateway(config, lambda _: None, lambda: None) as gateway:
            code = _run_command(sandbox, gateway, command, console)
        if (totals := read_totals(sandbox.attempt.calls)).calls:
            bound = "at least " if totals.cost_usd is None else ""
            say(f"{totals.calls} call(s) cost {bound}${totals.cost_at_least_usd:.2f}. {gateway.account.reason}".strip())
        return code


def _agent_sandbox(plan: Plan, task_id: str, attempt: Attempt, say: Say) -> AgentSandbox:
    [system] = plan.systems.values()
    if not isinstance(system, ProgramSystem):
        raise InputError(f"{system.name} is neither a harness nor a command, so it has no sandbox of its own.")
    if not (task := plan.suite.tasks.get(task_id)):
        raise unknown_name("task", task_id, plan.suite.tasks)
    system.verify([task])
    run = Run.read_if_there(plan.folder.record)
    recorded = run.limits if run else None
    sandbox = choose_run_sandbox(plan.options, recorded, [system], choose_sandbox)
    assert sandbox, "a program runs code"
    limits = choose_limits(plan.options, recorded, [system], sandbox)
    environment = prepare_environment(plan, sandbox, [system], [task], say)
    system.prepare(system_environment(system, environment), say)
    conditions = conditions_of(environment, [], limits, [task], say)
    run = Run(id="shell", created_at=0, release="", limits=limits, conditions=conditions)
    return AgentSandbox(
        system, task, system_environment(system, environment_for(task, environment, run)), limits, attempt
    )


def _copy_workspace(finished: Attempt, sandbox: AgentSandbox) -> None:
    workspace, environment = sandbox.attempt.workspace, sandbox.environment
    for entry in workspace.iterdir():
        if entry.name not in TASK_FILES:
            scratch.remove(entry)
    for entry in finished.workspace.iterdir():
        if entry.name not in TASK_FILES and subprocess.run(["cp", "-a", entry, workspace]).returncode:
            raise InputError(f"{entry} could not be copied.")
    if requirements := sandbox.program.setup.requirements:
        requirements.link_into(workspace, Target.of(environment.toolchain), isolated=environment.isolates)


def _with_usable_models(config: GatewayConfig, say: Say) -> GatewayConfig:
    """Drops the models whose keys are not set, so that a shell can be opened without any key."""

    def has_key(model: Model) -> bool:
        if model.key_env and not os.environ.get(model.key_env):
            say(f"{model.key_env} is not set, so the gateway does not serve {model.name}.")
            return False
        return True

    model = config.model if config.model and has_key(config.model) else None
    return replace(config, model=model, tool_models=tuple(tool for tool in config.tool_models if has_key(tool.model)))


def _run_command(sandbox: AgentSandbox, gateway: Gateway, command: Sequence[str], console: Console) -> int:
    limits, environment, access = sandbox.limits, sandbox.environment, sandbox.access(gateway)
    budget_s = time_budget_s(sandbox.task, limits.time_budget_s)
    invocation = sandbox.program.start(prompt_for(sandbox.task, budget_s), access, environment)
    sandbox.layout.connect(access, invocation.files)
    sandbox.layout.announce_deadline(budget_s, budget_s)
    starter: Path = sandbox.layout.folder / "start-agent"
    starter.write_text(
        f"#!/bin/sh\nprintf %s {shlex.quote(invocation.stdin)} | {shlex.join(invocation.command)}\n", "utf-8"
    )
    starter.chmod(0o755)
    share = clamp_share(Share(limits.cpus, limits.memory_bytes), environment.sandbox.capacity())
    job = sandbox.job(invocation, gateway, share)
    job = replace(job, command=command, console=console, mounts={**job.mounts, "/opt/bin/start-agent": starter})
    code = environment.sandbox.run(job, Deadline(_MAX_SESSION_S)).code
    return 1 if code is None else code
