"""Adds what was expected, what was measured and a marked frame to a failed `assert` on a video."""

import os
import re
import shlex
import tempfile
from pathlib import Path

import pytest

from pytest_vibevideo.errors import VibeVideoError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.media.assertions import forget_tested, last_tested
from pytest_vibevideo.media.compare.answer import MatchAnswer
from pytest_vibevideo.media.compare.approval import NotApprovedError

_EXPLAIN_THEMSELVES = (VibeVideoError, FileNotFoundError)


def explain_failure(item: pytest.Item, failure: pytest.ExceptionInfo[BaseException] | None) -> None:
    if failure and isinstance(failure.value, AssertionError):
        entry = failure.traceback[-1]
        # pytest counts these lines from 0.
        lines = range(entry.lineno + 1, entry.lineno + 1 + len(entry.statement)) if entry.frame.code.fullsource else ()
        if lines and (value := last_tested(entry.frame.code.raw, lines)) is not None:
            try:
                failure.value.add_note("\n" + value.explain(_picture_path(item)))
            except Exception as error:  # noqa: BLE001 - it would end the whole session, and hide the failure
                failure.value.add_note(f"\nThe video's frame could not be saved: {error}")
            if isinstance(value, MatchAnswer) and value.differences:
                failure.value.add_note(f"If the change is meant, approve it: {_approving_command(item)}")
    elif failure and isinstance(failure.value, NotApprovedError):
        failure.value.add_note(f"To approve it: {_approving_command(item)}")
    elif failure and isinstance(failure.value, _EXPLAIN_THEMSELVES) and not item.config.getoption("fulltrace"):
        _end_at_the_question(failure)
    forget_tested()


def _end_at_the_question(failure: pytest.ExceptionInfo[BaseException]) -> None:
    """Cuts our own frames from the traceback, since the message already names the cause."""
    caller = failure.tb
    while caller.tb_next:
        if caller.tb_next.tb_frame.f_globals.get("__name__") == "pytest_vibevideo.media.video":
            caller.tb_next = None
        else:
            caller = caller.tb_next


def _approving_command(item: pytest.Item) -> str:
    """It works in the folder where pytest was started."""
    path = os.path.relpath(item.path, item.config.invocation_params.dir)
    name = item.nodeid.partition("::")[2]
    if item.config.getoption("loadgroup", False):
        name = re.sub(r"@[^\]]*$", "", name)  # xdist adds the test's group to its id
    return shlex.join(["pytest", f"{path}::{name}", "--approve-videos"])


def _picture_path(item: pytest.Item) -> Path:
    """One for each test, so a later run replaces it."""
    if item.config.pluginmanager.has_plugin("cacheprovider"):
        folder = item.config.cache.mkdir("vibevideo")
    else:
        folder = Path(tempfile.mkdtemp(prefix="vibevideo-"))
    name = re.sub(r"\W+", "-", item.name, flags=re.ASCII).strip("-")[:60]
    return folder / f"{name}-{content_key(item.nodeid)[:6]}.png"
