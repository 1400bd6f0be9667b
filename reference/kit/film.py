"""A film, and its encoding as H.264 and AAC in an MP4."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
from av.video.reformatter import ColorRange

from .canvas import Canvas
from .screen import Screen
from .sound import RATE, Mix

_BT709 = 1
# The fastest preset, with the two tools back on that flat colour gains most from.
_X264 = {"preset": "ultrafast", "x264-params": "qp=17:cabac=1:8x8dct=1:keyint=300:sar=1/1"}


@dataclass(frozen=True)
class Film:
    seconds: float
    ground: Callable[[Canvas], None]
    """Draws what lies under every frame."""
    draw: Callable[[Canvas, float], None]
    """Draws the rest of the frame at a time."""
    cues: Sequence[tuple[float, str]]
    """The timing sheet."""
    sound: Mix | None = None

    def encode(self, path: Path, width: int, height: int, fps: int) -> None:
        ground = Canvas()
        self.ground(ground)
        screen = Screen(ground.flattened((0, 0, width, height)))
        with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            video = container.add_stream("libx264", fps, _X264)
            video.width, video.height, video.pix_fmt = width, height, "yuv420p"
            codec = video.codec_context
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = ColorRange.MPEG
            codec.thread_type, codec.thread_count = "FRAME", 2  # it encodes while the next frame is drawn
            if self.sound:
                audio = container.add_stream("aac", RATE, {"aac_coder": "fast", "b": "192k"})
                sound = av.AudioFrame.from_ndarray(self.sound.samples, format="fltp", layout="stereo")
                sound.sample_rate, sound.pts = RATE, 0
                container.mux([*audio.encode(sound), *audio.encode()])
            for index in range(round(self.seconds * fps)):
                canvas = Canvas()
                self.draw(canvas, index / fps)
                frame = screen.show(canvas.marks)
                frame.pts = index
                container.mux(video.encode(frame))
            container.mux(video.encode())
