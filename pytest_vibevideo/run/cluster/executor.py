"""A Ray cluster as the place where a run's heavy work is done."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from pytest_vibevideo.agents.system import Environment, System
from pytest_vibevideo.checks.needs import measures
from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.files import cache_folder
from pytest_vibevideo.media.speech import models
from pytest_vibevideo.records.faults import Stage
from pytest_vibevideo.records.replies import REPLIES_FOLDER
from pytest_vibevideo.run.cluster.client import NodeClient
from pytest_vibevideo.run.cluster.driver import Node, Resources
from pytest_vibevideo.run.cluster.node import NodeWorker
from pytest_vibevideo.run.cluster.sandbox import ClusterSandbox, common_sandbox
from pytest_vibevideo.run.cluster.scheduling import Cluster
from pytest_vibevideo.run.executor import Executor
from pytest_vibevideo.run.limits import clamp_share, roomiest
from pytest_vibevideo.sandbox.protocol import Sandbox, Share
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.measures import FILE_KEYS
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.measure import EnterStage, Measurements, MeasureRequest
from pytest_vibevideo.trial.spec import Slot

MAX_CLOCK_SKEW_S = 5


class RayExecutor(Executor):
    largest = "the largest Ray node"

    def __init__(self, address: str, folder: Path) -> None:
        """`folder` is private to the run, and the same in all its processes."""
        super().__init__(self._open_sandbox)
        self._cluster = Cluster(address)
        self._folder = folder

    @contextmanager
    def opened(self, say: Callable[[str], None]) -> Iterator[None]:
        address = self._cluster.address
        if not (nodes := self._cluster.nodes()):
            raise InputError(f"No node of the Ray cluster at {address} offers CPUs. Start at least one.")
        _verify_nodes(self._cluster, nodes)
        cpus, gpus = sum(node.offers.cpus for node in nodes), sum(node.offers.gpus for node in nodes)
        say(f"vibevideo: Ray at {address} has {len(nodes)} node(s), {cpus:g} CPU(s) and {gpus:g} GPU(s)")
        yield

    def prepare(self, tasks: Sequence[Task], programs: Sequence[System], say: Callable[[str], None]) -> None:
        if keyed := [system.name for system in programs if system.secrets()]:
            raise InputError(f"{keyed[0]} is handed a key, and no key goes to a Ray node. Run it without --ray.")
        copies = [_portable(task) for task in tasks]

        def prepare_on(node: NodeClient) -> None:
            node.call_with_progress(lambda words: say(f"On {node.name}: {words}"), NodeWorker.prepare_models, copies)

        self._cluster.on_each(self._cluster.nodes(), prepare_on)

    def capacities(self, sandbox: Sandbox | None, *, gpu: bool = False) -> list[Share]:
        if sandbox:
            return ClusterSandbox(self._cluster, self._folder, sandbox.name, gpu).capacities()
        return [Share(node.offers.cpus, node.offers.memory_bytes) for node in self._cluster.nodes()]

    @contextmanager
    def slot(self, want: Share, environment: Environment | None) -> Iterator[Slot]:
        gpu = bool(environment and environment.toolchain.has_gpu)
        if environment is None:
            want = clamp_share(want, roomiest(self.capacities(None) or [want], want))

        def set_up(node: NodeClient) -> Share:
            _require_same_settings(node)
            if environment:
                found = node.call(NodeWorker.open_sandbox, environment.sandbox.name, gpu)
                if found.id != environment.toolchain.id:
                    raise InfrastructureError(f"On {node.name}: the toolchain is {found.id}, not the run's.")
            return node.call(NodeWorker.admit, want)

        with self._cluster.reserve(Resources(want.cpus, want.memory_bytes, int(gpu)), set_up) as (node, share):
            if environment:
                sandbox = ClusterSandbox(self._cluster, self._folder, environment.sandbox.name, gpu, node)
                environment = replace(environment, sandbox=sandbox)
            yield Slot(share, environment, partial(_measure, node, share))

    def _open_sandbox(self, name: str) -> Sandbox:
        return ClusterSandbox(self._cluster, self._folder, common_sandbox(self._cluster) if name == "auto" else name)


def _measure(node: NodeClient, share: Share, request: MeasureRequest, enter: EnterStage) -> Measurements:
    """Measures on the node. Only new and changed files are copied back, so the run folder loses nothing."""
    attempt, task = Attempt(request.folder.resolve()), _portable(request.task)
    unread = [attempt.stdout, attempt.stderr, attempt.calls, attempt.trajectory]
    unread += [attempt.judgement("any", "key").parent, attempt.path / REPLIES_FOLDER]
    if task.spec.scene or any(measure.kind in FILE_KEYS for measure in measures(task).values()):
        vars(task)["folder"] = node.upload(task.folder / "inputs", follow_links=True).parent
    remote = replace(request, task=task, folder=node.upload(attempt.path, unread))
    measured, written = node.call_with_progress(
        lambda stage: enter(cast(Stage, stage)), NodeWorker.measure, remote, share
    )
    node.download_into(attempt.path, written)
    evidence = replace(measured.evidence, task=request.task, video=request.video, folder=request.folder)
    return replace(measured, evidence=evidence)


def _portable(task: Task) -> Task:
    """A copy of the task with its brief, rubric and route in memory, so that they are never written to a node's disk.

    The quiz is left out.
    """
    copy = replace(task)
    vars(copy).update(brief=task.brief, rubric=task.rubric, route=task.route, quiz=None)
    return copy


def _require_same_settings(node: NodeClient) -> None:
    """An agent reads the controller's deadline by the node's clock, and a transcript is stored by its model."""
    asked_at = time.time()
    their_time, their_model = node.call(NodeWorker.clock_and_speech_model)
    where = f"On {node.name}"
    if (skew_s := max(asked_at - their_time, their_time - time.time())) > MAX_CLOCK_SKEW_S:
        raise InputError(f"{where}: the clock is {skew_s:.0f} s off the controller's.")
    if their_model != models.chosen():
        raise InputError(f"{where}: the speech model is {their_model}, not {models.chosen()}. Set {models.VARIABLE}.")


def _verify_nodes(cluster: Cluster, nodes: Sequence[Node]) -> None:
    """Refuses nodes that share a cache folder: each would count the others' rollouts as its own, and delete their
    files.
    """
    markers = {node.address: uuid.uuid4().hex for node in nodes}

    def leave_marker(node: NodeClient) -> None:
        _require_same_settings(node)
        marker = markers[node.actor.address]
        node.call(lambda worker: worker.cached_path(marker).touch())

    cluster.on_each(nodes, leave_marker)
    cluster.on_each(nodes, lambda node: node.call(_refuse_other_markers, markers, node.actor.address))


def _refuse_other_markers(_: NodeWorker, markers: dict[str, str], own_address: str) -> None:
    for address, marker in markers.items():
        if address != own_address and (cache_folder("cluster") / marker).exists():
            raise InputError(f"it shares {cache_folder('')} with {address}. Set VIBEVIDEO_CACHE to a local folder.")
