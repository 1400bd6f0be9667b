"""Speech from a provider, through litellm."""

import io

from pytest_vibevideo.gateway.speech.config import SpeechEngine
from pytest_vibevideo.gateway.speech.local import as_wav
from pytest_vibevideo.llm.errors import ProviderError, error_of_litellm
from pytest_vibevideo.llm.offline_litellm import load_litellm
from pytest_vibevideo.records.calls import Call

_TIMEOUT_S = 120


def synthesize(speech: SpeechEngine, text: str, voice: str, key: str, call: Call) -> bytes | ProviderError:
    """A WAV, whose cost goes into `call`. It blocks."""
    import av

    litellm = load_litellm()
    try:
        reply = litellm.speech(
            model=speech.engine,
            input=text,
            voice=voice,
            api_key=key,
            api_base=speech.api_base,
            timeout=_TIMEOUT_S,
            max_retries=0,
        )
    except Exception as fault:  # noqa: BLE001 - litellm's speech errors have no common base
        return error_of_litellm(fault)
    rate = speech.price.characters if speech.price else None
    call.http_status, call.metered = 200, True
    call.characters = getattr(reply, "hidden_params", {}).get("billed_characters") or len(text)
    call.cost_usd = None if rate is None else call.characters * rate / 1e6
    try:
        return _decoded(reply.content)
    except (av.FFmpegError, IndexError):
        return ProviderError("temporary", "The reply is not audio.", may_be_billed=True)


def _decoded(audio: bytes) -> bytes:
    """Providers differ in the formats they offer, and a streamed WAV's header does not hold its length."""
    import av

    with av.open(io.BytesIO(audio), "r") as container:
        stream = container.streams.audio[0]
        resampler = av.AudioResampler("s16", "mono", stream.codec_context.sample_rate)
        frames = [mono for frame in (*container.decode(stream), None) for mono in resampler.resample(frame)]
        return as_wav(b"".join(frame.to_ndarray().tobytes() for frame in frames), stream.codec_context.sample_rate)
