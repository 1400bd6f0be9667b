import numpy as np
import pylopdf_fonts_zh_cn
import pytest
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo.checks.readiness import prepare_models
from pytest_vibevideo.judging.quiz import coverage
from tests.support.clips import make_clip
from tests.support.judges import asked, judging, scripts_in_turn
from tests.support.providers.seen import text_of
from tests.support.words import narration

pytestmark = pytest.mark.slow

SAID, SHOWN = "The river is very long.", "Two tides a day"


def question(name, answer="A"):
    return {"id": name, "question": "Which?", "options": dict.fromkeys("ABCD", "?"), "answer": answer, "why": "KEY"}


def lesson(path):
    """Of 26 s. It speaks at 1 s, and shows words from 3 to 5 s."""
    card = Image.new("RGB", (320, 180), "navy")
    ImageDraw.Draw(card).text((40, 70), SHOWN, font=ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), 28))
    return make_clip(
        path,
        seconds=26,
        fps=2,
        sample_rate=16000,
        picture=lambda time: np.asarray(card) if 3 <= time < 5 else np.array([0, 0, 128]),
        sound=narration({1: SAID}),
    )


def test_an_answer_stands_only_if_its_quotation_is_heard_or_seen_there(provider, judge_of, evidence_of, tmp_path):
    cases = {
        "said": (2, SAID, "A", "transcript", True),
        "shown": (4, SHOWN, "a", "screen", True),
        "wrong": (2, SAID, "B", "transcript", False),
        "said-elsewhere": (25, SAID, "A", None, False),
        "shown-elsewhere": (8, SHOWN, "A", None, False),
        "invented": (4, "The moon pulls the sea", "A", None, False),
        "not-covered": (None, "", "E", None, True),
    }
    provider.script = judging(
        **{name: dict(zip(("time_s", "quotation", "choice"), case, strict=False)) for name, case in cases.items()}
    )
    quiz = [question(name, "E" if name == "not-covered" else "A") for name in cases]
    evidence = evidence_of(lesson(tmp_path / "a/v.mp4"), quiz=quiz, brief="Teach that BRIEF holds.")
    prepare_models([evidence.task], print, transcripts=True)
    judgement = judge_of("openai").assess(evidence)
    assert {one.id: (one.grounded_in, one.right) for one in judgement.quiz_answers} == {
        name: case[3:] for name, case in cases.items()
    }
    assert judgement.quiz == pytest.approx(3 / 7)
    (sent,) = (text_of(request) for request in provider.requests if "said" in asked(request))
    assert [words in sent for words in ("river", "BRIEF", "KEY", '"answer"')] == [True, False, False, False]


@pytest.mark.parametrize("change", [{"choice": "F"}, {"choice": "A or B"}, {"time_s": 90}])
def test_an_impossible_choice_or_time_is_asked_again(provider, judge_of, evidence_of, change):
    for_quiz = scripts_in_turn(judging(Q1=change), judging())
    provider.script = lambda request: (for_quiz if "Q1" in asked(request) else judging())(request)
    assert judge_of().assess(evidence_of(quiz=[question("Q1"), question("Q2")])).quiz == 0
    assert [asked(request) for request in provider.requests if "Q1" in asked(request)] == [["Q1", "Q2"], ["Q1"]]


@pytest.mark.parametrize(
    ("quotation", "source", "stands"),
    [
        ("The RIVER, is long!", "and the river is long indeed", True),
        ("the moon pulls the ocean", "the moon pools the ocean", True),
        ("潮汐由月球引起", "我们知道潮汐由月亮引起的", True),
        ("sea level", "some people travel a long way and never leave well", False),
        ("潮汐由月球引起", "今天我们学习分数", False),
        ("...", "anything", False),
    ],
)
def test_coverage(quotation, source, stands):
    assert (coverage(quotation, source) >= 0.6) is stands
