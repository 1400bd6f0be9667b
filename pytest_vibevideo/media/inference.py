"""What the speech and text models share: their threads, and how they fail."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_vibevideo.errors import InfrastructureError, VibeVideoError

_threads = 2


class ModelError(InfrastructureError):
    """A model could not be had or run, so nothing was measured."""


def use_threads(count: float) -> None:
    """The CPUs that this process may fill with models. A worker's affinity does not show its share."""
    global _threads
    _threads = max(1, int(count))


def threads() -> int:
    return min(_threads, os.cpu_count() or 1)


@contextmanager
def running(what: str) -> Iterator[None]:
    """These libraries share no exception type, and no fault of theirs may become a verdict."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    # While the scan has the other core, Whisper's threads would spin for milliseconds at each step.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        words = str(error) if isinstance(error, VibeVideoError) else f"{type(error).__name__}: {error}"
        raise ModelError(f"{what} failed: {words}") from error
