"""The main process: it opens the run before the first trial, and reports on it after the last."""

from __future__ import annotations

import copy
import itertools
import shlex
from collections.abc import Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

from pytest_vibevideo.plugin.conflicts import refuse_conflicts
from pytest_vibevideo.plugin.items import selected_trials
from pytest_vibevideo.plugin.options import given
from pytest_vibevideo.plugin.state import State
from pytest_vibevideo.plugin.usage import as_usage_error

if TYPE_CHECKING:
    from pytest_vibevideo.records.result import Trial
    from pytest_vibevideo.run.selection import Selection


class Controller:
    def __init__(self, state: State) -> None:
        self.state = state
        self.trials: dict[str, Trial] = {}
        """By node id. Empty until the run is open."""
        self.held = ExitStack()
        self.sections: dict[str, list[str]] = {}
        """The terminal summary's lines, by the title of their section."""

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["vibevideo"] = self.state.for_workers()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if not self.trials:
            self._open(self.state.status.selection())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = session.config.option
        will_run = not (option.collectonly or option.setupplan) and (
            not session.testsfailed or option.continue_on_collection_errors
        )
        if will_run and given(session.config, "--dry-run"):
            self._dry_run(selected_trials(session.items))
            session.items.clear()
        elif will_run and not self.state.distributes:
            self._open(selected_trials(session.items))
        return (yield)

    def _select(self, trials: dict[str, Trial]) -> Selection:
        from pytest_vibevideo.run.selection import select

        state = self.state
        refuse_conflicts(state.config, trials)
        self.held.enter_context(state.executor.opened(self._say))
        selection = select(state.plan, list(dict.fromkeys(trials.values())), state.executor)
        state.require_gates_can_decide(selection.tasks)
        return selection

    def _dry_run(self, trials: dict[str, Trial]) -> None:
        from pytest_vibevideo.plugin.dry_run import dry_run_lines
        from pytest_vibevideo.plugin.header import selection_line

        state = self.state
        if trials:
            with as_usage_error():
                selection = self._select(trials)
                self._say(selection_line(state.plan, selection, [judge.panel.name for judge in state.judges]))
                self.sections["dry run"] = list(dry_run_lines(state.plan, selection, state.judges, state.executor))

    def _open(self, trials: dict[str, Trial]) -> None:
        if not trials:
            return
        from pytest_vibevideo.plugin.header import header_lines
        from pytest_vibevideo.plugin.progress import Progress
        from pytest_vibevideo.run.preflight import preflight
        from pytest_vibevideo.run.start import open_run, run_record

        state, config = self.state, self.state.config
        with as_usage_error():
            selection = self._select(trials)
            checked = preflight(state.plan, selection, state.judges, state.executor, self._say)
            run = run_record(state.plan, selection, checked, state.judges, state.status.shard())
            self.held.enter_context(open_run(state.plan, selection, run, checked.probes))
        self.trials = trials
        for line in header_lines(state.plan, selection, checked, run):
            self._say(line)
        if config.pluginmanager.has_plugin("terminalreporter"):
            progress = Progress(
                state.status,
                set(trials),
                config.getini("vibevideo_heartbeat_s"),
                may_redraw=config.getoption("capture", None) != "no",
            )
            config.pluginmanager.register(progress, "vibevideo-progress")
            self.held.callback(progress.stop)

    def _say(self, line: str) -> None:
        if terminal := self.state.config.pluginmanager.get_plugin("terminalreporter"):
            # xdist leaves its status line unfinished.
            terminal.write_line(f"\r\x1b[K{line}" if terminal.isatty() else line)
            terminal.flush()

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        """A dead worker is an error with the trial's properties. xdist would call it the agent's failure."""
        if not (trial := self.trials.get(crashitem)):
            return
        from pytest_vibevideo.report.properties import properties
        from pytest_vibevideo.trial.results import record_crash

        self.state.status.forget(str(trial))
        folder, run = self.state.plan.folder, self.state.worker.run
        result = record_crash(folder, trial, str(report.longrepr))
        report.user_properties = [*properties(result, run.tasks[trial.task], list(run.panels.values()), folder.path)]
        report.when = "setup"
        self.state.config.hook.pytest_runtest_logreport(report=copy.copy(report))
        # xdist now sends the report once more. JUnit takes the properties from a teardown.
        report.when, report.outcome, report.longrepr = "teardown", "passed", None

    @pytest.hookimpl(trylast=True)  # after xdist has ended the workers
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with self.held:
            try:
                if self.trials:
                    self._report(session.config)
            except OSError as error:
                folder = self.state.options.run_dir
                self.sections.setdefault("leaderboard", []).append(
                    f"The report could not be written: {error}. To try again: vibevideo report {folder}"
                )
                session.exitstatus = pytest.ExitCode.INTERNAL_ERROR

    def _report(self, config: pytest.Config) -> None:
        from pytest_vibevideo.analysis.assembly import build_leaderboard
        from pytest_vibevideo.analysis.gathering import gather_results
        from pytest_vibevideo.report.defects import defect_lines
        from pytest_vibevideo.report.explanation import missed_core_lines
        from pytest_vibevideo.report.standings import terminal_lines

        stored = self.state.plan.folder.load()
        selected = [stored.results[trial] for trial in dict.fromkeys(self.trials.values())]
        self.sections["core requirements that programs found missed"] = missed_core_lines(selected)
        self.sections["defects"] = defect_lines(selected)
        result_set = gather_results([stored])
        leaderboard = build_leaderboard(result_set)
        summary = self.sections["leaderboard"] = [
            *terminal_lines(leaderboard),
            f"Videos, records and leaderboard files: {stored.path}",
        ]
        if not all(result_set.is_complete(stored.results[trial]) for trial in self.trials.values()):
            summary.append(f"To do what is missing: {self.continuing_command()}")
        config.hook.pytest_vibevideo_report(config=config, run=stored, leaderboard=leaderboard)
        summary.append(f"Report: {stored.path / 'report' / 'index.html'}")

    def continuing_command(self) -> str:
        typed = [str(arg) for arg in self.state.config.invocation_params.args]
        pairs = itertools.pairwise(["", *typed])
        kept = [
            arg
            for last, arg in pairs
            if not arg.startswith(("--run-dir=", "--retry-rollout")) and last != "--retry-rollout"
        ]
        return shlex.join(["pytest", *kept, f"--run-dir={self.state.options.run_dir}"])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for title, lines in self.sections.items():
            if lines:
                terminalreporter.section(title)
                terminalreporter.write_line("\n".join(lines))
