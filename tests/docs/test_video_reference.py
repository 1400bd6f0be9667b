"""The examples in docs/reference/video.md, run in a project of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_vibevideo.media.speech.models import VARIABLE, fetch
from tests.support.advert import write_advert

PAGE = (Path(__file__).parents[2] / "docs/reference/video.md").read_text()


@pytest.mark.slow
def test_the_examples_pass_and_the_failure_reads_as_shown(tmp_path):
    write_advert(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (failure,) = re.findall(r"```text\n>\s+(.*?)```", PAGE, re.DOTALL)
    statement, *printed, frame = failure.splitlines()
    (tmp_path / "test_ad.py").write_text("\n\n".join([*examples, f"def test_title():\n    {statement}\n"]))
    environment = os.environ | {"VIBEVIDEO_CACHE": str(tmp_path / "cache"), VARIABLE: str(fetch("openai/whisper-base"))}
    run = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert f"1 failed, {''.join(examples).count('def test_')} passed" in run.stdout, run.stdout
    for line in printed:
        assert line.removeprefix("E").strip() in run.stdout
    assert (tmp_path / frame.split()[2]).exists(), run.stdout
