"""What pytest prints for a failed `assert` on a video, in a project that knows nothing else of ours."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.support.clips import make_clip
from tests.support.words import card

TESTS = """
from pytest_vibevideo import Video

video = Video("a.mp4")

def test_too_short():
    assert video.shows(
        "Sale", min_s=3
    )

def test_negated():
    assert not video.shows("Sale")

def test_second_of_two():
    assert video.shows("Sale") and video.has_cut_at(0.5)

def test_unreadable():
    assert not video.shows("Скидка")

def test_unrelated_failure():
    assert video.shows("Sale")
    assert video.size == (1, 1)
"""


@pytest.mark.slow
@pytest.mark.parametrize("options", [["-n", "2"], ["--assert=plain", "-p", "no:cacheprovider"]])
def test_a_failure_shows_its_evidence(tmp_path, options):
    make_clip(tmp_path / "a.mp4", picture=lambda time: card("Sale" if time < 1.5 else ""))
    (tmp_path / "test_it.py").write_text(TESTS)
    environment = os.environ | {"VIBEVIDEO_CACHE": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "--junitxml=out.xml", *options]
    subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
    failures = {case.get("name"): case[0].text for case in ElementTree.parse(tmp_path / "out.xml").iter("testcase")}

    for line in ('expected: "Sale" on screen for 3 s', "measured: shown for 1.5 s at most", "when:     0.0 to 1.5 s"):
        assert line in failures["test_too_short"]
    assert 'expected: not "Sale" on screen' in failures["test_negated"]
    assert "expected: a cut at 0.5 s" in failures["test_second_of_two"]
    assert "expected:" not in failures["test_unrelated_failure"]

    assert "is in Cyrillic" in failures["test_unreadable"]
    assert "video.py" not in failures["test_unreadable"]

    (picture,) = tmp_path.rglob("test_too_short-*.png")
    assert str(picture) in failures["test_too_short"]
    rows, columns = np.nonzero((np.asarray(Image.open(picture)) == (255, 0, 170)).all(axis=2))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == pytest.approx((14, 50, 78, 90), abs=8)


@pytest.mark.slow
def test_fetching_the_speech_model_is_announced_although_pytest_captures_output(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "from pytest_vibevideo.media.speech.models import load\n"
        "def test_it():\n"
        "    print('captured')\n"
        "    pytest.raises(Exception, load, 'openai/whisper-tiny')\n"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "VIBEVIDEO_CACHE": str(tmp_path / "cache")}

    run = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, env=os.environ | offline, capture_output=True, text=True
    )

    assert (run.returncode, "captured" in run.stdout) == (0, False)
    assert "Downloading the speech model" in run.stderr
