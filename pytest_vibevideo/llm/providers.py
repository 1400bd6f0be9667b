"""Where each vendor's API is, and which model a rollout is pinned to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator

from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.llm.model_table import Abilities, Retirement, find_abilities, find_retirement
from pytest_vibevideo.llm.prices import AnyPrice, Price, find_price

Protocol = Literal["anthropic", "responses", "chat", "gemini"]
ANY_PROTOCOL: tuple[Protocol, ...] = ("chat", "responses", "anthropic", "gemini")


def _server_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("it must start with http:// or https:// and a host")
    if "@" in url.netloc:
        raise ValueError("it must not hold a user or a password; put a key in a variable and name that in key_env")
    return text


ApiBase = Annotated[str, AfterValidator(_server_url)]


@dataclass(frozen=True)
class Provider:
    api_base: str
    key_env: str
    price_prefix: str
    families: tuple[str, ...] = ()
    """How its own models' names start, so that they need no prefix."""
    anthropic_base: str | None = None
    """Where it serves Anthropic's protocol, if not under `api_base`."""
    protocols: tuple[Protocol, ...] = ("chat", "responses", "anthropic")
    """The protocols that it may serve, its native one first."""


PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic", ("claude",), protocols=("anthropic", "chat")
    ),
    "openai": Provider(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "openai",
        ("gpt", "o3", "o4", "codex"),
        protocols=("responses", "chat"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_API_KEY",
        "gemini",
        ("gemini",),
        protocols=("gemini",),
    ),
    "deepseek": Provider(
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        "deepseek",
        ("deepseek",),
        "https://api.deepseek.com/anthropic",
    ),
    "moonshot": Provider(
        "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "moonshot", ("kimi",), "https://api.moonshot.ai/anthropic"
    ),
    "zai": Provider("https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "zai", ("glm",), "https://api.z.ai/api/anthropic"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    "dashscope": Provider(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        "dashscope",
        ("qwen",),
        "https://dashscope-intl.aliyuncs.com/apps/anthropic",
    ),
    "opencode": Provider("https://opencode.ai/zen/v1", "OPENCODE_API_KEY", "opencode"),
    "opencode-go": Provider("https://opencode.ai/zen/go/v1", "OPENCODE_API_KEY", "opencode_go"),
}


@dataclass(frozen=True)
class Model:
    """A model and the way to it. Make one with `find_model`."""

    name: str
    """As the provider spells it, without our prefix."""
    provider: str | None
    """None for a server of the user's own."""
    api_base: str
    anthropic_base: str
    key_env: str | None
    """None when the server takes no key."""
    price: AnyPrice | None = field(repr=False)
    protocols: tuple[Protocol, ...] = ANY_PROTOCOL
    abilities: Abilities = field(default_factory=Abilities)
    retirement: Retirement | None = None
    thinking_level: str | None = None
    """What the gateway sends to Gemini in place of a `thinkingBudget`."""

    @property
    def reports_its_cost(self) -> bool:
        return self.provider == "openrouter"

    def url(self, protocol: Protocol, endpoint: str) -> str:
        base = self.anthropic_base if protocol == "anthropic" else self.api_base
        path = urlsplit(base).path
        # OpenAI's clients keep the version in the base URL. The other two vendors' clients add it.
        if not re.search(r"/v\d\w*$", path) and (not path or protocol in ("anthropic", "gemini")):
            base += "/v1beta" if protocol == "gemini" else "/v1"
        return f"{base}/{endpoint}"

    def key_headers(self, protocol: Protocol, key: str) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {key}"}
        if protocol == "anthropic":  # other vendors of this protocol read one header or the other
            return {"x-api-key": key} | ({} if self.provider == "anthropic" else bearer)
        return {"x-goog-api-key": key} if protocol == "gemini" else bearer


def find_model(
    name: str, *, api_base: str | None = None, key_env: str | None = None, prices: Mapping[str, Price] | None = None
) -> Model:
    """`name` is `provider/model`, a vendor's own model name, or any name at an `api_base`. Reads no key."""
    prefix, slash, rest = name.partition("/")
    provider: str | None = prefix.lower().replace("_", "-")
    if slash and provider in PROVIDERS:
        name = rest
    else:
        provider = next(
            (key for key, known in PROVIDERS.items() if not slash and name.startswith(known.families)), None
        )
    api_base = api_base and api_base.rstrip("/")
    if provider is None:
        if api_base:
            return Model(name, None, api_base, api_base, key_env, find_price(f"custom/{name}", prices))
        if slash:
            raise unknown_name("provider", prefix, PROVIDERS)
        raise InputError(f"No known provider serves {name!r}. Write it as provider/model, or give an api_base.")
    known = PROVIDERS[provider]
    by_our_name = (prices or {}).get(f"{provider}/{name}")
    listed_name = f"{known.price_prefix}/{name}"
    return Model(
        name,
        provider,
        api_base or known.api_base,
        api_base or known.anthropic_base or known.api_base,
        key_env or (None if api_base else known.key_env),  # a vendor's key goes elsewhere only if the user says so
        find_price(listed_name, {listed_name: by_our_name} if by_our_name else prices),
        tuple(dict.fromkeys((*known.protocols, *(ANY_PROTOCOL if api_base else ())))),
        find_abilities(listed_name),
        find_retirement(listed_name, api_base),
    )
