"""Holds the sheet panel's rounds when the last rollout is done. Each task's panel is a test case of its own."""

from collections.abc import Generator

import pytest

from pytest_vibevideo.plugin.cases import report_case
from pytest_vibevideo.plugin.controller import Controller


class SheetRounds:
    def __init__(self, controller: Controller) -> None:
        self.controller = controller

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """This is not in the report hook, which also runs after Ctrl-C, when nothing more may be paid for."""
        outcome = yield
        if trials := self.controller.trials:
            from pytest_vibevideo.run.sheet_panel import sheet_panels

            for panel in sheet_panels(self.controller.state.plan, list(trials.values())):
                faults = panel.hold_rounds()
                advice = f"To do what is missing: {self.controller.continuing_command()}"
                words = "\n".join([*faults, advice]) if faults else "every video is judged"
                report_case(session, f"sheets-{panel.task.id}", "unknown" if faults else "pass", words)
        return outcome
