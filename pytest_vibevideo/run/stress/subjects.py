"""Which of a run's videos are damaged, in which ways, and what a panel has yet to see of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.checks.education import audible
from pytest_vibevideo.checks.evidence import Evidence, gather_evidence
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import content_key, file_digest
from pytest_vibevideo.judging.judge import Judge, stored_judgement
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.run.stress.variants import Variant
from pytest_vibevideo.store import Attempt, StoredRun
from pytest_vibevideo.suite.task import Task

STRESS_FOLDER = "stress"


@dataclass(frozen=True)
class Subject:
    trial: Trial
    original: Evidence
    donor: Evidence | None
    """The video whose sound the `foreign` variant gets."""
    variants: tuple[Variant, ...]
    """The variants that can be made of this video."""
    folder: Path

    def attempt(self, variant: Variant) -> Attempt:
        """A variant's folder is laid out like a rollout's."""
        return Attempt(self.folder / variant.name)

    def unjudged(self, judge: Judge) -> int:
        """How many of its videos the panel would be paid to see."""
        task = self.original.task
        if not task.rubric:
            return 0
        made = [attempt for attempt in map(self.attempt, self.variants) if attempt.video.exists()]
        videos = [(self.original.deliverables.video_digest, Attempt(self.original.folder))]
        videos += [(file_digest(attempt.video), attempt) for attempt in made]
        return 1 + len(self.variants) - sum(bool(stored_judgement(judge, task, *video)) for video in videos)


def choose_subjects(
    stored: StoredRun, tasks: dict[str, Task], wanted: Sequence[Result], count: int, variants: Sequence[Variant]
) -> list[Subject]:
    """The first `count` of the `wanted` results. Any video of the run may lend its sound."""

    def evidence(result: Result) -> Evidence:
        assert result.rollout, "a playable video has a rollout"
        assert result.rollout.deliverables
        video, folder = stored.path / str(result.video), stored.path / str(result.attempt)
        if not video.is_file():
            raise InputError(f"The run lacks {video}. Put it back, or choose others with --system and --task.")
        return gather_evidence(tasks[result.trial.task], result.rollout.deliverables, video, folder)

    def donors(trial: Trial) -> Iterator[Evidence]:
        others = [result for result in playable(stored) if result.trial.task != trial.task]
        others.sort(key=lambda other: (other.trial.system != trial.system, content_key(str(trial), str(other.trial))))
        return filter(_has_sound, (evidence(other) for other in others if (stored.path / str(other.video)).is_file()))

    subjects = []
    for result in _spread(wanted)[:count]:
        trial, original = result.trial, evidence(result)
        donor = next(donors(trial), None) if any(variant.foreign for variant in variants) else None
        applying = (
            variant
            for variant in variants
            if (donor or not variant.foreign) and (_has_sound(original) or not variant.delay_s)
        )
        folder = stored.path / STRESS_FOLDER / Path(str(result.attempt)).relative_to("rollouts")
        subjects.append(Subject(trial, original, donor, tuple(applying), folder))
    return subjects


def playable(stored: StoredRun) -> list[Result]:
    return [result for result in stored.results.values() if result.playable and result.video]


def _has_sound(evidence: Evidence) -> bool:
    return bool(evidence.scan and evidence.scan.audio and audible(evidence.scan.audio).passed)


def _spread(results: Sequence[Result]) -> list[Result]:
    """Orders the results so that every task comes once before any comes twice.

    The order is fixed, so a larger sample includes every smaller one.
    """
    shuffled = sorted(results, key=lambda result: content_key(str(result.trial)))
    met, turns = Counter[str](), {}
    for result in shuffled:
        turns[result.trial] = met[result.trial.task]
        met[result.trial.task] += 1
    return sorted(shuffled, key=lambda result: turns[result.trial])
