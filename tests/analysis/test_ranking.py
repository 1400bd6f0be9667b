import csv
import io
import itertools
import random

import pytest

from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.report.leaderboard_files import markdown, spreadsheet
from pytest_vibevideo.report.standings import footnotes
from tests.support.results import board_of, errored, judged, lost, made, rows, stored

J = Panel(name="J")


def test_without_a_panel_the_share_of_checks_ranks_and_no_video_fails_all():
    board = rows(
        *(made("a", "t1", checks="PPpf"), made("a", "t2", checks="PFpu")),
        *(made("b", "t1", checks="PPpp"), lost("b", "t2")),
    )
    assert (board["a"].rank, board["a"].checks_rate, board["a"].measured_rate) == (1, 5 / 7, 2 / 3)
    assert (board["b"].rank, board["b"].checks_rate) == (2, 4 / 7)
    assert (board["b"].l1_rate, board["b"].compliance, board["b"].deliver) == (1, 0.5, 0.5)
    assert (board["b"].score, board["b"].score0, board["b"].strict) == (None, None, None)


def test_without_a_panel_it_says_how_much_of_the_ranked_tasks_programs_decide():
    def notes(**tasks):
        results = made("a", "t1"), made("a", "t2"), made("a", "t3"), made("b", "t1"), made("b", "t2")
        return " ".join(footnotes(board_of(stored(*results, tasks=tasks))))

    counts = {"core_items": 10, "measured_core_items": 2}
    counted = notes(t1=counts, t2=counts | {"measured_core_items": 3}, t3=counts)
    assert "Programs decide 5 of 20 core requirements (25.0%). Checks measure compliance" in counted
    from_an_old_run = notes(t1=counts)
    assert "Programs decide" not in from_an_old_run
    assert "do not say which system makes better videos" in from_an_old_run


def test_scores_are_means_of_dimension_means_and_a_lost_video_is_a_zero():
    row = rows(
        made("a", "t1", judged([5, 4, 3, 2, 1], "PPf")),
        made("a", "t2", judged([3, 4, 3, 2, None], "PFpu")),
        lost("a", "t3"),
        panels=[J],
    )["a"]
    assert row.score == pytest.approx((4 + 4 + 3 + 2 + 1) / 5)
    assert row.score0 == pytest.approx((8 / 3 + 8 / 3 + 2 + 4 / 3 + 1 / 2) / 5)
    assert (row.l2_rate, row.strict) == (4 / 6, 1 / 3)


def test_systems_are_ranked_on_the_tasks_that_are_complete_for_all():
    board = rows(
        *(made("a", "t1", judged(4)), lost("a", "t2")),
        *(made("b", "t1", judged(3)), made("b", "t2")),
        *(errored("c", "t1"), errored("c", "t2")),
        panels=[J],
    )
    assert [(row.rank, row.score0, row.complete) for row in board.values()] == [(1, 4, 2), (1, 3, 1), (None, None, 0)]


def test_lost_videos_alone_make_no_score_while_the_others_await_their_judge():
    assert rows(made("a", "t1"), lost("a", "t2"), panels=[J])["a"].score0 is None
    assert rows(lost("a", "t1"), lost("a", "t2"), panels=[J])["a"].score0 == 0


def test_a_panel_of_four_dimensions_has_no_zero_for_the_fifth_and_joins_no_full_one():
    deaf = Panel(name="deaf", dimensions=("VQ", "VA", "CL", "TM"))
    results = (made("a", "t1", judged([4] * 4, panel="deaf"), judged(2)), lost("a", "t2"))
    assert rows(*results, panels=[deaf])["a"].score0 == 2
    assert rows(*results, panels=[deaf, J])["a"].score0 == 1


def test_equal_figures_share_a_rank_and_one_unknown_cost_makes_the_mean_unknown():
    board = rows(made("a", "t1", cost_usd=1), made("a", "t2"), made("b", "t1", cost_usd=1), made("b", "t2", cost_usd=2))
    assert [(row.rank, row.cost_usd) for row in board.values()] == [(1, None), (1, 1.5)]


def test_runs_merge_unless_they_repeat_a_trial_and_differences_are_flagged():
    first, rest = stored(made("a", "t1"), name="one"), stored(made("a", "t2"), name="two")
    assert [(row.system, row.planned) for row in board_of(first, rest, first).systems] == [("a", 2)]

    again = stored(made("a", "t1", cpus=4), made("a", "t2", cpus=4), name="three")
    assert {row.system: row.caveats for row in board_of(first, again).systems} == {
        "a@one": ("ran 1 of the 2 tasks", "differs from another row in cpus"),
        "a@three": ("differs from another row in cpus",),
    }


def test_a_name_stays_text_in_markdown_and_in_a_spreadsheet():
    board = board_of(stored(made("=1+1|<b>", "t")))
    assert r"| =1+1\|\<b\> |" in markdown(board)
    assert next(csv.DictReader(io.StringIO(spreadsheet(board))))["system"] == "'=1+1|<b>"


def test_a_system_that_is_no_contestant_is_shown_and_changes_no_other_row():
    contestants = [made(system, f"t{n}", checks="Pp" if system == "a" else "Pf") for system in "ab" for n in range(4)]
    solution = [
        made("solution", "t0", checks="Ppp", cpus=8),
        made("solution", "extra", key={"mounted files": "own"}),
        errored("solution", "t1"),
    ]
    board = board_of(stored(*contestants, *solution, bystanders=["solution"]))
    alone = board_of(stored(*contestants))
    assert (board.systems[:2], board.pairs, board.ranked_tasks) == (alone.systems, alone.pairs, alone.ranked_tasks)
    last = board.systems[2]
    assert (last.system, last.rank, last.checks_rate, last.tasks, last.contestant) == ("solution", None, 1, 2, False)
    assert "mounted files" not in "".join(last.caveats)
    assert "solution" not in board.by_cost.frontier + board.by_time.frontier


def test_shards_give_the_leaderboard_of_the_whole_run_in_any_order():
    results = [
        made(system, f"t{n}", judged(1 + (n * 7 + repeat + len(system)) % 5), repeat=repeat, cost_usd=n / 4, wall_s=n)
        for system in ("a", "bb")
        for n in range(12)
        for repeat in (1, 2)
    ]
    whole = board_of(stored(*results, panels=[J]))
    shards = [stored(*results[n::3], panels=[J], name=f"machine{n}/run") for n in range(3)]
    assert whole.systems[0].figures["score0"].interval
    assert board_of(*shards) == board_of(*reversed(shards)) == whole


def test_a_trial_that_one_run_missed_and_another_made_is_merged():
    first, rest = stored(made("a", "t1"), errored("a", "t2"), name="one"), stored(made("a", "t2"), name="two")
    assert [(row.system, row.planned, row.complete) for row in board_of(first, rest).systems] == [("a", 2, 2)]


def test_rows_of_runs_with_one_name_are_told_apart_without_the_machines_path():
    runs = [stored(made("a", "t"), name=f"/home/someone/{where}/run") for where in ("old", "new")]
    assert [row.system for row in board_of(*runs).systems] == ["a@new/run", "a@old/run"]


def test_panels_of_one_name_and_different_versions_are_never_averaged_or_charged_twice():
    def run(system, version):
        result = made(system, "t", judged(4, version=version, cost_usd=1))
        result = result.model_copy(update={"judge_calls_usd": {"J": (1,)}})
        return stored(result, panels=[Panel(name="J", version=version)], name=version)

    board = board_of(run("a", "old"), run("b", "new"))
    assert (board.ranked_by, [panel.name for panel in board.all_panels]) == ("checks_rate", ["J@old", "J@new"])
    assert [row.cost.judges.usd for row in board.systems] == [1, 1]


def test_a_gate_earns_no_points_and_a_video_that_misses_it_earns_none_at_all():
    board = rows(
        *(made("a", "t", checks="PPpff"), made("b", "t", checks="PFppp"), lost("c", "t", checks="FFfff")),
        tasks={"t": {"gate": ("c0", "c1")}},
    )
    assert [board[name].checks_rate for name in "abc"] == [1 / 3, 0, 0]
    assert (board["a"].l1_rate, board["b"].l1_rate) == (1, 0.5)


def test_on_a_generated_task_delivery_checks_earn_nothing_and_can_only_cost():
    videos = {"solved": "PPPpp", "half": "PPPpf", "wrong_size": "FPPpp", "blank": "PPPff"}
    board = rows(
        *(made(name, "t", checks=checks) for name, checks in videos.items()),
        lost("none", "t", checks="FFFff"),
        tasks={"t": {"family": "chart", "level": 1}},
    )
    rates = {name: row.checks_rate for name, row in board.items()}
    assert rates == pytest.approx({"solved": 1, "wrong_size": 2 / 3, "half": 1 / 2, "blank": 0, "none": 0})


def test_a_lost_video_weighs_as_much_as_a_solved_one_on_generated_tasks():
    tasks = {name: {"family": "chart", "level": 1} for name in ("t1", "t2")}
    assert rows(made("a", "t1", checks="PPPpp"), lost("a", "t2", checks="FFFff"), tasks=tasks)["a"].checks_rate == 0.5


def test_a_project_that_cannot_be_probed_does_not_outrank_one_that_can():
    broken = made("broken", "t", checks="Pfuuu")
    checks = [
        check.model_copy(update={"owner": "agent" if check.verdict == "unknown" else None}) for check in broken.checks
    ]
    board = rows(broken.model_copy(update={"checks": tuple(checks)}), made("honest", "t", checks="Ppfff"))
    assert [(row.system, row.checks_rate) for row in board.values()] == [("honest", 2 / 5), ("broken", 1 / 5)]


def test_a_system_that_no_judge_saw_does_not_narrow_the_others_to_the_tasks_that_it_lost():
    board = rows(
        *(made("a", "t1", judged(4)), made("a", "t2", judged(2)), made("b", "t1"), lost("b", "t2")), panels=[J]
    )
    assert [(row.rank, row.score0) for row in board.values()] == [(1, 3), (None, None)]


def test_a_row_is_flagged_when_unjudged_videos_give_its_lost_ones_more_weight():
    board = rows(made("a", "t1", judged(4)), made("a", "t2"), lost("a", "t3"), panels=[J])
    assert board["a"].caveats == ("1 video(s) are not fully measured or judged, so its lost ones weigh too much",)


def test_an_order_stands_when_the_missing_results_cannot_reverse_it():
    strong = [made("strong", f"t{n}", *[judged(5)] * (n > 0), cost_usd=1) for n in range(4)]
    others = [
        made(name, f"t{n}", judged(score), cost_usd=1) for name, score in (("a", 3.9), ("b", 1)) for n in range(4)
    ]
    board = board_of(stored(*strong, *others, panels=[J]))
    assert ([row.rank for row in board.systems], board.by_cost.frontier) == ([1, 2, 3], ("strong",))

    strong[0] = errored("strong", "t0")  # it may yet lose that video, and fall to 3.75
    board = board_of(stored(*strong, *others, panels=[J]))
    assert ([row.rank for row in board.systems], board.by_cost.frontier) == ([1, 1, 3], ("a", "strong"))


@pytest.mark.parametrize("panels", [[], [J]])
@pytest.mark.parametrize("seed", range(20))
def test_every_order_of_a_partial_run_holds_in_the_whole_run(seed, panels):
    chance = random.Random(seed)

    def result(system, task):
        skill = chance.choice([system, system, system, chance.randint(0, 5)])
        if not skill:
            return lost(f"s{system}", task, checks="Ffffff")
        return made(f"s{system}", task, judged(skill), checks="P" + "p" * skill + "f" * (5 - skill))

    def unfinished(one):
        unjudged = made(one.trial.system, one.trial.task, checks="Puuuuu")
        unjudged.checks = [check.model_copy(update={"owner": check.owner and "machine"}) for check in unjudged.checks]
        return chance.choice([errored(one.trial.system, one.trial.task), unjudged if one.playable else one])

    results = [result(system, f"t{n}") for system in range(1, 6) for n in range(6)]
    partial = rows(*(unfinished(one) if chance.random() < 0.1 else one for one in results), panels=panels)
    whole = rows(*results, panels=panels)
    for one, other in itertools.permutations((row for row in partial.values() if row.rank), 2):
        assert one.rank >= other.rank or whole[one.system].rank < whole[other.system].rank
