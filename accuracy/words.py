"""Scores the speech and text checks on generated clips: `python -m accuracy.words CLIPS`.

CLIPS is the output of `python -m accuracy.generator`. Measurements are kept in `--work`, so a second run only
matches again.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter

from pytest_vibevideo.checks.evidence import Evidence, gather_evidence
from pytest_vibevideo.checks.rubric import measured_rule
from pytest_vibevideo.files import file_digest
from pytest_vibevideo.media.inference import use_threads
from pytest_vibevideo.media.matching.captions import cues, pair_up
from pytest_vibevideo.media.matching.numbers import one_digit_off
from pytest_vibevideo.media.matching.phrases import spoken_terms
from pytest_vibevideo.media.questions.narration import in_language
from pytest_vibevideo.media.signals import MOTION_FILE
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.suite.measures import Measure
from pytest_vibevideo.suite.spec import TaskSpec
from pytest_vibevideo.suite.task import Task

MEASURE = TypeAdapter(Measure)


def evidence_of(clip: dict, clips: Path, work: Path) -> Evidence:
    delivery = {key: clip[key] for key in ("width", "height", "fps")} | {"duration_s": [0, clip["duration_s"]]}
    spec = TaskSpec.model_validate({"task_id": "clip", "title": "Clip", "delivery": delivery})
    task = Task(work / "tasks" / "clip", spec, "explainers", clip.get("language") or "en")
    video = clips / clip["file"]
    return gather_evidence(task, Deliverables(video=video.name, bare=True), video, work / clip["file"])


def three_word_runs(clip: dict) -> Iterator[dict]:
    """More phrases than the generator asks: every run that is said, and one for each sentence with a word changed."""
    sentences = [sentence["text"].rstrip(".").lower().split() for sentence in clip["spoken"]]
    said = {" ".join(words[at : at + 3]) for words in sentences for at in range(len(words) - 2)}
    vocabulary, chance, changed = sorted(set(chain(*sentences))), random.Random(clip["file"]), set()
    for words in sentences:
        at, place = chance.randrange(len(words) - 2), chance.randrange(3)
        run = words[at : at + 3]
        others = [word for word in vocabulary if word != run[place]]
        run[place] = (
            str(int(run[place]) + 1) if run[place].isdigit() else get_close_matches(run[place], others, 1, 0)[0]
        )
        changed.add(" ".join(run))
    for phrase in sorted(said | changed):
        measure = {"kind": "phrase_spoken", "phrase": phrase}
        yield {"measure": measure, "expected": phrase in said, "case": "run", "group": "three-word runs"}


def changed_numbers(clip: dict) -> Iterator[dict]:
    """Each number that is said, between its neighbours, twice with one digit changed."""
    chance = random.Random(clip["file"])
    for sentence in clip["spoken"]:
        for before, number, after in re.findall(r"(\w+) (\d+) (\w+)", sentence["text"]):
            for other in chance.sample([each for each in one_digit_off(number) if each[0] != "0"], 2):
                measure = {"kind": "phrase_spoken", "phrase": f"{before} {other} {after}"}
                yield {"measure": measure, "expected": False, "case": "digit", "group": "one digit changed"}


def score(clips: Path, work: Path, only: str) -> dict[str, object]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors_ms: dict[str, list[float]] = defaultdict(list)
    mistakes, read = [], {}
    for clip in json.loads((clips / "truth.json").read_bytes())["clips"]:
        if clip["set"] == "events" or only not in clip["file"]:
            continue
        evidence, language = evidence_of(clip, clips, work), clip["language"]
        # Variants that differ only in sound have the same picture, which is read once.
        picture, text = file_digest(evidence.folder / "signals" / MOTION_FILE), evidence.folder / "screen-text.json"
        if picture in read and not text.exists():
            shutil.copyfile(read[picture], text)
        read[picture] = text
        evidence.video_file.lines()
        queries = list(clip["queries"])
        if clip["set"] == "narration":
            found = in_language(evidence.video_file.languages(), language).passed
            counts[f"{language} language"][f"{'pass' if found else 'fail'} when true"] += 1
            queries.append({"measure": {"kind": "narration_in_sync"}, "expected": clip["in_sync"], "case": "sync"})
            pairs = pair_up(cues(evidence.video_file.lines()), spoken_terms(evidence.video_file.transcript().words))
            if pairs:
                errors_ms[language].append(statistics.median(pair.offset_ms for pair in pairs) - clip["offset_ms"])
        if (clip["set"], clip["variant"], language) == ("narration", "clean", "en"):
            queries += [*three_word_runs(clip), *changed_numbers(clip)]
        for query in queries:
            check = measured_rule("item", MEASURE.validate_python(query["measure"]), evidence).decide(evidence)
            outcome = f"{check.verdict} when {'true' if query['expected'] else 'false'}"
            kind = query.get("group") or query["measure"]["kind"]
            for group in {kind, "all text" if kind.startswith("text") else kind}:
                counts[f"{language} {group}"][outcome] += 1
            if outcome not in ("pass when true", "fail when false"):
                mistakes.append(f"{clip['file']} {query['case']}: {check.expected} -> {outcome}: {check.measured}")
    return {
        "checks": {name: _rates(count) for name, count in sorted(counts.items())},
        "sync error, ms": {
            language: {
                "clips": len(errors),
                "median": round(statistics.median(errors)),
                "median absolute": round(statistics.median(map(abs, errors))),
                "worst": round(max(errors, key=abs)),
            }
            for language, errors in errors_ms.items()
        },
        "mistakes": mistakes,
    }


def _rates(count: Counter[str]) -> str:
    """An unknown verdict counts against recall, and is not a catch."""
    right, wrong = count["pass when true"], count["pass when false"]
    true, false = (sum(n for outcome, n in count.items() if outcome.endswith(end)) for end in ("true", "false"))
    parts = {
        "precision": (right, right + wrong),
        "recall": (right, true),
        "faults caught": (count["fail when false"], false),
    }
    return ", ".join(f"{name} {a}/{b}" + (f" = {a / b:.1%}" if b else "") for name, (a, b) in parts.items())


def false_speech(clips: Path, work: Path) -> dict[str, int]:
    """The clips of events have music and effects, and no voice."""
    truth = json.loads((clips / "truth.json").read_bytes())["clips"]
    heard = [evidence_of(clip, clips, work) for clip in truth if (clip["set"], clip["variant"]) == ("events", "clean")]
    return {
        "clips": len(heard),
        "with a voice": sum(bool(evidence.video_file.voice().spans) for evidence in heard),
        "with words": sum(bool(evidence.video_file.transcript().words) for evidence in heard),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--only", default="", help="a part of the file names")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    use_threads(args.threads)
    with tempfile.TemporaryDirectory() as scratch:
        work = args.work or Path(scratch)
        figures = score(args.clips, work, args.only)
        if not args.only:
            figures["music taken for speech"] = false_speech(args.clips, work)
    print(json.dumps(figures | {"cpu_s": round(time.process_time())}, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
