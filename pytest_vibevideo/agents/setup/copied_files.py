"""Files that are copied into an agent's workspace or home folder before it starts."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pytest_vibevideo.agents.digests import BY_PRODUCTS, digest_of
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.sandbox.protocol import HOME, WORKSPACE
from pytest_vibevideo.userfiles import read_text

SKILL_FILE = "SKILL.md"
_MAX_FILES = 100_000


@dataclass(frozen=True)
class FileCopy:
    source: Path
    target: PurePosixPath
    """In the sandbox."""
    origin: str
    """The key that named it, for messages."""
    text_file: Path | None = None
    """A file that the harness parses. It is copied as clean text."""

    def files(self, hidden: Sequence[Path]) -> Iterator[tuple[Path, PurePosixPath]]:
        """Each source and target. Links are followed, but not to what no agent may see."""
        if not self.source.exists():
            raise InputError(f"{self.origin}: {self.source} does not exist. Paths start at the config's folder.")
        if self.source in hidden:
            raise InputError(f"{self.origin}: {self.source} must stay hidden from agents.")
        skipped = [path for path in hidden if not self.source.is_relative_to(path)]
        waiting = [(self.source, self.target)]
        for source, target in waiting:
            real = Path(os.path.realpath(source))
            if source.name in BY_PRODUCTS or any(map(real.is_relative_to, skipped)):
                continue
            if source.is_file():
                yield source, target
            elif source.is_dir() and not source.parent.resolve().is_relative_to(real):  # a link back up would not end
                waiting += [(child, target / child.name) for child in sorted(source.iterdir())]
            if len(waiting) > _MAX_FILES:
                raise InputError(f"{self.origin}: {self.source} holds over {_MAX_FILES:,} files. Use `mounts` for it.")

    def digests(self, hidden: Sequence[Path]) -> dict[str, str]:
        return {str(target): digest_of(source) for source, target in self.files(hidden)}

    def copy(self, workspace: Path, home: Path, hidden: Sequence[Path]) -> None:
        for source, target in self.files(hidden):
            in_home = target.is_relative_to(HOME)
            copy = home / target.relative_to(HOME) if in_home else workspace / target.relative_to(WORKSPACE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source == self.text_file:
                copy.write_text(_clean_text(source), encoding="utf-8")
            else:
                shutil.copyfile(source, copy)
                copy.chmod(0o755 if os.access(source, os.X_OK) else 0o644)


def _clean_text(path: Path) -> str:
    """Without a BOM, or spaces after a header's dashes. Either would hide a skill from some harness."""
    return re.sub(r"(?m)^---[ \t]+$", "---", read_text(path))


def verify_instructions(entry: FileCopy) -> None:
    if not entry.source.is_file():
        raise InputError(f"{entry.origin}: {str(entry.source)[:300]} is not a file. Name the file that holds the text.")
    if not read_text(entry.source).strip():
        raise InputError(f"{entry.origin}: {entry.source} is empty.")


def skill_name(entry: FileCopy) -> str:
    """Raises `InputError` for a faulty skill.

    A harness would silently ignore it, and an A/B test would measure nothing.
    """
    import yaml

    file = entry.source / SKILL_FILE
    if not file.is_file():
        raise InputError(f"{entry.origin}: there is no {file}. Name the folder of each skill.")
    advice = f"It must start with these lines:\n---\nname: {entry.target.name}\ndescription: When to use it.\n---"
    header = re.match(r"---\n(.*?)\n---(\n|$)", _clean_text(file), re.DOTALL)
    try:
        fields = yaml.safe_load(header[1]) if header else None
    except yaml.YAMLError as error:
        raise InputError(
            f"{entry.origin}: the header of {file} is not YAML. Quote text with a colon. {error}"
        ) from None
    fields = fields if isinstance(fields, dict) else {}
    for name in ("name", "description"):
        if not (isinstance(value := fields.get(name), str) and value.strip()):
            raise InputError(f"{entry.origin}: {file} has no {name}. {advice}")
    if not re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*", fields["name"]):
        raise InputError(f"{entry.origin}: the name in {file} must be up to 64 lower-case letters, digits and hyphens.")
    return str(fields["name"])
