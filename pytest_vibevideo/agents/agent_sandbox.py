"""The sandbox of one program on one task: its files, its gateway and its job. A rollout and a shell share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pytest_vibevideo.agents.installs import Target
from pytest_vibevideo.agents.invocation import GatewayAccess, Invocation
from pytest_vibevideo.agents.layout import Layout, describe_disk, describe_packages, describe_services
from pytest_vibevideo.agents.setup.system_setup import Setup
from pytest_vibevideo.agents.system import Environment
from pytest_vibevideo.gateway.config import GatewayConfig
from pytest_vibevideo.gateway.server import Gateway
from pytest_vibevideo.llm.keys import secret_ones
from pytest_vibevideo.llm.providers import Model
from pytest_vibevideo.records.run import Limits, SystemInfo
from pytest_vibevideo.records.trajectory import Step
from pytest_vibevideo.sandbox.protocol import MAX_DISK_BYTES, Job, Share
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task


class Program(Protocol):
    """What runs in the sandbox. `ProgramSystem` says what each part means."""

    info: SystemInfo
    model: Model | None
    cost_cap_usd: float
    hosts: tuple[str, ...]
    setup: Setup
    is_harness: bool

    def secrets(self) -> list[str]: ...

    def mounts_in(self, environment: Environment) -> Mapping[str, Path]: ...

    def start(self, prompt: str, access: GatewayAccess, environment: Environment) -> Invocation: ...

    def resume(self, access: GatewayAccess, environment: Environment, attempt: Attempt) -> Invocation | None: ...

    def review(self, steps: Sequence[Step], attempt: Attempt, home: Path) -> Sequence[Step]: ...


@dataclass(frozen=True)
class AgentSandbox:
    program: Program
    task: Task
    environment: Environment
    limits: Limits
    attempt: Attempt

    @property
    def layout(self) -> Layout:
        return Layout(self.attempt.scratch)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(sorted({*self.limits.allow_hosts, *self.program.hosts}))

    @property
    def disk_bytes(self) -> int:
        return self.limits.disk_bytes or MAX_DISK_BYTES

    def lay_out(self) -> None:
        environment, setup, workspace = self.environment, self.program.setup, self.attempt.workspace
        target, isolated = Target.of(environment.toolchain), environment.isolates
        description = environment.toolchain.description
        description += describe_packages(setup.requirements.versions(target)) if setup.requirements else ""
        description += describe_services(environment.speech.name, self.hosts, isolated=isolated)
        self.layout.lay_out(self.task, description + describe_disk(self.disk_bytes), workspace, isolated=isolated)
        for entry in setup.copies:
            entry.copy(workspace, self.layout.home, environment.hidden)
        if setup.requirements:
            setup.requirements.link_into(workspace, target, isolated=isolated)

    def gateway_config(self, cost_cap_usd: float) -> GatewayConfig:
        setup = self.program.setup
        return GatewayConfig(
            call_log=self.attempt.calls,
            model=self.program.model,
            speech=self.environment.speech,
            allow_hosts=self.hosts,
            cost_cap_usd=cost_cap_usd,
            inside_port=self.environment.inside_port,
            tool_models=setup.tool_models,
            private_env=setup.pass_env,
            exchange_log=self.attempt.path / "exchanges.jsonl.gz" if setup.record_calls else None,
        )

    def access(self, gateway: Gateway) -> GatewayAccess:
        env = gateway.env | (gateway.proxy_env if self.environment.isolates else {})
        return GatewayAccess(gateway.url, gateway.token, web_is_open="*" in self.hosts, env=env)

    def job(self, invocation: Invocation, gateway: Gateway, share: Share) -> Job:
        environment, attempt = self.environment, self.attempt
        return Job(
            command=invocation.command,
            workspace=attempt.workspace,
            home=self.layout.home,
            stdout=attempt.stdout,
            stderr=attempt.stderr,
            share=share,
            label=environment.label,
            stdin=invocation.stdin.encode(),
            # Into a pipe, Python would hold its output back, and an agent that hangs would leave empty logs.
            env={"PYTHONUNBUFFERED": "1", **self.access(gateway).env, **invocation.env},
            mounts={**self.program.mounts_in(environment), **self.layout.mounts},
            hidden=environment.hidden,
            gateway_port=gateway.port,
            disk_bytes=self.disk_bytes,
            secrets=secret_ones(self.program.secrets()),
        )
