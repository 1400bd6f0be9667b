"""What the table that litellm ships says of a model. It is read as a file, since importing litellm takes seconds."""

import importlib.util
import json
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from pytest_vibevideo.errors import InputError

_MOST_OUTPUT_TOKENS = 131_072
"""The table gives some models their whole context, which would leave no room for the prompt."""
_NOTICE = timedelta(days=60)


@dataclass(frozen=True)
class Abilities:
    """For a harness that does not know the model. The defaults are for one that the table lacks too."""

    context_tokens: int = 128_000
    output_tokens: int = 32_000
    sees_images: bool = False


@dataclass(frozen=True)
class Retirement:
    model: str
    day: date
    successor: str | None

    @property
    def is_past(self) -> bool:
        return self.day <= date.today()

    def __str__(self) -> str:
        successor = f" Its successor is {self.successor}." if self.successor else ""
        return f"{self.model} {'was' if self.is_past else 'will be'} retired on {self.day}.{successor}"

    def refuse_if_past(self) -> None:
        if self.is_past:
            raise InputError(f"{self} Name another model, or the api_base of a server that still has this one.")


def find_abilities(model: str) -> Abilities:
    row, usual = table_row(model), Abilities()
    return Abilities(
        row.get("max_input_tokens") or usual.context_tokens,
        min(row.get("max_output_tokens") or usual.output_tokens, _MOST_OUTPUT_TOKENS),
        bool(row.get("supports_vision")),
    )


def find_retirement(model: str, api_base: str | None = None) -> Retirement | None:
    """The model's retirement, if it is past or near. None with an `api_base`, since the date is only the vendor's."""
    row = table_row(model)
    if api_base or "deprecation_date" not in row:
        return None
    day = date.fromisoformat(row["deprecation_date"])
    return Retirement(model, day, row.get("successor_model")) if day <= date.today() + _NOTICE else None


def table_key(model: str) -> str | None:
    """`model` has its provider as a prefix. The same name at another provider is another row."""
    provider, _, bare = model.partition("/")
    if model in _table():
        return model
    return bare if _table().get(bare, {}).get("litellm_provider") == provider else None


def table_row(model: str) -> dict[str, Any]:
    return _table().get(table_key(model) or "", {})


def is_listed(name: str) -> bool:
    return name in _table() or table_key(name) is not None


@cache
def _table() -> dict[str, dict[str, Any]]:
    spec = importlib.util.find_spec("litellm")
    assert spec is not None
    file = Path(str(spec.origin)).with_name("model_prices_and_context_window_backup.json")
    table: dict[str, dict[str, Any]] = json.loads(file.read_bytes())
    return table
