"""A system against the one that it extends."""

import re
from dataclasses import replace

import pytest

from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.report.standings import terminal_lines
from tests.support.agents import KEY, RENDER, USAGE, shell_call
from tests.support.judges import judging
from tests.support.manual import follow
from tests.support.providers import Reply, ScriptedProvider
from tests.support.results import board_of, errored, judged, made, stored


def ab_board(base_scores, scores, *more):
    """A score of None is an error."""
    results = [
        made(system, f"t{task}", judged(score)) if score else errored(system, f"t{task}")
        for system, its_scores in (("plain", base_scores), ("mine", scores))
        for task, score in enumerate(its_scores)
    ]
    run = stored(*results, *more, panels=[Panel(name="J")])
    info = run.run.systems["mine"].model_copy(update={"extends": "plain", "setup": {"skills": ("skills/motion",)}})
    return board_of(replace(run, run=run.run.model_copy(update={"systems": run.run.systems | {"mine": info}})))


@pytest.mark.parametrize(
    ("base_scores", "scores", "gap", "verdict"),
    [
        ([1, 2, 3] * 8, [3, 4, 5] * 8, 2, "better"),
        ([3, 4, 5] * 8, [1, 2, 3] * 8, -2, "worse"),
        ([2, 4] * 6, [4, 2] * 6, 0, "within_noise"),
        ([2], [4], 2, "too_few_tasks"),
        ([3] * 24, [4] * 14 + [None] * 10, 1, "results_missing"),
        ([2] * 24, [4] * 23 + [None], 2, "better"),
    ],
)
def test_the_difference_is_paired_and_claims_no_more_than_it_can(base_scores, scores, gap, verdict):
    [test] = ab_board(base_scores, scores).ab_tests

    assert (test.metrics[0].metric, test.metrics[0].difference.value, test.verdict) == ("score0", gap, verdict)
    assert test.differences == ("skills (with skills/motion)",)


def test_a_third_systems_gaps_take_no_task_from_the_pair():
    board = ab_board([2, 2, 4], [3, 2, 3], made("other", "t0", judged(3)))

    assert (len(board.ranked_tasks), board.ab_tests[0].paired_tasks) == (1, 3)
    assert "By task it won 1, lost 1 and drew 1." in terminal_lines(board)[-1]


def test_with_no_pair_there_is_no_figure():
    board = ab_board([3], [None])

    assert (board.ab_tests[0].metrics, board.ab_tests[0].verdict) == ((), "results_missing")
    assert "mine against plain, paired on 0 tasks" in terminal_lines(board)


def judge_script(request):
    """The panel is also asked for the claims that the agent made."""
    return judging()(request) if b"only these:" in request.raw else Reply('{"claims": []}')


def test_the_manuals_steps_lead_from_a_skill_to_the_paired_difference(sandboxed):
    def script(request):
        """Only the skill tells this model how to make the video."""
        steps = ["cat ~/.agents/skills/motion/SKILL.md", RENDER] if b"motion/SKILL.md" in request.raw else []
        done = len(request.tool_results)
        return Reply("Done.", tool=shell_call("codex", steps[done]) if done < len(steps) else None, usage=USAGE)

    for page in ("tutorial.md", "how-to/compare-set-ups.md"):
        follow(page, sandboxed.path, sandboxed.env, run_commands=False)
    sandboxed.env["SCRIPTED_KEY"] = KEY
    sandboxed.task()
    with ScriptedProvider(script) as provider, ScriptedProvider(judge_script) as judge:
        sandboxed.configure(f'[panels.J2]\napi_base = "{judge.url}"\nkey_env = "SCRIPTED_KEY"')
        sandboxed.configure(f'[systems.astra]\napi_base = "{provider.url}"\nkey_env = "SCRIPTED_KEY"')
        run = sandboxed.pytest("--system=astra,with-skill", "--panel=J2", "--time-budget=200")

    assert run.outcomes == {"tide-astra": "failure", "tide-with-skill": "passed"}
    assert any(b"hold each title for two seconds" in request.raw for request in provider.requests)
    assert re.search(r"\nscore0 +0.00 +4.00 +\+4.00", run.output)
    for text in (run.output, (sandboxed.run / "report/index.html").read_text()):
        assert "It differs in skills (with skills/motion)." in text
        assert "It used the skill motion in 1 of 1 rollout." in text
