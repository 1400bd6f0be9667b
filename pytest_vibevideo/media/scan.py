"""Measures a video, and prepares it for the judges, in one decode."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import BinaryIO

import av
import numpy as np

from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.media.changes import Changes
from pytest_vibevideo.media.container import container_facts
from pytest_vibevideo.media.detectors import Detectors
from pytest_vibevideo.media.judge_writer import JudgeWriter
from pytest_vibevideo.media.limits import UnplayableVideo
from pytest_vibevideo.media.packets import ENDS_EARLY, PacketIndex, index_packets
from pytest_vibevideo.media.pictures import Display, Pictures
from pytest_vibevideo.media.signals import save_audio, save_picture_signals
from pytest_vibevideo.media.sound import Sound, measure_sound
from pytest_vibevideo.media.source import open_video
from pytest_vibevideo.media.timing import measure_timing
from pytest_vibevideo.records.scan import Scan

__all__ = ["UnplayableVideo", "scan"]


FrameCallback = Callable[[float, av.VideoFrame, Display], None]


def scan(
    video: Path,
    *,
    signals: Path | None = None,
    judge_media: Path | None = None,
    on_frame: FrameCallback | None = None,
    on_sound: Callable[[], object] | None = None,
) -> Scan:
    """`signals` and `judge_media` are folders to fill, for `load_signals` and `JudgeMedia.read`.

    `on_sound` is called from another thread as soon as `signals` has the sound, which is long before the last frame.
    Raises UnplayableVideo for a fault of the file, and OSError or InfrastructureError for one of the machine.
    """
    try:
        return _scan(index_packets(video), signals, judge_media, on_frame, on_sound)
    except (av.FFmpegError, MemoryError, RuntimeError) as error:  # the last is for a thread that cannot start
        raise InfrastructureError(f"Could not scan {video}: {str(error) or 'out of memory'}") from error


def _scan(
    file: PacketIndex,
    signals: Path | None,
    judge_media: Path | None,
    on_frame: FrameCallback | None,
    on_sound: Callable[[], object] | None,
    *,
    may_copy: bool = True,
) -> Scan:
    with ExitStack() as stack:
        mono = stack.enter_context(tempfile.TemporaryFile())
        pictures = Pictures(stack.enter_context(open_video(file.path, decode_to_probe=True)), file.video.index)
        writer = JudgeWriter(stack, judge_media, file, pictures, may_copy=may_copy) if judge_media else None
        pool = stack.enter_context(ThreadPoolExecutor(1))
        stop = Event()
        stack.callback(stop.set)
        sound_job = pool.submit(_scan_sound, file, pictures.origin_s, mono, signals, writer, on_sound, stop)
        container_job = pool.submit(container_facts, file.path, file.demuxer)
        detectors = Detectors(pictures.first)
        changes = Changes(pictures.first) if signals else None
        for time_s, frame in pictures:
            detectors.add(frame)
            if changes:
                changes.add(frame, still=detectors.still)
            if writer:
                writer.show(time_s, frame)
            if on_frame:
                on_frame(time_s, frame, pictures.display)
        times = np.array(pictures.times)
        timing = measure_timing(times, pictures.tick, pictures.last_duration_s)
        sound = sound_job.result()
        _note_lost_frames(file, pictures)
        picture_errors = pictures.damage.errors
        if writer and not (writer.copies and picture_errors):
            writer.finish(timing.duration_s)
        if signals and changes:
            save_picture_signals(signals, times, np.array(detectors.motion), changes.array(), changes.turns())
    if writer and writer.copies and picture_errors:
        # A judge's service may refuse a damaged stream, so it gets what we could decode instead of a copy.
        return _scan(file, None, judge_media, None, None, may_copy=False)
    container = container_job.result()
    cut = [ENDS_EARLY] if container.truncated else []
    return Scan(
        file_bytes=file.file_bytes,
        container=container.name,
        faststart=container.faststart,
        video_streams=file.video_streams,
        codec=file.video.codec,
        profile=pictures.profile,
        pixel_format=pictures.pixel_format,
        width=pictures.display.width,
        height=pictures.display.height,
        size_changes=pictures.size_changes,
        rotation=pictures.display.rotation,
        pixel_aspect=pictures.display.pixel_aspect,
        frame_count=len(times),
        fps=timing.fps,
        evenly_spaced=timing.evenly_spaced,
        duration_s=timing.duration_s,
        decode_errors=tuple(dict.fromkeys([*cut, *file.errors, *picture_errors, *sound.errors])),
        black=detectors.black(times, timing),
        frozen=detectors.frozen(times, timing),
        mean_bitrate_bps=round(8 * (file.video.bytes + (file.audio.bytes if file.audio else 0)) / timing.duration_s),
        peak_bitrate_bps=file.peak_bitrate_bps,
        audio=sound.facts,
    )


def _scan_sound(
    file: PacketIndex,
    origin_s: float,
    mono: BinaryIO,
    signals: Path | None,
    writer: JudgeWriter | None,
    on_sound: Callable[[], object] | None,
    stop: Event,
) -> Sound:
    sound = measure_sound(file.path, file.audio.index, origin_s, mono, stop) if file.audio else Sound(None, ())
    if stop.is_set():
        return sound
    if signals:
        save_audio(signals, mono if sound.facts else None)
    if on_sound:
        on_sound()
    if writer:
        writer.add_sound(sound, mono)
    return sound


def _note_lost_frames(file: PacketIndex, pictures: Pictures) -> None:
    """A decoder drops some frames without a word. In an MP4, each packet from the first frame on is a frame."""
    lost = int(np.count_nonzero(file.frame_times >= pictures.origin_s)) - len(pictures.times)
    if lost > 0 and file.demuxer == "mov" and not pictures.damage.errors:
        pictures.damage.note(f"{lost} of the video's frames did not decode")
