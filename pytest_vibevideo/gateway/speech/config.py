"""Which engine speaks for the agents."""

import importlib.metadata
import importlib.util
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template

from pydantic import field_validator

from pytest_vibevideo.errors import InfrastructureError, InputError, install_command
from pytest_vibevideo.llm.keys import KeyEnv, read_keys
from pytest_vibevideo.llm.prices import AnyPrice, Price, find_price
from pytest_vibevideo.llm.providers import PROVIDERS, ApiBase
from pytest_vibevideo.userfiles import UserModel, slug

_ENGINES = {
    "espeak": "espeak",
    "e_speak": "espeak",
    "kokoro": "kokoro",
    "piper": "piper",
    "qwen3_tts": "dashscope/qwen3-tts-flash",
}
_USUAL_VOICES = {"dashscope": "Cherry", "openai": "alloy", "gemini": "Kore"}
_KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
_KOKORO_VOICES = {"en": "af_heart", "zh": "zf_xiaoxiao"}
_PIPER_VOICE = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")


class SpeechConfig(UserModel):
    """`[speech]` in the config."""

    engine: str = "espeak"
    """`espeak`, `kokoro`, `piper`, `qwen3-tts`, or a litellm speech model as `provider/model`."""
    voices: dict[str, str] = {}
    """By language, such as `en`. Kokoro and Piper leave a language without a voice to eSpeak NG."""
    folder: str | None = None
    """A copy of Kokoro's repository, in place of a download."""
    api_base: ApiBase | None = None
    key_env: KeyEnv | None = None

    @field_validator("engine")
    @classmethod
    def _is_known(cls, engine: str) -> str:
        if "/" not in engine and slug(engine) not in _ENGINES:
            raise ValueError(f"unknown engine {engine!r}; use espeak, kokoro, piper, qwen3-tts or provider/model")
        return _ENGINES.get(slug(engine), engine)


@dataclass(frozen=True)
class SpeechEngine:
    """An engine that is ready to speak. `SpeechEngine()` is eSpeak NG; `prepare_speech` makes the others."""

    engine: str = "espeak"
    voices: Mapping[str, str] = field(default_factory=dict)
    """By language, with `*` for all others."""
    files: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    """By language, what a local neural engine needs."""
    api_base: str | None = None
    key_env: str | None = None
    price: AnyPrice | None = None

    @property
    def is_local(self) -> bool:
        """A local engine costs nothing. For any other, a `price` of None makes the rollout's cost unknown."""
        return "/" not in self.engine

    @property
    def name(self) -> str:
        """For the rollout's conditions."""
        voices = ", ".join(f"{language}={voice}" for language, voice in sorted(self.voices.items()))
        engine = self.engine
        if engine == "espeak":
            engine = f"espeak-ng (espeakng-loader {importlib.metadata.version('espeakng-loader')})"
        return f"{engine} [{voices}]" if voices else engine


def prepare_speech(
    config: SpeechConfig, prices: Mapping[str, Price] | None = None, say: Callable[[str], None] = lambda _: None
) -> SpeechEngine:
    """Check the key and download the voices. Call it before any rollout starts."""
    voices = {language_code(language): voice for language, voice in config.voices.items()}
    if config.engine == "espeak":
        return SpeechEngine(voices=voices)
    if config.engine == "kokoro":
        return _kokoro(_KOKORO_VOICES | voices, config.folder, say)
    if config.engine == "piper":
        voices = {"en": "en_US-ljspeech-medium"} | voices
        return SpeechEngine("piper", voices, {language: (_piper_file(voice),) for language, voice in voices.items()})
    provider = config.engine.partition("/")[0]
    is_the_vendors = provider in PROVIDERS and (not config.api_base or config.engine in _ENGINES.values())
    key_env = config.key_env or (PROVIDERS[provider].key_env if is_the_vendors else None)
    if key_env is None:
        raise InputError(f"[speech]: set key_env to the variable that holds the key for {config.engine}.")
    read_keys(key_env)
    if provider in _USUAL_VOICES:
        voices.setdefault("*", _USUAL_VOICES[provider])
    elif not voices:
        raise InputError(f'[speech]: name a voice for {config.engine}, as in voices = {{ "*" = "NAME" }}.')
    return SpeechEngine(config.engine, voices, {}, config.api_base, key_env, find_price(config.engine, prices))


def write_tts_command(path: Path, gateway_url: str, token: str) -> None:
    """The program that agents call. It needs only python3."""
    source = Template(Path(__file__).with_name("tts").read_text(encoding="utf-8"))
    path.write_text(source.substitute(gateway=gateway_url, token=token), encoding="utf-8")
    path.chmod(0o755)


def language_code(text: str) -> str:
    """`zh` for `zh-CN`, `ZH` and `Chinese`."""
    code = re.split("[-_]", text.strip().lower())[0]
    return {"english": "en", "chinese": "zh", "mandarin": "zh", "cmn": "zh"}.get(code, code)


def _kokoro(voices: dict[str, str], folder: str | None, say: Callable[[str], None]) -> SpeechEngine:
    say_once = cache(say)

    def file(name: str) -> Path:
        if folder is None:
            return _hub_file(_KOKORO, name, say_once)
        if not (path := Path(folder, name)).is_file():
            raise InputError(f"[speech]: there is no {path}. The folder must be a copy of {_KOKORO}.")
        return path

    if others := voices.keys() - _KOKORO_VOICES.keys():
        raise InputError(f"[speech]: Kokoro speaks en and zh here, not {min(others)}.")
    # The small files first, so that the model is not fetched in vain.
    voice_files = {language: file(f"voices/{voice}.bin") for language, voice in voices.items()}
    shared = file("onnx/model.onnx"), file("tokenizer.json")
    return SpeechEngine("kokoro", voices, {language: (*shared, voice) for language, voice in voice_files.items()})


def _hub_file(repository: str, name: str, say: Callable[[str], None] = lambda _: None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    say(f"Downloading the voice model {repository}, once")
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as fault:  # the hub's client raises its HTTP library's errors beside its own
        raise InfrastructureError(
            f"{name} could not be downloaded from {repository} ({type(fault).__name__})."
        ) from fault


def _piper_file(voice: str) -> Path:
    if not (match := _PIPER_VOICE.fullmatch(voice)):
        raise InputError(f"[speech]: {voice!r} is not the name of a Piper voice, such as en_US-ljspeech-medium.")
    if importlib.util.find_spec("piper") is None:
        raise InputError(f"[speech]: Piper is not installed. Run: {install_command('piper')}")
    name = f"{match[2]}/{match[1]}/{match[3]}/{match[4]}/{voice}.onnx"
    _hub_file("rhasspy/piper-voices", f"{name}.json")
    return _hub_file("rhasspy/piper-voices", name)
