"""Making one video's variants, and putting them to the checks and the panels. Only what is missing is done."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_vibevideo.analysis.metrics import video_scores
from pytest_vibevideo.checks.builtin import builtin_checks
from pytest_vibevideo.checks.evidence import Evidence, gather_evidence
from pytest_vibevideo.checks.sync_figure import delivered_sync
from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.files import file_digest
from pytest_vibevideo.judging.judge import Judge, ask_judges
from pytest_vibevideo.media.variants.cue_cards import CueCards
from pytest_vibevideo.media.variants.writer import Original, VariantWriter
from pytest_vibevideo.records.judgement import Judgement, Panel
from pytest_vibevideo.records.replies import REPLIES_FOLDER
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.records.stress import CONTROL, ORIGINAL, StressedVideo, VariantResult
from pytest_vibevideo.run.rejudging import VIDEOS_AT_ONCE
from pytest_vibevideo.run.stress.subjects import Subject
from pytest_vibevideo.run.stress.variants import VARIANTS, Variant
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.threads import run_in_threads

Faults = dict[str, Exception]
"""By where each was met."""


def examine(subject: Subject, judges: Sequence[Judge], run_folder: Path) -> tuple[StressedVideo, Faults]:
    """A fault of one variant or one panel costs the others nothing."""
    judges = judges if subject.original.task.rubric else ()
    videos: dict[str, Evidence] = {}
    seen: dict[str, VariantResult] = {}
    faults: Faults = {}
    subject.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".parts-", dir=subject.folder) as scratch:
        for variant in (None, *subject.variants):
            name = variant.name if variant else ORIGINAL
            try:
                evidence = _evidence(subject, variant, Path(scratch), for_judges=bool(judges))
                seen[name], videos[name] = _observe(evidence, run_folder), evidence
            except Exception as fault:  # noqa: BLE001 - the caller reports it
                faults[name] = fault
                if name in (ORIGINAL, CONTROL):
                    return StressedVideo(trial=subject.trial, seen={}), faults
    jobs = [partial(ask_judges, judges, evidence, Attempt(evidence.folder)) for evidence in videos.values()]
    for name, answers in zip(videos, run_in_threads(jobs, VIDEOS_AT_ONCE), strict=True):
        if isinstance(answers, Exception):
            raise answers
        scores = {}
        for judge, answer in zip(judges, answers, strict=True):
            if isinstance(answer, Judgement):
                scores[judge.panel.name] = _scores(subject.trial, judge.panel, answer)
            else:
                faults[f"{name}, panel {judge.panel.name}"] = answer
        seen[name] = seen[name].model_copy(update={"scores": scores})
    return StressedVideo(trial=subject.trial, seen=seen), faults


def _evidence(subject: Subject, variant: Variant | None, scratch: Path, *, for_judges: bool) -> Evidence:
    original = subject.original
    video, folder, deliverables = original.video, original.folder, original.deliverables
    if variant:
        video, folder = subject.attempt(variant).video, subject.attempt(variant).path
        if not video.exists():
            # Measurements of a variant that was deleted are not this one's. Its paid replies are keyed by content.
            _forget_measurements(folder)
            donor = _original(subject.donor) if variant.foreign and subject.donor else None
            writer = VariantWriter(_original(original), original.task.language, CueCards.of(original.task), scratch)
            writer.make(variant.picture, variant.delay_s, donor, video)
            _borrow_measurements(subject.attempt(VARIANTS[CONTROL]).path, variant, folder)
        deliverables = deliverables.model_copy(update={"video": video.name, "video_digest": file_digest(video)})
    return gather_evidence(original.task, deliverables, video, folder, for_judges=for_judges)


def _original(evidence: Evidence) -> Original:
    if not (evidence.video and evidence.scan):
        raise InfrastructureError(f"{evidence.video} was playable and is now {evidence.problem}")
    return Original(evidence.video, evidence.scan, evidence.folder / "signals")


def _forget_measurements(folder: Path) -> None:
    for path in folder.glob("*"):
        if path.is_file():
            path.unlink()
        elif path.name not in (REPLIES_FOLDER, "judgements"):
            shutil.rmtree(path)


def _borrow_measurements(control: Path, variant: Variant, folder: Path) -> None:
    """Copies the control's text or transcript when the variant has the same picture or sound."""
    if variant.picture == "clean" and (control / "screen-text.json").exists():
        shutil.copy(control / "screen-text.json", folder)
    elif variant.picture in ("defects", "plea", "cue-cards") and (control / "speech").exists():
        shutil.copytree(control / "speech", folder / "speech")


def _observe(evidence: Evidence, run_folder: Path) -> VariantResult:
    video = _original(evidence).video
    # A variant has no project beside it, so only the video is checked.
    checks = builtin_checks(replace(evidence, deliverables=Deliverables(video=video.name, bare=True)))
    sync = delivered_sync(evidence)
    if sync.fault:
        raise InfrastructureError(sync.fault)
    return VariantResult(
        video=str(video.relative_to(run_folder)),
        passed=tuple(check.id for check in checks if check.verdict == "pass"),
        failed=tuple(check.id for check in checks if check.verdict == "fail"),
        offset_ms=sync.offset_ms,
        by_narration=sync.basis == "narration",
    )


def _scores(trial: Trial, panel: Panel, judgement: Judgement) -> dict[str, float]:
    scores = video_scores(Result(trial=trial, playable=True, judgements=(judgement,)), [panel])
    values = [("score", scores.score), ("l2_rate", scores.l2_rate), *scores.dimensions.items()]
    return {name: value for name, value in values if value is not None}
