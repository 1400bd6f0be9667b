"""Writing drawn frames and mono sound as H.264 and AAC in an MP4."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av
import cv2

from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import FPS
from pytest_vibevideo.families.kit.synthesis import RATE, Samples

_BT709, _BT601 = 1, 6


@dataclass(frozen=True)
class Encoder:
    crf: int = 22
    claims_bt709: bool = False
    """The colours are converted by BT.601 all the same. Many real pipelines do this, and it shifts the hues."""

    def write(self, path: Path, seconds: float, draw: Callable[[float], Canvas], sound: Samples | None = None) -> None:
        """`draw` gives the frame at a time."""
        with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            # One thread, so that the same frames give the same bytes.
            options = {"preset": "ultrafast", "crf": str(self.crf), "threads": "1", "x264-params": "deblock=1"}
            video = container.add_stream("libx264", FPS, options)
            video.codec_context.height, video.codec_context.width = draw(0).pixels.shape[:2]
            video.codec_context.colorspace = _BT709 if self.claims_bt709 else _BT601
            if sound is not None:
                audio = container.add_stream("aac", RATE, {"aac_coder": "fast", "b": "80k"}, layout="mono")
                block = av.AudioFrame.from_ndarray(sound[None], format="fltp", layout="mono")
                block.sample_rate, block.pts = RATE, 0
                container.mux([*audio.encode(block), *audio.encode()])
            for index in range(round(seconds * FPS)):
                planes = cv2.cvtColor(draw(index / FPS).pixels, cv2.COLOR_RGB2YUV_I420).astype("uint8", copy=False)
                frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
                frame.pts = index
                container.mux(video.encode(frame))
            container.mux(video.encode())
