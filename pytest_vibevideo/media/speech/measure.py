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
from pytest_vibevideo.media.speech.passages import Excerpt, grouped
from pytest_vibevideo.media.speech.voice import MODEL, PASSAGE_S, Audio, other_sounds, utterances, voice_spans
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.speech import Languages, Passage, Transcript, Voice, Word

_METHOD = 4
"""It is in the files' names. Raise it with any change to what is heard."""
_KEPT_PASSAGES = 8
_HOLDS_A_WORD_S = 0.8

_Heard = list[tuple[Passage, list[Word]]]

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
    with running("Speech recognition"):
        audio = load_audio(folder / "signals")
        spans = () if audio is None else find(audio)

        def listen(groups: Sequence[Sequence[Span]]) -> _Heard:
            heard: _Heard = []
            if audio is not None and groups:
                model = models.load(name)
                encodings = _until(stop, whisper.encode(model, audio, spans, groups))
                for encoded, words in whisper.transcribe(model, encodings, language):
                    _remember((folder, name, encoded.passage), encoded.states)
                    heard.append((encoded.passage, words))
            return heard

        tried = grouped(spans)
        heard = listen(tried)
        passages = tuple(passage for passage, _ in heard)  # later ones repeat their speech, which must count once
        # Whisper sometimes skips a sentence, or stops after the first. In a shorter passage it hears the rest.
        for longest_s in (PASSAGE_S / 2, PASSAGE_S / 4) if kind == "transcript" else ():
            groups = [group for group in grouped(_without_words(spans, heard), longest_s) if group not in tried]
            tried += groups
            heard += listen(groups)
    found = Transcript(model=name, language=language, words=tuple(_in_order(heard)), passages=passages)
    found.write(path)
    return found


def _without_words(spans: Sequence[Span], heard: _Heard) -> list[Span]:
    words = [word for _, words in heard for word in words]
    long = ((start, end) for start, end in spans if end - start >= _HOLDS_A_WORD_S)
    return [(start, end) for start, end in long if not any(word.start_s < end and start < word.end_s for word in words)]


def _in_order(heard: _Heard) -> list[Word]:
    """Passages can interleave, and the words within a part keep their order."""
    edges = sorted(edge for passage, _ in heard for part in passage.parts for edge in part)
    words = (word for _, words in heard for word in words)
    return sorted(words, key=lambda word: bisect_right(edges, (word.start_s + word.end_s) / 2))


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
