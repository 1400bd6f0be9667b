"""Which Whisper model listens, and how it gets onto this machine."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from pytest_vibevideo import progress
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import cache_folder, content_key
from pytest_vibevideo.media.inference import threads
from pytest_vibevideo.userfiles import path_from

VARIABLE = "VIBEVIDEO_SPEECH_MODEL"
SMALL = "openai/whisper-small"

_FILES = ("model.safetensors", "model.bin", "*config.json", "tokenizer.json", "vocabulary.*")


def chosen() -> str:
    """Base is three times as fast, but mishears eSpeak's voice and takes its Mandarin for Thai."""
    return os.environ.get(VARIABLE) or SMALL


def is_ready(name: str) -> bool:
    return (_folder(name) / "model.bin").exists()


def fetch(name: str, say: Callable[[str], None] = lambda _: None) -> Path:
    """The folder of the model in CTranslate2's format. `name` is a folder or a model on the Hugging Face hub."""
    from filelock import FileLock

    folder = _folder(name)
    if not is_ready(name):
        try:
            check_source(name)
            with FileLock(f"{folder}.lock"), progress.uncaptured():
                if not is_ready(name):
                    _install(name, folder, say)
        except Exception as error:
            cause = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
            raise InputError(
                f"The speech model {name} cannot be had: {cause}. Connect to the Hugging Face hub once, or set "
                f"{VARIABLE} to a folder that holds a multilingual Whisper model, such as a copy of {SMALL}."
            ) from error
    return folder


def verify(folder: Path) -> None:
    """Loads it, so that a damaged model is found before a rollout and not after."""
    from ctranslate2.models import Whisper

    _require_files(folder)
    try:
        model = Whisper(str(folder), compute_type="int8")
    except (RuntimeError, ValueError, MemoryError) as error:
        raise InputError(f"The speech model in {folder} does not load: {error}. Replace or delete it.") from error
    if not model.is_multilingual:
        raise InputError(f"The speech model in {folder} knows English alone. Set {VARIABLE} to a multilingual one.")


def _require_files(folder: Path) -> None:
    """Without a tokenizer of its own, the library would quietly download another model's."""
    for name in ("model.bin", "config.json", "tokenizer.json"):
        if not ((folder / name).exists() and (folder / name).stat().st_size):
            raise InputError(f"The speech model in {folder} lacks {name}. Put it back, or delete the folder.")


def check_source(name: str) -> None:
    """What looks like a path is not asked of the hub."""
    source = path_from(Path(), name)
    if not source.is_dir() and (Path(name).is_absolute() or name.startswith((".", "~"))):
        raise FileNotFoundError(f"there is no folder {source}")


def load(name: str) -> Any:
    return _load(fetch(name, lambda line: print(line, file=sys.stderr)), threads())


@lru_cache(maxsize=1)
def _load(folder: Path, cpu_threads: int) -> Any:
    from faster_whisper import WhisperModel

    _require_files(folder)
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=cpu_threads)


def _folder(name: str) -> Path:
    given = path_from(Path(), name)
    if (given / "model.bin").exists():
        return given
    weights = given / "model.safetensors"
    source = (str(weights.resolve()), weights.stat().st_mtime_ns) if weights.exists() else name
    return cache_folder("models") / f"{given.name}-{content_key(source)}"


def _install(name: str, folder: Path, say: Callable[[str], None]) -> None:
    source, download = path_from(Path(), name), folder.with_name(f"{folder.name}.download")
    if not source.is_dir():
        source = _in_hub_cache(name) or _downloaded(name, download, say)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        draft = Path(scratch) / "model"
        if (source / "model.bin").exists():
            shutil.copytree(source, draft)
        else:
            from pytest_vibevideo.media.speech.convert import convert

            say(f"Converting {name} for the CPU, into {folder}")
            draft.mkdir()
            convert(source, draft)
        draft.rename(folder)
    shutil.rmtree(download, ignore_errors=True)


def _in_hub_cache(name: str) -> Path | None:
    """A copy that the user has already is theirs, and stays."""
    from huggingface_hub import try_to_load_from_cache

    for files in (("model.safetensors", "generation_config.json", "preprocessor_config.json"), ("model.bin",)):
        paths = [try_to_load_from_cache(name, file) for file in (*files, "config.json", "tokenizer.json")]
        if all(isinstance(path, str) for path in paths):
            return Path(str(paths[0])).parent
    return None


def _downloaded(name: str, folder: Path, say: Callable[[str], None]) -> Path:
    """Not into the hub's cache, which would keep weights four times the size of the converted ones for ever."""
    from huggingface_hub import snapshot_download

    say(f"Downloading the speech model {name}, once")
    snapshot_download(name, local_dir=folder, allow_patterns=list(_FILES))
    return folder
