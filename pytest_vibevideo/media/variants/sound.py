"""A video's sound, moved in time and encoded again."""

import tempfile
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.sound import timed_blocks
from pytest_vibevideo.media.source import Damage, decoded, open_video, played
from pytest_vibevideo.media.variants.picture import opened_pictures
from pytest_vibevideo.records.scan import Scan

_BLOCK_SAMPLES = 65_536
_BITS_A_CHANNEL = 96_000


def write_sound(target: Path, like: Scan, source: Path, facts: Scan, *, delay_s: float, looped: bool) -> None:
    """The sound of `source`, whose scan is `facts`, as long as the video `like` and in that one's rate and channels.

    With `looped`, it starts again where the picture of `source` ends. Otherwise silence fills the delay.
    """
    audio = like.audio or facts.audio
    assert audio, "the source has sound"
    rate = audio.sample_rate if audio.sample_rate in (av.Codec("aac", "w").audio_rates or ()) else 48_000
    channels = min(2, audio.channels)
    layout = ("mono", "stereo")[channels - 1]
    # An hour of sound does not belong in memory.
    with tempfile.TemporaryFile() as file, av.open(f"file:{target}", "w", format="mp4") as output:
        samples = np.memmap(file, np.float32, "w+", shape=(channels, max(1, round(facts.duration_s * rate))))
        _decode_into(samples, source, rate, layout)
        stream = output.add_stream("aac", rate, layout=layout, options={"aac_coder": "fast"})
        stream.codec_context.bit_rate = _BITS_A_CHANNEL * channels
        total = max(1, round(like.duration_s * rate))
        for start in range(0, total, _BLOCK_SAMPLES):
            places = np.arange(start, min(total, start + _BLOCK_SAMPLES)) - round(delay_s * rate)
            block = np.asarray(samples).take(places, axis=1, mode="wrap") * (looped | (places >= 0))
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", layout)
            frame.sample_rate, frame.pts = rate, start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def _decode_into(samples: NDArray[np.float32], video: Path, rate: int, layout: str) -> None:
    """The first of the `samples` plays with the first frame."""
    with opened_pictures(video) as pictures:
        origin_s = pictures.origin_s
    with open_video(video) as container:
        stream = played(container.streams.audio)
        assert stream
        for time_s, block in timed_blocks(decoded(container, stream, Damage()), float(stream.time_base or 0), origin_s):
            resampler, start = av.AudioResampler("fltp", layout, rate), round(time_s * rate)
            for part in resampler.resample(block) + resampler.resample(None):
                heard, room = part.to_ndarray()[:, max(0, -start) :], samples[:, max(0, start) :]
                room[:, : heard.shape[1]] = np.nan_to_num(heard[:, : room.shape[1]], posinf=0, neginf=0)
                start += part.samples
