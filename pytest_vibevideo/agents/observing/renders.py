"""Following each render through repeated samples of a job's output files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pytest_vibevideo.records.observation import Render, VideoHeader

MAX_RENDERS = 2000
MAX_PATH_CHARACTERS = 300

Look = Mapping[str, Any]


@dataclass
class _Writing:
    look: Look
    began_s: float
    grew_s: float
    complete_s: float | None = None
    gone_s: float | None = None

    def goes_on_as(self, look: Look) -> bool:
        was = self.look
        if (look["inode"], look["kind"]) != (was["inode"], was["kind"]) or look["size"] < was["size"]:
            return False
        is_final = "picture" in was and not was["fragmented"]
        return not is_final or (look["size"], look["changed_ns"]) == (was["size"], was["changed_ns"])


class RenderLog:
    def __init__(self, workspaces: Sequence[str]) -> None:
        self._workspaces = workspaces
        self._present: dict[str, _Writing] = {}
        self._gone: list[_Writing] = []
        self._held: Collection[str] = ()

    def add(self, now_s: float, looks: Sequence[Look], held: Collection[str]) -> None:
        earlier, paths = self._present, {look["path"] for look in looks}
        moved = {writing.look["inode"]: path for path, writing in earlier.items() if path not in paths}
        self._present, self._held = {}, held
        for look in looks:
            origins = (look["path"], moved.get(look["inode"]))
            origin = next((path for path in origins if path in earlier and earlier[path].goes_on_as(look)), None)
            writing = earlier.pop(origin) if origin else _Writing(look, now_s, now_s)
            if (look["size"], look["changed_ns"]) != (writing.look["size"], writing.look["changed_ns"]):
                writing.grew_s = now_s
            if "picture" not in look:
                writing.complete_s = None
            elif writing.complete_s is None or writing.grew_s == now_s:
                writing.complete_s = now_s
            writing.look = look
            self._present[look["path"]] = writing
        for writing in earlier.values():
            writing.gone_s = now_s
            self._gone.append(writing)
        # The first ones say when work began, and the last ones how it ended.
        del self._gone[MAX_RENDERS // 2 : -MAX_RENDERS // 2]

    def renders(self) -> tuple[Render, ...]:
        writings = sorted((*self._gone, *self._present.values()), key=lambda writing: writing.began_s)
        return tuple(map(self._render, writings))

    def _render(self, writing: _Writing) -> Render:
        look, picture = writing.look, None
        path = PurePosixPath(look["path"])
        inside = (path.relative_to(root) for root in self._workspaces if path.is_relative_to(root))
        if "picture" in look:
            width, height, seconds = look["picture"]
            picture = VideoHeader(
                width=width, height=height, duration_s=None if look["fragmented"] else round(seconds, 3)
            )
        return Render(
            path=str(next(inside, path))[:MAX_PATH_CHARACTERS],
            kind=look["kind"],
            began_s=writing.began_s,
            grew_s=writing.grew_s,
            size=look["size"],
            complete_s=writing.complete_s,
            picture=picture,
            held=writing.gone_s is None and look["path"] in self._held,
            gone_s=writing.gone_s,
        )
