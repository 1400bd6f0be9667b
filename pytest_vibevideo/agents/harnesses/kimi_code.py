"""Moonshot's Kimi Code."""

import json

from pytest_vibevideo.agents.harness import MCP_TOOL_TIMEOUT_S, Harness, Launch, Package
from pytest_vibevideo.agents.invocation import Invocation


def invoke(launch: Launch) -> Invocation:
    env = {
        "KIMI_MODEL_NAME": launch.model,
        "KIMI_MODEL_API_KEY": launch.gateway.token,
        "KIMI_MODEL_BASE_URL": f"{launch.gateway.url}/v1",
        "KIMI_MODEL_PROVIDER_TYPE": "kimi" if "kimi" in launch.model.lower() else "openai",
        "KIMI_MODEL_CAPABILITIES": "image_in,thinking" if launch.abilities.sees_images else "thinking",
        "KIMI_MODEL_MAX_CONTEXT_SIZE": str(min(launch.abilities.context_tokens, 262_144)),  # its own default
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
    } | ({"KIMI_MODEL_THINKING_EFFORT": launch.effort} if launch.effort else {})
    command = [*launch.program, *launch.args, "--output-format", "stream-json", *launch.when_resuming("--continue")]
    limit = {"toolTimeoutMs": 1000 * MCP_TOOL_TIMEOUT_S}
    servers = {name: server.settings() | limit for name, server in launch.mcp_servers.items()}
    files = {".kimi-code/mcp.json": json.dumps({"mcpServers": servers})} if servers else {}
    return Invocation([*command, "--stdin", "--prompt"], launch.prompt, env, files)


HARNESS = Harness(
    name="kimi-code",
    package=Package("npm", "@moonshot-ai/kimi-code", "2.11.1"),
    entry="node_modules/@moonshot-ai/kimi-code/dist/main.mjs",
    runtime="node",
    protocols=("chat",),
    efforts=("low", "medium", "high", "max"),
    invoke=invoke,
    failure=r"Command failed with exit code: -?\d+|\A<system>ERROR",
    session=r'"type":"(system\.version)"',  # it names a conversation only after a turn that succeeded
    instructions_file=".kimi-code/AGENTS.md",
    skills_folder=".kimi-code/skills",
    takes_mcp_servers=True,
)
