"""What the systems cost, and what they give for it."""

from collections.abc import Iterable, Mapping, Sequence

from pytest_vibevideo.analysis.correlation import Values, spearman
from pytest_vibevideo.analysis.figures import Cost, Efficiency, Spend
from pytest_vibevideo.analysis.metrics import mean, ratio
from pytest_vibevideo.analysis.order import Bounded
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.records.result import Result


def spend(costs: Iterable[float | None]) -> Spend:
    costs = list(costs)
    known = sum(cost for cost in costs if cost is not None)
    return Spend(usd=total(costs), known_usd=known, unknown=costs.count(None))


def mean_of_all(values: Iterable[float | None]) -> float | None:
    """None if any value is unknown. Those are often the long rollouts, so the mean of the rest would mislead."""
    values = list(values)
    return None if None in values else mean(values)


def cost_per_rollout(results: Sequence[Result]) -> float | None:
    return mean_of_all(result.rollout.cost_usd for result in results if result.rollout)


def agent_spend(results: Iterable[Result]) -> Spend:
    """A rollout with a call of unknown cost, such as a stream that was cut, still adds the calls that are known."""
    rollouts = [result.rollout for result in results if result.rollout]
    known_parts = (rollout.cost_at_least_usd or 0 for rollout in rollouts if rollout.cost_usd is None)
    return spend([*(rollout.cost_usd for rollout in rollouts), *known_parts])


def least_cost_per_rollout(results: Sequence[Result]) -> float | None:
    spent = agent_spend(results)
    return (
        spent.known_usd / sum(bool(result.rollout) for result in results) if spent.unknown and spent.known_usd else None
    )


def cost_of(every: Sequence[Result], covered: Sequence[Result], score0: float | None) -> Cost:
    each = cost_per_rollout(covered)
    metered = [result.rollout.tokens for result in covered if result.rollout]
    output = mean_of_all(tokens.output if tokens else None for tokens in metered)
    reads = mean_of_all(tokens.cache_read if tokens else None for tokens in metered)
    inputs = mean_of_all(one.prompt if one else None for one in metered)
    return Cost(
        agent=agent_spend(every),
        judges=spend(cost for result in every for cost in result.judge_costs_usd),
        unscored=spend(cost for result in every for cost in result.unscored_costs_usd),
        usd_per_point=ratio(each, score0),
        points_per_usd=ratio(score0, each),
        output_tokens=output,
        output_tokens_per_point=ratio(output, score0),
        cache_hit=ratio(reads, inputs),
    )


def efficiency(costs: Values, scores: Mapping[str, Bounded]) -> Efficiency:
    known = {name: round(cost, 9) for name, cost in costs.items() if cost is not None and name in scores}

    def beats(one: str, other: str) -> bool:
        is_better = scores[one].is_above(scores[other])
        is_level = scores[one].is_level_with(scores[other])
        return (is_better and known[one] <= known[other]) or (is_level and known[one] < known[other])

    frontier = (name for name in known if not any(beats(other, name) for other in known))
    return Efficiency(
        frontier=tuple(sorted(frontier, key=lambda name: (known[name], name))),
        correlation=spearman(costs, {name: score.value for name, score in scores.items()}),
    )
