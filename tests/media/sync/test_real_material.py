"""Sync where sounds and events cannot be paired one by one, as in most real videos."""

from types import SimpleNamespace

import numpy as np
import pytest

from pytest_vibevideo.media.answers import NotMeasurableError
from pytest_vibevideo.media.matching.captions import cues, pair_up
from pytest_vibevideo.media.matching.phrases import spoken_terms
from pytest_vibevideo.media.questions.sync import in_sync, sync_figure
from pytest_vibevideo.media.sync.correlation import sentences_at_events
from pytest_vibevideo.media.sync.events import Events
from pytest_vibevideo.media.sync.measure import event_sync, sentence_sync
from pytest_vibevideo.records.speech import Transcript, Voice, Word
from pytest_vibevideo.records.sync import Sync
from pytest_vibevideo.records.text import Line
from tests.support.clips import make_clip
from tests.support.sync_clips import cuts, evidence_of, hits

JOLTS = np.array([2.3, 5.1, 6.4, 9.8, 12.2, 14.9, 16.1])


def restless(time):
    """Stripes that never rest, and change their speed at a stroke at each of JOLTS."""
    knots = np.concatenate([[0], JOLTS, [99]])
    travelled = np.cumsum([0, *(np.diff(knots) * np.resize([2.0, 5.0], len(knots) - 1))])
    return (128 + 100 * np.sin(np.arange(128) / 4 + np.interp(time, knots, travelled)))[None, :, None]


@pytest.mark.slow
@pytest.mark.parametrize("offset_s", [0, -0.2])
def test_loud_sounds_meet_jolts_in_a_picture_that_never_rests(tmp_path, offset_s):
    clip = make_clip(
        tmp_path / "v.mp4", width=128, height=72, seconds=18, picture=restless, sound=hits(JOLTS + offset_s)
    )
    assert event_sync(evidence_of(clip).folder).offset_ms == pytest.approx(1000 * offset_s, abs=50)


@pytest.mark.slow
def test_sentences_start_at_cuts(tmp_path):
    clip = make_clip(tmp_path / "v.mp4", width=128, height=72, seconds=18, picture=cuts(JOLTS), audio=False)
    folder = evidence_of(clip).folder
    late = sentence_sync(folder, tuple((time + 0.5, time + 1.2) for time in JOLTS))
    assert (late.basis, late.offset_ms) == ("narration", pytest.approx(500, abs=40))
    assert not in_sync(late, 300)
    assert sentence_sync(folder, tuple((time, time + 0.7) for time in (0.9, 3.9, 5.6, 8.1, 10.5, 13.6, 16.9))) is None


def test_sentences_that_fit_the_start_and_the_end_of_short_moves_get_the_offset_between():
    starts_s = 3.0 * np.arange(1, 16) + np.random.default_rng(0).uniform(-1, 1, 15)
    utterances = tuple((start_s, start_s + 0.5) for start_s in starts_s)

    def figure(move_s):
        kinds = [Events(starts_s - before_s, np.full(15, 2.0)) for before_s in (0.4, 0.4 - move_s)]
        return sentences_at_events(utterances, SimpleNamespace(kinds=kinds), 50)

    assert figure(0.26).offset_ms == pytest.approx(270, abs=20)
    assert figure(0.6) is None


def line(text, start_s, top=0.8):
    return Line(text=text, box=(0.5, top, 1.2, top + 0.06), start_s=start_s, end_s=start_s + 1)


def said(text, start_s):
    return [
        Word(text=f" {word}", start_s=start_s + place / 3, end_s=start_s + (place + 1) / 3)
        for place, word in enumerate(text.split())
    ]


def test_each_language_of_a_subtitle_is_a_text_of_its_own():
    lines = [line("今天的集市很早就开门了", 1), line("The market opens early", 1, top=0.88)]
    (pair,) = pair_up(cues(lines), spoken_terms(said("The market opens early", 1)))
    assert pair.offset_ms == pytest.approx(50, abs=50)


def test_labels_that_come_before_or_after_their_words_give_a_rough_offset(monkeypatch):
    monkeypatch.setattr("pytest_vibevideo.media.sync.measure.sentence_sync", lambda *_: None)
    labels = {"Tea": -0.9, "45": 0.8, "Undo": 0.1, "Salad": 1.1, "12": -0.5}
    lines = [line(text, 5 * place + 2 + delay_s) for place, (text, delay_s) in enumerate(labels.items())]

    def figure(shift_s):
        words = [word for place, text in enumerate(labels) for word in said(f"{text} now", 5 * place + 2 + shift_s)]
        file = SimpleNamespace(
            folder=None,
            language="en",
            events=lambda: Sync(finding="unrelated"),
            voice=lambda: Voice(model="m", spans=[(0, 25)]),
            lines=lambda: lines,
            transcript=lambda: Transcript(model="m", language="en", words=words),
        )
        return sync_figure(file)

    assert figure(0.5).offset_ms - figure(0).offset_ms == pytest.approx(500, abs=2)
    with pytest.raises(NotMeasurableError, match="give or take"):
        in_sync(figure(0), 300)
    assert not in_sync(figure(2), 300)


def test_a_speakers_name_and_a_label_that_repeats_a_caption_do_not_move_the_offset():
    lines = [line("SNAIL Take me back down", 4), line("Back down", 6, top=0.1)]
    (pair,) = pair_up(cues(lines), spoken_terms([*said("Which floor", 1), *said("Take me back down", 4)]))
    assert pair.offset_ms == pytest.approx(50, abs=50)
