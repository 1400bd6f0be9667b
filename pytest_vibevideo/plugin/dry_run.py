"""`--dry-run`: what a run would do and cost, with nothing started, fetched or written."""

from collections.abc import Iterator, Sequence

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.report.formats import counted, dollars, dollars_or_unknown
from pytest_vibevideo.run.executor import Executor
from pytest_vibevideo.run.forecast import EarlierRollouts, Expense, duration, judging_expenses, rollout_expenses
from pytest_vibevideo.run.models import model_notices, require_keys_and_prices
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.selection import Selection
from pytest_vibevideo.tables import text_table


def dry_run_lines(plan: Plan, selection: Selection, judges: Sequence[Judge], executor: Executor) -> Iterator[str]:
    earlier = EarlierRollouts(plan)
    videos = selection.videos_to_judge(plan) if judges else []
    expenses = [
        *rollout_expenses(plan, selection, earlier),
        *judging_expenses(plan, selection, judges, videos, with_likely=True),
    ]
    if expenses:
        yield from text_table(("what", "count", "likely", "at most"), map(_row, expenses))
    yield _cost_words(expenses, plan.options.max_cost_usd)
    if selection.programs:
        time = duration(plan, selection, executor.capacities(selection.sandbox), earlier)
        likely = "" if time.likely_s is None else f"about {_time_words(time.likely_s)} and "
        yield f"Time: {likely}at most {_time_words(time.most_s)}, {time.at_once} at once, before checks and judges."
    for system in selection.programs:
        count = earlier.counts[system.name]
        basis = f"rest on {counted(count, 'earlier rollout')}" if count else "are unknown until it has run once"
        yield f"The likely figures of {system.name} {basis}."
    yield from model_notices(plan, selection.programs, judges)
    try:
        require_keys_and_prices(plan, selection.programs)
    except InputError as fault:
        yield f"A real run would stop here. {fault}"
    yield "Nothing was run, and no call was made."


def _row(expense: Expense) -> tuple[str, ...]:
    return expense.name, str(expense.count), *map(dollars_or_unknown, (expense.likely_usd, expense.most_usd))


def _cost_words(expenses: Sequence[Expense], max_cost_usd: float | None) -> str:
    """If any part has no likely cost, the likely total is shown as a lower bound."""
    known = sum(one.likely_usd or 0 for one in expenses)
    likely = f"about {dollars(known)}"
    if any(one.likely_usd is None and one.count for one in expenses):
        likely = f"likely over {dollars(known)}" if known else "the likely figure is unknown"
    bounds = [usd for usd in (total(one.most_usd for one in expenses), max_cost_usd) if usd is not None]
    most = f"at most {dollars(min(bounds))}" if bounds else "no upper bound is known"
    short = " --max-cost would probably stop it early." if max_cost_usd and known > max_cost_usd else ""
    return f"Cost: {likely}; {most}.{short}"


def _time_words(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min" if seconds >= 90 else f"{seconds:.0f} s"
