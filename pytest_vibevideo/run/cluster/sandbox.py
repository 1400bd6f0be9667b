"""The nodes' sandboxes, as one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from pytest_vibevideo.errors import InfrastructureError, InputError, VibeVideoError
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.run.cluster.client import NodeClient
from pytest_vibevideo.run.cluster.driver import Node
from pytest_vibevideo.run.cluster.job import run_on_node
from pytest_vibevideo.run.cluster.node import NodeWorker
from pytest_vibevideo.run.cluster.scheduling import Cluster
from pytest_vibevideo.sandbox.choose import choose_sandbox
from pytest_vibevideo.sandbox.protocol import Deadline, Exit, Job, Share, Toolchain


@dataclass
class ClusterSandbox:
    cluster: Cluster
    folder: Path
    """Private to the run, and the same in all its processes."""
    name: str
    gpu: bool = False
    node: NodeClient | None = None
    """Where its jobs run. Without one they take no share, and go to the first node."""

    def with_gpu(self) -> "ClusterSandbox":
        return replace(self, gpu=True)

    def prepare(self, progress: Callable[[str], None]) -> Toolchain:
        """On every node. The main process does it, and the workers read what it found."""

        def open_on(node: NodeClient) -> Toolchain:
            return node.call_with_progress(
                lambda words: progress(f"On {node.name}: {words}"), NodeWorker.open_sandbox, self.name, self.gpu
            )

        saved, adapter = self.folder / f"toolchain-{self.name}-{self.gpu}.json", TypeAdapter(Toolchain)
        if not saved.exists():
            found = self.cluster.on_each(self._nodes(), open_on)
            toolchain = next(iter(found.values()))
            if not toolchain.isolates:
                raise InputError("--ray needs Docker or bubblewrap on the nodes: an unconfined agent could use Ray.")
            if any(other.id != toolchain.id for other in found.values()):
                raise InfrastructureError(_differences(found))
            write_atomically(saved, adapter.dump_json(replace(toolchain, is_remote=True)))
        return adapter.validate_json(saved.read_bytes())

    def capacities(self) -> list[Share]:
        """For each node, the lesser of what Ray offers and what the sandbox really has."""
        saved, adapter = self.folder / f"capacities-{self.name}-{self.gpu}.json", TypeAdapter(list[Share])
        if not saved.exists():
            name = self.name
            found = self.cluster.on_each(
                self._nodes(), lambda node: node.call(lambda _: choose_sandbox(name).capacity())
            )
            shares = [
                Share(min(node.offers.cpus, real.cpus), min(node.offers.memory_bytes, real.memory_bytes))
                for node, real in found.items()
            ]
            write_atomically(saved, adapter.dump_json(shares))
        return adapter.validate_json(saved.read_bytes())

    def capacity(self) -> Share:
        return min(self.capacities(), key=lambda one: one.memory_bytes)

    def run(self, job: Job, deadline: Deadline) -> Exit:
        def open_and_run(node: NodeClient) -> Exit:
            node.call(NodeWorker.open_sandbox, self.name, self.gpu)
            return run_on_node(node, job, deadline)

        if self.node:
            return run_on_node(self.node, job, deadline)
        [end] = self.cluster.on_each(self._nodes()[:1], open_and_run).values()
        return end

    def sweep(self, label: str) -> None:
        with suppress(VibeVideoError):
            self.cluster.on_each(self.cluster.nodes(), lambda node: node.call(NodeWorker.sweep, self.name, label))

    def _nodes(self) -> list[Node]:
        if nodes := [node for node in self.cluster.nodes() if node.offers.gpus >= self.gpu]:
            return nodes
        raise InputError("A GPU was asked for, but no Ray node has one." if self.gpu else "No Ray node is left.")


def common_sandbox(cluster: Cluster) -> str:
    """What `auto` means: the best one that every node has."""
    best = set(cluster.on_each(cluster.nodes(), lambda node: node.call(lambda _: choose_sandbox("auto").name)).values())
    return best.pop() if len(best) == 1 else "bwrap"


def _differences(found: Mapping[Node, Toolchain]) -> str:
    groups = defaultdict(list)
    for node, toolchain in found.items():
        groups[toolchain].append(node.address)
    shared = set.intersection(*(set(toolchain.description.splitlines()) for toolchain in groups))
    lines = ["The Ray nodes' toolchains differ, so their rollouts would not compare. Give them the same tools:"]
    for toolchain, addresses in groups.items():
        own = [line.removeprefix("- ") for line in toolchain.description.splitlines() if line not in shared]
        lines.append(f"  - {', '.join(addresses)}: {toolchain.id}{', with ' * bool(own)}{'; '.join(own)[:300]}")
    return "\n".join(lines)
