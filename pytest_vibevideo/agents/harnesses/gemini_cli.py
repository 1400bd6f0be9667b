"""Google's Gemini CLI."""

import json

from pytest_vibevideo.agents.harness import MCP_TOOL_TIMEOUT_S, Harness, Launch, Package
from pytest_vibevideo.agents.invocation import Invocation


def invoke(launch: Launch) -> Invocation:
    thinking = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": str(launch.effort).upper()}}}
    overrides = [{"match": {"model": launch.model}, "modelConfig": thinking}] if launch.effort else []
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "tools": {"exclude": [] if launch.gateway.web_is_open else ["google_web_search", "web_fetch"]},
        "modelConfigs": {"customOverrides": overrides},
        "mcpServers": {
            name: server.settings() | {"trust": True, "timeout": 1000 * MCP_TOOL_TIMEOUT_S}
            for name, server in launch.mcp_servers.items()
        },
    }
    command = [*launch.program, *launch.args, "--model", launch.model, "--approval-mode", "yolo", "--skip-trust"]
    command += ["--output-format", "stream-json", *launch.when_resuming("--resume", str(launch.session))]
    env = {"GOOGLE_GEMINI_BASE_URL": launch.gateway.url, "GEMINI_API_KEY": launch.gateway.token}
    return Invocation(command, launch.prompt, env, {".gemini/settings.json": json.dumps(settings)})


HARNESS = Harness(
    name="gemini-cli",
    package=Package("npm", "@google/gemini-cli", "0.72.0"),
    entry="node_modules/@google/gemini-cli/bundle/gemini.js",
    runtime="node",
    protocols=("gemini",),
    efforts=("minimal", "low", "medium", "high"),
    invoke=invoke,
    failure=r"(?m)^Exit Code: -?[1-9]",
    session=r'"session_id":"([\w-]+)"',
    instructions_file=".gemini/GEMINI.md",
    skills_folder=".gemini/skills",
    takes_mcp_servers=True,
)
