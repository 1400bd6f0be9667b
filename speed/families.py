"""Times the scoring of generated tasks against a bare decode of the same file: `python -m speed.families [FAMILY...]`.

All are CPU seconds, at level 3. A bare decode is an ffmpeg process, as in `speed.scan`. Starting it takes most of its
time on such small videos, so the decoding alone is timed too, in this process and on one thread.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import av

from pytest_vibevideo import score
from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.registry import BUNDLED_FAMILIES, find_family
from pytest_vibevideo.families.solving import SolvedTask


def cpu_used():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def cpu_seconds(work, *arguments):
    times = []
    for _ in range(3):
        started = cpu_used()
        work(*arguments)
        times.append(cpu_used() - started)
    return min(times)


def bare_decode(video):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", video, "-f", "null", "-"], check=True)


def decode(video):
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(*container.streams):
            pass


def main():
    print("| Family | Score, s | Bare decodes | Against the decoding alone |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or BUNDLED_FAMILIES:
            task, video = generate_task(Path(scratch), find_family(name), 1, 3), Path(scratch, f"{name}.mp4")
            SolvedTask.of(task).render(video)
            bare, alone = cpu_seconds(bare_decode, video), cpu_seconds(decode, video)
            scored = cpu_seconds(score, video, task.folder)
            print(f"| {name} | {scored:.2f} | {scored / bare:.1f} | {scored / alone:.1f} |")


if __name__ == "__main__":
    main()
