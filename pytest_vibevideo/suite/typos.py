"""Typos in keys and file names that would make a check or a rubric drop out unnoticed."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from pytest_vibevideo.suite.rubric import OpenModel, Rubric
from pytest_vibevideo.userfiles import slug

SIDE_FOLDERS = ("rubrics", "tags", "quiz")
_PUBLISHED_LOOKALIKES = ("na_condition", "observation_scope")
_READ_BY_PROGRAMS = ("measure", "quality_rubric", "program_check_proposals", "sheet_categories")
"""Any other key reaches the judges, however it is spelt."""


def misspelt_keys(table: OpenModel) -> Iterator[tuple[str, str]]:
    """Each unknown key that is close to a field which is not given, and that field."""
    for key in table.model_extra or ():
        if (meant := _nearest_field(type(table), key)) and meant not in table.model_fields_set:
            yield key, meant


def rubric_typos(path: Path, rubric: Rubric) -> Iterator[str]:
    for where, table in (("the file", rubric), *((item.id, item) for item in rubric.task_rubric)):
        for key, meant in misspelt_keys(table):
            if meant in _READ_BY_PROGRAMS:
                yield f"{path}: {where}: the key {key!r} has no effect. Did you mean {meant!r}?"


StrayFiles = Callable[[Path], list[Path]]


def stray_files(folder: Path) -> list[Path]:
    """The files that no task reads, in a suite's side folder or in a folder with nearly its name."""
    root = folder.parent
    folders = [
        path for path in sorted(root.glob("[!.]*/")) if path.name != "tasks" and _is_close(path.name, folder.name, 0.7)
    ]
    files = (file for path in folders for file in sorted(path.glob("[!.]*")))
    return [file for file in files if file.parent != folder or not _has_task(root, file)]


def misplaced_file(wanted: Path, strays: Sequence[Path]) -> Path | None:
    """The stray file that was probably meant to be this absent one."""
    root, kind = wanted.parents[1], wanted.parent.name
    named_alike = (file for file in strays if _is_close(file.name.partition(".")[0], wanted.stem, 0.8))
    # Every rubric belongs to some task, so one that has none is this task's whatever it is called.
    unclaimed = (file for file in strays if kind == "rubrics" and file.suffix == ".json" and not _has_task(root, file))
    return next(named_alike, None) or next(unclaimed, None)


def _has_task(root: Path, file: Path) -> bool:
    return file.suffix == ".json" and (root / "tasks" / file.stem).is_dir()


def _is_close(typed: str, meant: str, cutoff: float) -> bool:
    return bool(difflib.get_close_matches(slug(typed), [slug(meant)], cutoff=cutoff))


@cache
def _nearest_field(model: type[OpenModel], key: str) -> str | None:
    close = difflib.get_close_matches(slug(key), model.model_fields, n=1, cutoff=0.8)
    return close[0] if close and key not in _PUBLISHED_LOOKALIKES else None
