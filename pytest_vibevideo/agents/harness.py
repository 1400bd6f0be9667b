"""What we need to know of a vendor's agent program. Each file in `harnesses/` has one, as `HARNESS`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pytest_vibevideo.agents.invocation import GatewayAccess, Invocation
from pytest_vibevideo.llm.model_table import Abilities
from pytest_vibevideo.llm.providers import Protocol
from pytest_vibevideo.records.trajectory import Step
from pytest_vibevideo.sandbox.protocol import HOME

PROMPT_FILE = "request.txt"
POINTER = f"Read {HOME}/{PROMPT_FILE} and do what it says."
"""Given in place of the prompt to a program that takes it only as an argument.

With the brief on its command line, an agent's `pkill -f render.py` would kill the agent itself.
"""


@dataclass(frozen=True)
class Package:
    registry: Literal["npm", "pypi"]
    name: str
    version: str
    beside: tuple[str, ...] = ()
    """More arguments for npm or pip."""


MCP_TOOL_TIMEOUT_S = 3600
"""For harnesses whose own limit would end a tool that renders or asks a model."""


@dataclass(frozen=True)
class McpCommand:
    """`env` lists every variable that the server needs, since harnesses do not pass their own on to MCP servers."""

    command: str
    args: tuple[str, ...]
    env: Mapping[str, str]

    def settings(self) -> dict[str, object]:
        return {"command": self.command, "args": list(self.args), "env": dict(self.env)}


@dataclass(frozen=True)
class Launch:
    """What a harness is to be started with."""

    program: tuple[str, ...]
    prompt: str
    model: str
    effort: str | None
    abilities: Abilities
    protocol: Protocol | None
    gateway: GatewayAccess
    session: str | None = None
    """The conversation to take up again. None starts one."""
    args: tuple[str, ...] = ()
    """More arguments, from the user's config."""
    mcp_servers: Mapping[str, McpCommand] = field(default_factory=dict)

    def when_resuming(self, *words: str) -> tuple[str, ...]:
        return words if self.session else ()

    def with_effort(self, option: str) -> tuple[str, ...]:
        return (option, self.effort) if self.effort else ()


@dataclass(frozen=True)
class Harness:
    name: str
    package: Package | None
    """None for one that the user installs."""
    entry: str
    """A pattern for its program, below the install folder."""
    runtime: Literal["native", "node", "python"]
    protocols: tuple[Protocol, ...]
    """Empty for one that cannot go through the gateway."""
    efforts: tuple[str, ...]
    invoke: Callable[[Launch], Invocation]
    failure: str | None = None
    """A pattern for the result of a tool that failed. None when failures cannot be told."""
    session: str | None = None
    """A pattern whose group is the conversation's id in its output. None when it cannot resume."""
    own_log: str | None = None
    """A pattern for the file in its home folder that is its raw log, if its output is not."""
    review: Callable[[Sequence[Step], Path], Sequence[Step]] | None = None
    """Adds to the steps what only the harness's own output shows."""
    sends_thinking_budget: bool = False
    """It gives Gemini its effort as a number of tokens, which the gateway turns back into the level."""
    key_env: str | None = None
    hosts: tuple[str, ...] = ()
    """These two are what a harness with no protocol must be handed."""
    instructions_file: str | None = None
    skills_folder: str | None = None
    """These two are where it looks, below its home folder. None if it has no such thing."""
    takes_mcp_servers: bool = False


def json_events(log: Path) -> Iterator[dict[str, Any]]:
    """The objects in a log of JSON Lines. A kill tears a line, and an agent can write any."""
    with log.open("rb") as lines:
        for line in lines:
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(event, dict):
                yield event
