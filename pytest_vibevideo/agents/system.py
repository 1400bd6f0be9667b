"""What a system under test must provide, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_vibevideo.agents.setup.system_setup import Setup
from pytest_vibevideo.gateway.speech.config import SpeechEngine
from pytest_vibevideo.llm.budget import DEFAULT_COST_CAP_USD
from pytest_vibevideo.llm.keys import read_keys
from pytest_vibevideo.llm.providers import Model
from pytest_vibevideo.records.rollout import Rollout
from pytest_vibevideo.records.run import Limits, SystemInfo
from pytest_vibevideo.sandbox.protocol import GATEWAY_PORT, Sandbox, Share, Toolchain
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task

DEFAULT_TIME_BUDGET_S = 3600.0


@dataclass(frozen=True)
class Environment:
    """Where a run's agents work."""

    sandbox: Sandbox
    toolchain: Toolchain
    label: str
    hidden: Sequence[Path]
    """What no agent may see."""
    speech: SpeechEngine = field(default_factory=SpeechEngine)

    @property
    def isolates(self) -> bool:
        return self.toolchain.isolates

    @property
    def inside_port(self) -> int | None:
        return GATEWAY_PORT if self.isolates else None


@dataclass(frozen=True)
class RolloutRequest:
    task: Task
    attempt: Attempt
    key: dict[str, str]
    limits: Limits
    share: Share
    environment: Environment | None
    """None when no system of the run needs a sandbox."""
    granted_usd: float | None = None
    """What `--max-cost` lets it spend, if that is less than the system's own cap."""


class System(ABC):
    info: SystemInfo
    runs_code = True
    """False for one whose rollouts cost nothing and need no sandbox."""
    bundled = False
    """Our own code, which may run on a machine that has no sandbox."""
    min_cpus = 1.0
    vendor: str | None = None
    """For a preset, or a system that extends one and uses its key: that key's provider, such as `openai`."""
    model: Model | None = None
    """The model that its gateway serves."""
    cost_cap_usd = DEFAULT_COST_CAP_USD
    setup = Setup()

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def key_env(self) -> str | None:
        return self.model.key_env if self.model else None

    @property
    def uses_tts(self) -> bool:
        """The bundled systems speak with eSpeak NG themselves, so that a first run downloads nothing."""
        return self.info.harness not in ("baseline", "reference")

    @property
    def models(self) -> list[Model]:
        """Its own model and the models of its tools."""
        return [*filter(None, [self.model]), *(tool.model for tool in self.setup.tool_models)]

    def secrets(self) -> list[str]:
        """The values of the host's variables that go into its sandbox, which logs must not show."""
        return list(self.setup.passed_env.values())

    def accepts(self, task: Task) -> bool:
        return True

    def ceiling_usd(self, speech: SpeechEngine) -> float | None:
        """The most that one rollout can cost. None when that is unknown."""
        prices = [model.price for model in self.models]
        if self.runs_code and not self.bundled and not speech.is_local:
            prices.append(speech.price if speech.price and speech.price.characters is not None else None)
        return None if None in prices else self.cost_cap_usd if prices else 0.0

    def mounted_files(self, hidden: Sequence[Path]) -> dict[str, str]:
        """The digest of each of the user's files, by its path in the sandbox."""
        return {}

    def require_keys(self) -> None:
        """Raise `InputError` for a key that its rollouts would miss."""
        for key_env in filter(None, (self.key_env, *(model.key_env for model in self.models))):
            read_keys(key_env)
        self.secrets()

    def prepare(self, environment: Environment, say: Callable[[str], None]) -> None:  # noqa: B027 - most need nothing
        """Install what is missing, before the first rollout."""

    @abstractmethod
    def verify(self, tasks: Sequence[Task]) -> None:
        """Raise `InputError` for whatever would make its rollouts on these tasks pointless."""

    @abstractmethod
    def key(self, task: Task, limits: Limits, hidden: Sequence[Path]) -> dict[str, str]:
        """Digests of all that a rollout depends on.

        An unused part is "", which equals its absence from an older rollout's key.
        """

    @abstractmethod
    def roll_out(self, request: RolloutRequest) -> Rollout:
        """Make one attempt. Its record is in the attempt's folder however this ends."""


def time_budget_s(task: Task, limit: float | None) -> float:
    return limit or task.spec.time_budget_s or DEFAULT_TIME_BUDGET_S
