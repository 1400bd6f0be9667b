"""Choosing the engine that speaks for a run's agents, where the user has named none."""

import os
from collections.abc import Callable, Iterable

from pytest_vibevideo.agents.system import System
from pytest_vibevideo.errors import InfrastructureError, VibeVideoError
from pytest_vibevideo.gateway.speech.config import SpeechConfig, SpeechEngine, prepare_speech
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.suite.task import Task

VARIABLE = "VIBEVIDEO_NATURAL_VOICE"


def needs_voice(systems: Iterable[System], tasks: Iterable[Task]) -> bool:
    """Where it is not needed, `tts` is eSpeak NG, which takes no download."""
    return any(system.uses_tts for system in systems) and any(task.may_speak for task in tasks)


def agents_speech(plan: Plan, recorded: str | None, say: Callable[[str], None]) -> SpeechEngine:
    """`recorded` is the name of the engine that the run has used so far, which it keeps."""
    if plan.speech_config:
        return plan.speech
    if recorded.startswith("espeak") if recorded else os.environ.get(VARIABLE) == "0":
        return SpeechEngine()
    try:
        return prepare_speech(SpeechConfig(engine="kokoro"), say=say)
    except VibeVideoError as fault:
        if recorded:
            raise InfrastructureError(f"This run's agents speak with {recorded}. {fault}") from None
        say(f"vibevideo: agents will speak with eSpeak NG, which sounds robotic and lowers sound scores. {fault}")
        return SpeechEngine()
