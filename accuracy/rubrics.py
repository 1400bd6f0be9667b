"""Whether the bundled rubrics tell cue cards from a film: `python -m accuracy.rubrics [FOLDER...]`.

It counts the core items that programs decide, and draws small, silent cue cards for each task, plain and with a
drifting decoration. Those, and each TASK.mp4 in the folders, are put to the core measures of motion, colour, images
and loops. Words and sounds are left out, since cue cards are made to pass them. The videos in the folders should meet
their briefs.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from accuracy.excerpts import QUICK, made
from pytest_vibevideo import Video
from pytest_vibevideo.checks.needs import with_path_in
from pytest_vibevideo.media.variants.cue_cards import CueCards
from pytest_vibevideo.media.variants.picture import write_picture
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.suite.measures import PictureMeasure, SeamlessLoop, Travels

LONG_SIDE, FPS = 320, 10


def core_items(task):
    return [item for item in task.rubric.task_rubric if item.criticality == "core"]


def picture_measures(task):
    measures = {item.id: with_path_in(task, item.measure) for item in core_items(task) if item.measure}
    return {name: one for name, one in measures.items() if isinstance(one, PictureMeasure | SeamlessLoop | Travels)}


def cue_cards(task, folder):
    delivery, blank, cards = task.spec.delivery, folder / f"{task.id}.blank.mp4", folder / f"{task.id}.mp4"
    scale = LONG_SIDE / max(delivery.width, delivery.height)
    width, height = (2 * round(scale * side / 2) for side in (delivery.width, delivery.height))
    source = f"color=gray:size={width}x{height}:rate={FPS}:duration={sum(delivery.duration_s) / 2}"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, "-preset", "ultrafast", blank], check=True)
    write_picture(blank, Video(blank).facts, "cue-cards", task.language, CueCards.of(task), cards)
    return cards


def decorated(cards):
    """With a square that drifts about, so that something always moves."""
    target = cards.with_suffix(".decorated.mp4")
    drift = "overlay=x='(W-w)*(0.5+0.5*sin(t/3))':y='(H-h)*(0.5+0.5*cos(t/4))':shortest=1"
    return made(target, "-i", cards, "-f", "lavfi", "-i", "color=white:size=16x16", "-filter_complex", drift, *QUICK)


def misses(task, video):
    """The kind of each measure that fails, by its item's id."""
    measures = picture_measures(task)
    answers = Video(video).check_all(list(measures.values()))
    return {name: measure.kind for (name, measure), answer in zip(measures.items(), answers, strict=True) if not answer}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    folders, tasks = parser.parse_args().folders, load_suite().regular
    core = [item for task in tasks.values() for item in core_items(task)]
    print(f"Programs decide {sum(item.measure is not None for item in core)} of {len(core)} core items.")

    plain = drifting = 0
    with tempfile.TemporaryDirectory() as scratch:
        for task in filter(picture_measures, tasks.values()):
            cards = cue_cards(task, Path(scratch))
            missed = [", ".join(misses(task, video)) for video in (cards, decorated(cards))]
            plain, drifting = plain + bool(missed[0]), drifting + bool(missed[1])
            print(f"{task.id}: cue cards fail {missed[0] or 'none'}; decorated, {missed[1] or 'none'}", flush=True)
    print(f"Cue cards fail {plain} of {len(tasks)} tasks, and {drifting} with a drifting decoration.")

    for video in (path for folder in folders for path in sorted(folder.glob("*.mp4")) if path.stem in tasks):
        task = tasks[video.stem]
        print(f"{video.name}: fails {', '.join(misses(task, video)) or 'none'} of {len(picture_measures(task))}")


if __name__ == "__main__":
    main()
