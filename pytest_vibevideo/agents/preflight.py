"""Short jobs that try a sandbox out before any money is spent in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_vibevideo.agents.harness import McpCommand
from pytest_vibevideo.agents.system import Environment
from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.gateway.config import GatewayConfig
from pytest_vibevideo.llm.keys import secret_ones
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.sandbox.protocol import Deadline, Job
from pytest_vibevideo.sandbox.scratch import scratch_folder
from pytest_vibevideo.store import log_tail

MCP_TIMEOUT_S = 60
_TIMEOUT_S = 120
_HEALTH = "import sys, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(sys.argv[1], timeout=60)"
_WRITE = "import pathlib; pathlib.Path('written').touch(); (pathlib.Path.home() / 'written').touch()"


@contextmanager
def scratch_job(environment: Environment, command: Sequence[str]) -> Iterator[Job]:
    """Its folders and logs are removed afterwards."""
    with scratch_folder(environment.label) as folder:
        yield Job(
            command,
            workspace=folder / "work",
            home=folder / "home",
            stdout=folder / "out",
            stderr=folder / "err",
            share=environment.sandbox.capacity(),
            label=environment.label,
            hidden=environment.hidden,
        )


def run_short_job(
    environment: Environment,
    command: Sequence[str],
    failure: str,
    mounts: Mapping[str, Path],
    gateway_port: int | None = None,
) -> str:
    """What the command printed."""
    with scratch_job(environment, command) as job:
        if (
            environment.sandbox.run(replace(job, mounts=mounts, gateway_port=gateway_port), Deadline(_TIMEOUT_S)).code
            != 0
        ):
            raise InfrastructureError(
                f"{failure} in the {environment.sandbox.name} sandbox. {printable(log_tail(job.stderr, 1000))}"
            )
        return printable(log_tail(job.stdout, 1000))


def probe_workspace(environment: Environment) -> tuple[str, ...]:
    """Proves that what a job writes reaches us. Returns the limits that the sandbox did not enforce."""
    with scratch_job(environment, ["python3", "-c", _WRITE]) as job:
        end = environment.sandbox.run(job, Deadline(_TIMEOUT_S))
        if not all((folder / "written").exists() for folder in (job.workspace, job.home)):
            raise InfrastructureError(
                f"An agent could not write to its workspace in the {environment.sandbox.name} sandbox. This happens "
                "when an engine maps your user to another, as Docker Desktop for Linux does. Use Docker Engine or "
                f"--sandbox=bwrap. {printable(log_tail(job.stderr, 300))}"
            )
        return end.unenforced


def probe_mcp_server(
    environment: Environment, server: McpCommand, mounts: Mapping[str, Path], origin: str, secrets: Sequence[str]
) -> None:
    """Starts the server once. Most harnesses ignore a server that fails, and the run would measure the wrong set-up."""
    probe = (Path(__file__).parent / "setup/mcp_probe.py").read_bytes()
    with scratch_job(environment, ["python3", "-I", "-", server.command, *server.args]) as job:
        job = replace(job, stdin=probe, env=server.env, mounts=mounts, secrets=secret_ones(secrets))
        if (end := environment.sandbox.run(job, Deadline(MCP_TIMEOUT_S))).code != 0:
            silence = f" It gave no answer within {MCP_TIMEOUT_S} s." if end.reason == "deadline" else ""
            raise InputError(
                f"{origin}: the server does not work in the sandbox, where its files come from `mounts` and its "
                f"packages from `requirements`.{silence}\n{printable(log_tail(job.stderr, 1000))}"
            )


def probe_route(environment: Environment) -> None:
    from pytest_vibevideo.gateway.server import Gateway

    with scratch_folder(environment.label) as folder:
        config = GatewayConfig(folder / "calls.jsonl", inside_port=environment.inside_port)
        with Gateway(config, lambda _: None, lambda: None) as gateway:
            command = ["python3", "-c", _HEALTH, f"{gateway.url}/health"]
            run_short_job(environment, command, "The gateway cannot be reached", {}, gateway.port)
