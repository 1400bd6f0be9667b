"""H.264 and AAC in an MP4, with the settings that the delivery names."""

from pathlib import Path

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from .brief import Brief
from .picture import Painter
from .script import Card
from .sound import RATE, mix

_BT709 = 1
_AUDIO_KBPS = 128
_QUICK_AAC = {"aac_coder": "fast", "aac_is": "0", "aac_pns": "0", "aac_tns": "0"}
# x264 declares the lowest profile that covers the tools in use, and its fastest preset uses none of these.
_PROFILE_TOOLS = {"high": ["8x8dct=1"], "main": ["cabac=1"]}


def encode(brief: Brief, cards: list[Card], path: Path) -> None:
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        video = _add_video(container, brief)
        audio = _add_audio(container, brief) if brief.has_audio else None
        painter = Painter(brief, str(video.codec_context.pix_fmt))
        samples = 0
        for card in cards:
            if audio:
                sound = av.AudioFrame.from_ndarray(mix(brief, card)[None], format="fltp", layout="mono")
                sound.sample_rate, sound.pts = RATE, samples
                samples += sound.samples
                container.mux(audio.encode(sound))
            for frame in painter.paint(card):
                container.mux(video.encode(frame))
        container.mux(video.encode())
        if audio:
            container.mux(audio.encode())


def _add_video(container: OutputContainer, brief: Brief) -> av.VideoStream:
    delivery = brief.delivery
    tools = _PROFILE_TOOLS.get(delivery.get("profile", "high").lower(), [])
    settings = ["sar=1/1", *tools, *_rate_control(brief)]
    stream = container.add_stream("libx264", brief.fps, {"preset": "ultrafast", "x264-params": ":".join(settings)})
    codec = stream.codec_context
    codec.width, codec.height = delivery["width"], delivery["height"]
    # 4:2:0 cannot hold an odd size.
    full_chroma = codec.width % 2 or codec.height % 2 or delivery.get("pixel_format") == "yuv444p"
    codec.pix_fmt = "yuv444p" if full_chroma else "yuv420p"
    codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
    codec.color_range = ColorRange.MPEG
    codec.thread_type, codec.thread_count = "FRAME", 2
    return stream


def _rate_control(brief: Brief) -> list[str]:
    """Rates are in kbit/s. A second can hold the maximum rate plus the buffer, so ceilings leave room for both."""
    delivery = brief.delivery
    low, high = (1000 * mbps for mbps in delivery.get("mean_mbps", (0, 0)))
    ceilings = [
        high,
        1000 * delivery.get("max_peak_mbps", 0),
        8000 * delivery.get("max_file_mb", 0) / brief.seconds(brief.frame_count),
    ]
    if not any(ceilings):
        return ["qp=22"]  # a fixed quantizer skips the analysis that crf needs
    ceiling = min(filter(None, ceilings))
    rate = round(max(ceiling / 10, 0.75 * ceiling - _AUDIO_KBPS * brief.has_audio, min(1.1 * low, (low + high) / 2)))
    limits = [f"vbv-maxrate={rate}", f"vbv-bufsize={rate // 4 + 1}"]
    # Cards compress so well that only padding reaches a minimum rate.
    return [f"bitrate={rate}", "filler=1", *limits] if low else ["crf=21", *limits]


def _add_audio(container: OutputContainer, brief: Brief) -> av.AudioStream:
    rate: int = brief.delivery.get("audio_sample_rate", 48000)
    stream = container.add_stream("aac", rate, _QUICK_AAC)
    stream.codec_context.layout = f"{brief.delivery.get('audio_channels', 2)}c"
    stream.codec_context.bit_rate = 1000 * _AUDIO_KBPS
    return stream
