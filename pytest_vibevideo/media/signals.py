"""The series that a scan leaves behind, so that later checks need no decode of their own."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_TIMES_FILE = "frame_times.npy"
MOTION_FILE = "motion.npy"
CHANGES_FILE = "changes.npz"
AUDIO_FILE = "audio.s16le"


@dataclass(frozen=True)
class Signals:
    frame_times: NDArray[np.float64]
    """Seconds from the first frame, so the first is 0."""
    motion: NDArray[np.float32]
    """For each frame, the mean absolute change of luma since the frame before, from 0 to 1. The first is 0."""
    audio: NDArray[np.float32] | None
    """Mono, from -1 to 1. Sample 0 plays with the first frame; the end may be before or after the last frame."""
    sample_rate: int = SAMPLE_RATE


def load_signals(folder: Path) -> Signals:
    """What `scan(video, signals=folder)` wrote."""
    return Signals(np.load(folder / FRAME_TIMES_FILE), np.load(folder / MOTION_FILE), load_audio(folder))


def load_audio(folder: Path) -> NDArray[np.float32] | None:
    if not (folder / AUDIO_FILE).exists():
        return None
    audio = np.fromfile(folder / AUDIO_FILE, "<i2").astype(np.float32)
    audio /= 32768
    return audio


def load_changes(folder: Path, name: Literal["changes", "turns"] = "changes") -> NDArray[np.uint8]:
    """By frame, row and column, as `Changes` made them."""
    with np.load(folder / CHANGES_FILE) as file:
        changes: NDArray[np.uint8] = file[name]
    return changes


def save_picture_signals(
    folder: Path,
    frame_times: NDArray[np.float64],
    motion: NDArray[np.float32],
    changes: NDArray[np.uint8],
    turns: NDArray[np.uint8],
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / FRAME_TIMES_FILE, frame_times)
    np.save(folder / MOTION_FILE, motion)
    np.savez_compressed(folder / CHANGES_FILE, changes=changes, turns=turns)


def save_audio(folder: Path, audio: BinaryIO | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / AUDIO_FILE).unlink(missing_ok=True)
    if audio:
        audio.seek(0)
        with (folder / AUDIO_FILE).open("wb") as file:
            shutil.copyfileobj(audio, file)
