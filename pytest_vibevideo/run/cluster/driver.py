"""All that speaks to Ray: the connection, the list of nodes, and the actor."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pytest_vibevideo.errors import (
    FatalError,
    InfrastructureError,
    InputError,
    MachineLostError,
    VibeVideoError,
    install_command,
)
from pytest_vibevideo.run.cluster.release import release

# Ray reads these on import. Under `uv run` it would copy the project, with its keys, to every node.
os.environ.update(RAY_ENABLE_UV_RUN_RUNTIME_ENV="0", RAY_ENABLE_AUTO_CONNECT="0", RAY_USAGE_STATS_ENABLED="0")
try:
    import ray
except ImportError:
    raise InputError(f"--ray needs Ray. Run: {install_command('ray')}") from None


@dataclass(frozen=True)
class Resources:
    cpus: float = 0
    memory_bytes: int = 0
    gpus: float = 0


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    offers: Resources

    def can_hold(self, need: Resources) -> bool:
        has = self.offers
        return need.cpus <= has.cpus and need.memory_bytes <= has.memory_bytes and need.gpus <= has.gpus


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Ray ends a connected process when the head is lost, so hold this only while a node works. It may be nested."""
    if ray.is_initialized():
        yield
        return
    own_ip, on_sigterm = _own_ip_towards(address), signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, _node_ip_address=own_ip, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as fault:  # noqa: BLE001 - Ray raises many kinds
        ray.shutdown()
        raise FatalError(
            f"Cannot join the Ray cluster at {address}. This machine must be one of its nodes, with the same Ray, "
            f"Python and token: ray start --address={address} --num-cpus=0\n{type(fault).__name__}: {fault}"
        ) from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray has replaced it
    try:
        yield
    finally:
        ray.shutdown()


def _own_ip_towards(address: str) -> str | None:
    """None for the loopback. Ray itself would try a dead address for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or "/" in address:
        raise InputError(
            f"--ray takes the HOST:PORT that `ray start --head` prints, such as 10.0.0.1:6379, not {address!r}."
        )
    try:
        with socket.create_connection((host, port), timeout=10) as connection:
            own: str = connection.getsockname()[0]
    except OSError as error:
        raise FatalError(f"No Ray cluster answers at {address}: {error.strerror or error}.") from None
    return None if ipaddress.ip_address(own).is_loopback else own


def live_nodes() -> list[Node]:
    """The nodes that offer CPUs, sorted by address."""
    nodes = []
    for entry in ray.nodes():  # type: ignore[no-untyped-call]
        if entry["Alive"] and (offer := entry["Resources"]).get("CPU"):
            offers = Resources(offer["CPU"], int(offer.get("memory", 0)), offer.get("GPU", 0))
            nodes.append(Node(entry["NodeID"], entry["NodeManagerAddress"], offers))
    return sorted(nodes, key=lambda node: node.address)


@ray.remote
class _ActorOnNode:
    """Ray sends this class as code, so that a node which lacks the package can still say so."""

    def location(self) -> tuple[str, str]:
        return ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]

    def open(self, wanted: str) -> str | None:
        try:
            from pytest_vibevideo.run.cluster import release as theirs

            if theirs.release() != wanted:
                return f"it has pytest-vibevideo {theirs.release()}, and the controller has {wanted}."
            from pytest_vibevideo.run.cluster.node import NodeWorker
        except ImportError as fault:
            return f"{sys.executable} cannot import pytest-vibevideo {wanted}: {fault}."
        self.worker = NodeWorker(ray.get_runtime_context().get_temp_dir())
        return None

    def call(self, method: Any, *arguments: Any) -> Any:
        return method(self.worker, *arguments)

    @ray.method(_generator_backpressure_num_objects=8)
    def stream(self, method: Any, *arguments: Any) -> Any:
        for item in method(self.worker, *arguments):  # noqa: UP028 - Ray sends values in
            yield item


class Actor:
    """Holds the resources on one node until it is killed. Once the node is gone, calls raise `MachineLostError`."""

    def __init__(self, need: Resources, only: Node | None, avoid: Collection[str]) -> None:
        selector = only.id if only else f"!in({','.join(avoid)})"
        self._handle = _ActorOnNode.options(  # type: ignore[attr-defined]
            max_concurrency=8,
            num_cpus=need.cpus,
            num_gpus=need.gpus,
            memory=need.memory_bytes or None,
            label_selector={"ray.io/node-id": selector} if only or avoid else None,
        ).remote()
        self._location = self._handle.location.remote()
        self.node_id, self.address = "", only.address if only else "unknown"

    def has_started(self, wait_s: float) -> bool:
        if ray.wait([self._location], timeout=wait_s)[0]:
            self.node_id, self.address = self.result(self._location)
        return bool(self.node_id)

    def open(self) -> None:
        if problem := self.result(self._handle.open.remote(release())):
            raise InfrastructureError(f"On node {self.address}: {problem}")

    def submit(self, method: Callable[..., object], *arguments: object) -> object:
        with self._errors_translated():
            return self._handle.call.remote(method, *arguments)

    def result(self, submitted: Any) -> Any:
        with self._errors_translated():
            return ray.get(submitted)

    def stream(self, method: Callable[..., object], *arguments: object) -> Iterator[Any]:
        """The node runs only a few items ahead, so memory does not grow with the stream."""
        with self._errors_translated():
            yield from map(ray.get, self._handle.stream.remote(method, *arguments))

    def kill(self) -> None:
        ray.kill(self._handle)

    @contextmanager
    def _errors_translated(self) -> Iterator[None]:
        try:
            yield
        except ray.exceptions.RayTaskError as error:
            cause, where = error.cause, f"On node {self.address}"
            if isinstance(cause, VibeVideoError):
                raise type(cause)(f"{where}: {cause}") from None
            if isinstance(cause, OSError | ray.exceptions.RayError):  # another node need not have this fault
                raise MachineLostError(f"{where}: {cause}") from None
            raise InfrastructureError(f"{where}: {type(cause).__name__}: {cause}") from error
        except ray.exceptions.RayError as error:
            raise MachineLostError(f"The work on node {self.address} was lost ({type(error).__name__}).") from error
