"""Where a run's heavy work is done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pytest_vibevideo.agents.system import Environment, System
from pytest_vibevideo.checks.readiness import prepare_models
from pytest_vibevideo.run.limits import capacity_of, clamp_share
from pytest_vibevideo.sandbox.admission import admitted
from pytest_vibevideo.sandbox.protocol import OpenSandbox, Sandbox, Share
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.measure import measure
from pytest_vibevideo.trial.spec import Slot


class Executor:
    """This machine. A cluster is a subclass."""

    largest = "this machine"

    def __init__(self, open_sandbox: OpenSandbox) -> None:
        self.open_sandbox = open_sandbox

    @contextmanager
    def opened(self, say: Callable[[str], None]) -> Iterator[None]:
        """Held by the main process for the whole run."""
        yield

    def prepare(self, tasks: Sequence[Task], programs: Sequence[System], say: Callable[[str], None]) -> None:
        """Raise `InputError` if these tasks cannot be checked here, or these programs cannot run."""
        prepare_models(tasks, say)

    def capacities(self, sandbox: Sandbox | None, *, gpu: bool = False) -> list[Share]:
        """One for each machine, or for each that has a GPU."""
        return [capacity_of(sandbox)]

    @contextmanager
    def slot(self, want: Share, environment: Environment | None) -> Iterator[Slot]:
        """Waits for the share. Work in the slot raises `MachineLostError` when it should be done in another."""
        capacity = capacity_of(environment.sandbox if environment else None)
        with admitted(clamp_share(want, capacity), capacity) as share:
            yield Slot(share, environment, lambda request, enter: measure(request, share, self.open_sandbox, enter))
