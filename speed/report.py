"""The whole `vibevideo report` process on generated rollouts: python -m speed.report [SCALE...]

A scale of 1 is 2,151 rollouts, and the default is 1 and 10. Each has all that a real run leaves beside it. It is timed
twice: with no page yet, as for a copied run or with --out, and then with the pages that a run makes as it goes.
"""

import argparse
import os
import random
import shutil
import tempfile
from pathlib import Path

from pytest_vibevideo.media.scan import scan
from pytest_vibevideo.records.calls import Call
from pytest_vibevideo.records.claims import Claim
from pytest_vibevideo.records.judgement import EvidenceSpan, ItemVerdict, Panel
from pytest_vibevideo.records.observation import Observation, Render, Usage, VideoHeader
from pytest_vibevideo.records.process import Process
from pytest_vibevideo.records.rollout import Tokens
from pytest_vibevideo.records.sync import SYNC_FILE, Sync
from pytest_vibevideo.records.trajectory import Trajectory
from pytest_vibevideo.store import Attempt, RunFolder
from speed.usage import VIBEVIDEO, usage_of
from tests.support.clips import make_clip
from tests.support.project import make_rubric, write_task
from tests.support.results import judged, lost, made, stored

SYSTEMS, TASKS, ITEMS, VARIANTS = 9, 239, 55, 40
PANELS = [Panel(name=f"J{number}", models=(f"{family}-1",)) for number, family in enumerate(("ash", "elm", "oak"), 1)]
MODELS = {"system0": "ash-1", "system1": "ash-2", "system2": "oak-1"}
REASON = "The stated element is on screen for the whole of the span that the brief asks for, and is easy to read."
PICTURE = VideoHeader(width=1920, height=1080, duration_s=167)
EXPLAINED = {
    "process": Process(
        work={"first_mp4_s": 90, "first_final_s": 2900, "draft_renders": 7, "final_renders": 1, "cpu_s": 2900},
        pace={"model_calls": 60, "first_token_s": 3, "tokens_per_s": 60, "model_time_share": 0.4},
        habits={
            "tools": {"shell": {"calls": 60, "told": 60, "failed": 4}},
            "looks": 9,
            "listens": 0,
            "sound_measurements": 2,
        },
        code={"files": 6, "lines": 900, "dependencies": ["cairo", "numpy"], "stack": ["Cairo", "NumPy"]},
    ),
    "claims": (
        Claim(kind="size", source="final message", quotation=REASON, standing="confirmed", measured="1920x1080"),
    )
    * 5,
}


def generated(system, rng):
    """One rollout, with `@task@` for its task."""
    tokens = Tokens(uncached=rng.randrange(10**5), cache_read=rng.randrange(10**7), output=rng.randrange(10**5))
    usage = {"cost_usd": rng.uniform(0.3, 2 + system), "wall_s": rng.uniform(600, 3600), "tokens": tokens}
    if rng.random() < 0.01 + 0.03 * system:
        return lost(f"system{system}", "@task@", checks="F" * 10, **usage)
    quality, judgements = rng.gauss(4.1 - 0.07 * system, 0.35), []
    for panel in PANELS:
        items = [
            ItemVerdict(
                id=f"R{number}",
                verdict=rng.choices(["pass", "fail", "unknown"], [96 - system, 2 + system, 2])[0],
                core=number % 3 == 0,
                modality=("visual", "visual", "audio_visual", "audio")[number % 4],
                reason=f"{REASON} {number}",
                evidence=[EvidenceSpan(start_s=number, end_s=number + 2)],
            )
            for number in range(ITEMS)
        ]
        scores = [min(5, max(1, round(rng.gauss(quality, 0.5)))) for _ in range(5)]
        judgements.append(judged(scores, panel=panel.name, cost_usd=0.1).model_copy(update={"items": tuple(items)}))
    return made(f"system{system}", "@task@", *judgements, checks="P" * 10 + "ppf", **usage)


def generate(path, tasks):
    rng, folder = random.Random(0), RunFolder(path)
    details = {
        f"task{n}": {"category": f"category{n % 12}", "language": "en" if n % 8 else "zh", "education": n % 7 == 0}
        for n in range(tasks)
    }
    planned = (made(f"system{system}", task) for system in range(SYSTEMS) for task in details)
    run = stored(*planned, panels=PANELS, models=MODELS, tasks=details).run
    run.write(folder.record)
    texts = {
        f"system{system}": [
            generated(system, rng).model_copy(update=EXPLAINED).model_dump_json(indent=1) for _ in range(VARIANTS)
        ]
        for system in range(SYSTEMS)
    }
    for trial in run.trials:
        folder.trial(trial).mkdir(parents=True)
        folder.result(trial).write_text(rng.choice(texts[trial.system]).replace("@task@", trial.task))


def add_attempt_files(path):
    """A video of the paper's mean length, and 60 steps. All attempts share the files, so they come from the cache."""
    model = Attempt(path / "model")
    make_clip(model.video, seconds=167, width=64, height=36, fps=5)
    scan(model.video, signals=model.path / "signals").write(model.path / "scan.json")
    events, fit = range(0, 167, 2), [(offset, 9 / (1 + offset**2)) for offset in range(-1500, 1500, 10)]
    sync = Sync(finding="measured", offset_ms=0, onsets_s=events, visual_events_s=events, fit_by_offset=fit)
    sync.write(model.path / SYNC_FILE)
    step = {
        "source": "agent",
        "message": REASON,
        "tool_calls": [{"tool_call_id": "1", "function_name": "shell", "arguments": {"command": REASON * 10}}],
        "observation": {"results": [{"source_call_id": "1", "content": REASON * 10}]},
    }
    steps, agent = [step | {"step_id": n + 1} for n in range(60)], {"name": "generated", "version": "1"}
    Trajectory(session_id="1", agent=agent, steps=steps, extra={"tools_observed": True}).write(model.trajectory)
    renders = [
        Render(path=f"out{n}.mp4", kind="video", began_s=400 * n, grew_s=400 * n + 90, size=10**7, picture=PICTURE)
        for n in range(8)
    ]
    usage = [Usage(at_s=15 * n, cpu_s=12 * n + n % 5, memory_bytes=10**7 * (50 + n % 9)) for n in range(240)]
    Observation(wall_s=3500, left_s=100, longest_gap_s=0.5, usage=usage, renders=renders).write(model.observation)
    calls = [Call(id=str(n), kind="chat", model="generated", started_at=55 * n) for n in range(60)]
    ended = [call.model_copy(update={"status": "answered", "wall_s": 20.0}) for call in calls]
    model.calls.write_text("".join(f"{call.model_dump_json()}\n" for call in calls + ended))
    for trial in path.glob("rollouts/*/*/repeat-1"):
        shutil.copytree(model.path, trial / "attempt-001", copy_function=os.link)
    items = [make_rubric()["task_rubric"][0] | {"id": f"R{n}", "pass_condition": REASON} for n in range(ITEMS)]
    for task in path.glob("rollouts/system0/*"):
        write_task(RunFolder(path).suite, task.name, brief=REASON * 30, rubric={"task_rubric": items})


def main(scales):
    for scale in scales:
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), tasks := round(TASKS * scale))
            add_attempt_files(Path(folder))
            for state in ("no page yet", "as a run leaves them"):
                print(f"{SYSTEMS * tasks} rollouts, {state}: {usage_of([VIBEVIDEO, 'report', folder])}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("scales", type=float, nargs="*", default=[1, 10])
    main(**vars(parser.parse_args()))
