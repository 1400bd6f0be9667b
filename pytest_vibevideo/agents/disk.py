"""Whether the run folder's disk has room."""

import shutil
from pathlib import Path

from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.sandbox.quota import MIN_FREE_BYTES

ROOM_TO_PAY_BYTES = 2**30


def is_disk_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < MIN_FREE_BYTES


def require_disk_space(folder: Path) -> None:
    if is_disk_full(folder):
        raise InfrastructureError(f"The disk that holds {folder} is full. Free some space and continue the run.")


def require_room_to_pay(folder: Path, limit_bytes: int) -> None:
    """Refuses to start on a nearly full disk, where one rollout after another would be paid for and then ended."""
    if (free := shutil.disk_usage(folder).free) < min(ROOM_TO_PAY_BYTES, limit_bytes):
        raise InfrastructureError(
            f"Not started: the disk that holds {folder} has only {free / 2**20:.0f} MiB free. "
            "Free some space and continue the run."
        )
