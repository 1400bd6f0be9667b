"""mini-swe-agent, with its stock prompt."""

import json

from pytest_vibevideo.agents.harness import Harness, Launch, Package
from pytest_vibevideo.agents.invocation import Invocation
from pytest_vibevideo.sandbox.protocol import HOME

_COMMAND_TIMEOUT_S = 1800
"""Its own 30 s end any render, and the model has no way to ask for more."""


def invoke(launch: Launch) -> Invocation:
    client, path = {"anthropic": ("anthropic", ""), "gemini": ("gemini", "/v1beta")}.get(
        str(launch.protocol), ("openai", "/v1")
    )
    arguments: dict[str, object] = {"api_base": launch.gateway.url + path, "api_key": launch.gateway.token}
    if launch.effort:
        effort = {"reasoning_effort": launch.effort}
        # litellm drops the plain argument for a model that it does not know.
        arguments |= {"extra_body": effort} if client == "openai" else effort
    settings = {
        "run": {"task": launch.prompt},
        "model": {"model_name": f"{client}/{launch.model}", "model_kwargs": arguments},
        "environment": {"timeout": _COMMAND_TIMEOUT_S},
    }
    command = [
        *launch.program,
        *launch.args,
        "--yolo",
        "--exit-immediately",
        "--cost-limit",
        "0",
        "--output",
        f"{HOME}/log.json",
    ]
    command += ["--config", "mini.yaml", "--config", f"{HOME}/settings.yaml"]
    env = {"MSWEA_CONFIGURED": "true", "MSWEA_SILENT_STARTUP": "1", "MSWEA_COST_TRACKING": "ignore_errors"}
    env["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    return Invocation(command, "", env, {"settings.yaml": json.dumps(settings, ensure_ascii=False)})


HARNESS = Harness(
    name="mini-swe-agent",
    package=Package("pypi", "mini-swe-agent", "2.4.6", beside=("litellm==1.116.0",)),
    entry="minisweagent/run/mini.py",
    runtime="python",
    protocols=("anthropic", "gemini", "chat"),
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    invoke=invoke,
    failure=r'\A\s*\{\s*"returncode": -?[1-9]',
    own_log="log.json",
)
