"""The ledger and the photographs that add up to given weekly totals."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from pytest_vibevideo.families.chart.trays import draw_tray
from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.photo import save_photo

TEAMS = ("Alder", "Birch", "Cedar", "Hazel", "Maple", "Rowan", "Willow")
OLD_NAMES = {"Birch": "Plot 9", "Maple": "Late Bloomers"}

_FIRST_MONDAY = datetime(2026, 6, 1)
_UNITS = {"pods": 1, "bunch": 5, "dozen": 12}
_PHOTOS = {4: 12, 5: 42}
_PODS_IN_A_PHOTO = {4: (10, 18), 5: (22, 40)}


@dataclass(frozen=True)
class Entry:
    ticket: str
    time: datetime
    team: str
    amount: str
    unit: str = "pods"
    note: str = ""


def write_inputs(rng: Random, totals: list[list[int]], level: int, inputs: Path) -> None:
    cells = [(week, team) for week, row in enumerate(totals) for team in range(len(row))]
    low, high = _PODS_IN_A_PHOTO.get(level, (0, 0))
    ample = [(week, team) for week, team in cells if totals[week][team] >= low]
    pictured = rng.sample(ample, min(len(ample), _PHOTOS.get(level, 0)))
    tickets = iter(f"T{number}" for number in rng.sample(range(1000, 10000), 2000))
    entries = []
    for week, team in cells:
        left, amounts = totals[week][team], []
        if (week, team) in pictured:
            pods, name = rng.randint(low, min(high, left)), f"tray-{pictured.index((week, team)) + 1:02}.jpg"
            # The blight spreads, so each week is harder to count than the one before.
            rejects = (rng.randint(3 * week, 4 * week), rng.randint(2 * week, 4 * week)) if level == 5 else (0, 0)
            save_photo(draw_tray(rng, pods, *rejects).pixels, rng, inputs / name)
            amounts.append((name, "photo"))
            left -= pods
        for amount, unit in amounts + _split(rng, left, level):
            # Many fall near the turn of the week, where a wrong time zone shows.
            hours = rng.choice((rng.uniform(0.5, 7.5), rng.uniform(8, 160), rng.uniform(160, 167.5)))
            entry = Entry(next(tickets), _FIRST_MONDAY + timedelta(weeks=week, hours=hours), TEAMS[team], amount, unit)
            entries += _with_mistakes(rng, entry, next(tickets), next(tickets), level)
    rng.shuffle(entries)
    if level == 1:
        rows = sorted(((entry.time - _FIRST_MONDAY).days // 7 + 1, entry.team, entry.amount) for entry in entries)
        write_csv(inputs / "ledger.csv", ("week", "team", "pods"), rows)
    else:
        header = ("ticket", "time", "team", "amount", "unit", "note")
        write_csv(inputs / "ledger.csv", header, [_as_typed(rng, entry, level) for entry in entries])


def _split(rng: Random, pods: int, level: int) -> list[tuple[str, str]]:
    amounts = []
    while pods:
        unit = rng.choice([name for name, size in _UNITS.items() if size <= pods]) if level >= 3 else "pods"
        count = rng.randint(1, min(pods, 24) // _UNITS[unit])
        amounts.append((str(count), unit))
        pods -= count * _UNITS[unit]
    return amounts


def _with_mistakes(rng: Random, entry: Entry, spare: str, other_spare: str, level: int) -> list[Entry]:
    """Rows that count for just as much as the entry."""
    wrong = replace(entry, ticket=spare, amount=str(rng.randint(2, 19)), unit="pods")
    replacing = replace(entry, note=f"replaces {spare}")
    choices = [[entry]] * 4
    if level >= 2:
        choices += [[entry, entry], [entry, replace(wrong, note=rng.choice(("void", "VOID", "Void")))]]
    if level >= 3:
        first = replace(wrong, ticket=other_spare, team=rng.choice(TEAMS[:4]))
        choices += [[wrong, replacing], [first, replace(wrong, note=f"replaces {other_spare}"), replacing]]
        choices += [[entry, replace(wrong, note=f"void; replaces {entry.ticket}")]]
    return rng.choice(choices)


def _as_typed(rng: Random, entry: Entry, level: int) -> tuple[str, ...]:
    times = [f"{entry.time:%Y-%m-%d %H:%M}"]
    names = [entry.team, entry.team.upper(), f" {entry.team.lower()} "]
    if level >= 3:
        times += [f"{entry.time:%d/%m/%Y %H:%M}", f"{entry.time - timedelta(hours=8):%Y-%m-%dT%H:%MZ}"]
        names.append(OLD_NAMES.get(entry.team, entry.team))
    return entry.ticket, rng.choice(times), rng.choice(names), entry.amount, entry.unit, entry.note
