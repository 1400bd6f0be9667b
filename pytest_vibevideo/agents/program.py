"""Systems that are a program: a user's `command`, and the baseline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

from pytest_vibevideo.agents.config import SystemConfig
from pytest_vibevideo.agents.digests import task_key, tree_digests, tree_key
from pytest_vibevideo.agents.harness import Harness
from pytest_vibevideo.agents.installs import Target
from pytest_vibevideo.agents.invocation import GatewayAccess, Invocation
from pytest_vibevideo.agents.layout import TASK_FILES
from pytest_vibevideo.agents.setup.requirements import PYTHON_MOUNT
from pytest_vibevideo.agents.setup.system_setup import Setup, describe_setup
from pytest_vibevideo.agents.system import Environment, RolloutRequest, System, time_budget_s
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.llm.budget import DEFAULT_COST_CAP_USD
from pytest_vibevideo.llm.prices import Price
from pytest_vibevideo.llm.providers import Model, find_model
from pytest_vibevideo.records.rollout import BUNDLED_CODE, Rollout
from pytest_vibevideo.records.run import Limits, SystemInfo
from pytest_vibevideo.records.trajectory import Step
from pytest_vibevideo.sandbox.protocol import WORKSPACE
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import path_from


@dataclass
class ProgramSystem(System):
    info: SystemInfo
    command: Sequence[str]
    mounts: Mapping[str, Path]
    """By their path in the sandbox."""
    env: Mapping[str, str]
    origin: str
    """Where it is defined, for messages."""
    bundled: bool = False
    model: Model | None = None
    cost_cap_usd: float = DEFAULT_COST_CAP_USD
    hosts: tuple[str, ...] = ()
    """The hosts that it may reach, besides those of `--allow-host`."""
    setup: Setup = field(default_factory=Setup)
    is_harness = False

    @classmethod
    def from_config(
        cls,
        name: str,
        config: SystemConfig,
        config_file: Path,
        prices: Mapping[str, Price],
        harness: Harness | None = None,
    ) -> Self:
        mounts = {target: path_from(config_file.parent, source) for source, target in config.mounts.items()}
        origin, model = f"{config_file}: systems.{name}", None
        if config.model:
            try:
                model = find_model(config.model, api_base=config.api_base, key_env=config.key_env, prices=prices)
            except InputError as fault:
                raise InputError(f"{origin}: {fault}") from None
            told = config.model_dump(include=set(vars(model.abilities)), exclude_none=True)
            model = replace(model, abilities=replace(model.abilities, **told))
        info = SystemInfo(
            name=name,
            harness="command",
            model=model.name if model else None,
            extends=config.extends,
            setup=describe_setup(config),
        )
        setup = Setup.from_config(config, harness, config_file.parent, origin, prices)
        cap_usd = config.cost_cap or DEFAULT_COST_CAP_USD
        return cls(
            info, config.command or (), mounts, config.env, origin, model=model, cost_cap_usd=cap_usd, setup=setup
        )

    def verify(self, tasks: Sequence[Task]) -> None:
        self.setup.verify()
        words = [("command", word) for word in self.command]
        words += [(f"mcp_servers.{name}", word) for name, one in self.setup.mcp_servers.items() for word in one.words]
        for target, source in self.mounts.items():
            if not source.exists():
                raise InputError(f"{self.origin}.mounts: {source} does not exist. Paths start at the config's folder.")
            for key, word in words:
                if (
                    word.startswith(f"{target}/")
                    and " " not in word
                    and not (source / word[len(target) + 1 :]).exists()
                ):
                    raise InputError(f"{self.origin}.{key}: {word} is not in the mounted folder {source}.")

    def key(self, task: Task, limits: Limits, hidden: Sequence[Path]) -> dict[str, str]:
        budget_s = time_budget_s(task, limits.time_budget_s)
        served = (self.info.harness, self.info.model, self.info.effort, self.model and self.model.provider)
        key = {
            "task": task_key(task),
            "limits": content_key(limits.cpus, limits.memory_bytes, budget_s, limits.allow_hosts),
            "disk": content_key(limits.disk_bytes) if limits.disk_bytes else "",
        }
        mounted = content_key({target: tree_key(source, hidden) for target, source in self.mounts.items()})
        if self.bundled:
            return key | {BUNDLED_CODE: mounted}
        system = content_key(list(self.command), dict(self.env), served)
        return key | self.setup.key(hidden) | {"system": system, "mounts": mounted}

    def mounted_files(self, hidden: Sequence[Path]) -> dict[str, str]:
        trees = {} if self.bundled else {target: tree_digests(source, hidden) for target, source in self.mounts.items()}
        return {str(Path(target, name)): digest for target, tree in trees.items() for name, digest in tree.items()}

    def prepare(self, environment: Environment, say: Callable[[str], None]) -> None:
        self.setup.refuse_clashes(self._own_files(environment), environment.hidden)
        if self.setup.requirements:
            self.setup.requirements.install(Target.of(environment.toolchain), say)

    def _own_files(self, environment: Environment) -> list[PurePosixPath]:
        """The files that we write into its workspace and home folder."""
        return [PurePosixPath(WORKSPACE, name) for name in TASK_FILES]

    def _user_env(self) -> dict[str, str]:
        env = {**self.env, **self.setup.passed_env}
        if self.setup.requirements and self.setup.requirements.pip:
            env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), PYTHON_MOUNT]))
        return env

    def roll_out(self, request: RolloutRequest) -> Rollout:
        from pytest_vibevideo.agents.rollout import run_program

        return run_program(self, request)

    def mounts_in(self, environment: Environment) -> Mapping[str, Path]:
        requirements = self.setup.requirements
        return {**(requirements.mounts(Target.of(environment.toolchain)) if requirements else {}), **self.mounts}

    def start(self, prompt: str, access: GatewayAccess, environment: Environment) -> Invocation:
        return Invocation(self.command, prompt, self._user_env())

    def resume(self, access: GatewayAccess, environment: Environment, attempt: Attempt) -> Invocation | None:
        """Takes the conversation up again after a provider fault. None if the program has no such way."""
        return None

    def review(self, steps: Sequence[Step], attempt: Attempt, home: Path) -> Sequence[Step]:
        """Adds what only the program's own logs tell to the steps that the gateway saw."""
        return steps


def baseline_system() -> ProgramSystem:
    return ProgramSystem(
        SystemInfo(name="baseline", harness="baseline"),
        command=("python3", "-m", "programs.baseline"),
        mounts={"/opt/agent/programs": Path(__file__).resolve().parents[1] / "programs"},
        env={"PYTHONPATH": "/opt/agent/programs/.."},  # written so, it also holds where there is no sandbox
        origin="baseline",
        bundled=True,
    )
