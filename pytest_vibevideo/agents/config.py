"""A `[systems.NAME]` table of vibevideo.toml."""

import posixpath
import re
import shlex
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from pytest_vibevideo.llm.keys import KeyEnv
from pytest_vibevideo.llm.providers import PROVIDERS, ApiBase
from pytest_vibevideo.sandbox.protocol import HOME, WORKSPACE
from pytest_vibevideo.userfiles import AnySpelling, UserModel

_RESERVED = (
    *("/workspace", "/inputs", "/run_budget.json", "/proc", "/dev", "/home/agent"),
    *("/tmp", "/var/tmp"),  # what lies there counts as what the agent wrote
    *("/opt/ENVIRONMENT.md", "/opt/bin/tts", "/opt/harness", "/opt/harness-node", "/opt/python-packages"),
)
_FOR_HARNESSES = {"args", "install", "hand_over_key", "effort", "context_tokens", "output_tokens", "sees_images"}
ONE_KIND = "give exactly one of `command`, `harness` and `videos`"


def _mount_point(target: str) -> str:
    parts = [part for part in target.split("/") if part not in ("", ".")]
    path = "/" + "/".join(parts)
    if not target.startswith("/") or not parts or ".." in parts:
        raise ValueError(f'{target!r} must be an absolute path in the sandbox, as in {{ "./agent" = "/opt/agent" }}')
    if any(f"{path}/".startswith(f"{taken}/") or taken.startswith(f"{path}/") for taken in _RESERVED):
        raise ValueError(
            f"{target!r} is used by the sandbox itself; mount it at a path such as /opt/agent or /opt/bin/NAME"
        )
    return path


def _copy_target(target: str) -> str:
    path = posixpath.normpath(posixpath.join(WORKSPACE, re.sub(r"^~(?=/|$)", HOME, target)))
    if not f"{path}/".startswith((f"{WORKSPACE}/", f"{HOME}/")):
        raise ValueError(f'{target!r} must lie in the workspace or the home folder, as "tools" and "~/.tools" do')
    return path


def _tool_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,31}", name):
        raise ValueError("a name has up to 32 letters, digits, _ and -, and starts with a letter")
    return name


Word = Annotated[str, Field(coerce_numbers_to_str=True)]
Words = Annotated[
    tuple[Word, ...], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)
]
Command = Annotated[Words, Field(min_length=1)]
Identifier = Annotated[str, Field(pattern=r"^\S+$")]
ToolName = Annotated[str, AfterValidator(_tool_name)]
Entry = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class McpServer(UserModel):
    """A program in the sandbox that speaks MCP on its stdin and stdout."""

    command: Command
    args: Words = ()
    env: dict[str, Word] = {}

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.command, *self.args)


class ToolModelConfig(UserModel):
    model: Identifier
    api_base: ApiBase | None = None
    key_env: KeyEnv | None = None
    url_env: KeyEnv | None = None
    token_env: KeyEnv | None = None
    """These two name the sandbox's variables that get the gateway's address and this model's token."""
    cost_cap: PositiveFloat | None = None
    """USD of one rollout's cap that this model may take."""


class SystemConfig(UserModel):
    extends: Entry | None = None
    """A preset or another table, whose keys this one starts from."""
    command: Command | None = None
    """Any program. It starts in /workspace with the prompt on stdin."""
    mounts: dict[str, Annotated[str, AfterValidator(_mount_point)]] = {}
    """Read-only, from a path relative to the config file to a path in the sandbox."""
    env: dict[str, Word] = {}
    harness: str | None = None
    install: str | None = None
    """The folder of the user's own install of the harness, relative to the config file."""
    hand_over_key: bool = False
    """For a harness that cannot go through the gateway."""
    effort: Annotated[str, Field(min_length=1), AnySpelling] | None = None
    model: Identifier | None = None
    """Served to the agent by the gateway: `provider/model`, a vendor's own model name, or any name at `api_base`."""
    api_base: ApiBase | None = None
    key_env: KeyEnv | None = None
    context_tokens: PositiveInt | None = None
    output_tokens: PositiveInt | None = None
    sees_images: bool | None = None
    """These three are told to a harness that has to be told. Without them, litellm's table decides."""
    cost_cap: PositiveFloat | None = None
    """USD for one rollout."""
    videos: str | None = None
    """A folder of videos made elsewhere, each named `<task id>.mp4`."""
    instructions: Entry | None = None
    """A file, which becomes the harness's AGENTS.md or its equivalent."""
    skills: Annotated[tuple[Entry, ...], OneOrMore] = ()
    """Folders that each hold a SKILL.md."""
    mcp_servers: dict[ToolName, McpServer] = {}
    args: Words = ()
    """More arguments for the harness."""
    files: dict[str, Annotated[str, AfterValidator(_copy_target)]] = {}
    """Copied, from a path relative to the config file to one in the workspace or below `~`."""
    tool_models: dict[ToolName, ToolModelConfig] = {}
    requirements: Annotated[tuple[Entry, ...], OneOrMore] = ()
    image: Identifier | None = None
    """A Docker image to run in, in place of the toolchain's."""
    pass_env: Annotated[tuple[KeyEnv, ...], OneOrMore] = ()
    """The host's variables that the agent gets."""
    record_calls: bool = False
    """Keep every request and reply as it was sent."""

    @field_validator("pass_env")
    @classmethod
    def _holds_no_model_key(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if keys := {*names} & {provider.key_env for provider in PROVIDERS.values()}:
            raise ValueError(f"{min(keys)} is a provider's key, which stays on the host. Use `tool_models`")
        return names

    @property
    def kinds(self) -> int:
        """How many of `command`, `harness` and `videos` it has: 0 for a table that only adjusts a preset."""
        return sum(kind is not None for kind in (self.command, self.harness, self.videos))

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.extends and not self.kinds:
            return self  # it is checked again with what it inherits
        if self.kinds > 1:
            raise ValueError(ONE_KIND)
        if self.harness and not (self.model or self.extends):
            raise ValueError("a `harness` needs a `model`")
        if self.command and (unused := self.model_fields_set & _FOR_HARNESSES):
            raise ValueError(f"{min(unused)} is for a `harness`; a `command` takes its settings in `env`")
        if self.videos and (unused := self.model_fields_set - {"videos", "extends"}):
            raise ValueError(f"`videos` runs nothing, so remove {', '.join(sorted(unused))}")
        if self.command and not self.model and (unused := self.model_fields_set & {"api_base", "key_env"}):
            raise ValueError(f"{min(unused)} is for a `model`; name one")
        if keys := {*self.pass_env} & {self.key_env, *(tool.key_env for tool in self.tool_models.values())}:
            raise ValueError(f"pass_env: {min(filter(None, keys))} is a model's key, which stays on the host")
        return self
