"""A comparison of two runs, as people read it."""

from collections.abc import Iterator

from pytest_vibevideo.analysis.comparison import Comparison, SystemComparison
from pytest_vibevideo.analysis.gates import POWER, Gate, MetricChange
from pytest_vibevideo.listing import first_few
from pytest_vibevideo.report.formats import amount, counted, span
from pytest_vibevideo.report.leaderboard_files import markdown_table
from pytest_vibevideo.report.text_table import TextTable, table_lines, table_of

_MOST_TASKS = 5


def gate_words(comparison: Comparison, system: SystemComparison, gate: Gate) -> str:
    if gate.name == "coverage":
        return (
            f"both runs completed {system.paired_tasks} of {counted(system.planned_tasks, 'task')}, "
            f"and {comparison.min_coverage:.0%} is required."
        )
    if not (change := next((change for change in system.changes if change.metric == gate.name), None)):
        return f"no task has {gate.name} in both runs."
    words = f"{amount(gate.name, change.before)} to {amount(gate.name, change.after)}, {_finding(gate, change)}"
    if gate.verdict == "pass" and change.detectable_drop:
        smallest = amount(gate.name, change.detectable_drop)
        words += f" An even drop of {smallest} would be caught about {POWER:.0%} of the time."
    if gate.verdict != "pass" and (worse := gate.worse_tasks):
        words += f" Worse on {first_few(worse, _MOST_TASKS)}."
    return words


def _finding(gate: Gate, change: MetricChange) -> str:
    p, limit = f"(one-sided p = {change.p_drop:.2g})", f"the --max-drop of {amount(gate.name, gate.max_drop)}"
    advice = "Add tasks or --repeats, or set --max-drop."
    return {
        "no_drop": "no drop.",
        "within_noise": f"a drop within noise {p}.",
        "within_limit": f"a drop within {limit}, and not shown to be more than noise {p}.",
        "beyond_noise": f"a drop beyond noise {p}.",
        "over_limit": f"a drop beyond {limit}.",
        "unconfirmed": f"a large drop, which these few rollouts can neither confirm nor rule out {p}. {advice}",
        "too_few": f"on too few rollouts to tell any drop from noise. {advice}",
    }[gate.reason or "too_few"]


def comparison_tables(comparison: Comparison) -> Iterator[TextTable]:
    for system in comparison.systems:
        changes = system.changes
        columns = {
            "metric": [one.metric for one in changes],
            "before": [amount(one.metric, one.before) for one in changes],
            "after": [amount(one.metric, one.after) for one in changes],
            "change": [amount(one.metric, one.difference.value) for one in changes],
            "95% interval": [span(one.metric, one.difference) for one in changes],
            "two-sided p": [f"{one.p_value:.2g}" for one in changes],
        }
        notes = [f"Gate {one.name}: {one.verdict}: {gate_words(comparison, system, one)}" for one in system.gates]
        notes += [f"Differs in {', '.join(system.differences)}."] * bool(system.differences)
        notes += [f"Not in the old run, so not compared: {', '.join(comparison.unmatched)}."] * bool(
            comparison.unmatched and system is comparison.systems[-1]
        )
        yield table_of(f"{system.system} against {system.baseline_system} in {comparison.baseline}", columns, notes)


def comparison_lines(comparison: Comparison) -> list[str]:
    return [line for one in comparison_tables(comparison) for line in ("", one.title, *table_lines(one))][1:]


def comparison_markdown(comparison: Comparison) -> str:
    return "\n".join(map(markdown_table, comparison_tables(comparison)))
