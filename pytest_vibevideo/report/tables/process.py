"""Tables of how the systems work."""

from collections.abc import Callable, Iterator, Mapping

from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.analysis.process import ProcessStats
from pytest_vibevideo.report.formats import ABSENT, amount, clock, energy, percent, significant, spaced
from pytest_vibevideo.report.text_table import TextTable, table_of

StatsBySystem = Mapping[str, ProcessStats]
Words = Callable[[float], str]

_TENTHS: Words = "{:,.1f}".format
GROUPS: dict[str, dict[str, tuple[str, Words]]] = {
    "Rendering": {
        "process.first_mp4_s": ("First MP4", clock),
        "process.first_final_s": ("First final", clock),
        "process.draft_renders": ("Drafts", significant),
        "process.final_renders": ("Finals", significant),
        "process.time_left_s": ("Time left", clock),
        "process.cpu_s": ("CPU time", clock),
        "process.peak_memory_bytes": ("Peak memory", lambda size: f"{size / 1e6:,.0f} MB"),
    },
    "Model and tools": {
        "process.model_calls": ("Model calls", significant),
        "process.first_token_s": ("First token", "{:.2f} s".format),
        "process.tokens_per_s": ("Tokens/s", _TENTHS),
        "process.decode_tokens_per_s": ("Tokens/s, decoding", _TENTHS),
        "process.model_time_share": ("Model's time", percent),
        "process.tool_calls": ("Tool calls", significant),
        "process.looks": ("Looks", significant),
        "process.listens": ("Listens", significant),
        "process.sound_measurements": ("Sound measured", significant),
    },
    "Code and energy": {
        "code.files": ("Files", significant),
        "code.lines": ("Lines", significant),
        "code.dependencies": ("Dependencies", significant),
        "energy.machine_measured_wh": ("Machine, measured", energy),
        "energy.machine_estimated_wh": ("Machine, estimated", energy),
        "energy.model_estimated_wh": ("Model, estimated", energy),
    },
}


def stats_by_system(board: Leaderboard) -> StatsBySystem:
    return {row.system: row.process for row in board.systems if row.process}


def figure_name(board: Leaderboard) -> str:
    return "Score of playable videos" if board.panels else "Checks passed by playable videos"


def process_tables(board: Leaderboard) -> Iterator[TextTable]:
    if by_system := stats_by_system(board):
        yield from cause_tables(by_system)
        yield from claim_tables(by_system)
        yield stack_table(board)
        yield from median_tables(by_system)
        yield from tool_tables(by_system)


def cause_tables(by_system: StatsBySystem) -> Iterator[TextTable]:
    if causes := sorted({cause for stats in by_system.values() for cause in stats.causes}):
        columns = {spaced(cause): [f"{one.causes[cause]:,}" for one in by_system.values()] for cause in causes}
        yield table_of("Why final videos were lost", {"System": list(by_system)} | columns)


def median_tables(by_system: StatsBySystem) -> Iterator[TextTable]:
    for title, group in GROUPS.items():
        columns = {
            label: [words(one.medians[name]) if name in one.medians else ABSENT for one in by_system.values()]
            for name, (label, words) in group.items()
        }
        table = table_of(f"{title}, for the median rollout", {"System": list(by_system)} | columns)
        if len(table.header) > 1:
            yield table


def stack_table(board: Leaderboard) -> TextTable:
    rows = [
        [system, stack, f"{outcome.rollouts:,}", percent(outcome.delivered), amount(board.ranked_by, outcome.figure)]
        for system, stats in stats_by_system(board).items()
        for stack, outcome in stats.stacks.items()
    ]
    notes = [
        "The renderer is read from the code that the agent left in its workspace.",
        "Systems choose their own renderer, so a difference between renderers is not shown to be caused by them.",
    ]
    return TextTable("By renderer", ["System", "Renderer", "Rollouts", "Final video", figure_name(board)], rows, notes)


def tool_tables(by_system: StatsBySystem) -> Iterator[TextTable]:
    if users := {system: stats for system, stats in by_system.items() if stats.tool_calls}:
        most = [", ".join(f"{name} {n:,}" for name, n in one.tools.most_common(4)) for one in users.values()]
        columns = {
            "System": list(users),
            "Calls": [f"{one.tool_calls:,}" for one in users.values()],
            "Failed": [percent(one.tool_error_rate) for one in users.values()],
            "Rollouts that looked": [percent(one.looked) for one in users.values()],
        }
        yield table_of("Tools", columns | ({"Most used": most} if any(most) else {}))


def claim_tables(by_system: StatsBySystem) -> Iterator[TextTable]:
    if any(stats.claims for stats in by_system.values()):
        tallies = [stats.verification for stats in by_system.values()]
        columns = {
            "System": list(by_system),
            "Passed L1 and said so": [f"{one.compliant_claiming:,} of {one.compliant:,}" for one in tallies],
            "Failed L1 and said it passed": [f"{one.failing_claiming:,} of {one.failing:,}" for one in tallies],
        }
        for standing in ("confirmed", "contradicted", "unverifiable"):
            columns[f"Claims {standing}"] = [f"{stats.claims[standing]:,}" for stats in by_system.values()]
        yield table_of("Claimed against measured", columns)
