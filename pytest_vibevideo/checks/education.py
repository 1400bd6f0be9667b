"""L1: the checks P01 to P08 of lessons and papers, chosen by the end of a proposal's id."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pytest_vibevideo.checks.delivery import audio_rule, decodes, duration_rule, fps_rule, size_rule
from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.checks.rule import Rule
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.questions.narration import (
    MAX_GAP_S,
    MIN_LANGUAGE_SHARE,
    MIN_SPEECH_SHARE,
    in_language,
    keeps_talking,
)
from pytest_vibevideo.records.base import seconds_in, without
from pytest_vibevideo.records.scan import AudioFacts, Scan
from pytest_vibevideo.suite.rubric import ProgramCheck
from pytest_vibevideo.suite.task import Task

AUDIBLE_DBFS = -50
MAX_BLACK_S = 10
MAX_FROZEN_SHARE = 0.25

_BRACKETED_PAIR = re.compile(r"\[\s*(\d+(?:\.\d+)?)\s*[,，]\s*(\d+(?:\.\d+)?)\s*\]")


def proposals(task: Task) -> list[tuple[str, ProgramCheck]]:
    """Each with its short name, such as `P06`."""
    if not (task.is_education and task.rubric):
        return []
    return [(proposal.id[-3:].upper(), proposal) for proposal in task.rubric.program_check_proposals]


def education_rules(evidence: Evidence) -> Iterator[Rule]:
    for name, proposal in proposals(evidence.task):
        if rule := _rule_for(name, proposal, evidence):
            yield replace(rule, id=proposal.id)


def _rule_for(name: str, proposal: ProgramCheck, evidence: Evidence) -> Rule | None:
    task = evidence.task
    match name:
        case "P01":
            return Rule(name, "a true MP4 that decodes", _true_mp4)
        case "P02":
            return size_rule(name, 1920, 1080)
        case "P03":
            return fps_rule(name, 30, 0.01)
        case "P04":
            if pair := _BRACKETED_PAIR.search(str(proposal.pass_condition)):
                return duration_rule(name, float(pair[1]), float(pair[2]))
            low, high = task.spec.delivery.duration_s
            return duration_rule(name, max(0, low - 0.5), high + 0.5)
        case "P05":
            return audio_rule(name, f"audio peaks above {AUDIBLE_DBFS} dBFS", audible)
        case "P06":
            expected = f"speech for at least {MIN_SPEECH_SHARE:.0%}, with no gap over {MAX_GAP_S} s"
            return Rule(name, expected, lambda scan: keeps_talking(evidence.video_file.voice().spans, scan.duration_s))
        case "P07":
            expected = f"at least {MIN_LANGUAGE_SHARE:.0%} of the speech in {task.language}"
            return Rule(name, expected, lambda _: in_language(evidence.video_file.languages(), task.language))
        case "P08":
            expected = f"no black over {MAX_BLACK_S} s, frozen without speech under {MAX_FROZEN_SHARE:.0%}"
            return Rule(name, expected, lambda scan: _keeps_moving(scan, evidence))
    return None


def audible(audio: AudioFacts) -> Answer:
    if audio.peak_dbfs is None:
        return Answer(False, "digital silence")
    return Answer(audio.peak_dbfs > AUDIBLE_DBFS, f"peak {audio.peak_dbfs:.1f} dBFS")


def _true_mp4(scan: Scan) -> Answer:
    return decodes(scan) if scan.container == "mp4" else Answer(False, scan.container)


def _keeps_moving(scan: Scan, evidence: Evidence) -> Answer:
    if long_black := tuple((start, end) for start, end in scan.black if end - start > MAX_BLACK_S):
        return Answer(False, f"black for {max(end - start for start, end in long_black):.1f} s", long_black)
    if (share := seconds_in(scan.frozen) / scan.duration_s) < MAX_FROZEN_SHARE:
        return Answer(True, f"frozen {share:.0%}")
    idle = without(scan.frozen, evidence.video_file.voice().spans)
    share = seconds_in(idle) / scan.duration_s
    return Answer(share < MAX_FROZEN_SHARE, f"frozen without speech {share:.0%}", tuple(idle))
