"""The picture and the sound of a proxy, each encoded to a size that is known beforehand."""

import math
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.video.frame import PictureType

from pytest_vibevideo.media.graphs import FilterChain
from pytest_vibevideo.media.pictures import Display
from pytest_vibevideo.media.sampling import fit
from pytest_vibevideo.media.signals import SAMPLE_RATE
from pytest_vibevideo.media.stills import scale_filters

_BUFFER_SHARE = 0.1
_ROUNDING_S = 1e-6
_SOUND_BLOCK = 1024  # one AAC packet
MOST_SOUND_BPS = 48_000
_QUICK_AAC = {"aac_coder": "fast", "aac_tns": "0", "aac_pns": "0"}


class ProxyPicture:
    """H.264 at a low, even rate: each frame is whatever was on screen at its time."""

    def __init__(
        self, path: Path, first: av.VideoFrame, display: Display, edge: int, fps: float, seconds: float, budget: float
    ) -> None:
        self.path = path
        self._fps, self._due, self._written = Fraction(fps), 0, 0
        self._most_frames = max(1, math.ceil(seconds * fps - _ROUNDING_S))
        self._chain = FilterChain(first, scale_filters(display, edge))
        self._output = av.open(f"file:{path}", "w", format="mp4")
        # The stream cannot outgrow its rate times its length, plus one buffer.
        buffer = 8 * budget * _BUFFER_SHARE
        rate = 8 * budget * (1 - _BUFFER_SHARE) * fps / self._most_frames
        options = {"preset": "ultrafast", "crf": "25", "maxrate": str(int(rate)), "bufsize": str(int(buffer))}
        options["x264-params"] = "cabac=1:deblock=0,0"
        self._stream = stream = self._output.add_stream("libx264", self._fps, options=options)
        stream.codec_context.width, stream.codec_context.height = fit(display.width, display.height, edge)
        stream.codec_context.colorspace = first.colorspace
        stream.codec_context.color_range = first.color_range
        stream.codec_context.thread_count = 1
        self._picture: av.VideoFrame | None = None
        self._scaled = first

    def count_due(self, until_s: float) -> int:
        """How many of the proxy's frames fall before `until_s` and have not been met yet."""
        before = self._due
        self._due = min(self._most_frames, max(before, 1, math.ceil((until_s - _ROUNDING_S) * float(self._fps))))
        return self._due - before

    def write(self, picture: av.VideoFrame, copies: int) -> None:
        if picture is not self._picture:
            self._picture, self._scaled = picture, self._chain.one(picture)
        for _ in range(copies):
            frame = self._scaled
            frame.pts, frame.time_base, frame.duration = self._written, 1 / self._fps, 1
            frame.pict_type = PictureType.NONE
            self._output.mux(self._stream.encode(frame))
            self._written += 1

    def finish(self) -> None:
        self._output.mux(self._stream.encode(None))
        self.close()

    def close(self) -> None:
        self._output.close()


def encode_sound(path: Path, mono: BinaryIO, seconds: float, budget: float) -> None:
    """AAC from the scan's mono samples, cut or padded with silence to `seconds`."""
    mono.seek(0)
    with av.open(f"file:{path}", "w", format="mp4") as output:
        stream = output.add_stream("aac", SAMPLE_RATE, layout="mono", options=_QUICK_AAC)
        stream.codec_context.bit_rate = int(min(MOST_SOUND_BPS, 8 * budget / seconds))
        for start in range(0, math.ceil(seconds * SAMPLE_RATE), _SOUND_BLOCK):
            samples = np.frombuffer(mono.read(2 * _SOUND_BLOCK).ljust(2 * _SOUND_BLOCK, b"\0"), "<i2")
            frame = av.AudioFrame.from_ndarray(samples[None] / np.float32(32768), "fltp", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
