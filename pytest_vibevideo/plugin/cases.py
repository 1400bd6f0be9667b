"""Reporting something that concerns the whole run as a test case of its own."""

from typing import Literal

import pytest


def report_case(session: pytest.Session, name: str, verdict: str, words: str) -> None:
    """An `unknown` verdict is reported as an error, like an item that could not be measured."""
    session.testscollected += 1
    hook, node_id, location = session.config.hook, f"gates::gate[{name}]", ("gates", None, f"gate[{name}]")
    bad_phase = {"fail": "call", "unknown": "setup"}.get(verdict)
    phases: list[Literal["setup", "call", "teardown"]] = ["setup", "call", "teardown"]
    if bad_phase == "setup":
        phases.remove("call")
    hook.pytest_runtest_logstart(nodeid=node_id, location=location)
    for when in phases:
        bad = when == bad_phase
        report = pytest.TestReport(
            node_id,
            location,
            keywords={},
            outcome="failed" if bad else "passed",
            longrepr=words if bad else None,
            when=when,
            user_properties=[("gate", name), ("detail", words)],
        )
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=node_id, location=location)
