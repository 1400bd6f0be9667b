"""OpenCode."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_vibevideo.agents.harness import MCP_TOOL_TIMEOUT_S, Harness, Launch, Package, json_events
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.records.trajectory import Step, ToolCall, with_failures

_SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")


def invoke(launch: Launch) -> Invocation:
    client, version, variant = {
        "anthropic": ("anthropic", "v1", {"thinking": {"type": "adaptive"}, "effort": launch.effort}),
        "responses": ("openai", "v1", {"reasoningEffort": launch.effort}),
        "gemini": ("google", "v1beta", {"thinkingConfig": {"thinkingLevel": launch.effort}}),
        "chat": ("openai-compatible", "v1", {"reasoningEffort": launch.effort}),
    }[launch.protocol or "chat"]
    abilities = launch.abilities
    model = {
        "reasoning": True,
        "limit": {"context": abilities.context_tokens, "output": abilities.output_tokens},
        "modalities": {"input": ["text", "image"] if abilities.sees_images else ["text"], "output": ["text"]},
        "variants": {launch.effort: variant} if launch.effort else {},
    }
    options = {"baseURL": f"{launch.gateway.url}/{version}", "apiKey": launch.gateway.token}
    provider = {"npm": f"@ai-sdk/{client}", "options": options, "models": {launch.model: model}}
    servers = {
        name: {
            "type": "local",
            "command": [one.command, *one.args],
            "environment": one.env,
            "timeout": 1000 * MCP_TOOL_TIMEOUT_S,
        }
        for name, one in launch.mcp_servers.items()
    }
    settings = {"autoupdate": False, "share": "disabled", "provider": {"gateway": provider}, "mcp": servers}
    env = {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES}
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    env["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = str(abilities.output_tokens)
    command = [*launch.program, "run", *launch.args, "--format", "json", "--auto", "--pure", "--title", "video"]
    command += ["--model", f"gateway/{launch.model}", *launch.with_effort("--variant")]
    return Invocation([*command, *launch.when_resuming("--session", str(launch.session))], launch.prompt, env)


def review(steps: Sequence[Step], output: Path) -> Sequence[Step]:
    """The model is not told a command's exit code."""
    ran: dict[str, tuple[object, bool]] = {}
    for event in json_events(output):
        with suppress(KeyError, TypeError, AttributeError):
            state = event["part"]["state"]
            has_failed = state["status"] == "error" or state["metadata"].get("exit", 0) != 0
            ran[event["part"]["callID"]] = (state["input"], has_failed)

    def failed(call: ToolCall, _: str) -> bool:
        # Gemini's calls have no id on the wire.
        alike = (name for name, (arguments, _) in ran.items() if arguments == call.arguments)
        return ran.pop(call.tool_call_id if call.tool_call_id in ran else next(alike, ""), (None, False))[1]

    return with_failures(steps, failed)


HARNESS = Harness(
    name="opencode",
    package=Package("npm", "opencode-ai", "1.19.5"),
    entry="node_modules/opencode-*/bin/opencode",
    runtime="native",
    protocols=("anthropic", "responses", "gemini", "chat"),
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    invoke=invoke,
    session=r'"sessionID":"(\w+)"',
    review=review,
    instructions_file=".config/opencode/AGENTS.md",
    skills_folder=".config/opencode/skills",
    takes_mcp_servers=True,
)
