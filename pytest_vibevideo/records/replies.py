"""The calls to judges that were made for one video: a file each, written as the call starts and again as it ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_vibevideo.errors import DamagedRecordError
from pytest_vibevideo.records.base import Text
from pytest_vibevideo.records.calls import Call

REPLIES_FOLDER = "judge-replies"


class Reply(Call):
    """It is kept whether or not it is valid."""

    prompt_version: str
    asked: tuple[Text, ...] = ()
    """The questions of the request, such as `items/R01`."""
    text: Text = ""
    finish_reason: Text | None = None


def read_replies(folder: Path) -> list[Reply]:
    """All at or below `folder`, oldest first."""
    return sorted(map(_read, folder.rglob("*.json")), key=lambda reply: (reply.started_at, reply.id))


def _read(path: Path) -> Reply:
    """A damaged file counts as a lost reply: its cost is unknown, and its questions are asked again."""
    try:
        return Reply.read(path)
    except DamagedRecordError as error:
        return Reply(id=path.stem, kind="chat", model="", started_at=0, prompt_version="", error=str(error))


@contextmanager
def question_locked(folder: Path) -> Iterator[None]:
    """If two processes have the same question at once, the second waits and reads the reply that the first paid for."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


def billed_costs(folder: Path) -> list[float | None]:
    return [reply.cost_usd for reply in read_replies(folder) if reply.status == "answered" or not reply.metered]


def call_costs(attempt_folders: Iterable[Path]) -> dict[str, tuple[float | None, ...]]:
    """What each call cost, by the folder under `judge-replies` that holds it."""
    costs: dict[str, tuple[float | None, ...]] = {}
    for folder in (folder for attempt in attempt_folders for folder in sorted(attempt.glob(f"{REPLIES_FOLDER}/*/"))):
        costs[folder.name] = (*costs.get(folder.name, ()), *billed_costs(folder))
    return costs
