"""Google's Antigravity CLI, from the user's own install."""

from pytest_vibevideo.agents.harness import POINTER, PROMPT_FILE, Harness, Launch
from pytest_vibevideo.agents.invocation import Invocation


def invoke(launch: Launch) -> Invocation:
    command = [*launch.program, *launch.args, *launch.when_resuming("--conversation", str(launch.session))]
    command += ["--model", f"gemini-api://{launch.model}", *launch.with_effort("--effort")]
    command += ["--dangerously-skip-permissions", "--output-format", "stream-json", "--print-timeout", "0"]
    command += ["--print", launch.prompt if launch.session else POINTER]
    env = {"GOOGLE_GEMINI_BASE_URL": launch.gateway.url, "GEMINI_API_KEY": launch.gateway.token}
    files = {".gemini/antigravity-cli/settings.json": '{"modelProvider": "gemini"}', PROMPT_FILE: launch.prompt}
    return Invocation(command, "", env, files)


HARNESS = Harness(
    name="antigravity",
    package=None,
    entry="agy",
    runtime="native",
    protocols=("gemini",),
    efforts=("low", "medium", "high", "xhigh"),
    invoke=invoke,
    sends_thinking_budget=True,
    session=r'"conversation_id":\s*"([\w-]+)"',
)
