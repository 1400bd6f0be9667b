"""The files and the names in an experiment folder of VibeVideoBench's own pipeline."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.records.checks import Verdict
from pytest_vibevideo.records.judgement import Dimension, Panel
from pytest_vibevideo.records.run import SystemInfo
from pytest_vibevideo.suite.rubric import Id, NullIsEmpty, OpenModel, UpperCase
from pytest_vibevideo.userfiles import AnySpelling

_PRESET_NAMES = {
    "gpt6_astra": "astra",
    "gpt56_sol": "sol",
    "claude_opus": "opus",
    "claude_sonnet": "sonnet",
    "gemini4_argon": "argon",
    "gemini38_flash": "gemini-flash",
    "deepseek_dsh": "deepseek",
    "kimi_k3": "kimi",
    "glm53_flash": "glm",
}
_PANELS = {
    "gemini4_argon": ("J1", "gemini-4-argon"),
    "gemini38_flash": ("J2", "gemini-3.8-flash"),
    "omni": ("J3", "gpt-5.6-sol", "qwen3.8-omni-flash"),
}


def system_named(name: str) -> SystemInfo:
    if preset := _PRESET_NAMES.get(name):
        return SystemInfo(name=preset, **PRESETS[preset]._asdict())
    return SystemInfo(name=name, harness="imported")


def panel_named(name: str) -> Panel:
    """An imported panel has the version `reference`, so that it never mixes with our panel of the same name."""
    ours, *models = _PANELS.get(name, (name,))
    return Panel(name=ours, models=tuple(models), version="reference")


Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]
Words = Annotated[str, BeforeValidator(lambda value: "" if value is None else str(value))]


def _number_or_none(score: object) -> object:
    """A judge writes a word, such as `unknown` or `not_applicable`, for a dimension that it did not score."""
    return None if isinstance(score, str) and not any(map(str.isdigit, score)) else score


class Terminal(OpenModel):
    started: Moment
    status: Annotated[Words, AnySpelling] = ""
    elapsed_s: float | None = None
    video: JsonValue = None
    """Empty or absent when there was none."""


class ExperimentResult(OpenModel):
    run_started: Moment | None = None

    def belongs_to(self, terminal: Terminal) -> bool:
        return self.run_started is not None and abs((self.run_started - terminal.started).total_seconds()) <= 1


class ExperimentItem(OpenModel):
    id: Id
    verdict: Annotated[Verdict, AnySpelling]
    reason: Words = ""
    by: Words = ""


class ExperimentScore(OpenModel):
    id: Annotated[Dimension, UpperCase]
    score: Annotated[float | None, BeforeValidator(_number_or_none)] = None
    reason: Words = ""


class ExperimentJudgement(ExperimentResult):
    scoring: Annotated[Words, AnySpelling] = ""
    items: Annotated[tuple[ExperimentItem, ...], NullIsEmpty] = ()
    dimensions: Annotated[tuple[ExperimentScore, ...], NullIsEmpty] = ()


class Precheck(ExperimentResult):
    """A model's finding on whether the agent or the infrastructure ended a run that has no playable video."""

    verdict: Annotated[Words, AnySpelling] = ""
    category: Words = ""


class ExperimentChecks(ExperimentResult):
    no_video: bool | None = None
    items: Annotated[tuple[ExperimentItem, ...], NullIsEmpty] = ()


class ExperimentQuiz(ExperimentResult):
    no_video: bool | None = None
    score: float | None = Field(default=None, ge=0, le=1)
