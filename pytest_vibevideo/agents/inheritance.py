"""`extends`: a system's table that starts from another system's."""

from collections.abc import Mapping

from pydantic import ValidationError

from pytest_vibevideo.agents.config import SystemConfig
from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.errors import unknown_name
from pytest_vibevideo.llm.providers import find_model

_APPENDED = ("skills", "args", "requirements", "pass_env")
_MERGED = ("env", "mounts", "files", "mcp_servers", "tool_models")


def preset_config(name: str, configured: Mapping[str, SystemConfig]) -> SystemConfig:
    """A table with a preset's name and no kind of its own adjusts that preset."""
    adjusted = next((one for key, one in configured.items() if key.lower() == name and not one.kinds), SystemConfig())
    preset = PRESETS[name]
    # An api_base for a preset is another way to the same vendor, and so takes its key.
    key_env = adjusted.key_env or find_model(preset.model).key_env
    return adjusted.model_copy(update=preset._asdict() | {"key_env": key_env})


def base_preset(name: str, configured: Mapping[str, SystemConfig]) -> SystemConfig | None:
    """The preset that a system is, or extends by way of any other tables. `configured` comes from `with_bases`."""
    if (table := configured.get(name)) and table.kinds:
        return base_preset(table.extends, configured) if table.extends else None
    return preset_config(name, configured) if name in PRESETS else None


def with_bases(configured: Mapping[str, SystemConfig]) -> dict[str, SystemConfig]:
    """Each table with all that it inherits. Raises `ValueError`."""
    own = {name.lower(): name for name, table in configured.items() if table.kinds or table.extends}

    def resolved(name: str, chain: tuple[str, ...]) -> SystemConfig:
        if not (typed := (table := configured[name]).extends):
            return table
        base_name = typed if typed in own.values() else own.get(typed.lower(), typed.lower())
        if base_name in (*chain, name):
            raise ValueError(f"{name}.extends: {' extends '.join((*chain, name, base_name))}, in a circle")
        if base_name in own.values():
            base = resolved(base_name, (*chain, name))
        elif base_name in PRESETS:
            base = preset_config(base_name, configured)
        else:
            raise ValueError(f"{name}.extends: {unknown_name('system', typed, {*own.values(), *PRESETS} - {name})}")
        try:
            return _extended(base, table).model_copy(update={"extends": base_name})
        except ValidationError as error:
            raise ValueError(f"{name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None

    return {name: resolved(name, ()) for name in configured}


def _extended(base: SystemConfig, table: SystemConfig) -> SystemConfig:
    inherited, given = base.model_dump(exclude_unset=True), table.model_dump(exclude_unset=True)
    if table.api_base or (table.model and not base.api_base):
        inherited.pop("key_env", None)  # a key goes to another address only if the user says so
    for key in given.keys() & inherited.keys():
        if key in _APPENDED:
            given[key] = inherited[key] + given[key]
        elif key in _MERGED:
            given[key] = inherited[key] | given[key]
    return SystemConfig.model_validate(inherited | given | {"extends": None})
