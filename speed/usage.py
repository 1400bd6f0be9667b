"""What a whole process takes."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

VIBEVIDEO = Path(sys.executable).with_name("vibevideo")

# A child's peak memory starts at its parent's, so the parent is a small process of its own.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    """With the processes that it waited for."""
    peak_mb: float

    def __str__(self):
        return f"{self.wall_s:.1f} s, {self.cpu_s:.1f} CPU-s, {self.peak_mb:.0f} MB"


def usage_of(command, folder=None, env=None):
    """Exits if the command fails."""
    done = subprocess.run(
        [sys.executable, "-Sc", _MEASURE, *command], cwd=folder, env=env, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return Usage(*map(float, done.stdout.split()))
