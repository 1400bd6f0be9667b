"""Starting a worker on a node that has room and is fit for the work."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

from pytest_vibevideo.errors import FatalError, InfrastructureError, InputError, MachineLostError, VibeVideoError
from pytest_vibevideo.run.cluster.client import NodeClient
from pytest_vibevideo.run.cluster.driver import Actor, Node, Resources, connected, live_nodes
from pytest_vibevideo.run.cluster.node import NodeWorker
from pytest_vibevideo.threads import run_in_threads

NO_NODE_TIMEOUT_S = 600
"""How long a trial waits for a replacement when no node is left that could hold it."""
_MAX_FAILED_STARTS = 5

T = TypeVar("T")


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address
        self._unfit: dict[str, str] = {}
        """The reasons, by node id."""

    def nodes(self) -> list[Node]:
        with connected(self.address):
            return live_nodes()

    @contextmanager
    def reserve(self, need: Resources, set_up: Callable[[NodeClient], T]) -> Iterator[tuple[NodeClient, T]]:
        """Waits for room. A node on which `set_up` raises is passed over."""
        failed_starts = itertools.count(1)
        while True:
            with connected(self.address), ExitStack() as stack:
                actor = Actor(need, None, self._unfit)
                try:
                    client = stack.enter_context(self._started(actor, need))
                    answer = set_up(client)
                except MachineLostError:
                    if next(failed_starts) == _MAX_FAILED_STARTS:
                        raise
                except FatalError:
                    raise
                except VibeVideoError as fault:
                    self._unfit[actor.node_id] = str(fault)
                    self._require_a_fit_node(need)
                else:
                    yield client, answer
                    return

    def on_each(self, nodes: Sequence[Node], work: Callable[[NodeClient], T]) -> dict[Node, T]:
        """Runs `work` on all the nodes at once, reserving no resources.

        One error lists the nodes where it failed, except those that died.
        """

        def work_on(node: Node) -> T:
            with self._started(Actor(Resources(), node, ()), Resources(), node) as client:
                return work(client)

        with connected(self.address):
            outcomes = dict(zip(nodes, run_in_threads([partial(work_on, node) for node in nodes]), strict=True))
            answers = {node: answer for node, answer in outcomes.items() if not isinstance(answer, Exception)}
            alive = live_nodes() if answers else nodes
        if reasons := [f"  - {fault}" for node, fault in outcomes.items() if node not in answers and node in alive]:
            advice = "Fix these nodes, or start them with --num-cpus=0 to leave them out:"
            raise InputError("\n".join([f"Not every Ray node can take part. {advice}", *reasons]))
        return answers

    @contextmanager
    def _started(self, actor: Actor, need: Resources, only: Node | None = None) -> Iterator[NodeClient]:
        with ExitStack() as stack:
            stack.callback(actor.kill)
            give_up = time.monotonic() + NO_NODE_TIMEOUT_S
            while not actor.has_started(wait_s=3):
                if only and only not in live_nodes():
                    raise MachineLostError(f"The node {only.address} has left the cluster.")
                if any(node.can_hold(need) and node.id not in self._unfit for node in live_nodes()):
                    give_up = time.monotonic() + NO_NODE_TIMEOUT_S
                elif time.monotonic() > give_up:
                    raise FatalError(f"For {NO_NODE_TIMEOUT_S} s no Ray node has been able to hold a rollout.")
            client = NodeClient(actor)
            try:
                yield client
            finally:
                with suppress(VibeVideoError):  # the next sweep removes what is left
                    client.call(NodeWorker.close)

    def _require_a_fit_node(self, need: Resources) -> None:
        large = [node.id for node in live_nodes() if node.can_hold(need)]
        if large and self._unfit.keys() >= set(large):
            reasons = [self._unfit.pop(node_id) for node_id in large]  # the next trial examines them afresh
            raise InfrastructureError(f"No Ray node is fit for the work. {' '.join(reasons)}")
