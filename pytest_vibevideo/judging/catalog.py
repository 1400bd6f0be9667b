"""The built-in panels, and how the user's config adds to them."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.files import content_key
from pytest_vibevideo.llm.endpoint import ModelConfig, resolve
from pytest_vibevideo.llm.model_table import Retirement
from pytest_vibevideo.userfiles import AnySpelling

PAPER_PANELS = ("J1", "J2", "J3")

_GEMINI = {"key_env": "GEMINI_API_KEY", "sees": "video", "hears": True, "effort": "high", "max_output_tokens": 65_536}
_PUBLISHED = {"protocol": "published"}
_SOL = {"model": "openai/gpt-5.6-sol", "key_env": "OPENAI_API_KEY"}
_OMNI = {"model": "dashscope/qwen3.8-omni-flash", "key_env": "DASHSCOPE_API_KEY", "max_items": 35}
_BUILT_IN: dict[str, dict[str, Any]] = {
    "J1": {"model": "gemini/gemini-4-argon", **_GEMINI, **_PUBLISHED},
    "J2": {"model": "gemini/gemini-3.8-flash", **_GEMINI, **_PUBLISHED},
    "J3": {**_SOL, **_PUBLISHED, "effort": "high", "max_output_tokens": 60_000, "max_request_mb": 9.3, "audio": _OMNI},
    "openai": _SOL,
    # Models with a context of a million tokens take 600 images, and the others 100.
    "anthropic": {"model": "anthropic/claude-opus-5-5", "key_env": "ANTHROPIC_API_KEY", "max_frames": 600},
    "gemini": {"model": "gemini/gemini-3.8-flash", **_GEMINI},
}
_FOR_ITS_MODEL = ("key_env", "max_frames", "effort", "max_output_tokens")
_CHANGES_ANSWERS = {"model", "effort", "max_frames", "max_request_mb", "sees", "hears", "protocol"}


class PanelConfig(ModelConfig):
    """A `[panels.NAME]` table of vibevideo.toml."""

    sees: Annotated[Literal["frames", "video"], AnySpelling] = "frames"
    hears: bool = False
    """Whether the model takes in the sound of a video. If no model of the panel does, it gets the transcript."""
    protocol: Annotated[Literal["evidence", "published"], AnySpelling] = "evidence"
    """`published` is VibeVideoBench's: frames at even steps, no measurements of the sound, and no program's verdict."""
    audio: ModelConfig | None = None
    """A second model that watches a small copy with sound, and answers all that needs hearing."""


def known_panels(configured: Mapping[str, PanelConfig]) -> list[str]:
    """A table with a built-in panel's name, in any letter case, adjusts that panel."""
    built_in = {name.lower() for name in _BUILT_IN}
    return [*_BUILT_IN, *(name for name in configured if name.lower() not in built_in)]


def find_panel(typed: str, configured: Mapping[str, PanelConfig]) -> tuple[str, PanelConfig]:
    """The panel's proper name and its whole config."""
    known = known_panels(configured)
    name = next((name for name in known if name.lower() == typed.lower()), None)
    if name is None:
        raise unknown_name("panel", typed, known)
    tables = [table for table in configured if table.lower() == typed.lower()]
    if len(tables) > 1:
        raise InputError(f"The panels {' and '.join(tables)} differ only in letter case. Rename one.")
    built_in = _BUILT_IN.get(name, {})
    given = configured[tables[0]].model_dump(exclude_unset=True) if tables else {}
    audio = _adjusted(built_in.get("audio", {}), given.get("audio", {}))
    config = PanelConfig.model_validate(_adjusted(built_in, given) | {"audio": audio or None})
    for table, part in ((name, config), (f"{name}.audio", config.audio)):
        if part and not part.model:
            raise InputError(f'[panels.{table}] names no model. Add one, such as model = "openai/some-model".')
    if config.hears and config.sees == "frames":
        raise InputError(
            f'[panels.{name}] hears, but frames have no sound. Add sees = "video", or give the panel a second '
            f"model that listens under [panels.{name}.audio]."
        )
    return name, config


def user_settings_key(name: str, configured: Mapping[str, PanelConfig]) -> str:
    """A digest of those settings in the user's own table that can change a panel's answers."""
    table = next((table for typed, table in configured.items() if typed.lower() == name.lower()), PanelConfig())
    parts = table, table.audio or ModelConfig()
    return content_key([part.model_dump(include=_CHANGES_ANSWERS, exclude_unset=True) for part in parts])


def retirements(config: PanelConfig) -> list[Retirement]:
    return [found for part in (config, config.audio) if part and (found := resolve(part).retirement)]


def paper_panels(configured: Mapping[str, PanelConfig]) -> list[str]:
    """The paper's panels whose models are still served."""
    return [
        name for name in PAPER_PANELS if not any(one.is_past for one in retirements(find_panel(name, configured)[1]))
    ]


def default_panels(vendors: Iterable[str], configured: Mapping[str, PanelConfig]) -> list[str]:
    """The panels that judge presets by default: the paper's panels whose keys are set, or else each vendor's own."""
    vendors = sorted(set(vendors))
    if not vendors:
        return []
    with_keys = [name for name in paper_panels(configured) if _has_keys(find_panel(name, configured)[1])]
    return with_keys or [vendor for vendor in vendors if vendor in _BUILT_IN]


def _adjusted(built_in: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Applies the user's table to a built-in one.

    If it changes the model, the key and settings of the old model are dropped, since the new one may be another
    vendor's.
    """
    if given.get("model", built_in.get("model")) != built_in.get("model"):
        built_in = {name: value for name, value in built_in.items() if name not in _FOR_ITS_MODEL}
    return built_in | given


def _has_keys(config: PanelConfig) -> bool:
    key_envs = (resolve(part).key_env for part in (config, config.audio) if part)
    return all(os.environ.get(key_env, "").strip() for key_env in key_envs if key_env)
