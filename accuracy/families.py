"""How well the generated families' verifiers decide: `python -m accuracy.families FOLDER [--first-seed N]`.

Each seed gives one task of each family, and the levels go in rotation. The task's reference is scored, and so is one
planted fault, also in rotation. The first five seeds add three videos that do none of the work: the baseline, cue
cards with a click at each, and one frame of the reference held still. Results are kept in FOLDER, so a run that was
stopped goes on where it was.
"""

import argparse
import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from pytest_vibevideo import Video
from pytest_vibevideo.checks.score import check_file, task_score
from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.encoding import Encoder
from pytest_vibevideo.families.kit.palette import HEIGHT, WIDTH
from pytest_vibevideo.families.kit.synthesis import mix_in, note, silence
from pytest_vibevideo.families.registry import BUNDLED_FAMILIES, find_family
from pytest_vibevideo.families.solving import SolvedTask
from pytest_vibevideo.media.variants.cue_cards import CueCards

IDLE = ("baseline", "cue cards", "still")


def scored(task, video):
    checks = check_file(task, video)
    missed = {check.id: check.measured for check in checks if check.verdict in ("fail", "unknown")}
    return {"score": task_score(task, checks), "missed": missed}


def idle_videos(task, reference, folder):
    seconds = sum(task.spec.delivery.duration_s) / 2
    for name in ("prompt.txt", "task.json"):
        (folder / name).write_bytes((task.folder / name).read_bytes())
    subprocess.run(
        [sys.executable, "-m", "pytest_vibevideo.programs.baseline"], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    yield "baseline", folder / "video.mp4"

    cards, clicks = CueCards.of(task), silence(seconds)
    for cue in cards.cues:
        mix_in(clicks, note(84, 0.1, 0.03), cue.shown[0], 0.6)
    drawn = cache(lambda card: Canvas(np.dstack([card.greys(WIDTH, HEIGHT)] * 3)))
    Encoder().write(folder / "cards.mp4", seconds, lambda time_s: drawn(cards.card_at(time_s)), clicks)
    yield "cue cards", folder / "cards.mp4"

    still = Canvas(next(Video(reference).frames(between=(seconds / 2, seconds))).rgb)
    Encoder().write(folder / "still.mp4", seconds, lambda time_s: still, clicks)
    yield "still", folder / "still.mp4"


def measure(family, seed, turn, folder):
    level = turn % 5 + 1
    task = generate_task(folder / "suite", family, seed, level)
    solved, videos = SolvedTask.of(task), folder / "videos" / task.id
    videos.mkdir(parents=True, exist_ok=True)
    # The extra step after each round of levels takes each fault through them.
    fault = list(family.faults)[(turn + turn // 5 * (len(family.faults) == 5)) % len(family.faults)]
    result = {"task": task.id, "fault": fault}
    for name, planted in (("reference", None), ("faulty", fault)):
        solved.render(videos / f"{name}.mp4", planted)
        result[name] = scored(task, videos / f"{name}.mp4")
    for name, video in idle_videos(task, videos / "reference.mp4", videos) if turn < 5 else ():
        result[name] = scored(task, video)
    return result


def report(family, results):
    def is_named(result):
        return any(name.startswith(family.faults[result["fault"]]) for name in result["faulty"]["missed"])

    whole, named = sum(one["reference"]["score"] == 1 for one in results), sum(map(is_named, results))
    idle = [max(one[name]["score"] for one in results if name in one) for name in IDLE]
    count = len(results)
    print(f"| {family.name} | {whole} of {count} | {named} of {count} | {' | '.join(f'{one:.2f}' for one in idle)} |")
    for one in results:
        if one["reference"]["missed"]:
            print(f"{one['task']}: the reference missed {one['reference']['missed']}", file=sys.stderr)
        if not is_named(one):
            print(f"{one['task']}: {one['fault']} was not caught", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--family", nargs="+", default=BUNDLED_FAMILIES)
    args = parser.parse_args()
    print("| Family | References that score 1 | Faults named | Best baseline | Best cue cards | Best still |")
    for family in map(find_family, args.family):
        results = []
        for turn in range(args.seeds):
            kept = args.folder / f"{family.name}-{args.first_seed + turn}.json"
            if not kept.exists():
                result = measure(family, args.first_seed + turn, turn, args.folder.absolute())
                kept.write_text(json.dumps(result))
            results.append(json.loads(kept.read_text()))
        report(family, results)


if __name__ == "__main__":
    main()
