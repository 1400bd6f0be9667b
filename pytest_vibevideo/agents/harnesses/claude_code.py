"""Anthropic's Claude Code."""

import json

from pytest_vibevideo.agents.harness import Harness, Launch, Package
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.sandbox.protocol import HOME

_SWITCHES = (
    *("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"),
    "DISABLE_ERROR_REPORTING",
    "IS_SANDBOX",  # or it refuses to skip its permission prompts as root
)
_ROLES = ("ANTHROPIC_DEFAULT_OPUS", "ANTHROPIC_DEFAULT_SONNET", "ANTHROPIC_DEFAULT_HAIKU", "CLAUDE_CODE_SUBAGENT")


def invoke(launch: Launch) -> Invocation:
    command = [*launch.program, *launch.args, "--print", "--model", launch.model, *launch.with_effort("--effort")]
    command += ["--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions"]
    command += launch.when_resuming("--resume", str(launch.session))
    command += [] if launch.gateway.web_is_open else ["--disallowed-tools", "WebSearch"]
    env = {"ANTHROPIC_BASE_URL": launch.gateway.url, "ANTHROPIC_API_KEY": launch.gateway.token}
    env |= dict.fromkeys(_SWITCHES, "1") | {f"{role}_MODEL": launch.model for role in _ROLES}
    files = {}
    if launch.mcp_servers:
        servers = {name: server.settings() for name, server in launch.mcp_servers.items()}
        files[".claude/mcp.json"] = json.dumps({"mcpServers": servers})
        command += ["--mcp-config", f"{HOME}/.claude/mcp.json"]
    return Invocation(command, launch.prompt, env, files)


HARNESS = Harness(
    name="claude-code",
    package=Package("npm", "@anthropic-ai/claude-code", "2.1.358"),
    entry="node_modules/@anthropic-ai/claude-code-*/claude",
    runtime="native",
    protocols=("anthropic",),
    efforts=("low", "medium", "high", "xhigh", "max"),
    invoke=invoke,
    failure=r"\A<tool_use_error>",
    session=r'"session_id":"([\w-]+)"',
    instructions_file=".claude/CLAUDE.md",
    skills_folder=".claude/skills",
    takes_mcp_servers=True,
)
