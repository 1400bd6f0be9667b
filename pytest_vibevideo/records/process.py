"""How a video was made, or why it was lost. None always means that a thing was not observed."""

from typing import Literal

from pytest_vibevideo.records.base import Facts, Text

FailureCause = Literal[
    "render_never_started",
    "render_started_too_late",
    "render_too_slow",
    "render_stalled_or_truncated",
    "out_of_memory",
    "out_of_disk",
    "agent_quit",
    "finished_video_overwritten",
    "cost_cap",
    "unclassified",
]


class Failure(Facts):
    cause: FailureCause
    evidence: tuple[Text, ...]


class Work(Facts):
    """From watching the sandbox."""

    first_mp4_s: float | None = None
    first_final_s: float | None = None
    """Until the first whole MP4 of the size and length that the task asks for."""
    draft_renders: int | None = None
    final_renders: int | None = None
    time_left_s: float | None = None
    cpu_s: float | None = None
    peak_memory_bytes: int | None = None


class Pace(Facts):
    """From the gateway's log of calls to the model."""

    model_calls: int | None = None
    first_token_s: float | None = None
    """The median."""
    tokens_per_s: float | None = None
    """Output tokens over the whole time of their calls."""
    decode_tokens_per_s: float | None = None
    """Output tokens over the time from each call's first token to its last."""
    model_time_share: float | None = None
    """Of the rollout's time, that during which a call was open."""


class ToolCount(Facts):
    calls: int
    told: int
    """How many of the calls are known to have either failed or succeeded."""
    failed: int


class Habits(Facts):
    """From the trajectory."""

    tools: dict[Text, ToolCount]
    looks: int
    """Calls that showed the model a picture or a video, the task's inputs aside."""
    listens: int
    """Calls that played it sound."""
    sound_measurements: int
    """Commands that measured or plotted sound."""

    @property
    def tool_calls(self) -> int:
        return sum(count.calls for count in self.tools.values())

    @property
    def tool_error_rate(self) -> float | None:
        told = sum(count.told for count in self.tools.values())
        return sum(count.failed for count in self.tools.values()) / told if told else None


class Code(Facts):
    """What is left in the workspace, vendored and minified code aside."""

    files: int
    lines: int
    """That are not blank."""
    dependencies: tuple[Text, ...]
    stack: tuple[str, ...]
    """The renderers that it uses, the most particular first."""


class Energy(Facts):
    """Watt-hours. The machine's part is either measured or estimated, never both."""

    machine_measured_wh: float | None = None
    machine_estimated_wh: float | None = None
    model_estimated_wh: float | None = None


class Process(Facts):
    work: Work = Work()
    pace: Pace = Pace()
    habits: Habits | None = None
    code: Code | None = None
    energy: Energy = Energy()
