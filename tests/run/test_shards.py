import json
import random
import shutil

from pytest_vibevideo.cli.main import main
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.run.plan import load_plan
from pytest_vibevideo.run.shards import expected_s, split_into_shards


def test_shards_split_the_selection_and_a_report_notices_gaps_and_overlaps(project, capsys):
    tasks = ["a1", "a2", "a3", "other"]
    for task in tasks:
        project.task(task)
    project.videos(*tasks)
    one, two = (project.path / name for name in ("one", "two"))

    def shard(folder, *args):
        return project.pytest("--system=studio", "-k", "not other", f"--run-dir={folder}", *args)

    def report(*folders):
        capsys.readouterr()
        code = main(["report", "--json", *map(str, folders)])
        board = json.loads(capsys.readouterr().out)
        return code, [row["complete"] for row in board["systems"]], " ".join(board["shard_faults"])

    first, second = shard(one, "--shard=1/2", "-n", 2), shard(two, "--shard", "2/2")
    assert (set(first.cases), set(second.cases)) == ({"a1-studio", "a3-studio"}, {"a2-studio"})
    assert report(one, two) == (0, [3], "")
    assert report(two) == (1, [1], "2 rollout(s) are left out, such as studio on a1: they are in shard 1/2")
    copy = shutil.copytree(two, project.path / "copy")
    assert report(one, two, copy)[::2] == (1, "1 rollout(s) are in more than one shard, such as studio on a2")

    # Dealt afresh, a2 alone would fall to the first shard, and be bought twice.
    assert set(shard(one, "-k", "a2 or a3").cases) == {"a3-studio"}
    refused = shard(one, "--shard=2/2")
    assert (refused.code, "holds shard 1/2" in refused.output) == (4, True)


def test_shards_are_balanced_and_keep_tasks_whole_where_they_can(project):
    rng = random.Random(0)
    for number in range(40):
        project.task(f"t{number}", time_budget_s=rng.choice([600, 1800, 3600, 7200]))
    project.configure("[systems.a]\ncommand = ['a']\n[systems.b]\ncommand = ['b']")
    plan = load_plan(Options(project.run, ("a", "b", "baseline"), project.suite, project=project.path, repeats=2))

    for count, tasks_held in ((4, 40), (16, None)):
        hands = split_into_shards(plan, set(plan.trials()), count)
        assert sorted(map(str, (trial for hand in hands for trial in hand))) == sorted(map(str, plan.trials()))
        loads = [sum(expected_s(plan, trial) for trial in hand) for hand in hands]
        assert max(loads) <= 1.03 * sum(loads) / count
        assert tasks_held in (None, sum(len({trial.task for trial in hand}) for hand in hands))
