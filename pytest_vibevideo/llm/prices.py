"""What a call costs, by the user's config or else by litellm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from pytest_vibevideo.llm.model_table import table_key, table_row
from pytest_vibevideo.llm.offline_litellm import load_litellm
from pytest_vibevideo.records.rollout import Tokens
from pytest_vibevideo.userfiles import UserModel

LIST_PRICE = "the list price"

_TABLE_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "cache_write_1h": "cache_creation_input_token_cost_above_1hr",
    "characters": "input_cost_per_character",
}


class Rates(UserModel):
    """USD per million tokens."""

    input: NonNegativeFloat | None = None
    output: NonNegativeFloat | None = None
    cache_read: NonNegativeFloat | None = None
    """Without it, the input rate."""
    cache_write: NonNegativeFloat | None = None
    """Without it, the input rate."""
    cache_write_1h: NonNegativeFloat | None = None
    """Without it, the `cache_write` rate."""
    characters: NonNegativeFloat | None = None
    """USD per million characters of speech."""


class Tier(Rates):
    above: PositiveInt
    """A call with more input tokens than this, cached ones included, is wholly at these rates."""


class Price(Rates):
    """`[prices."model"]` in the config."""

    tiers: tuple[Tier, ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.characters is None and (self.input is None or self.output is None):
            raise ValueError("give both input and output in USD per million tokens, or characters for speech")
        return self

    def cost(self, tokens: Tokens, cache_write_1h: int = 0) -> float | None:
        """USD for one call. Tiers apply call by call, so never pass a sum of calls."""
        rates: dict[str, float] = {}
        for layer in (
            self,
            *sorted((tier for tier in self.tiers if tokens.prompt > tier.above), key=lambda t: t.above),
        ):
            rates |= layer.model_dump(exclude_none=True, include=set(_TABLE_KEYS))
        if "input" not in rates or "output" not in rates:
            return None
        write = rates.get("cache_write", rates["input"])
        return (
            tokens.uncached * rates["input"]
            + tokens.cache_read * rates.get("cache_read", rates["input"])
            + (tokens.cache_write - cache_write_1h) * write
            + cache_write_1h * rates.get("cache_write_1h", write)
            + tokens.output * rates["output"]
        ) / 1e6


@dataclass(frozen=True)
class ListPrice:
    """litellm's own answer at the time of the call, with its tiers, scheduled changes and off-peak hours."""

    model: str

    @property
    def characters(self) -> float | None:
        return _listed_rates(self.model).get("characters")

    def cost(self, tokens: Tokens, cache_write_1h: int = 0) -> float | None:
        """USD for one call. The first use imports litellm."""
        row = table_row(self.model)
        if not _has_token_rates(row):
            return None
        litellm = load_litellm()
        # The table gives 0 for a cache write that costs no more than other input.
        written = tokens.cache_write if row.get("cache_creation_input_token_cost") else 0
        kept = {"ephemeral_5m_input_tokens": written - cache_write_1h, "ephemeral_1h_input_tokens": cache_write_1h}
        details = {"cached_tokens": tokens.cache_read, "cache_creation_tokens": written}
        usage = litellm.Usage(
            prompt_tokens=tokens.prompt,
            completion_tokens=tokens.output,
            prompt_tokens_details=details
            | ({"cache_creation_token_details": kept} if written and cache_write_1h else {}),
            completion_tokens_details={"reasoning_tokens": tokens.reasoning},
        )
        name, provider = table_key(self.model), self.model.partition("/")[0]
        return float(sum(litellm.cost_per_token(name, custom_llm_provider=provider, usage_object=usage)))


AnyPrice = Price | ListPrice


def find_price(model: str, overrides: Mapping[str, Price] | None = None) -> AnyPrice | None:
    """The price of a model named as for litellm, such as `gemini/gemini-3.8-flash`. None when unknown.

    An override may be named with or without the provider. The rates that it leaves out come from litellm's table.
    """
    by_name = {name.lower(): price for name, price in (overrides or {}).items()}
    rates = _listed_rates(model)
    if given := by_name.get(model.lower()) or by_name.get(model.lower().split("/", 1)[-1]):
        return given.model_copy(update=rates | given.model_dump(exclude_none=True, exclude={"tiers"}))
    # litellm prices some models that it does not know at 0, so only a row of its table counts.
    return ListPrice(model) if "characters" in rates or _has_token_rates(table_row(model)) else None


def price_condition(price: AnyPrice | None) -> str:
    """The price as a run records it. A list price is recorded without its rates, which may change by date."""
    return (
        price.model_dump_json(exclude_defaults=True) if isinstance(price, Price) else LIST_PRICE if price else "unknown"
    )


def _has_token_rates(row: Mapping[str, object]) -> bool:
    return "tiered_pricing" in row or {_TABLE_KEYS["input"], _TABLE_KEYS["output"]} <= row.keys()


def _listed_rates(model: str) -> dict[str, float]:
    row = table_row(model)
    rates = {name: round(row[key] * 1e6, 9) for name, key in _TABLE_KEYS.items() if key in row}
    return {name: rate for name, rate in rates.items() if rate or name != "cache_write"}
