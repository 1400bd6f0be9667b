"""What is settled before Ray is asked for anything."""

import socket
from functools import partial
from types import SimpleNamespace

import pytest

from pytest_vibevideo.agents.observing import observer
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.observation import Observation
from pytest_vibevideo.records.run import Limits
from pytest_vibevideo.run.limits import choose_limits, require_room
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.sandbox.protocol import Share
from pytest_vibevideo.store import Attempt

GIB = 2**30


@pytest.fixture
def dead_address():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{ours.getsockname()[1]}"


def test_a_dead_address_is_a_usage_error(project, dead_address):
    pytest.importorskip("ray")
    project.task()

    run = project.pytest("--ray", dead_address)

    assert run.code == 4
    assert f"No Ray cluster answers at {dead_address}" in run.output
    assert not project.run.exists()


@pytest.mark.parametrize("address", ["", "auto", "ray://head:10001", "http://head:8265", "head:port", "head:70000"])
def test_only_a_host_and_port_will_do(address):
    pytest.importorskip("ray")
    from pytest_vibevideo.run.cluster.driver import connected

    with pytest.raises(InputError, match="takes the HOST:PORT"), connected(address):
        pass


def test_without_the_extra_the_install_command_is_named(project, dead_address):
    project.task()
    project.conftest("import sys; sys.modules['ray'] = None")

    run = project.pytest("--ray", dead_address)

    assert run.code == 4
    assert 'pip install ".[ray]"' in run.output


def test_no_key_goes_to_a_node(dead_address, tmp_path):
    pytest.importorskip("ray")
    from pytest_vibevideo.run.cluster.executor import RayExecutor

    with pytest.raises(InputError, match="keyed is handed a key"):
        RayExecutor(dead_address, tmp_path).prepare([], [SimpleNamespace(name="keyed", secrets=lambda: ["key"])], print)


@pytest.mark.parametrize(
    ("nodes", "workers", "share"),
    [
        ([(64, 256)] * 25, 200, (8, 32)),
        ([(64, 256)] * 25, 400, (4, 16)),
        ([(64, 256)] * 2, 1000, (2, 8)),
        ([(16, 64), (8, 8)], 6, (4, 4)),
        ([(16, 64), (1, 1)], 4, (4, 16)),
    ],
)
def test_the_default_share_comes_from_the_nodes(nodes, workers, share, tmp_path):
    capacities = [Share(cpus, gib * GIB) for cpus, gib in nodes]
    limits = choose_limits(Options(tmp_path, workers=workers), None, [SimpleNamespace(min_cpus=2)], None, capacities)
    assert (limits.cpus, limits.memory_bytes / GIB) == share


def test_one_node_must_hold_the_whole_share():
    nodes = [Share(16, 8 * GIB), Share(4, 64 * GIB)]
    require_room(Limits(cpus=4, memory_bytes=64 * GIB), nodes, "the node")
    with pytest.raises(InputError, match="Lower --memory"):
        require_room(Limits(cpus=8, memory_bytes=32 * GIB), nodes, "the node")


@pytest.mark.parametrize(("is_remote", "watt_hours"), [(False, 3), (True, None)])
def test_the_controllers_power_and_the_transfer_are_not_the_agents(is_remote, watt_hours, monkeypatch, tmp_path):
    now = [100.0]
    monkeypatch.setattr(observer, "PowerMeter", partial(SimpleNamespace, sample=list, watt_hours=lambda _: 3))
    monkeypatch.setattr(observer, "time", SimpleNamespace(monotonic=lambda: now[0], thread_time=float))
    watching = observer.Observer(Attempt(tmp_path), is_remote=is_remote)
    watching.see({"job": 1, "oom_kills": 0, "spent_s": 0, "outputs": []})
    now[0] += 70

    watching.skip(60)
    watching.save(0)

    seen = Observation.read(Attempt(tmp_path).observation)
    assert (seen.wall_s, seen.measured_wh) == (10, watt_hours)
