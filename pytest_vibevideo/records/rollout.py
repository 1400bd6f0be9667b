"""One attempt of a system at a task."""

from typing import Literal

from pydantic import ConfigDict

from pytest_vibevideo.records.base import Facts, Record, Text

Status = Literal["finished", "timed_out", "out_of_memory", "out_of_disk", "cost_capped", "interrupted", "error"]
"""How the program ended. `error` means that an exception cut the attempt short."""

GatewayEnding = Literal[
    "fine", "cost_capped", "outage", "refused_key", "out_of_credit", "unknown_model", "unreachable", "gateway_fault"
]

BUNDLED_CODE = "bundled_code"
"""The part of a rollout's key that digests the code of the baseline, or of a reference solution of ours."""


class Conditions(Facts):
    """What must be equal for two rollouts to compare. None means unknown, as for videos made elsewhere."""

    sandbox: str | None = None
    toolchain: str | None = None
    harness_version: str | None = None
    cpus: float | None = None
    memory_bytes: int | None = None
    disk_bytes: int | None = None
    time_budget_s: float | None = None
    network: tuple[str, ...] | None = None
    """The hosts opened beside the gateway."""
    speech_engine: str | None = None
    renderer: str | None = None
    unenforced: tuple[str, ...] = ()
    """The limits that the sandbox could not hold the agent to."""


class Tokens(Facts):
    """Counts that do not overlap, except that `output` includes `reasoning`."""

    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def prompt(self) -> int:
        """All input tokens, cached or not."""
        return self.uncached + self.cache_read + self.cache_write


class ToolUsage(Facts):
    """What the agent's tools used of one of the system's `tool_models`."""

    name: str
    model: Text
    calls: int
    tokens: Tokens
    cost_usd: float
    is_whole: bool
    """If not, a call's usage or price is unknown, and the figures are lower bounds."""


class Deliverables(Facts):
    """Paths relative to the attempt's folder. None for what was not delivered."""

    video: Text | None = None
    video_digest: str | None = None
    project: Text | None = None
    timeline: Text | None = None
    notes: Text | None = None
    remarks: tuple[Text, ...] = ()
    """Why a file that the agent named or left was not taken."""
    bare: bool = False
    """The video was made elsewhere, so no project was asked for."""


class Incidents(Facts):
    """What else happened, from which `trial/outcome.py` tells whether the attempt was a fair test."""

    gateway_ending: GatewayEnding = "fine"
    gateway_reason: Text = ""
    last_call_error: Text | None = None
    """The provider's words, if the last model call failed for a reason other than the agent's own request."""
    unanswered_s: float = 0
    """How long the agent had been waiting, at its end, for a reply that never began."""
    suspended_s: float = 0
    """How long the host slept or the run was stopped."""
    disk_full: bool = False
    granted_usd: float | None = None
    """What `--max-cost` let it spend, if that was less than its own cap."""
    never_answered: bool = False
    """A vendor's harness got no answer from its model."""
    bypassed_gateway: bool = False
    """A vendor's harness called its provider itself, so its calls were not seen."""
    last_words: Text = ""
    """For the last two: the first error, or the end of the logs."""


class Rollout(Record):
    """Written as `interrupted` before the agent starts, and again when it ends."""

    model_config = ConfigDict(frozen=False, validate_assignment=True)

    key: dict[str, str]
    """A digest for each thing that the result depends on, by name, so that a change can be named."""
    status: Status
    started_at: float
    """Unix time."""
    conditions: Conditions = Conditions()
    wall_s: float | None = None
    exit_code: int | None = None
    error: Text | None = None
    deliverables: Deliverables | None = None
    """None until the workspace has been searched, which can be done again if a crash cuts it short."""
    tokens: Tokens | None = None
    cost_usd: float | None = None
    """At list price. None when unknown."""
    billed_usd: float | None = None
    """What the provider said that it charged."""
    tokens_at_least: Tokens | None = None
    cost_at_least_usd: float | None = None
    """These two are the measured part of a total that is unknown."""
    tool_usage: tuple[ToolUsage, ...] = ()
    """It is a part of `cost_usd`, and no part of `tokens`."""
    other_models: tuple[Text, ...] = ()
    """Those that the provider says answered in place of the system's model."""
    credited_s: float = 0
    """The time that provider faults took, by which the deadline moved. `wall_s` includes it."""
    resumes: int = 0
    """How often the conversation was taken up again after the harness gave up on a provider fault."""
    used: dict[str, bool] = {}
    """Whether the agent was seen to use each of its system's skills and MCP servers, such as `skill motion`."""
    idle_s: float | None = None
    """For how long the agent had used no CPU, printed nothing and made no call when it ended, if that was long."""
    retried: bool = False
    """The user had it made again, so it is not scored."""
    incidents: Incidents = Incidents()
