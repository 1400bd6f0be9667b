"""A pytest worker's handle on one node: it calls the `NodeWorker` there, and moves files both ways."""

import errno
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

from pytest_vibevideo.files import content_key
from pytest_vibevideo.run.cluster.archive import list_tree, pack, unpacking
from pytest_vibevideo.run.cluster.driver import Actor
from pytest_vibevideo.run.cluster.node import NodeWorker
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.quota import SHARE_OF_FREE

P = ParamSpec("P")
T = TypeVar("T")


class NodeClient:
    """Paths in arguments are the controller's. Every method raises `MachineLostError` once the node is gone."""

    def __init__(self, actor: Actor) -> None:
        actor.open()
        self.actor = actor
        self.name = f"node {actor.address}"
        self._folder: Path = self.call(attrgetter("folder"))
        self._downloaded: set[Path] = set()

    def call(self, method: Callable[Concatenate[NodeWorker, P], T], *arguments: P.args, **_: P.kwargs) -> T:
        return cast(T, self.actor.result(self.actor.submit(method, *arguments)))

    def call_with_progress(
        self,
        say: Callable[[str], None],
        method: Callable[Concatenate[NodeWorker, P], T],
        *arguments: P.args,
        **_: P.kwargs,
    ) -> T:
        submitted = self.actor.submit(NodeWorker.with_progress, method, *arguments)
        for message in self.actor.stream(NodeWorker.progress):
            say(message)
        return cast(T, self.actor.result(submitted))

    def upload(self, path: Path, without: Collection[Path] = (), *, follow_links: bool = False) -> Path:
        """Returns its path on the node. Folders that were downloaded from the node are not uploaded again."""
        names = list_tree(path, {*without, *self._downloaded}, follow_links=follow_links)
        self._send(pack(path.parent, names, follow_links=follow_links), self._on_node(path).parent, once=False)
        return self._on_node(path)

    def upload_once(self, path: Path, without: Collection[Path]) -> Path:
        """For what many rollouts mount, such as a harness. The node keeps it until it changes or the run ends."""
        listing = list_tree(path, without)
        key = content_key(str(path), {name: (one.st_size, one.st_mtime_ns) for name, one in listing.items()})
        folder = self.call(NodeWorker.cached_path, key)
        self._send(pack(path.parent, listing), folder, once=True)
        return folder / path.name

    def download(self, path: Path) -> None:
        """Replaces the folder, once all of it has arrived."""
        names, size = self.call(NodeWorker.list_files, self._on_node(path))
        if size > SHARE_OF_FREE * (shutil.disk_usage(path.parent).free - size):  # the other rollouts need room too
            raise OSError(errno.ENOSPC, f"{size / 2**30:.3g} GiB are more than the disk can spare", str(path))
        with self._received(path, names) as staging:
            path.rename(staging / f"{path.name}.old")
            (staging / path.name).rename(path)
        self._downloaded.add(path)

    def download_into(self, path: Path, names: Sequence[str]) -> None:
        """Adds the files that are named, as `list_tree` names them."""
        with self._received(path, names) as staging:
            # The deepest first, so that a record does not appear before the folders that it stands for are full.
            for name in sorted(names, key=lambda name: -name.count("/")):
                if not (staging / name).is_dir():
                    (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
                    (staging / name).replace(path.parent / name)

    def _on_node(self, path: Path) -> Path:
        return self._folder / path.relative_to(path.anchor)

    def _send(self, chunks: Iterator[bytes], folder: Path, *, once: bool) -> None:
        if self.call(NodeWorker.begin_upload, folder, once):
            for chunk in chunks:
                self.call(NodeWorker.upload_chunk, chunk)
        self.call(NodeWorker.end_upload)

    @contextmanager
    def _received(self, path: Path, names: Sequence[str]) -> Iterator[Path]:
        staging = Path(tempfile.mkdtemp(prefix=".arriving-", dir=path.parent))
        try:
            with unpacking(staging) as write:
                for chunk in self.actor.stream(NodeWorker.download, self._on_node(path).parent, names):
                    write(chunk)
            yield staging
        finally:
            scratch.remove(staging)
