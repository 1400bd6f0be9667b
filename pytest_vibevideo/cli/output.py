"""What the subcommands print."""

import json
import sys
from collections.abc import Iterable, Sequence


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from pytest_vibevideo.tables import text_table

    print("\n".join(text_table(header, rows)))


def say(line: str) -> None:
    """For progress. It goes to stderr, so that --json leaves only JSON on stdout."""
    from pytest_vibevideo.records.base import printable

    print(printable(line), file=sys.stderr)
