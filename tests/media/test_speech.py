"""Speech that is hard to hear rightly, with real Whisper."""

import re

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from scipy.signal import istft, stft

from pytest_vibevideo import Video
from pytest_vibevideo.media.speech import models, whisper
from pytest_vibevideo.media.speech.passages import excerpt_of, grouped
from pytest_vibevideo.media.speech.word_times import timed_words
from pytest_vibevideo.records.speech import Word
from tests.support.clips import make_clip
from tests.support.words import narration

RATE = 16_000
BASE = "openai/whisper-base"


def video_of(tmp_path, sound, seconds, language="en"):
    clip = make_clip(tmp_path / "clip.mp4", seconds=seconds, fps=2, sound=sound, sample_rate=RATE, layout="mono")
    return Video(clip, language=language, folder=tmp_path)


def melody(times, notes=(220, 277, 330, 247, 294, 220), note_s=0.45):
    """Rich in overtones and with a vibrato, as a voice is."""
    pitch = np.take(notes, (times / note_s).astype(int), mode="wrap") * (1 + 0.02 * np.sin(35 * times))
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    return sum(np.sin(overtone * phase) for overtone in range(1, 22)) / 22


def vowels(times):
    """Music that the voice detector half takes for a voice."""
    return shaped(melody(times, (147, 165, 131), 0.9), narration({0.5: "ah oh ah"})(times % 2.5 / 2))


def shaped(carrier, speech):
    envelope = uniform_filter1d(np.abs(stft(speech, nperseg=512)[2]), 7, axis=0)
    sung = istft(stft(carrier, nperseg=512)[2] * envelope)[1][: len(carrier)]
    return 0.5 * sung / np.abs(sung).max()


@pytest.mark.slow
def test_each_language_counts_for_its_own_time(tmp_path):
    english = narration({0.3: "The market opens early today.", 3: "Please bring a basket with you."})
    mandarin = narration({6: "请你随身带上一个篮子", 9.5: "我们在太阳下山之前关门"}, "zh")
    video = video_of(tmp_path, lambda times: english(times) + mandarin(times), 13.5, "zh")
    assert video.language_share("zh") == pytest.approx(0.6, abs=0.1)
    assert video.transcript().text.startswith("The market opens early today")


@pytest.mark.slow
def test_speech_that_the_model_skips_is_heard_again(tmp_path, monkeypatch):
    monkeypatch.setenv(models.VARIABLE, BASE)
    transcribe, calls = whisper.transcribe, []

    def skipping(*arguments):
        calls.append(1)
        for encoded, words in transcribe(*arguments):
            yield encoded, [word for word in words if len(calls) > 1 or not 2.8 < word.end_s < 5.9]

    monkeypatch.setattr(whisper, "transcribe", skipping)
    said = {0.3: "The market opens early today.", 3: "Please bring a basket with you.", 6: "We close at night."}
    video = video_of(tmp_path, narration(said), 8.5)
    assert re.fullmatch("The market .* today. Please bring .* with you. We close .*", video.transcript().text)
    assert (len(calls), len(video.transcript().passages)) == (2, 1)


@pytest.mark.slow
def test_a_word_after_another_sound_is_timed_by_itself(tmp_path, monkeypatch):
    monkeypatch.setenv(models.VARIABLE, BASE)
    speech = narration({1.3: "The river is very long."})
    video = video_of(tmp_path, lambda times: speech(times) + vowels(times + 1) * (times < 1.2) / 2, 4)
    assert video.says("the river").start_s == pytest.approx(1.3, abs=0.2)


@pytest.mark.slow
def test_sung_words_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv(models.VARIABLE, BASE)
    monkeypatch.setattr("pytest_vibevideo.media.speech.voice._SURE", 1)  # as the detector treats most singing
    words = narration({0.5: "Happy birthday to you, happy birthday to you"})
    video = video_of(tmp_path, lambda times: shaped(melody(times, (147, 165, 175)), words(times)), 5)
    assert not video.transcript().words
    assert video.says("happy birthday")


@pytest.mark.slow
def test_music_is_no_speech_and_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv(models.VARIABLE, str(tmp_path / "absent"))

    def music(times):
        return melody(times) * np.exp(-3 * (times % 0.45)) / 2 + melody(times, (110, 98), 1.8) / 4

    assert not video_of(tmp_path, music, 10).transcript().words


def test_long_pauses_are_left_out_of_a_passage():
    spans = [(1.0, 3.0), (4.0, 5.0), (40.0, 42.0)]
    assert grouped(spans) == [spans]
    excerpt = excerpt_of(spans, spans, 42.1)
    assert excerpt.parts == ((0.6, 5.4), (39.6, 42.1))
    assert excerpt.to_video((4.7, 5.7)) == pytest.approx((39.6, 40.5))
    assert excerpt.from_video(40) == pytest.approx(5.2)


def test_a_word_does_not_take_in_the_sound_before_it():
    (word,) = timed_words([Word(text=" We", start_s=0, end_s=1.6)], [(0, 4)])
    assert word.start_s == pytest.approx(1.4, abs=0.1)


def test_no_second_copy_of_a_downloaded_model_is_kept(tmp_path, monkeypatch):
    def download(name, local_dir, allow_patterns):
        local_dir.mkdir()
        (local_dir / "model.bin").write_bytes(b"weights")

    monkeypatch.setenv("VIBEVIDEO_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    folder = models.fetch("somebody/whisper")
    assert list(tmp_path.rglob("model.bin")) == [folder / "model.bin"]
