"""Small video files for tests, made with PyAV alone."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

Picture = Callable[[float], np.ndarray]
"""From a time in seconds to RGB bytes: (height, width, 3), or anything that broadcasts to it, such as one colour."""

Sound = Callable[[np.ndarray], np.ndarray]
"""From sample times in seconds to samples between -1 and 1: (samples,) or (channels, samples)."""


def tone(hertz: float = 440, level: float = 0.25) -> Sound:
    return lambda times: level * np.sin(2 * np.pi * hertz * times)


def moving_bar(width: int, height: int) -> Picture:
    """A bright bar that crosses a blue ground every two seconds: never black, never frozen."""

    def picture(time: float) -> np.ndarray:
        row = np.full((1, width, 3), (40, 70, 130), np.uint8)
        row[0, : max(1, width // 8)] = (250, 220, 90)
        return np.broadcast_to(np.roll(row, int(time * width / 2), axis=1), (height, width, 3))

    return picture


def make_clip(
    path: Path,
    *,
    width: int = 320,
    height: int = 180,
    fps: float | Fraction = 30,
    seconds: float = 2,
    audio: bool = True,
    picture: Picture | None = None,
    sound: Sound | None = None,
    frame_times: Sequence[float] | None = None,
    audio_seconds: float | None = None,
    audio_start: float = 0,
    sample_rate: int = 48000,
    layout: str = "stereo",
    codec: str = "libx264",
    audio_codec: str = "aac",
    pixel_format: str = "yuv420p",
    codec_options: dict[str, str] | None = None,
    rotation: int = 0,
    pixel_aspect: Fraction | None = None,
    container: str = "mp4",
    faststart: bool = True,
    title: str | None = None,
) -> Path:
    """By default H.264 and AAC in an MP4: a moving bar and a tone. `frame_times` replaces `fps` and `seconds`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rate = Fraction(fps).limit_denominator(1001)
    tick = 1 / rate if frame_times is None else Fraction(1, 90000)
    if frame_times is None:
        frame_times = [float(index / rate) for index in range(round(seconds * rate))]
    picture = picture or moving_bar(width, height)
    with av.open(str(path), "w", format=container, options={"movflags": "faststart"} if faststart else {}) as out:
        defaults = {"preset": "ultrafast", "crf": "18", "threads": "1"} if codec.startswith("libx264") else {}
        video = out.add_stream(codec, rate, options=defaults | (codec_options or {}))
        video.codec_context.width, video.codec_context.height, video.codec_context.pix_fmt = width, height, pixel_format
        video.time_base = video.codec_context.time_base = tick
        if rotation:
            video.set_display_rotation(rotation)
        if pixel_aspect:
            video.codec_context.sample_aspect_ratio = pixel_aspect
        if title:
            out.metadata["title"] = video.metadata["title"] = video.metadata["handler_name"] = title
        packets = []
        if audio:
            track = out.add_stream(audio_codec, sample_rate, layout=layout)
            if audio_codec == "aac":
                track.codec_context.options = {"aac_coder": "fast"}
            length = seconds if audio_seconds is None else audio_seconds
            for frame in _sound_frames(sound or tone(), audio_start, length, sample_rate, layout):
                packets += track.encode(frame)
            packets += track.encode(None)
        for time in frame_times:
            pixels = np.ascontiguousarray(np.broadcast_to(picture(time), (height, width, 3)), np.uint8)
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = round(time / tick), tick
            packets += video.encode(frame)
        packets += video.encode(None)
        out.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _sound_frames(sound: Sound, start: float, seconds: float, rate: int, layout: str) -> Iterator[av.AudioFrame]:
    first = round(start * rate)
    times = (first + np.arange(round(seconds * rate))) / rate
    samples = np.broadcast_to(sound(times), (av.AudioLayout(layout).nb_channels, len(times)))
    for offset in range(0, len(times), rate):
        block = np.ascontiguousarray(samples[:, offset : offset + rate], np.float32)
        frame = av.AudioFrame.from_ndarray(block, format="fltp", layout=layout)
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), first + offset
        yield frame
