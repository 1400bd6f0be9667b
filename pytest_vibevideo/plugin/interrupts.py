"""SIGTERM is treated as Ctrl-C, and either one reaches every worker at once."""

import os
import signal
import threading
from contextlib import suppress
from functools import partial

import pytest

from pytest_vibevideo.plugin.items import trial_of
from pytest_vibevideo.plugin.state import State


class Interrupts:
    def __init__(self, state: State) -> None:
        self.state = state
        self.interrupted = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        has_trials = self.state.distributes or any(map(trial_of, session.items))
        if has_trials and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if (earlier := signal.getsignal(number)) != signal.SIG_IGN:  # nohup stays nohup
                    signal.signal(number, self._interrupt)
                    session.config.add_cleanup(partial(signal.signal, number, earlier))  # type: ignore[arg-type]

    def _interrupt(self, number: int, _frame: object) -> None:
        """Later signals are ignored, since a worker can get two and must finish cleaning up.

        Only the user's second Ctrl-C in the main process interrupts again.
        """
        again, self.interrupted = self.interrupted, True
        if not again or (number == signal.SIGINT and not self.state.is_worker):
            raise KeyboardInterrupt

    def pytest_keyboard_interrupt(self) -> None:
        # Left to xdist, a worker would go on spending for five more seconds.
        for activity in self.state.status.activities() if self.state.distributes else ():
            with suppress(ProcessLookupError):
                os.kill(activity.pid, signal.SIGTERM)
