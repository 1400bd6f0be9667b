"""A container for each job, from the toolchain image."""

import contextlib
import functools
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_vibevideo.errors import TransientError
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.bubblewrap import sweep_host
from pytest_vibevideo.sandbox.engine import Attachment, connect, engine_faults
from pytest_vibevideo.sandbox.gpu import gpu_devices, require_gpu
from pytest_vibevideo.sandbox.image import Stage, ensure_image
from pytest_vibevideo.sandbox.protocol import (
    HOME,
    MAX_PROCESSES,
    WORKSPACE,
    Deadline,
    Exit,
    Job,
    Share,
    StartedSupervisor,
    SupervisorSettings,
    Toolchain,
)
from pytest_vibevideo.sandbox.session import (
    BASE_ENV,
    SUPERVISOR_ARGUMENTS,
    supervise,
    supervisor_env,
)
from pytest_vibevideo.sandbox.toolchain import probed_toolchain
from pytest_vibevideo.sandbox.view import job_view

if TYPE_CHECKING:
    import psutil
    from docker import APIClient

LABEL = "vibevideo.run"
_OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
_SUPPORT_FLAGS = {"cpus": "CpuCfsQuota", "memory": "MemoryLimit", "processes": "PidsLimit"}


class DockerSandbox:
    name = "docker"

    def __init__(self, *, gpu: bool = False, stage: Stage = "full", image: str | None = None) -> None:
        self._image_name = image
        self._gpu = gpu
        self._stage = stage
        self._image: str | None = None

    def with_gpu(self) -> "DockerSandbox":
        require_gpu()
        return DockerSandbox(gpu=True, stage=self._stage, image=self._image_name)

    def with_image(self, name: str) -> "DockerSandbox":
        return DockerSandbox(gpu=self._gpu, image=name)

    def prepare(self, progress: Callable[[str], None]) -> Toolchain:
        with engine_faults():
            self._image = ensure_image(self._api, self._stage, progress, self._image_name)
        return replace(probed_toolchain(self, self._image, progress, gpu=self._gpu), image_id=self._image)

    def capacity(self) -> Share:
        cores = self._info["NCPU"]
        return Share(float(cores), self._info["MemTotal"], tuple(range(cores)))

    def run(self, job: Job, deadline: Deadline) -> Exit:
        with (
            scratch.scratch_folder(job.label) as folder,
            scratch.owned_by_agent(job, change_owner=os.geteuid() == 0),
            engine_faults(),
            contextlib.ExitStack() as stack,
        ):
            unenforced = tuple(limit for limit, flag in _SUPPORT_FLAGS.items() if not self._info.get(flag))
            config = self._config(job, folder, unenforced)
            # By name, so that an interrupt in the middle of its creation leaves nothing either.
            stack.callback(self._remove_if_possible, folder.name)
            container = self._api.create_container_from_config(config, folder.name)  # type: ignore[no-untyped-call]
            attachment = stack.enter_context(contextlib.closing(Attachment(self._api, folder.name)))
            self._api.start(folder.name)
            first = self._first_process(container["Id"])

            def stop() -> None:
                attachment.disconnect()
                if not (first and _killed(first)):
                    self._remove(folder.name)

            settings = SupervisorSettings(BASE_ENV, oom_counter=_OOM_COUNTERS, unenforced=unenforced)
            return supervise(job, deadline, StartedSupervisor(attachment.link, stop, attachment.stderr, settings))

    def sweep(self, label: str) -> None:
        with contextlib.suppress(TransientError), engine_faults():
            for container in self._api.containers(all=True, quiet=True, filters={"label": f"{LABEL}={label}"}):
                self._remove_if_possible(container["Id"])
        sweep_host()

    @functools.cached_property
    def _api(self) -> "APIClient":
        return connect()

    @functools.cached_property
    def _info(self) -> dict[str, Any]:
        with engine_faults():
            return dict(self._api.info())

    def _config(self, job: Job, folder: Path, unenforced: tuple[str, ...]) -> dict[str, Any]:
        self._image = self._image or ensure_image(self._api, self._stage, lambda _: None, self._image_name)
        nothing = folder / "nothing"
        nothing.mkdir()
        mounts = [_bind(job.workspace, WORKSPACE, writable=True), _bind(job.home, HOME, writable=True)]
        mounts += [_bind(source or nothing, target) for target, source in sorted(job_view(job, folder).items())]
        limits: dict[str, dict[str, int]] = {
            "cpus": {"CpuPeriod": 100_000, "CpuQuota": max(1000, round(job.share.cpus * 100_000))},
            "memory": {"Memory": job.share.memory_bytes, "MemorySwap": job.share.memory_bytes},
            "processes": {"PidsLimit": MAX_PROCESSES},
        }
        return {
            "Image": self._image,
            "Entrypoint": ["python3", *SUPERVISOR_ARGUMENTS],
            "Env": [f"{name}={value}" for name, value in supervisor_env().items()],
            "User": "{}:{}".format(*scratch.agent_ids()),
            "Hostname": "sandbox",
            "Labels": {LABEL: job.label},
            "Healthcheck": {"Test": ["NONE"]},
            # When our connection drops, the supervisor's input ends, it exits, and the engine removes the container.
            "OpenStdin": True,
            "StdinOnce": True,
            "HostConfig": {
                "AutoRemove": True,
                "Init": False,
                "NetworkMode": "none",
                "CapDrop": ["ALL"],
                "SecurityOpt": ["no-new-privileges", "label=disable"],
                "LogConfig": {"Type": "none"},
                "ShmSize": job.share.memory_bytes // 2,
                "Mounts": mounts,
                **(_gpu_settings(self._info) if self._gpu else {}),
                **{key: value for limit in limits.keys() - unenforced for key, value in limits[limit].items()},
            },
        }

    def _first_process(self, container: str) -> "psutil.Process | None":
        """None unless it runs on this kernel. A container outlives an engine that crashes, so we end it ourselves."""
        import psutil

        with contextlib.suppress(TransientError, OSError, psutil.Error), engine_faults():
            process = psutil.Process(self._api.inspect_container(container)["State"]["Pid"])
            return process if container in Path(f"/proc/{process.pid}/cgroup").read_text() else None
        return None

    def _remove_if_possible(self, container: str) -> None:
        """An engine that is down removes it when it starts again, or the next sweep does."""
        with contextlib.suppress(TransientError), engine_faults():
            self._remove(container)

    def _remove(self, container: str) -> None:
        from docker.errors import APIError, NotFound

        with contextlib.suppress(NotFound):
            try:
                self._api.remove_container(container, force=True, v=True)
            except APIError as error:
                if error.status_code != 409:
                    raise
                self._api.wait(container, timeout=120, condition="removed")  # the engine is at it already


def _killed(first: "psutil.Process") -> bool:
    """Kills the container's first process and waits for it. When that is gone, so are all the others."""
    import psutil

    try:
        first.kill()
        while first.is_running() and first.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.005)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
    return True


def _gpu_settings(engine: dict[str, Any]) -> dict[str, object]:
    """NVIDIA's cards come through its container toolkit, and Intel's and AMD's as render nodes."""
    nodes = [device for device in gpu_devices() if device.name.startswith("renderD")]
    has_toolkit = "nvidia" in (engine.get("Runtimes") or {}) or shutil.which("nvidia-container-runtime-hook")
    request = {"Count": -1, "Capabilities": [["gpu", "compute", "utility", "graphics", "video"]]}
    return {
        "DeviceRequests": [request] if has_toolkit else [],
        "Devices": [{"PathOnHost": str(n), "PathInContainer": str(n), "CgroupPermissions": "rw"} for n in nodes],
        "GroupAdd": sorted({str(node.stat().st_gid) for node in nodes} - {"0"}),
    }


def _bind(source: Path, target: str, *, writable: bool = False) -> dict[str, object]:
    return {"Type": "bind", "Source": str(source.resolve()), "Target": target, "ReadOnly": not writable}
