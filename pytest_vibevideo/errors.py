"""The faults that are not the agent's. What an agent gets wrong is a verdict, never an exception."""

import difflib
from collections.abc import Iterable

from pytest_vibevideo.listing import first_few


class VibeVideoError(Exception):
    """A fault whose message says all that the user needs, so it is shown without a traceback."""


class InputError(VibeVideoError):
    """The user's options or files are wrong. The message names the cause and the fix."""


class DamagedRecordError(InputError):
    """A file in a run folder cannot be read."""


class InfrastructureError(VibeVideoError):
    """We, the machine or a provider failed. The trial is an error and enters no score."""


class TransientError(InfrastructureError):
    """A fault that trying again may cure."""


class DiskShareError(InfrastructureError):
    """A rollout within its limit took more of the disk than could be spared."""


class MachineLostError(InfrastructureError):
    """The cluster's node that was doing the work is gone, so another should do it."""


class FatalError(InfrastructureError):
    """A fault that every later trial would meet too, such as a refused key. It stops the run."""


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]" (in the pytest-vibevideo checkout)'


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Known: {first_few(choices, 20) or 'none'}.")
