"""Kokoro. VIBEVIDEO_TEST_KOKORO names a folder with its files, since no test may download them."""

import json
import os
import wave

import pytest

from pytest_vibevideo.gateway.speech.kokoro import passages
from pytest_vibevideo.gateway.speech.phonemes import phonemes
from pytest_vibevideo.marker import RUN_FILE
from pytest_vibevideo.store import Attempt
from tests.support.project import DELIVER

OFFLINE = {"VIBEVIDEO_NATURAL_VOICE": "", "HF_HUB_OFFLINE": "1"}


@pytest.mark.parametrize(
    ("text", "words", "language"),
    [
        ("Dr. Lee paid $3.50 at 3:00.", "Doctor Lee paid three dollars fifty at three.", "en"),
        ("共1,200元，涨了3.5%。", "共一千二百元，涨了百分之三点五。", "zh"),
    ],
)
def test_signs_and_numbers_are_read_as_words(text, words, language):
    assert phonemes(text, language).replace("ˌ", "ˈ") == phonemes(words, language).replace("ˌ", "ˈ")


def test_a_character_is_read_by_its_word_and_latin_letters_in_english():
    assert phonemes("银行用AI行走。", "zh") == "i↗nxa↗ŋ jʊ↘ŋ ˌAˈI ɕi↗ŋʦou↓."


def test_a_long_text_is_parted_between_sentences_and_loses_nothing():
    assert list(passages("a" * 300 + ". " + "b" * 50 + ", " + "c" * 500)) == [
        "a" * 300 + ".",
        "b" * 50 + ",",
        "c" * 400,
        "c" * 100,
    ]


def test_without_the_voice_the_run_says_so_and_records_espeak(sandboxed, tmp_path):
    sandboxed.env |= OFFLINE | {"HF_HOME": str(tmp_path / "hub")}
    sandboxed.task()
    sandboxed.agent()

    first = sandboxed.pytest("--system=mine")

    assert first.output.index("agents will speak with eSpeak NG") < first.output.index("1 rollout(s) to make")
    assert Attempt(*sandboxed.attempts()).rollout().conditions.speech_engine.startswith("espeak-ng")

    sandboxed.task("wave")
    continued = sandboxed.pytest()

    assert (continued.code, "will speak with" in continued.output) == (0, False)

    record = json.loads((sandboxed.run / RUN_FILE).read_text())
    record["conditions"]["speech_engine"] = "kokoro"
    (sandboxed.run / RUN_FILE).write_text(json.dumps(record))
    sandboxed.task("surf")
    refused = sandboxed.pytest()

    assert (refused.code, "This run's agents speak with kokoro" in refused.output) == (4, True)


def test_a_task_that_forbids_narration_fetches_no_voice_and_leaves_the_choice_open(sandboxed, tmp_path):
    sandboxed.env |= OFFLINE | {"HF_HOME": str(tmp_path / "hub")}
    sandboxed.task(audio_policy={"narration": "forbidden"})
    sandboxed.agent()

    first = sandboxed.pytest("--system=mine")
    sandboxed.task("wave")
    continued = sandboxed.pytest()

    assert (first.code, "could not be downloaded" in first.output) == (0, False)
    assert (continued.code, "could not be downloaded" in continued.output) == (0, True)
    assert "its own rollouts differ" not in continued.output


@pytest.mark.skipif(not os.environ.get("VIBEVIDEO_TEST_KOKORO"), reason="set VIBEVIDEO_TEST_KOKORO")
def test_it_speaks_both_languages_for_an_agent(sandboxed):
    sandboxed.task()
    sandboxed.agent(f"tts 'The moon pulls on the sea.' -o en.wav; tts 月球的引力造成潮汐。 -o zh.wav; {DELIVER}")
    sandboxed.configure(f'[speech]\nengine = "kokoro"\nfolder = "{os.environ["VIBEVIDEO_TEST_KOKORO"]}"')

    assert sandboxed.pytest("--system=mine").code == 0

    attempt = Attempt(*sandboxed.attempts())
    assert attempt.rollout().conditions.speech_engine == "kokoro [en=af_heart, zh=zf_xiaoxiao]"
    for name in ("en.wav", "zh.wav"):
        with wave.open(str(attempt.workspace / name)) as sound:
            assert (sound.getframerate(), 1 < sound.getnframes() / 24_000 < 5) == (24_000, True)
