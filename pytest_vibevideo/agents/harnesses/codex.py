"""OpenAI's Codex CLI."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import tomli_w

from pytest_vibevideo.agents.harness import MCP_TOOL_TIMEOUT_S, Harness, Launch, Package, json_events
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.records.trajectory import Step, ToolCall, with_failures


def invoke(launch: Launch) -> Invocation:
    settings = f"""\
model = {json.dumps(launch.model)}
model_provider = "gateway"
{f'model_reasoning_effort = "{launch.effort}"' if launch.effort else ""}
web_search = "{"live" if launch.gateway.web_is_open else "disabled"}"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.gateway]
name = "gateway"
base_url = "{launch.gateway.url}/v1"
env_key = "VIBEVIDEO_TOKEN"
wire_api = "responses"
"""
    # Without `required`, the first request would not wait for a server's tools.
    limits = {"required": True, "startup_timeout_sec": 120, "tool_timeout_sec": MCP_TOOL_TIMEOUT_S}
    servers = {name: server.settings() | limits for name, server in launch.mcp_servers.items()}
    settings += tomli_w.dumps({"mcp_servers": servers}) if servers else ""
    command = [
        *launch.program,
        "exec",
        *launch.args,
        *launch.when_resuming("resume"),
        "--json",
        "--skip-git-repo-check",
    ]
    command += ["--dangerously-bypass-approvals-and-sandbox", *launch.when_resuming(str(launch.session)), "-"]
    return Invocation(command, launch.prompt, files={".codex/config.toml": settings})


def review(steps: Sequence[Step], output: Path) -> Sequence[Step]:
    """A script in `exec` need not show the model its commands' exit codes, but the output has them."""
    ran: list[tuple[str, bool]] = []
    for event in json_events(output):
        with suppress(KeyError, TypeError, ValueError, IndexError, AttributeError):
            if event["type"] == "item.completed":
                ran.append((shlex.split(event["item"]["command"])[-1], event["item"]["status"] == "failed"))

    def failed(call: ToolCall, _: str) -> bool:
        script, outcomes = str(call.arguments.get("input", "")), {}
        for command, outcome in list(ran):
            spellings = (command, json.dumps(command), json.dumps(command, ensure_ascii=False))
            if command not in outcomes and any(spelling in script for spelling in spellings):
                outcomes[command] = outcome
                ran.remove((command, outcome))
        return any(outcomes.values())

    return with_failures(steps, failed)


HARNESS = Harness(
    name="codex",
    package=Package("npm", "@openai/codex", "0.177.4"),
    entry="node_modules/@openai/codex-*/vendor/*/bin/codex",
    runtime="native",
    protocols=("responses",),
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    invoke=invoke,
    failure=r'\AScript failed|"exit_code":\s*-?[1-9]|(?m:^Process exited with code -?[1-9])',
    session=r'"thread_id":"([\w-]+)"',
    review=review,
    instructions_file=".codex/AGENTS.md",
    skills_folder=".agents/skills",
    takes_mcp_servers=True,
)
