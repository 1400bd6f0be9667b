"""Runs Whisper on the passages that hold a voice. A transcript is never prompted with what it should hold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.signals import SAMPLE_RATE
from pytest_vibevideo.media.speech.passages import Excerpt, excerpt_of
from pytest_vibevideo.media.speech.voice import Audio
from pytest_vibevideo.media.speech.word_times import timed_words
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.speech import Passage, Word

States = NDArray[np.float32]
"""The encoder's output for one passage. The language, the words and their times all come from it."""

_STATES_PER_S = 50
_FRAMES_PER_S = 100
_SAMPLED_STATES = 100
_PADDING = range(-40, 0)
"""The model expects the states of silence after those of speech."""
_FOREIGN, _PURE = 0.5, 0.98
_BATCH = 4
"""Writing a token costs little more for this many passages than for one."""
_PLAINLY = 0.75
"""Told the wrong language, Whisper translates. So above this probability its own choice stands."""
_TELLS_LANGUAGE_S = 1.2
"""A shorter utterance is often taken for another language."""
_TOKENS_PER_S = 14
"""Faster than anybody speaks: it ends a loop of repeated words."""
_NO_SPEECH, _UNLIKELY = 0.6, -1.0
"""Whisper's own thresholds for words that it made up."""


@dataclass(frozen=True)
class Encoded:
    passage: Passage
    utterances: Sequence[Span]
    states: States


def encode(model: Any, audio: Audio, utterances: Sequence[Span], groups: Sequence[Sequence[Span]]) -> Iterator[Encoded]:
    """Each group of the utterances is a passage, or two in two languages, since Whisper would translate the other."""

    def encoded(group: Sequence[Span]) -> Encoded:
        excerpt = excerpt_of(group, utterances, len(audio) / SAMPLE_RATE)
        states = encoder_states(model, excerpt.samples(audio))
        language, probability = next(iter(_languages(model, states)[0].items()))
        passage = Passage(
            start_s=excerpt.parts[0][0],
            end_s=excerpt.parts[-1][1],
            parts=excerpt.parts,
            speech_s=round(sum(end - start for start, end in group), 3),
            language=language,
            probability=round(probability, 3),
        )
        return Encoded(passage, group, states)

    for whole in map(encoded, groups):
        own, doubted = _by_language(model, whole)
        if own and doubted and (apart := encoded(doubted)).passage.language != whole.passage.language:
            yield from sorted([encoded(own), apart], key=lambda each: each.passage.start_s)
        else:
            yield whole


def encoder_states(model: Any, samples: Audio) -> States:
    from faster_whisper.audio import pad_or_trim

    return np.array(model.encode(pad_or_trim(model.feature_extractor(samples)[:, :-1])))


def _languages(model: Any, states: States) -> list[dict[str, float]]:
    """For each of a batch, the probability of every language, the likeliest first."""
    return [{token.strip("<|>"): odds for token, odds in one} for one in model.model.detect_language(_stored(states))]


def _by_language(model: Any, encoded: Encoded) -> tuple[list[Span], list[Span]]:
    """The utterances that sound like the passage's language, and the others. A short one goes with its nearest.

    A sample of the encoder's states is enough to raise the doubt. Encoding them apart then settles it.
    """
    passage, excerpt = encoded.passage, Excerpt(encoded.passage.parts)
    telling = [(start, end) for start, end in encoded.utterances if end - start >= _TELLS_LANGUAGE_S]
    if len(telling) < 2:
        return list(encoded.utterances), []
    bounds = [[_STATES_PER_S * excerpt.from_video(time_s) for time_s in span] for span in telling]
    places = [[*np.linspace(start, stop, _SAMPLED_STATES, dtype=int), *_PADDING] for start, stop in bounds]
    is_foreign = {
        span: odds[passage.language] < _FOREIGN and (passage.probability < _PURE or max(odds.values()) >= _PLAINLY)
        for span, odds in zip(telling, _languages(model, encoded.states[0, places]), strict=True)
    }
    groups: dict[bool, list[Span]] = {False: [], True: []}
    for span in encoded.utterances:
        nearest = min(telling, key=lambda other: max(other[0] - span[1], span[0] - other[1]))
        groups[is_foreign[nearest]].append(span)
    return groups[False], groups[True]


def transcribe(model: Any, passages: Iterator[Encoded], language: str) -> Iterator[tuple[Encoded, list[Word]]]:
    while batch := list(islice(passages, _BATCH)):
        tokenizers = [_tokenizer(model, encoded.passage, language) for encoded in batch]
        most_tokens = [round(10 + _TOKENS_PER_S * Excerpt(encoded.passage.parts).seconds) for encoded in batch]
        results = model.model.generate(
            _stored(np.concatenate([encoded.states for encoded in batch])),
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps] for tokenizer in tokenizers],
            beam_size=1,
            max_length=min(model.max_length, 2 * max(most_tokens)),  # CTranslate2 writes at most half of it
            suppress_tokens=[-1, *tokenizers[0].non_speech_tokens],
            return_scores=True,
            return_no_speech_prob=True,
        )
        for encoded, tokenizer, result, most in zip(batch, tokenizers, results, most_tokens, strict=True):
            tokens = [token for token in result.sequences_ids[0][:most] if token < tokenizer.eot]
            is_made_up = result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNLIKELY
            # For a note of music that passed as a voice, it writes a whole line of subtitle credits.
            is_too_long = len(tokens) > 2 + _TOKENS_PER_S * encoded.passage.speech_s
            is_heard = tokens and not is_made_up and not (is_too_long and encoded.passage.speech_s < 1)
            yield encoded, _words(model, tokenizer, encoded, tokens) if is_heard else []


def _words(model: Any, tokenizer: Any, encoded: Encoded, tokens: list[int]) -> list[Word]:
    # The first token is aligned with the very start, whatever sounds there. This one takes that place.
    lead_in = tokenizer.encode(" ...")
    excerpt = Excerpt(encoded.passage.parts)
    (aligned,) = model.model.align(
        _stored(encoded.states), tokenizer.sot_sequence, [lead_in + tokens], _frames(encoded.passage)
    )
    places, states = np.array(aligned.alignments).T
    starts_s = states[np.searchsorted(places, np.arange(len(tokens) + 1) + len(lead_in)).clip(max=len(states) - 1)]
    texts, groups = tokenizer.split_to_word_tokens(tokens)
    words, first = [], 0
    for text, group in zip(texts, groups, strict=True):
        stop = first + len(group)
        start_s, end_s = excerpt.to_video((starts_s[first] / _STATES_PER_S, starts_s[stop] / _STATES_PER_S))
        probability = float(np.mean(aligned.text_token_probs[len(lead_in) + first : len(lead_in) + stop]))
        words.append(Word(text=text, start_s=start_s, end_s=end_s, probability=round(probability, 3)))
        first = stop
    return timed_words(words, encoded.utterances)


def log_likelihood(model: Any, states: States, passage: Passage, language: str, text: str) -> float:
    """Of the text as the whole of what the passage says."""
    tokenizer = _tokenizer(model, passage, language)
    (aligned,) = model.model.align(_stored(states), tokenizer.sot_sequence, [tokenizer.encode(text)], _frames(passage))
    return sum(math.log(max(each, 1e-30)) for each in aligned.text_token_probs)


def _tokenizer(model: Any, passage: Passage, language: str) -> Any:
    from faster_whisper.tokenizer import Tokenizer

    if passage.probability >= _PLAINLY or language not in model.supported_languages:
        language = passage.language
    return Tokenizer(model.hf_tokenizer, True, task="transcribe", language=language)


def _frames(passage: Passage) -> int:
    return int(_FRAMES_PER_S * Excerpt(passage.parts).seconds)


def _stored(states: States) -> Any:
    from ctranslate2 import StorageView

    return StorageView.from_array(np.ascontiguousarray(states))
