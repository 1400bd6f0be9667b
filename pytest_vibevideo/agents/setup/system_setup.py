"""All that one system's table adds to its agent."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from pytest_vibevideo.agents.config import McpServer, SystemConfig, ToolModelConfig
from pytest_vibevideo.agents.harness import Harness
from pytest_vibevideo.agents.setup.copied_files import SKILL_FILE, FileCopy, skill_name, verify_instructions
from pytest_vibevideo.agents.setup.requirements import Requirements
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.gateway.config import ToolModel
from pytest_vibevideo.llm.prices import Price
from pytest_vibevideo.llm.providers import find_model
from pytest_vibevideo.records.trajectory import Step
from pytest_vibevideo.sandbox.protocol import HOME
from pytest_vibevideo.userfiles import path_from, slug, typed_path

_MEDIA_MODEL = re.compile(r"(?i)(?<![a-z])(image|imagen|veo|sora|dall|flux|banana)(?![a-z])")
"""Image and video models are refused by name, since some draw unasked, which the gateway's check of each request would
miss.
"""


@dataclass(frozen=True)
class Setup:
    origin: str = ""
    instructions: FileCopy | None = None
    skills: tuple[FileCopy, ...] = ()
    files: tuple[FileCopy, ...] = ()
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    args: tuple[str, ...] = ()
    tool_models: tuple[ToolModel, ...] = ()
    requirements: Requirements | None = None
    image: str | None = None
    pass_env: tuple[str, ...] = ()
    record_calls: bool = False

    @classmethod
    def from_config(
        cls, config: SystemConfig, harness: Harness | None, folder: Path, origin: str, prices: Mapping[str, Price]
    ) -> Self:
        def place(key: str, below_home: str | None) -> PurePosixPath:
            if below_home is None:
                name = harness.name if harness else "a `command`"
                raise InputError(f"{origin}.{key}: {name} cannot take this. `files` can put a file where it looks.")
            return PurePosixPath(HOME, below_home)

        def instructions(source: Path) -> FileCopy:
            target = place("instructions", harness.instructions_file if harness else None)
            return FileCopy(source, target, f"{origin}.instructions", text_file=source)

        def skill(typed: str) -> FileCopy:
            named = Path(os.path.normpath(folder / typed_path(typed)))
            named = named.parent if named.name == SKILL_FILE else named
            source, skills = path_from(folder, named), place("skills", harness.skills_folder if harness else None)
            return FileCopy(source, skills / named.name, f"{origin}.skills", text_file=source / SKILL_FILE)

        if config.mcp_servers and not (harness and harness.takes_mcp_servers):
            place("mcp_servers", None)
        return cls(
            origin=origin,
            instructions=instructions(path_from(folder, config.instructions)) if config.instructions else None,
            skills=tuple(dict.fromkeys(map(skill, config.skills))),
            files=tuple(
                FileCopy(path_from(folder, source), PurePosixPath(target), f"{origin}.files")
                for source, target in config.files.items()
            ),
            mcp_servers=config.mcp_servers,
            args=config.args,
            tool_models=tuple(_tool_model(name, table, origin, prices) for name, table in config.tool_models.items()),
            requirements=Requirements(config.requirements, folder, f"{origin}.requirements")
            if config.requirements
            else None,
            image=config.image,
            pass_env=config.pass_env,
            record_calls=config.record_calls,
        )

    @property
    def copies(self) -> list[FileCopy]:
        return [*filter(None, [self.instructions]), *self.skills, *self.files]

    @property
    def passed_env(self) -> dict[str, str]:
        if unset := [name for name in self.pass_env if not os.environ.get(name)]:
            raise InputError(f"{self.origin}.pass_env: {unset[0]} is not set.")
        return {name: os.environ[name] for name in self.pass_env}

    def verify(self) -> None:
        if self.instructions:
            verify_instructions(self.instructions)
        for skill in self.skills:
            skill_name(skill)

    def used_in(self, steps: Sequence[Step]) -> dict[str, bool]:
        """For each skill and MCP server, whether one of the model's tool calls names it."""
        calls = [
            f"{call.function_name} {json.dumps(call.arguments)}" for step in steps for call in step.tool_calls or ()
        ]
        patterns = {}
        for skill in self.skills:
            with suppress(InputError):  # it was edited during the run, which must not cost the rollout
                folder, name = re.escape(skill.target.name), skill_name(skill)
                patterns[f"skill {name}"] = rf'/{folder}/SKILL\.md|(?i:^\w*skill\w*) .*"{name}"'
        for server in self.mcp_servers:
            name = server.replace("-", "[-_]")
            patterns[f"MCP server {server}"] = rf"^(mcp_+)?{name}_|tools\.mcp__{name}__"
        return {what: any(re.search(pattern, call) for call in calls) for what, pattern in patterns.items()}

    def refuse_clashes(self, taken: Sequence[PurePosixPath], hidden: Sequence[Path]) -> None:
        """`taken` are the files that we write for the agent."""
        files = set(taken)
        folders = {folder for path in taken for folder in path.parents}
        for entry in self.copies:
            for source, target in entry.files(hidden):
                if target in folders or not files.isdisjoint([target, *target.parents]):
                    raise InputError(
                        f"{entry.origin}: {source} cannot become {target}, since that path is already in use."
                    )
                files.add(target)
                folders.update(target.parents)

    def key(self, hidden: Sequence[Path]) -> dict[str, str]:
        """A part that is not in use is "", so that it leaves the keys of earlier rollouts as they are."""
        parts = {
            "instructions": self.instructions and self.instructions.digests(hidden),
            "skills": [entry.digests(hidden) for entry in sorted(self.skills, key=lambda entry: entry.target)],
            "files": [entry.digests(hidden) for entry in sorted(self.files, key=lambda entry: entry.target)],
            "mcp_servers": {name: server.model_dump() for name, server in self.mcp_servers.items()},
            "args": self.args,
            "tool_models": {
                tool.name: (tool.model.name, tool.model.provider, tool.url_env, tool.token_env, tool.cost_cap_usd)
                for tool in self.tool_models
            },
            "requirements": self.requirements and self.requirements.key,
            "image": self.image,
            "pass_env": sorted(self.pass_env),
        }
        return {name: content_key(value) if value else "" for name, value in parts.items()}


def describe_setup(config: SystemConfig) -> dict[str, tuple[str, ...]]:
    """For reports, which may be published. So a digest stands for each value that could be private."""

    def digested(table: Mapping[str, object]) -> list[str]:
        return [f"{name} ({content_key(str(value))[:6]})" for name, value in table.items()]

    def shortened(*paths: str) -> list[str]:
        return ["/".join(PurePosixPath(path).parts[-2:]) for path in paths]

    parts = {
        "instructions": shortened(*filter(None, [config.instructions])),
        "skills": shortened(*config.skills),
        "files": shortened(*config.files),
        "mounts": shortened(*config.mounts),
        "mcp_servers": digested(config.mcp_servers),
        "env": digested(config.env),
        "command": digested({PurePosixPath(config.command[0]).name: config.command} if config.command else {}),
        "args": [" ".join(config.args)] if config.args else [],
        "tool_models": [f"{name} ({table.model})" for name, table in config.tool_models.items()],
        "requirements": shortened(*config.requirements),
        "image": [config.image] if config.image else [],
        "pass_env": list(config.pass_env),
        "cost_cap": [f"${config.cost_cap:g}"] if config.cost_cap else [],
    }
    return {key: tuple(items) for key, items in parts.items() if items}


def _tool_model(name: str, config: ToolModelConfig, origin: str, prices: Mapping[str, Price]) -> ToolModel:
    if _MEDIA_MODEL.search(config.model):
        raise InputError(f"{origin}.tool_models.{name}: {config.model} makes images or video, which no agent may use.")
    try:
        model = find_model(config.model, api_base=config.api_base, key_env=config.key_env, prices=prices)
    except InputError as fault:
        raise InputError(f"{origin}.tool_models.{name}: {fault}") from None
    prefix = f"VIBEVIDEO_{slug(name).upper()}"
    return ToolModel(
        name, model, config.url_env or f"{prefix}_URL", config.token_env or f"{prefix}_TOKEN", config.cost_cap
    )
