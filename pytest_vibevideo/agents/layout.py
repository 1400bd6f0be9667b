"""What an agent finds in its sandbox: the published layout."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from pytest_vibevideo.agents.digests import input_files
from pytest_vibevideo.agents.invocation import GatewayAccess
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.gateway.speech.config import write_tts_command
from pytest_vibevideo.sandbox.protocol import MAX_FILES
from pytest_vibevideo.suite.task import Task

TASK_FILES = ("inputs", "prompt.txt", "task.json")
"""In /inputs, each with a link in the workspace."""


@dataclass(frozen=True)
class Layout:
    """Scratch files that are mounted into the sandbox for one rollout."""

    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def mounts(self) -> dict[str, Path]:
        return {
            "/inputs": self.folder / "task",
            "/run_budget.json": self.folder / "run_budget.json",
            "/opt/ENVIRONMENT.md": self.folder / "ENVIRONMENT.md",
            "/opt/bin/tts": self.folder / "tts",
        }

    def lay_out(self, task: Task, environment: str, workspace: Path, *, isolated: bool) -> None:
        """The task is copied, so that the agent gets clean text and nothing else that lies in its folder."""
        staged = self.mounts["/inputs"]
        for folder in (staged / "inputs", self.home, workspace):
            folder.mkdir(parents=True)
        spec = task.spec.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        spec |= {"language": task.language, "category": task.category}
        (staged / "task.json").write_text(json.dumps(spec, indent=2, ensure_ascii=False), encoding="utf-8")
        (staged / "prompt.txt").write_text(task.brief, encoding="utf-8")
        for name, source in input_files(task):
            (staged / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, staged / "inputs" / name)
        self.mounts["/opt/ENVIRONMENT.md"].write_text(environment, encoding="utf-8")
        for entry in TASK_FILES:
            (workspace / entry).symlink_to(f"/inputs/{entry}" if isolated else staged / entry)

    def announce_deadline(self, budget_s: float, remaining_s: float) -> None:
        deadline = time.time() + remaining_s
        announcement = {
            "time_budget_s": budget_s,
            "deadline_unix": round(deadline, 3),
            "deadline_utc": datetime.fromtimestamp(deadline, UTC).isoformat(timespec="seconds"),
        }
        # In place, because a mounted file does not follow a rename, and never emptied, as the agent may be reading.
        self.mounts["/run_budget.json"].touch()
        with self.mounts["/run_budget.json"].open("r+", encoding="utf-8") as file:
            file.write(json.dumps(announcement).ljust(127) + "\n")

    def connect(self, access: GatewayAccess, settings: Mapping[str, str]) -> None:
        write_tts_command(self.mounts["/opt/bin/tts"], access.url, access.token)
        for name, text in settings.items():
            write_atomically(self.home / name, text)


def describe_services(speech_engine: str, allow_hosts: Sequence[str], *, isolated: bool) -> str:
    """The part of ENVIRONMENT.md that the gateway makes true."""
    opened = "Public internet hosts" if "*" in allow_hosts else f"Only {', '.join(allow_hosts)}"
    network = f"{opened} can be reached, through the proxy in `https_proxy`." if allow_hosts else "It is closed."
    return (
        "\n## Speech\n\n"
        '`tts "Hello there." -o hello.wav` writes a mono WAV and prints its duration in seconds. It takes up to 600 '
        f"characters a call, in English or Chinese. The engine is {speech_engine}.\n"
        f"\n## Network\n\n{network if isolated else 'It is open.'}\n"
    )


def describe_packages(versions: Sequence[str]) -> str:
    listed = "".join(f"- {version}\n" for version in versions)
    return f"\n## Your own packages\n\nWhere a name is also listed above, this is the version that you get.\n\n{listed}"


def describe_disk(limit_bytes: int) -> str:
    return (
        f"\n## Disk\n\nYou are ended if your files pass {limit_bytes / 2**30:.3g} GiB, or number over {MAX_FILES:,}.\n"
    )


def prompt_for(task: Task, budget_s: float) -> str:
    template = (files(__package__) / "prompt.txt").read_text(encoding="utf-8")
    return template.format(minutes=round(budget_s / 60, 1), brief=task.brief.strip())
