"""From a name on the command line to a system."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pytest_vibevideo.agents.config import SystemConfig
from pytest_vibevideo.agents.inheritance import base_preset, preset_config
from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.agents.program import ProgramSystem, baseline_system
from pytest_vibevideo.agents.reference import ReferenceSystem
from pytest_vibevideo.agents.system import System
from pytest_vibevideo.agents.videos import VideoSystem
from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.llm.prices import Price

BUNDLED_SYSTEMS: dict[str, Callable[[], System]] = {"baseline": baseline_system, "reference": ReferenceSystem}


def system_names(configured: Mapping[str, SystemConfig]) -> list[str]:
    return list(dict.fromkeys((*BUNDLED_SYSTEMS, *PRESETS, *(name for name in configured if configured[name].kinds))))


def find_system(
    typed: str, configured: Mapping[str, SystemConfig], config_file: Path, prices: Mapping[str, Price]
) -> System:
    """`NAME@EFFORT` is a harness's system at another effort."""
    known = system_names(configured)
    spelled = {name.lower(): name for name in known} | {name: name for name in known}
    table, effort = typed, ""
    if typed.lower() not in spelled and "@" in typed:
        table, _, effort = typed.rpartition("@")
    if not (name := spelled.get(table) or spelled.get(table.lower())):
        error = unknown_name("system", table, known)
        error.args = (f"{error} Add your own as [systems.{table}] in {config_file}.",)
        raise error
    config = configured[name] if name in configured and configured[name].kinds else None
    if config is None and name in PRESETS:
        config = preset_config(name, configured)
    if config and config.harness:
        from pytest_vibevideo.agents.vendor import VendorSystem

        effort = "" if (effort := effort.lower()) == config.effort else effort
        config = config.model_copy(update={"effort": effort or config.effort})
        system = VendorSystem(f"{name}@{effort}" if effort else name, name, config, config_file, prices)
        preset = base_preset(name, configured)
        if system.model and preset and system.model.key_env == preset.key_env:
            system.vendor = system.model.provider
        return system
    if effort:
        raise InputError(f"--system={typed}: only a system with a harness has an effort.")
    if config is None:
        return BUNDLED_SYSTEMS[name]()
    if config.videos:
        return VideoSystem(name, config_file, config.videos)
    return ProgramSystem.from_config(name, config, config_file, prices)
