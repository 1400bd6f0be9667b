"""The speech measurements of one video. Each is made on first use and kept in its folder.

`folder` holds the scan's `signals`. All these functions raise ModelError when they cannot measure.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event

from pytest_vibevideo.files import content_key
from pytest_vibevideo.media.inference import running
from pytest_vibevideo.media.signals import load_audio
from pytest_vibevideo.media.speech import models, whisper
from pytest_vibevideo.media.speech.passages import Excerpt
from pytest_vibevideo.media.speech.voice import MODEL, Audio, other_sounds, utterances, voice_spans
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.speech import Languages, Passage, Transcript, Voice

_METHOD = 4
"""It is in the files' names. Raise it with any change to what is heard."""
_KEPT_PASSAGES = 8

_recent_states: dict[tuple[Path, str, Passage], whisper.States] = {}
"""Encoding a passage costs as much as scoring eight texts, and a misheard phrase is scored against it."""


def voice(folder: Path) -> Voice:
    path = _path(folder, "voice", MODEL)
    if (found := Voice.read_if_there(path)) is None:
        with running("Voice detection"):
            audio = load_audio(folder / "signals")
            found = Voice(model=MODEL, spans=())
            if audio is not None and audio.any() and (spans := voice_spans(audio)):
                found = Voice(model=MODEL, spans=tuple(spans), utterances=tuple(utterances(audio)))
        found.write(path)
    return found


def transcript(folder: Path, language: str, stop: Event | None = None) -> Transcript:
    """Without a voice, no model is loaded. Setting `stop` makes it raise after the passage at hand."""
    heard = voice(folder)
    return _transcribed(folder, "transcript", language, lambda _: heard.utterances, stop)


def languages(folder: Path, language: str) -> Languages:
    """They are found while transcribing, and `language` has no say in them."""
    heard = transcript(folder, language)
    return Languages(model=heard.model, passages=heard.passages)


def lyrics(folder: Path, language: str) -> Transcript:
    """What Whisper makes of the sounds that are not speech. Of music without words, it may make some up."""
    speech = voice(folder).spans
    return _transcribed(folder, "lyrics", language, lambda audio: other_sounds(audio, speech))


def log_likelihoods(folder: Path, language: str, passage: Passage, texts: Sequence[str]) -> list[float]:
    """Of each text as the whole of what the passage says. These are not stored."""
    with running("Speech recognition"):
        model, key = models.load(name := models.chosen()), (folder, name, passage)
        if (states := _recent_states.get(key)) is None:
            audio = load_audio(folder / "signals")
            assert audio is not None
            _remember(key, states := whisper.encoder_states(model, Excerpt(passage.parts).samples(audio)))
        return [whisper.log_likelihood(model, states, passage, language, text) for text in texts]


def _transcribed(
    folder: Path, kind: str, language: str, find: Callable[[Audio], Sequence[Span]], stop: Event | None = None
) -> Transcript:
    name = models.chosen()
    path = _path(folder, f"{kind}-{language}", name)
    if stored := Transcript.read_if_there(path):
        return stored
    passages, words = [], []
    with running("Speech recognition"):
        audio = load_audio(folder / "signals")
        if audio is not None and (spans := find(audio)):
            model = models.load(name)
            for encoded, heard in whisper.transcribe(
                model, _until(stop, whisper.encode(model, audio, spans)), language
            ):
                _remember((folder, name, encoded.passage), encoded.states)
                passages.append(encoded.passage)
                words += heard
    # Passages in two languages can interleave.
    starts = sorted(start for passage in passages for start, _ in passage.parts)
    words.sort(key=lambda word: bisect_right(starts, (word.start_s + word.end_s) / 2))
    found = Transcript(model=name, language=language, words=tuple(words), passages=tuple(passages))
    found.write(path)
    return found


def _until(stop: Event | None, passages: Iterator[whisper.Encoded]) -> Iterator[whisper.Encoded]:
    for passage in passages:
        if stop and stop.is_set():
            raise CancelledError
        yield passage


def _remember(key: tuple[Path, str, Passage], states: whisper.States) -> None:
    _recent_states[key] = states
    if len(_recent_states) > _KEPT_PASSAGES:
        del _recent_states[next(iter(_recent_states))]


def _path(folder: Path, kind: str, model: str) -> Path:
    return folder / "speech" / f"{kind}-{content_key(model, _METHOD)[:8]}.json"
