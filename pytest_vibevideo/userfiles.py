"""Reading the files that people type, with errors that name the file, the field and the fix."""

import difflib
import json
import os
import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from pytest_vibevideo.errors import InputError, unknown_name

MAX_FILE_BYTES = 8 * 2**20

Model = TypeVar("Model", bound=BaseModel)


@cache
def slug(text: str) -> str:
    """`Data Stories`, `data-stories` and `dataStories` are all `data_stories`."""
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower()).strip("_")


# For a word from a fixed list, in whatever letter case and with whatever separators it was typed.
AnySpelling = BeforeValidator(lambda value: slug(value) if isinstance(value, str) else value)


class UserModel(BaseModel):
    """A table in a user's file. Field names may be typed in any letter case and with any separators."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, allow_inf_nan=False)

    # `keep_distant` keeps foreign keys yet refuses one so close to a field that it must be a typo.
    unknown_keys: ClassVar[Literal["refuse", "keep_distant", "keep"]] = "refuse"

    @model_validator(mode="wrap")
    @classmethod
    def _match_keys(cls, table: Any, build: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(table, dict):
            return build(table)
        matched: dict[str, Any] = {}
        mistakes: list[str] = []
        for key, value in table.items():
            name, mistake = _field_for(cls, key)
            mistakes += [mistake] if mistake else [f"{name!r} is given twice; keep one"] * (name in matched)
            if name is not None:
                matched.setdefault(name, value)  # under the name that was meant, so that it is not missing too
        errors = []
        try:
            model = build(matched)
            # pydantic reads true as 1.
            numbers = (name for name in matched if type(vars(model).get(name)) in (int, float))
            booleans = (name for name in numbers if isinstance(matched[name], bool))
            mistakes += [f"{name}: write a number, not {json.dumps(matched[name])}" for name in booleans]
        except ValidationError as error:
            errors = cast(list[InitErrorDetails], error.errors())
        errors[:0] = (InitErrorDetails(type="value_error", input=table, ctx={"error": words}) for words in mistakes)
        if errors:  # all at once, so that the user can fix a file in one round
            raise ValidationError.from_exception_data(cls.__name__, errors)
        return model


@cache
def _field_for(model: type[UserModel], key: str) -> tuple[str | None, str | None]:
    """The name under which a key is kept, and the mistake in it."""
    fields = list(model.model_fields)
    if slug(key) in fields:
        return slug(key), None
    if model.unknown_keys == "keep":
        return key, None
    refuse = model.unknown_keys == "refuse"
    if close := difflib.get_close_matches(slug(key), fields, n=1, cutoff=0.6 if refuse else 0.86):
        is_missing = model.model_fields[close[0]].is_required()
        return close[0] if is_missing else None, f"unknown key {key!r}; did you mean {close[0]!r}?"
    return (None, f"unknown key {key!r}; use one of {', '.join(fields)}") if refuse else (key, None)


def typed_path(typed: str | Path) -> Path:
    """`Path.expanduser` raises for an unknown ~user. Here that is a path that does not exist."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def path_from(folder: Path, typed: str | Path) -> Path:
    """An absolute path. `Path.resolve` raises for a loop of links; here that is a path that does not exist."""
    return Path(os.path.realpath(folder / typed_path(typed)))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes). Save it as UTF-8.")
    return text


def read_json(path: Path, model: type[Model]) -> Model:
    text = read_text(path)
    try:
        return validate(json.loads(text, object_pairs_hook=without_repeats), model, path)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}{_text_at_fault(text, error)}.") from None


def read_toml(path: Path, model: type[Model]) -> Model:
    text = read_text(path)
    try:
        return validate(tomllib.loads(text), model, path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}{_text_at_fault(text, error)}.") from None


def validate(data: object, model: type[Model], source: Path | str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError("\n".join(f"{source}: {_describe(fault)}" for fault in error.errors()[:20])) from None


def _text_at_fault(text: str, error: Exception) -> str:
    """The parsers give only a position, which explains nothing where the character is invisible."""
    if not text.strip():
        return "; the file is empty"
    if not (place := re.search(r"line (\d+),? column (\d+)(?:\)| \(char \d+\))$", str(error))):
        return ""
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    return f", at {found[:20]!r}" if found else ""


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError(f"{next(key for key, _ in pairs if table.pop(key, pairs) is pairs)!r} is given twice")
    return table


def _describe(fault: Any) -> str:
    field = ".".join(map(str, fault["loc"])) or "the file"
    if fault["type"] == "missing":
        return f"{field}: is missing; add it."
    if fault["type"] == "value_error":
        return f"{field}: {fault['ctx']['error']}"
    if fault["type"] == "union_tag_invalid":
        kinds = re.findall(r"\w+", fault["ctx"]["expected_tags"])
        return f"{field}: {unknown_name('kind', fault['ctx']['tag'], kinds)}"
    if fault["type"] == "union_tag_not_found":
        return f"{field}: has no `kind`; add it."
    if fault["input"] is None:
        return f"{field}: {fault['msg']}, not null."
    return f"{field}: {fault['msg']}, not {str(fault['input'])[:60]!r}."
