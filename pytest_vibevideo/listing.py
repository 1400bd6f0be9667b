"""A long list in a message."""

from collections.abc import Sequence


def first_few(items: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
