"""Running slow calls at the same time, each in a thread."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from pytest_vibevideo.errors import FatalError

T = TypeVar("T")


def run_in_threads(jobs: Sequence[Callable[[], T]], at_once: int | None = None) -> list[T | Exception]:
    """Each job's value or fault, in order.

    The threads are daemons. An executor's would keep the process alive after Ctrl-C, and keep spending.
    """
    outcomes: dict[int, T | Exception] = {}
    exits: list[BaseException] = []
    waiting = iter(list(enumerate(jobs)))

    def work() -> None:
        for index, job in waiting:
            try:
                outcomes[index] = job()
            except Exception as fault:  # noqa: BLE001 - the caller reports it
                outcomes[index] = fault
            except BaseException as leaving:  # noqa: BLE001 - raised again in the caller's thread
                exits.append(leaving)

    threads = [threading.Thread(target=work, daemon=True) for _ in jobs[:at_once]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if exits:
        raise exits[0]
    return [outcomes[index] for index in range(len(jobs))]


def raise_worst(outcomes: Sequence[object]) -> None:
    """Raises the first exception among the outcomes, but prefers one that must stop the run."""
    if faults := [outcome for outcome in outcomes if isinstance(outcome, Exception)]:
        raise next((fault for fault in faults if isinstance(fault, FatalError)), faults[0])


def run_all_in_threads(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Each job's value. All run to their end before a fault is raised."""
    raise_worst(outcomes := run_in_threads(jobs))
    return [outcome for outcome in outcomes if not isinstance(outcome, Exception)]
