"""Run-wide gates: `--compare-to` and `--gate-only`. Each gate is reported as a test case of its own."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_vibevideo.analysis.gate_options import (
    COVERAGE_HELP,
    DROP_HELP,
    METRIC_HELP,
    GateOptions,
    coverage_share,
    max_drop,
)
from pytest_vibevideo.arguments import name_list
from pytest_vibevideo.plugin.cases import report_case
from pytest_vibevideo.plugin.items import selected_trials
from pytest_vibevideo.plugin.options import given
from pytest_vibevideo.plugin.usage import as_usage_error
from pytest_vibevideo.userfiles import path_from

if TYPE_CHECKING:
    from pytest_vibevideo.analysis.comparison import Comparison
    from pytest_vibevideo.plugin.state import State
    from pytest_vibevideo.records.result import Trial
    from pytest_vibevideo.store import StoredRun


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vibevideo")

    def add(name: str, text: str, **more: object) -> None:
        group.addoption(f"--{name}", dest=f"vibevideo_{name.replace('-', '_')}", help=text, **more)

    add(
        "compare-to", "Fail on a drop from this run that is beyond noise, or on low coverage.", type=Path, metavar="RUN"
    )
    add("compare-metric", METRIC_HELP, action="extend", type=name_list, metavar="NAME")
    add("min-coverage", COVERAGE_HELP, type=coverage_share, metavar="SHARE")
    add("max-drop", DROP_HELP, action="append", type=max_drop, metavar="[NAME=]AMOUNT")
    add(
        "gate-only",
        "Only --compare-to and the gates on items, such as --min-score, set the exit status.",
        action="store_true",
    )


@pytest.hookimpl(tryfirst=True)  # before xdist starts workers
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    compares, gate_only = given(config, "--compare-to"), given(config, "--gate-only")
    if not compares and _gate_options(config) != GateOptions():
        raise pytest.UsageError("--compare-metric, --min-coverage and --max-drop need --compare-to.")
    if gate_only and not (compares or _has_item_gates(config)):
        raise pytest.UsageError("--gate-only has no gate to go by. Add --compare-to, --min-score or --l2-strict.")
    items = config.pluginmanager.get_plugin("vibevideo-items")
    if items and not items.state.is_worker and (compares or gate_only):
        with as_usage_error("--compare-to"):
            config.pluginmanager.register(Gates(items.state), "vibevideo-gates")


def _gate_options(config: pytest.Config) -> GateOptions:
    return GateOptions(given(config, "--compare-metric"), given(config, "--min-coverage"), given(config, "--max-drop"))


def _has_item_gates(config: pytest.Config) -> bool:
    return any(given(config, name) for name in ("--min-score", "--l2-strict", "--fail-on-defects"))


class Gates:
    def __init__(self, state: State) -> None:
        from pytest_vibevideo.analysis.comparison import require_another
        from pytest_vibevideo.store import RunFolder

        self.state, config = state, state.config
        self.baseline: StoredRun | None = None
        if path := given(config, "--compare-to"):
            self.baseline = RunFolder(path_from(config.invocation_params.dir, path)).load()
            require_another(state.options.run_dir, self.baseline)
        self.options = _gate_options(config)
        self.trials: list[Trial] = []
        self.held: list[bool] = []
        """Whether each gate passed. Empty unless the run came to its end."""
        self.comparison: Comparison | None = None
        """The report shows it."""

    @pytest.hookimpl(optionalhook=True, tryfirst=True)  # before the run is opened
    def pytest_xdist_node_collection_finished(self) -> None:
        if not self.trials:
            self._select(self.state.status.selection())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = session.config.option
        if not (self.state.distributes or option.collectonly or option.setupplan):
            self._select(selected_trials(session.items))
        outcome = yield
        if self.trials:
            stored = self.state.plan.folder.load()
            selected = replace(stored, results={trial: stored.results[trial] for trial in self.trials})
            self._compare(session, selected)
            if given(session.config, "--gate-only") and _has_item_gates(session.config):
                self._sum_up_item_gates(session, selected)
        return outcome

    def _select(self, trials: dict[str, Trial]) -> None:
        """Refuses a comparison that could never pass, before anything is paid for."""
        self.trials = list(dict.fromkeys(trials.values()))
        if not (self.baseline and self.trials):
            return
        from pytest_vibevideo.analysis.comparison import plan_comparison, require_decidable
        from pytest_vibevideo.records.run import Run

        planned = self.state.plan.systems
        systems = list(dict.fromkeys(trial.system for trial in self.trials if planned[trial.system].info.contestant))
        with as_usage_error("--compare-to"):
            earlier = Run.read_if_there(self.state.plan.folder.record)
            panels = (earlier.panels if earlier else {}) | {one.panel.name: one.panel for one in self.state.judges}
            require_decidable(plan_comparison(self.baseline, systems, list(panels.values()), self.options), self.trials)

    def _compare(self, session: pytest.Session, run: StoredRun) -> None:
        if not self.baseline:
            return
        from pytest_vibevideo.analysis.comparison import compare
        from pytest_vibevideo.report.comparison import gate_words

        self.comparison = comparison = compare(run, self.baseline, self.options)
        for system in comparison.systems:
            for gate in system.gates:
                self._report(
                    session, f"{gate.name}-{system.system}", gate.verdict, gate_words(comparison, system, gate)
                )

    def _sum_up_item_gates(self, session: pytest.Session, run: StoredRun) -> None:
        """Reports all the items' gates as one case. An item's own outcome cannot tell, since L1 checks fail it too."""
        panels = list(run.run.panels.values())
        missed = [
            f"{trial}: {gate.id} is {gate.measured}"
            for trial, result in run.results.items()
            for gate in self.state.gates(result, panels)
            if gate.verdict != "pass"
        ]
        self._report(session, "items", "fail" if missed else "pass", "\n".join([f"{len(missed)} missed", *missed]))

    def _report(self, session: pytest.Session, name: str, verdict: str, words: str) -> None:
        self.held.append(verdict == "pass")
        report_case(session, name, verdict, words)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        only_items_failed = self.held and all(self.held) and session.exitstatus == pytest.ExitCode.TESTS_FAILED
        if only_items_failed and given(session.config, "--gate-only"):
            session.exitstatus = pytest.ExitCode.OK

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.comparison:
            from pytest_vibevideo.report.comparison import comparison_lines

            terminalreporter.section("comparison")
            for line in comparison_lines(self.comparison):
                terminalreporter.write_line(line)
