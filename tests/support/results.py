"""Records as a run would have written them, for tests of analysis and reports."""

from pathlib import Path

from pytest_vibevideo.analysis.assembly import build_leaderboard
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.faults import Fault
from pytest_vibevideo.records.judgement import DIMENSIONS, DimensionScore, ItemVerdict, Judgement
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import Conditions, Deliverables, Rollout
from pytest_vibevideo.records.run import Run, SystemInfo, TaskInfo
from pytest_vibevideo.records.text import Line
from pytest_vibevideo.records.vote import Shown, Vote
from pytest_vibevideo.store import RunFolder, StoredRun

VERDICTS = {"p": "pass", "f": "fail", "u": "unknown", "n": "not_applicable"}


def judged(scores, items="P", panel="J", **more):
    """`items` has a letter of VERDICTS for each item, a capital for a core one. One score stands for all five."""
    scores = scores if isinstance(scores, list) else [scores] * 5
    return Judgement(
        panel=panel,
        items=[ItemVerdict(id=f"R{n}", verdict=VERDICTS[c.lower()], core=c.isupper()) for n, c in enumerate(items)],
        dimensions=[DimensionScore(id=name, score=score) for name, score in zip(DIMENSIONS, scores, strict=False)],
        **more,
    )


def made(system, task, *judgements, checks="PP", video=True, repeat=1, cpus=1.0, **rollout):
    """`checks` has a letter of VERDICTS for each check, a capital for an L1 one."""
    return Result(
        trial=Trial(system=system, task=task, repeat=repeat),
        attempt=f"rollouts/{system}/{task}/repeat-{repeat}/attempt-001",
        rollout=Rollout(
            **{"key": {}, "status": "finished", "started_at": 0} | rollout,
            conditions=Conditions(cpus=cpus),
            deliverables=Deliverables(video="video.mp4" if video else None),
        ),
        playable=video,
        checks=[
            Check(
                id=f"c{n}",
                owner="nobody" if c.islower() else "machine",
                verdict=VERDICTS[c.lower()],
                expected="",
                measured="",
                level="l1" if c.isupper() else "measured",
            )
            for n, c in enumerate(checks)
        ],
        judgements=judgements,
    )


def lost(system, task, **more):
    return made(system, task, **{"checks": "FF", "video": False} | more)


def errored(system, task, message="the sandbox did not start"):
    return Result(
        trial=Trial(system=system, task=task),
        faults=[Fault(stage="rollout", owner="machine", kind="infrastructure", message=message)],
    )


def stored(*results, panels=(), name="run", models=None, tasks=None, bystanders=()):
    """`models` gives a system's model, and `tasks` a task's TaskInfo fields, by name. Bystanders do not compete."""
    models, tasks = models or {}, tasks or {}
    usual = {"category": "games", "language": "en"}
    trials = [result.trial for result in results]
    run = Run(
        id=name,
        created_at=0,
        release="0",
        systems={
            trial.system: SystemInfo(
                name=trial.system,
                harness="command",
                model=models.get(trial.system),
                contestant=trial.system not in bystanders,
            )
            for trial in trials
        },
        tasks={
            trial.task: TaskInfo(id=trial.task, **{"title": trial.task} | usual | tasks.get(trial.task, {}))
            for trial in trials
        },
        panels={panel.name: panel for panel in panels},
        trials=trials,
    )
    return StoredRun(Path(name), run, dict(zip(trials, results, strict=True)))


def save(run, path):
    """Writes a StoredRun to a folder, without the store's care for crashes, which makes thousands of files slow."""
    folder = RunFolder(path)
    run.run.write(folder.record)
    for trial, result in run.results.items():
        folder.trial(trial).mkdir(parents=True, exist_ok=True)
        folder.result(trial).write_text(result.model_dump_json(indent=1), encoding="utf-8")
    return path


def voted(left, right, choice, rater=""):
    left, right = (Shown(trial=one.trial, attempt=one.attempt) for one in (left, right))
    return Vote(left=left, right=right, choice=choice, rater=rater)


def board_of(*runs):
    return build_leaderboard(gather_results(runs))


def rows(*results, **how):
    return {row.system: row for row in board_of(stored(*results, **how)).systems}


MARKUP = """"'></title></pre></a><img src=x onerror="window.broken=1"><script>window.broken=1</script>"""
PRIVATE = (
    "brief",
    "rubric",
    "condition",
    "question",
    "claim",
    "defect",
    "reason",
    "mark",
    "quotation",
    "expected",
    "measured",
    "said",
    "argument",
    "returned",
    "log",
    "error",
)
SCORES = {"heron": 4, "otter": 3, "stoat": 2}


def private(kind):
    return f"private-{kind} {MARKUP}"


def line(text, left=0.2, top=0.4, width=0.8, height=0.06, start_s=0, end_s=1):
    return Line(text=text, box=(left, top, left + width, top + height), start_s=start_s, end_s=end_s)
