"""What an agent said of its video, against what was measured."""

from typing import Literal

from pytest_vibevideo.records.base import DerivedRecord, Facts, Text

Standing = Literal["confirmed", "contradicted", "unverifiable"]

COMPLIANCE = "compliance"
"""The kind of a claim that the video passes its checks or meets its spec."""


class Claim(Facts):
    kind: Text
    source: Text
    """`final message`, or a file's path in the workspace."""
    quotation: Text
    standing: Standing
    measured: Text
    by: Text = "rule"
    """Or the model that read it."""


class ModelClaims(DerivedRecord):
    """The claims that a model checked, since no rule decides them. They are read once for each attempt."""

    claims: tuple[Claim, ...]
