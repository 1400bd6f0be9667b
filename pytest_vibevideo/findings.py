"""What `vibevideo doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
    fix: str | None = None
    """The command that fixes it."""
