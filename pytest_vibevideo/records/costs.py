"""Adding up costs of which some may be unknown."""

from collections.abc import Iterable


def total(parts: Iterable[float | None]) -> float | None:
    """None if any part is None: an unknown cost is never taken for zero."""
    parts = list(parts)
    return None if None in parts else float(sum(filter(None, parts)))
