"""Why a video was lost, by rules over what was seen of the sandbox."""

from dataclasses import dataclass
from functools import cached_property

from pytest_vibevideo.clock import minutes_and_seconds as _clock
from pytest_vibevideo.records.observation import Observation, Render
from pytest_vibevideo.records.process import Failure, FailureCause
from pytest_vibevideo.records.rollout import Rollout
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.suite.spec import DeliverySpec
from pytest_vibevideo.trial.explain.work import has_full_length, has_full_size, is_final

LATE_SHARE = 0.25
"""A render that began with less than this share of the time left began too late. With more, it was too slow."""
QUIET_SHARE = 0.05
"""The share of the time budget for which an output may stop growing and still count as being written."""
BUSY_SHARE = 0.2
"""The share of one core (or of the rollout's CPUs, if fewer) above which the agent counts as busy."""
SERIOUS_FRAMES = 0.25
"""A share of the frames that the task needs. An abandoned folder with fewer frames was only a test."""


def failure_of(rollout: Rollout, scan: Scan | None, seen: Observation | None, spec: DeliverySpec) -> Failure | None:
    """None when the final video arrived whole, and when an agent chose to hand in a smaller or shorter one."""
    is_whole = scan is not None and not scan.decode_errors
    if scan and is_whole and has_full_size(scan.width, scan.height, spec) and has_full_length(scan.duration_s, spec):
        return None
    if rollout.status == "out_of_disk":
        limit = f"{(rollout.conditions.disk_bytes or 0) / 2**30:.3g} GiB, or on their number,"
        return Failure(cause="out_of_disk", evidence=(f"its files passed the limit of {limit} and it was ended",))
    if seen is None:
        cause: FailureCause = "out_of_memory" if rollout.status == "out_of_memory" else "unclassified"
        return None if is_whole else Failure(cause=cause, evidence=("the sandbox was not observed",))
    ending = _Ending(rollout, seen, spec)
    cause, evidence = ending.diagnose()
    if is_whole and rollout.status == "finished" and cause != "finished_video_overwritten":
        return None
    return Failure(cause=cause, evidence=(evidence, *ending.circumstances()))


@dataclass
class _Ending:
    rollout: Rollout
    seen: Observation
    spec: DeliverySpec

    @property
    def budget_s(self) -> float:
        return self.seen.wall_s + self.seen.left_s

    @property
    def quiet_s(self) -> float:
        return max(QUIET_SHARE * self.budget_s, 2 * self.seen.longest_gap_s)

    @property
    def frames_needed(self) -> float:
        return self.spec.frame_count or self.spec.fps * self.spec.duration_s[0]

    @cached_property
    def finals(self) -> list[Render]:
        return [render for render in self.seen.renders if is_final(render, self.spec)]

    @cached_property
    def is_busy(self) -> bool:
        usage = self.seen.usage
        before = [point for point in usage if point.at_s <= usage[-1].at_s - self.quiet_s]
        floor = BUSY_SHARE * min(1, self.rollout.conditions.cpus or 1)
        return bool(before) and (usage[-1].cpu_s - before[-1].cpu_s) >= floor * (usage[-1].at_s - before[-1].at_s)

    @cached_property
    def under_way(self) -> list[Render]:
        """An encoder can work for minutes between two writes, so an open file on a busy machine counts too."""
        return [
            render
            for render in self.seen.renders
            if render.gone_s is None
            and (self._is_unfinished(render) or self._is_part(render))
            and (self._is_recent(render) or (render.held and self.is_busy))
        ]

    @cached_property
    def abandoned(self) -> list[Render]:
        """Unfinished and still there, with no final video made since."""
        last_final_s = max((render.grew_s for render in self.finals), default=-1.0)
        return [
            render
            for render in self.seen.renders
            if render.gone_s is None
            and self._is_unfinished(render)
            and (render.kind == "video" or SERIOUS_FRAMES <= render.size / self.frames_needed < 1)
            and render.grew_s >= last_final_s
        ]

    def diagnose(self) -> tuple[FailureCause, str]:
        seen, status = self.seen, self.rollout.status
        killed_s = seen.oom_kill_s
        if status == "out_of_memory" or (killed_s is not None and not self._went_on_after(killed_s)):
            return "out_of_memory", f"a process was killed for lack of memory at {_clock(killed_s or seen.wall_s)}"
        if self.finals and all(render.gone_s is not None for render in self.finals):
            lost = max(self.finals, key=lambda render: render.gone_s or 0)
            times = f"was complete at {_clock(lost.complete_s or 0)}, and gone at {_clock(lost.gone_s or 0)}"
            return "finished_video_overwritten", f"{lost.path} {times}"
        if status == "cost_capped":
            return "cost_cap", f"the rollout reached its cost cap at {_clock(seen.wall_s)}"
        return self._after_exit() if status == "finished" else self._at_deadline()

    def circumstances(self) -> list[str]:
        kept = [render.path for render in self.finals if render.gone_s is None]
        lines = [f"{path} is a whole video of the right size and length, and was not the delivery" for path in kept[:3]]
        return lines + [f"running at the end: {command}" for command in self.seen.running[:3]]

    def _after_exit(self) -> tuple[FailureCause, str]:
        exited = f"the agent exited with code {self.rollout.exit_code} and {_clock(self.seen.left_s)} left"
        if self.seen.running and (going := [r for r in self.under_way if r.held or r.kind == "frames"]):
            return "agent_quit", f"{exited}, while {going[-1].path} was still being written"
        if self.abandoned:
            return "render_stalled_or_truncated", self._standstill(self.abandoned[-1])
        if any(render.gone_s is None and not render.path.startswith("/") for render in self.finals):
            return "unclassified", "the render finished, and what was handed in does not play to its end"
        return "agent_quit", f"{exited}, with no final video in the workspace"

    def _at_deadline(self) -> tuple[FailureCause, str]:
        if self.under_way:
            latest = max(self.under_way, key=lambda render: render.grew_s)
            began_s = self._start_of(min(render.began_s for render in self.under_way))
            had_s = self.seen.wall_s - began_s
            words = f"the render began at {_clock(began_s)} with {_clock(had_s)} left"
            words += f", and {latest.path} had reached {self._amount(latest)}"
            return "render_started_too_late" if had_s < LATE_SHARE * self.budget_s else "render_too_slow", words
        if self.abandoned:
            return "render_stalled_or_truncated", self._standstill(self.abandoned[-1])
        if self.is_busy:
            return "unclassified", "the agent was computing at the deadline, and writing no video or frames"
        if self.finals:
            return "unclassified", "the render finished, and what was handed in is not its whole result"
        drafts = sum(render.complete_s is not None for render in self.seen.renders)
        return "render_never_started", f"{drafts} draft(s) and no final render in {_clock(self.seen.wall_s)}"

    def _is_unfinished(self, render: Render) -> bool:
        """A file in a container other than MP4 counts as unfinished only while it is open or growing."""
        if render.picture is not None:
            return render.picture.duration_s is None
        return render.kind == "frames" or ".mp4" in render.path.lower() or render.held or self._is_recent(render)

    def _is_recent(self, render: Render) -> bool:
        return self.seen.wall_s - render.grew_s <= self.quiet_s

    def _is_part(self, render: Render) -> bool:
        """One of several segments of the full size."""
        return render in self._parts and len(self._parts) > 1

    @cached_property
    def _parts(self) -> set[Render]:
        return {
            render
            for render in self.seen.renders
            if render.gone_s is None
            and render.picture
            and has_full_size(render.picture.width, render.picture.height, self.spec)
            and not is_final(render, self.spec)
        }

    def _start_of(self, began_s: float) -> float:
        """The frames and segments that lead up to a file without a pause belong to the same render."""
        pause_s = max(2 * self.seen.longest_gap_s, 0.01 * self.budget_s)
        for render in sorted(self.seen.renders, key=lambda render: render.grew_s, reverse=True):
            is_stage = render.gone_s is None and (render.picture is None or render in self._parts)
            if is_stage and render.grew_s >= began_s - pause_s:
                began_s = min(began_s, render.began_s)
        return began_s

    def _went_on_after(self, moment_s: float) -> bool:
        return any(render.grew_s > moment_s + self.quiet_s for render in self.seen.renders)

    def _standstill(self, render: Render) -> str:
        state = "still open" if render.held else "left unfinished"
        return f"{render.path} stopped growing at {_clock(render.grew_s)}, at {self._amount(render)}, and was {state}"

    def _amount(self, render: Render) -> str:
        if render.kind == "frames":
            return f"{render.size} of about {self.frames_needed:.0f} frames"
        return f"{render.size / 1e6:.1f} MB" if render.size >= 1e6 else f"{render.size:,} bytes"
