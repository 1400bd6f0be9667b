"""What the packets show without decoding. Limits are met, and the judges' samples planned, before the costly part."""

from array import array
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream
from numpy.typing import NDArray

from pytest_vibevideo.media import limits
from pytest_vibevideo.media.limits import UnplayableVideo, refuse_over
from pytest_vibevideo.media.source import Damage, open_video, packets, picture_streams, played
from pytest_vibevideo.media.timing import Timing, measure_timing, peak_bits_per_second

ENDS_EARLY = "the file ends early"


@dataclass(frozen=True)
class Track:
    index: int
    codec: str
    bytes: int
    packets: int
    copyable: bool
    """Its packets, put into a new MP4 as they are, would play the same."""

    @property
    def stored_bytes(self) -> int:
        """The most that it takes in an MP4, with its share of the index."""
        return self.bytes + 40 * self.packets + 4096


@dataclass(frozen=True)
class PacketIndex:
    path: Path
    file_bytes: int
    demuxer: str
    """FFmpeg's name for the format: `mov` reads MP4 too."""
    video_streams: int
    video: Track
    audio: Track | None
    frame_times: NDArray[np.float64]
    """When the packets say that frames are shown, on the file's clock."""
    expected: Timing
    """The timing if every packet decodes. Good for planning, and never reported."""
    peak_bitrate_bps: float
    errors: tuple[str, ...]


class _StreamPackets:
    """The times and sizes of one stream's packets."""

    def __init__(self, stream: av.VideoStream | av.AudioStream, most_packets: int, unit: str) -> None:
        self.stream = stream
        self.tick = float(stream.time_base or 0)
        self.shown, self.sent, self.sizes = array("d"), array("d"), array("q")
        self.last_duration = 0.0
        self.untimed = False
        self._limit = most_packets, unit
        refuse_over(most_packets, len(stream.index_entries), unit)

    def add(self, packet: "av.Packet[Stream]") -> None:
        pts, dts = packet.pts, packet.dts
        if pts is not None and dts is not None and pts >= dts:
            sent, shown = dts * self.tick, pts * self.tick
        else:
            self.untimed = True
            known = dts if pts is None else pts
            following = self.sent[-1] + self.last_duration if self.sent else 0.0
            sent = shown = following if known is None else known * self.tick
        self.last_duration = (packet.duration or 0) * self.tick
        self.sent.append(sent)
        self.sizes.append(packet.size)
        if not packet.is_discard:
            self.shown.append(shown)
        if len(self.sent) > self._limit[0]:
            refuse_over(self._limit[0], len(self.sent), self._limit[1])

    def track(self, suits_mp4: bool) -> Track:
        in_order = not self.untimed and bool((np.diff(self.sent) > 0).all())
        codec = self.stream.codec_context.codec.canonical_name
        return Track(self.stream.index, codec, sum(self.sizes), len(self.sizes), suits_mp4 and in_order)


def index_packets(path: Path) -> PacketIndex:
    file_bytes = path.stat().st_size
    if not path.is_file():
        raise OSError(f"{path} is not a regular file")
    if not file_bytes:
        raise UnplayableVideo("the file is empty")
    refuse_over(limits.FILE_BYTES, file_bytes, "bytes")
    damage = Damage()
    with open_video(path) as container:
        video, audio = _choose_streams(container, damage)
        demuxer = container.format.name.partition(",")[0]
        is_mp4_family = demuxer == "mov"
        pictures = _StreamPackets(video, limits.FRAMES, "frames")
        sounds = _StreamPackets(audio, limits.AUDIO_PACKETS, "audio packets") if audio else None
        by_index = {collected.stream.index: collected for collected in (pictures, sounds) if collected}
        for packet in packets(container, [collected.stream for collected in by_index.values()], damage):
            by_index[packet.stream_index].add(packet)
        if is_mp4_family and any(_ends_past(stream, file_bytes) for stream in container.streams):
            damage.note(ENDS_EARLY)
        if not pictures.shown:
            raise UnplayableVideo("the video stream has no frames")
        times = np.sort(pictures.shown)
        expected = measure_timing(times - times[0], pictures.tick, pictures.last_duration)
        refuse_over(limits.SECONDS, expected.duration_s, "seconds")
        refuse_over(
            limits.TOTAL_PIXELS,
            len(pictures.sent) * video.codec_context.width * video.codec_context.height,
            "pixels in all frames",
        )
        sound_track = None
        if audio and sounds and sounds.shown:
            reach = max(max(sounds.shown) - times[0], times[0] - min(sounds.shown))
            refuse_over(limits.SECONDS, reach, "seconds of audio")
            sound_track = sounds.track(is_mp4_family and audio.name == "aac" and audio.codec_context.channels <= 2)
        all_shown = len(pictures.shown) == len(pictures.sent)
        return PacketIndex(
            path=path,
            file_bytes=file_bytes,
            demuxer=demuxer,
            video_streams=len(picture_streams(container)),
            video=pictures.track(is_mp4_family and video.name in ("h264", "hevc") and all_shown),
            audio=sound_track,
            frame_times=times,
            expected=expected,
            peak_bitrate_bps=peak_bits_per_second(
                np.concatenate([collected.sent for collected in by_index.values()]),
                np.concatenate([collected.sizes for collected in by_index.values()]),
            ),
            errors=tuple(damage.errors),
        )


def _choose_streams(container: InputContainer, damage: Damage) -> tuple[av.VideoStream, av.AudioStream | None]:
    video, audio = played(picture_streams(container)), played(container.streams.audio)
    if video is None:
        raise UnplayableVideo("the file has no video stream")
    if not video.codec_context:
        raise UnplayableVideo("the video's codec is unknown")
    refuse_over(limits.PIXELS, video.codec_context.width * video.codec_context.height, "pixels in a frame")
    if audio and not audio.codec_context:
        damage.note("the audio's codec is unknown")
        return video, None
    if audio:
        refuse_over(limits.AUDIO_CHANNELS, audio.codec_context.channels, "audio channels")
        refuse_over(limits.AUDIO_SAMPLE_RATE, audio.codec_context.sample_rate, "audio samples a second")
    return video, audio


def _ends_past(stream: Stream, file_bytes: int) -> bool:
    """A cut between two packets leaves no broken packet: only the index shows it."""
    entries = stream.index_entries
    return len(entries) > 0 and entries[len(entries) - 1].pos + entries[len(entries) - 1].size > file_bytes
