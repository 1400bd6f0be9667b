"""A model that we ask ourselves, as configured and as resolved: its name, address, price and limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pytest_vibevideo.llm.keys import KeyEnv
from pytest_vibevideo.llm.model_table import Retirement, find_retirement
from pytest_vibevideo.llm.prices import AnyPrice, Price, find_price
from pytest_vibevideo.llm.providers import PROVIDERS, ApiBase, find_model
from pytest_vibevideo.records.rollout import Tokens
from pytest_vibevideo.userfiles import AnySpelling, UserModel

# Images and megabytes in one request, from Anthropic's vision guide, OpenAI's images guide, and Vertex AI's input
# requirements with the Gemini API's file input guide. The others get DashScope's limit as its users report it.
_LIMITS = {"anthropic": (100, 32.0), "openai": (500, 50.0), "gemini": (3000, 100.0)}
_OTHER_LIMITS = (100, 20.0)
_WITHOUT_SCHEMAS = ("deepseek", "zai")
_INPUT_MARGIN = 1.5
_OUTPUT_TOKENS = 32_000
_OWN_SERVER_OUTPUT_TOKENS = 8_000  # its context may be small, and some refuse a limit that does not fit
_OPENAI_COMPATIBLE = (None, "opencode", "opencode-go")


class ModelConfig(UserModel):
    """One model and the way to it. A limit that is None is the provider's."""

    model: str | None = None
    """As litellm names it. Only a table that adjusts a built-in panel may leave it out."""
    api_base: ApiBase | None = None
    key_env: KeyEnv | None = None
    """The variable that holds the key. Without it, a server at `api_base` is sent no key."""
    effort: Annotated[str, AnySpelling] | None = None
    """litellm's `reasoning_effort`."""
    json_schema: bool | None = None
    """Whether the provider can hold a reply to a schema. Replies are validated either way."""
    max_items: PositiveInt = 55
    """Questions in one call, the five dimensions aside."""
    max_frames: Annotated[int, Field(ge=2)] | None = None
    max_request_mb: PositiveFloat | None = None
    max_output_tokens: PositiveInt | None = None
    concurrency: PositiveInt = 4
    """Calls to its provider at one time, by all of the user's processes on this machine."""
    timeout_s: PositiveFloat = 1800
    retries: NonNegativeInt = 6
    """After a rate limit, a server's error or a failure to connect."""


@dataclass(frozen=True)
class Endpoint:
    model: str
    api_base: str | None
    key_env: str | None
    price: AnyPrice | None
    retirement: Retirement | None
    json_schema: bool
    max_frames: int
    max_request_bytes: int
    max_output_tokens: int
    config: ModelConfig

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def settings(self) -> list[object]:
        """The settings that change an answer. The others can be changed during a run without losing stored replies."""
        return [self.model, self.config.effort, self.max_frames, self.max_request_bytes]

    def most_usd(self, input_tokens: int, calls: int = 1) -> float | None:
        """An upper bound: 1.5 times the estimated input, at the higher input rate, with replies of full length."""
        most, output = round(input_tokens * _INPUT_MARGIN), self.max_output_tokens
        dearest = Tokens(uncached=most, output=output), Tokens(cache_write=most, output=output)
        costs = [self.price.cost(tokens) if self.price else None for tokens in dearest]
        return None if None in costs else calls * max(filter(None, costs), default=0)


def resolve(config: ModelConfig, prices: Mapping[str, Price] | None = None) -> Endpoint:
    """Reads no key, and does not import litellm."""
    assert config.model, "the caller has checked that the table names a model"
    model, api_base, key_env = config.model, config.api_base, config.key_env
    prefix, slash, _ = model.partition("/")
    if slash and prefix.lower() not in PROVIDERS:  # one of litellm's other providers
        price = find_price(model, prices)
    else:
        found = find_model(model, api_base=api_base, key_env=key_env, prices=prices)
        model = f"{'openai' if found.provider in _OPENAI_COMPATIBLE else found.provider}/{found.name}"
        price, key_env = found.price, found.key_env
        if found.provider == "anthropic":
            api_base = found.url("anthropic", "messages")
        else:
            api_base = found.url("gemini" if found.provider == "gemini" else "chat", "").rstrip("/")
    provider = model.partition("/")[0]
    frames, megabytes = _LIMITS.get(provider, _OTHER_LIMITS)
    own_server = config.api_base and not config.key_env
    return Endpoint(
        model=model,
        api_base=api_base,
        key_env=key_env,
        price=price,
        retirement=find_retirement(model, config.api_base),
        json_schema=provider not in _WITHOUT_SCHEMAS if config.json_schema is None else config.json_schema,
        max_frames=config.max_frames or frames,
        max_request_bytes=round((config.max_request_mb or megabytes) * 1e6),
        max_output_tokens=config.max_output_tokens or (_OWN_SERVER_OUTPUT_TOKENS if own_server else _OUTPUT_TOKENS),
        config=config,
    )
