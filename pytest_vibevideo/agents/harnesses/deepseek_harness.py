"""DeepSeek Harness (dsh)."""

import json

from pytest_vibevideo.agents.harness import MCP_TOOL_TIMEOUT_S, Harness, Launch, Package
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.sandbox.protocol import HOME

_VERSION = "0.1.0-rc.8"
# npm takes gigabytes and many minutes to work these peer dependencies out itself.
_PEERS = (
    *("anonymous-user-id", "atomic-write", "bash-local", "code-runtime", "compaction", "fs", "invariants"),
    *("output-retention", "sandbox", "scope", "session-telemetry", "session-title-llm", "shell", "spill"),
    *("subagent-in-process-driver", "timeout", "workflow"),
)


def invoke(launch: Launch) -> Invocation:
    model = {
        "id": launch.model,
        "inputModalities": ["text", "image"] if launch.abilities.sees_images else ["text"],
        "contextWindow": launch.abilities.context_tokens,
    }
    # It cannot resume, so it retries until the gateway ends the rollout.
    retries = {"mode": "normal", "maxRetries": 1000}
    client = {"models": [model], "maxTokens": launch.abilities.output_tokens, "retryPolicy": retries}
    patch: list[object] = [
        {"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": launch.model}},
        {"id": "llm-deepseek", "config": client | ({"reasoningEffort": launch.effort} if launch.effort else {})},
        {"id": "headless-runner", "config": {"task": launch.prompt}},
        *({"id": plugin, "disabled": True} for plugin in ("session-title-llm", "web-search-deepseek", "tool-web")),
    ]
    for name, server in launch.mcp_servers.items():
        config = {"serverName": name, "transport": "stdio", "toolCallTimeoutMs": 1000 * MCP_TOOL_TIMEOUT_S}
        plugin = {"id": f"mcp-{name}", "name": "@deepseek-ai/dsh-mcp-client", "config": config | server.settings()}
        patch.append({"insert": [plugin]})
    env = {"DEEPSEEK_API_KEY": launch.gateway.token, "DEEPSEEK_BASE_URL": f"{launch.gateway.url}/v1"}
    env |= {"DSH_PERMISSION_MODE": "danger-full-access", "DSH_TELEMETRY_MODE": "DISABLED"}
    command = [
        *launch.program,
        *launch.args,
        "--profile",
        "headless",
        "--patch",
        f"{HOME}/patch.yml",
        "The task is in the patch.",
    ]
    return Invocation(command, "", env, {"patch.yml": json.dumps(patch)})


HARNESS = Harness(
    name="deepseek-harness",
    package=Package(
        "npm",
        "@deepseek-ai/dsh",
        _VERSION,
        beside=(
            "--before=2026-08-21",  # it crashes with later releases of its dependencies
            "--legacy-peer-deps",
            "@deepseek-ai/cordis-plugin-group@^1.0.1",
            *(f"@deepseek-ai/dsh-{peer}@{_VERSION}" for peer in _PEERS),
        ),
    ),
    entry="node_modules/@deepseek-ai/dsh/lib/bin.js",
    runtime="node",
    protocols=("chat",),
    efforts=("off", "low", "high", "max"),
    invoke=invoke,
    failure=r"\[exit code: -?[1-9]\d*\]|\AError: ",
    own_log=".dsh/sessions/*/*/session.jsonl.zstd",
    instructions_file=".dsh/AGENTS.md",
    skills_folder=".dsh/skills",
    takes_mcp_servers=True,
)
