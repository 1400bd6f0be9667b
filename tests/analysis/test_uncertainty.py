import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

from accuracy.statistics import coverage, gate_rates, rating_recovery
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.report.headline import headline
from tests.support.results import board_of, judged, lost, made, rows, stored

pytestmark = pytest.mark.slow

J = Panel(name="J")


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def scored(system, scores):
    return [made(system, f"t{n}", judged(score)) if score else lost(system, f"t{n}") for n, score in enumerate(scores)]


def test_a_rate_of_yes_and_no_gets_the_jeffreys_interval():
    interval = rows(*scored("a", [4] * 17 + [0] * 3))["a"].figures["playable"].interval
    assert interval == pytest.approx(stats.beta(17.5, 3.5).interval(0.95), abs=0.01)


def test_too_few_tasks_show_no_interval_however_many_repeats_they_have():
    results = (
        made(name, f"t{n}", judged(score), repeat=k)
        for name, score in (("a", 4), ("b", 2))
        for n in range(9)
        for k in (1, 2, 3)
    )
    board = board_of(stored(*results, panels=[J]))
    assert {one.interval for row in board.systems for one in row.figures.values()} == {None}
    assert (board.pairs[0].difference.value, board.pairs[0].difference.interval, board.pairs[0].leads) == (
        2,
        None,
        None,
    )
    assert headline(board) == "a has the highest mean score over 9 tasks, too few to rule out chance"


def test_repeats_stay_with_their_task_so_copies_do_not_narrow_an_interval():
    once = scored("a", [1, 2, 3, 4, 5] * 4)
    copies = [
        one.model_copy(update={"trial": one.trial.model_copy(update={"repeat": k})}) for one in once for k in (1, 2, 3)
    ]
    first, second = (rows(*results, panels=[J])["a"].figures["score0"].interval for results in (once, copies))
    assert second == pytest.approx(first, abs=1e-4)


def test_pairing_separates_systems_whose_own_intervals_overlap_and_a_tie_is_shown():
    hard_and_easy = [1, 4.5] * 30
    ahead = [score + 0.5 for score in hard_and_easy]
    level = [
        score + (0.1, 0, -0.1, 0, -0.1, 0)[n % 6] * (score > 1.2) + 0.1 * (n % 4 == 0)
        for n, score in enumerate(hard_and_easy)
    ]
    board = board_of(stored(*scored("a", ahead), *scored("b", level), *scored("c", hard_and_easy), panels=[J]))
    a, b, _ = board.systems
    assert a.figures["score0"].interval[0] < b.figures["score0"].interval[1]
    assert [(row.rank_range, row.tied_with) for row in board.systems] == [
        ((1, 1), ()),
        ((2, 3), ("c",)),
        ((2, 3), ("b",)),
    ]
    _, clear, close = board.pairs
    assert (clear.difference.value, clear.wins, clear.draws, clear.losses, clear.tied) == (0.5, 60, 0, 0, False)
    assert (close.wins, close.draws, close.losses, close.tied) == (15, 45, 0, True)
    assert 0.5 < close.leads < 0.975 < clear.leads
    assert headline(board) == "a has the highest mean score over 60 tasks"


def test_the_system_with_more_wins_can_rank_lower():
    board = board_of(stored(*scored("steady", [3.9] * 12), *scored("bold", [4] * 9 + [0] * 3), panels=[J]))
    (pair,) = board.pairs
    assert (pair.first, pair.wins, pair.losses) == ("steady", 3, 9)
    assert pair.difference.value == pytest.approx(0.9)


@pytest.mark.parametrize("delivery", [0.75, 0.99])
def test_intervals_cover_the_truth(delivery):
    assert 0.93 <= coverage(239, delivery, 800, ["score0"])["score0"] <= 0.97
    assert coverage(36, delivery, 400, ["score0"])["score0"] >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "repeats"), [(10, 1), (10, 3), (36, 1), (36, 3)])
def test_the_gate_spares_unchanged_systems_and_never_passes_one_that_loses_half_its_tasks(tasks, repeats):
    unchanged, _, stated = gate_rates(tasks, repeats, 1, 200)
    assert unchanged["pass"] >= 0.93  # 96%, less what 200 runs leave to chance
    assert gate_rates(tasks, repeats, 1, 30, crashing=tasks // 2)[0]["pass"] == 0
    assert gate_rates(tasks, repeats, 1, 60, drop=stated)[0]["fail"] >= 0.6


def test_ratings_recover_known_strengths():
    error, covered = rating_recovery(5, 100, 1500, 12)
    assert error < 20  # of strengths that lie 100 apart
    assert covered >= 0.85
