"""A panel's misses and false alarms, on generated videos whose truth is exact."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from pytest_vibevideo.checks.evidence import gather_evidence
from pytest_vibevideo.errors import FatalError
from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.registry import family_names, find_family
from pytest_vibevideo.families.solving import SolvedTask
from pytest_vibevideo.files import file_digest
from pytest_vibevideo.judging.judge import Judge, ask_judges, stored_judgement
from pytest_vibevideo.records.judgement import Judgement
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.records.stress import PanelAccuracy, Rate
from pytest_vibevideo.store import Attempt

_LEVEL = 1


@dataclass(frozen=True)
class KnownVideo:
    """A generated task's reference solution, as it is or with one fault."""

    solved: SolvedTask
    fault: str | None
    attempt: Attempt

    def awaits(self, judge: Judge) -> bool:
        video = self.attempt.video
        return not (video.exists() and stored_judgement(judge, self.solved.task, file_digest(video), self.attempt))


def known_videos(folder: Path, tasks: int) -> list[KnownVideo]:
    """A clean and a faulty video for each task, not yet rendered.

    The families take turns, and a larger sample includes every smaller one.
    """
    families = [family for family in map(find_family, family_names()) if family.faults] if tasks else []
    turns = ((seed, family) for seed in itertools.count(1) for family in families)
    videos = []
    for seed, family in itertools.islice(turns, tasks):
        solved = SolvedTask.of(generate_task(folder / "suite", family, seed, _LEVEL))
        for fault in (None, Random(solved.task.id).choice(sorted(family.faults))):
            videos.append(KnownVideo(solved, fault, Attempt(folder / solved.task.id / (fault or "clean"))))
    return videos


def measure_accuracy(
    videos: Sequence[KnownVideo], judges: Sequence[Judge], say: Callable[[str], None]
) -> tuple[dict[str, PanelAccuracy], list[str]]:
    """By panel, and the faults that left gaps. The judge's own verdicts count here, and never a program's."""
    answered: dict[str, list[tuple[KnownVideo, Judgement]]] = {judge.panel.name: [] for judge in judges}
    faults = []
    for number, video in enumerate(videos, 1):
        name = f"{video.solved.task.id}, {video.fault or 'clean'}"
        say(f"[{number}/{len(videos)}] {name}")
        answers = _ask(video, judges)
        for panel, answer in zip(answered, answers, strict=True):
            if isinstance(answer, Judgement):
                answered[panel].append((video, answer))
            else:
                faults.append(f"{name}, panel {panel}: {answer}")
        if any(isinstance(answer, FatalError) for answer in answers):
            break
    return {panel: _accuracy(pairs) for panel, pairs in answered.items()}, faults


def _ask(video: KnownVideo, judges: Sequence[Judge]) -> list[Judgement | Exception]:
    attempt = video.attempt
    if not attempt.video.exists():
        attempt.path.mkdir(parents=True, exist_ok=True)
        video.solved.render(draft := attempt.path / "draft.mp4", video.fault)
        draft.replace(attempt.video)
    given = Deliverables(video=attempt.video.name, video_digest=file_digest(attempt.video), bare=True)
    evidence = gather_evidence(video.solved.task, given, attempt.video, attempt.path, for_judges=True)
    return ask_judges(judges, evidence, attempt)


def _accuracy(answered: Sequence[tuple[KnownVideo, Judgement]]) -> PanelAccuracy:
    faulty = [set(_verdicts_on_fault(video, judgement)) for video, judgement in answered if video.fault]
    clean = [{item.verdict for item in judgement.items} for video, judgement in answered if not video.fault]
    return PanelAccuracy(
        missed=_rate(["fail" not in verdicts for verdicts in faulty]),
        undecided=sum("fail" not in verdicts and "unknown" in verdicts for verdicts in faulty),
        false_alarms=_rate(["fail" in verdicts for verdicts in clean]),
    )


def _verdicts_on_fault(video: KnownVideo, judgement: Judgement) -> Iterator[str]:
    start_of_id = video.solved.family.faults[video.fault or ""]
    return (item.verdict for item in judgement.items if item.id.startswith(start_of_id))


def _rate(happened: Sequence[bool]) -> Rate | None:
    from scipy.stats import binomtest

    if not happened:
        return None
    low, high = binomtest(sum(happened), len(happened)).proportion_ci(method="wilson")
    return Rate(count=sum(happened), videos=len(happened), low=low, high=high)
