"""The judge stage: every panel's answer for one playable video."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging.judge import Judge, ask_judges
from pytest_vibevideo.records.faults import Fault
from pytest_vibevideo.records.judgement import Judgement
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.store import Attempt, RunFolder
from pytest_vibevideo.trial.results import record_exception


@dataclass(frozen=True)
class Judged:
    judgements: tuple[Judgement, ...]
    faults: tuple[Fault, ...]


def judge_video(judges: Sequence[Judge], evidence: Evidence, folder: RunFolder, result: Result) -> Judged:
    """What these judges say, beside what the result holds from other panels and stages."""
    asked = {one.panel.name for one in judges}
    judgements = [one for one in result.judgements if one.panel not in asked]
    faults = [one for one in result.faults if one.panel not in asked]
    answers = ask_judges([_blinded(one) for one in judges], evidence, Attempt(evidence.folder))
    for one, answer in zip(judges, answers, strict=True):
        if isinstance(answer, Judgement):
            judgements.append(answer)
        else:
            faults.append(record_exception(folder, result.trial, answer, "judging", one.panel.name))
    return Judged(tuple(judgements), tuple(faults))


def _blinded(one: Judge) -> Judge:
    """Gives a hook's judge a copy of the video at a neutral path, since an attempt's path names its system."""

    def assess(evidence: Evidence) -> Judgement:
        assert evidence.video, "only a playable video is judged"
        with tempfile.TemporaryDirectory(prefix="judged-") as name:
            video, measurements = Path(name, "video.mp4"), Path(name, "measurements")
            shutil.copyfile(evidence.video, video)
            measurements.symlink_to(evidence.folder.resolve())
            return one.assess(replace(evidence, video=video, folder=measurements))

    return one if one.panel.configured else replace(one, assess=assess)
