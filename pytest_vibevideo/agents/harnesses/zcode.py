"""Z.ai's ZCode CLI, from the user's own build."""

import json

from pytest_vibevideo.agents.harness import POINTER, PROMPT_FILE, Harness, Launch
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.sandbox.protocol import HOME

_EFFORTS = ("low", "high", "max")
_IDLE_TIMEOUT_MS = 600_000  # as in VibeVideoBench's own runs


def invoke(launch: Launch) -> Invocation:
    command = [*launch.program, *launch.args, "--mode", "yolo", "--output-format", "stream-json", "--no-color"]
    command += ["--disallowed-tools", "AskUserQuestion EnterPlanMode ExitPlanMode"]  # nobody is there to answer
    command += [*launch.when_resuming("--resume", str(launch.session))]
    command += ["--prompt", launch.prompt if launch.session else POINTER]
    files = {".zcode/v2/provider_config.json": json.dumps(_providers(launch)), PROMPT_FILE: launch.prompt}
    files[".zcode/cli/config.json"] = json.dumps({"modelStream": {"idleTimeoutMs": _IDLE_TIMEOUT_MS}})
    return Invocation(command, "", {"ZCODE_DATA_BASE_DIR": HOME, "ZCODE_NO_PROXY": "127.0.0.1,localhost"}, files)


def _providers(launch: Launch) -> dict[str, object]:
    abilities, chosen = launch.abilities, {"providerId": "gateway", "modelId": launch.model}
    route = {
        "group": "standard-personal",
        "api": {"type": "openai-chat-completions", "baseUrl": f"{launch.gateway.url}/v1"},
        "access": {"type": "api-key", "apiKey": launch.gateway.token},
        "personalModelIds": [launch.model],
    }
    properties = {
        "contextWindow": abilities.context_tokens,
        "inputFormat": {"supportsImage": abilities.sees_images, "supportsVideo": False, "supportsPdf": False},
        "supportsJsonSchemaOutput": True,
        "supportsMidConversationSystem": False,
        "supportsNativeWebSearch": False,
    }
    options = {
        "maxOutputTokens": {"max": abilities.output_tokens},
        "reasoningLevel": {"values": _EFFORTS, "map": '{"reasoning_effort": reasoningLevel}'},
    }
    provider = {"providerId": "gateway", "providerName": "gateway", "enabled": True, "config": route}
    model = chosen | {"config": {"enabled": True, "properties": properties, "optionSpecs": options}}
    config = {
        "providerOrder": ["gateway"],
        "providerConfigRules": {"providerRules": [provider]},
        "modelConfigRules": {"providerModelRules": [], "manualProviderModelRules": [model]},
        "defaultModelSelection": chosen | {"options": {"reasoningLevel": launch.effort} if launch.effort else {}},
    }
    return {"schemaVersion": 1, "config": config}


HARNESS = Harness(
    name="zcode",
    package=None,
    entry="zcode.cjs",
    runtime="node",
    protocols=("chat",),
    efforts=_EFFORTS,
    invoke=invoke,
    session=r'"sessionId":\s*"(sess_[\w-]+)"',
)
