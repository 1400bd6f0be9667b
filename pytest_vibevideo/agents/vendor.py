"""Systems that are a model in a vendor's harness."""

import mmap
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pytest_vibevideo.agents.config import SystemConfig
from pytest_vibevideo.agents.digests import tree_key
from pytest_vibevideo.agents.harness import Launch, McpCommand
from pytest_vibevideo.agents.harnesses import find_harness
from pytest_vibevideo.agents.installs import NODE, NODE_MOUNT, NODE_PROGRAM, Target, install, install_folder
from pytest_vibevideo.agents.invocation import GatewayAccess, Invocation
from pytest_vibevideo.agents.preflight import probe_mcp_server, run_short_job
from pytest_vibevideo.agents.program import ProgramSystem
from pytest_vibevideo.agents.system import Environment
from pytest_vibevideo.agents.workspace import resolve_inside
from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.gateway.speech.config import SpeechEngine
from pytest_vibevideo.llm.keys import read_keys
from pytest_vibevideo.llm.model_table import Abilities
from pytest_vibevideo.llm.prices import Price
from pytest_vibevideo.records.run import SystemInfo
from pytest_vibevideo.records.trajectory import Step, with_failures
from pytest_vibevideo.sandbox.protocol import GATEWAY_PORT, HOME, MAX_LOG_BYTES
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import path_from

RESUME_PROMPT = "The provider failed for a while. Go on with the same task; /run_budget.json has the new deadline."

_INSTALL = "/opt/harness"
# Not PYTHONPATH, which the agent's own commands would inherit.
_RUN_SCRIPT = (
    "import runpy, site, sys; site.addsitedir(sys.argv.pop(1)); runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)
_RUNTIMES = {
    "native": (),
    "node": (f"{NODE_MOUNT}/{NODE_PROGRAM}",),
    "python": ("python3", "-IS", "-c", _RUN_SCRIPT, _INSTALL),
}


class VendorSystem(ProgramSystem):
    min_cpus = 2.0
    is_harness = True

    def __init__(
        self, name: str, table: str, config: SystemConfig, config_file: Path, prices: Mapping[str, Price]
    ) -> None:
        self.table, self.config_file = table, config_file
        origin = f"{config_file}: systems.{self.table}"
        try:
            self.harness = harness = find_harness(config.harness or "")
        except InputError as fault:
            raise InputError(f"{origin}: {fault}") from None
        served = config if harness.protocols else config.model_copy(update={"model": None})
        plain = ProgramSystem.from_config(self.table, served, config_file, prices, harness)
        self.own_install = path_from(config_file.parent, config.install) if config.install else None
        version = harness.package.version if harness.package else None
        if self.own_install:
            version = f"own-{tree_key(self.own_install, ())[:8]}" if self._own_entry() else None
        model = plain.info.model or config.model
        info = SystemInfo(
            name=name,
            harness=harness.name,
            harness_version=version,
            model=model,
            effort=config.effort,
            extends=plain.info.extends if name == table else table,
            setup=plain.info.setup,
        )
        super().__init__(**vars(replace(plain, info=info, hosts=harness.hosts)))
        if self.model and config.effort and harness.sends_thinking_budget:
            self.model = replace(self.model, thinking_level=config.effort.upper())
        self._own_key_env = config.key_env or harness.key_env
        self.hands_over_key = config.hand_over_key
        spoken = self.model.protocols if self.model else ()
        self.protocol = next((protocol for protocol in spoken if protocol in harness.protocols), None)
        if config.effort and config.effort not in harness.efforts:
            takes = f"the effort {', '.join(harness.efforts)}" if harness.efforts else "its effort in the model's name"
            raise InputError(f"The system {name}: {harness.name} takes {takes}, not {config.effort!r}.")
        if self.model and not self.protocol:
            raise InputError(
                f"{origin}: {harness.name} speaks only the {' or '.join(harness.protocols)} protocol, which "
                f"{self.model.provider} does not serve. Use another harness, or an api_base that translates."
            )
        if config.hand_over_key and harness.protocols:
            raise InputError(f"{origin}: {harness.name} goes through the gateway, so remove hand_over_key.")

    def verify(self, tasks: Sequence[Task]) -> None:
        super().verify(tasks)
        harness = self.harness
        if not (harness.package or self.own_install):
            raise InputError(
                f"You must install {harness.name} yourself. Name the folder that holds {harness.entry}: "
                f'install = "DIR" under [systems.{self.table}] in {self.config_file}.'
            )
        if self.own_install and not self._own_entry():
            raise InputError(
                f"{self.origin}.install: {self.own_install} must be a folder of its own that holds {harness.entry}."
            )
        if not harness.protocols and not self.hands_over_key:
            raise InputError(
                f"{self.origin}: {harness.name} cannot go through the gateway. hand_over_key = true gives it "
                f"{self.key_env}, which its agent can then read, and opens {', '.join(harness.hosts)}."
            )

    @property
    def key_env(self) -> str | None:
        return self.model.key_env if self.model else self._own_key_env

    def secrets(self) -> list[str]:
        return [*super().secrets(), *self._handed_key().values()]

    def ceiling_usd(self, speech: SpeechEngine) -> float | None:
        return super().ceiling_usd(speech) if self.model else None

    def prepare(self, environment: Environment, say: Callable[[str], None]) -> None:
        if self.harness.package and not self.own_install:
            install(self.harness.package, Target.of(environment.toolchain), say)
        if self.harness.runtime == "node":
            install(NODE, Target.of(environment.toolchain), say)
        super().prepare(environment, say)
        if self.harness.runtime != "python":  # which has no --version, and takes long to start
            command = [*self._program(environment), "--version"]
            run_short_job(environment, command, f"{self.harness.name} does not start", self.mounts_in(environment))
        for name, server in self._mcp_commands(self._trial_access()).items():
            probe_mcp_server(
                environment, server, self.mounts_in(environment), f"{self.origin}.mcp_servers.{name}", self.secrets()
            )

    def mounts_in(self, environment: Environment) -> Mapping[str, Path]:
        node = (
            {NODE_MOUNT: install_folder(NODE, Target.of(environment.toolchain))}
            if self.harness.runtime == "node"
            else {}
        )
        return {**super().mounts_in(environment), _INSTALL: self._install(environment), **node}

    def start(self, prompt: str, access: GatewayAccess, environment: Environment) -> Invocation:
        return self._invocation(prompt, access, environment, None)

    def resume(self, access: GatewayAccess, environment: Environment, attempt: Attempt) -> Invocation | None:
        if self.harness.session is None or not attempt.stdout.stat().st_size:
            return None
        with attempt.stdout.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as output:
            found = re.search(self.harness.session.encode(), output)
            return self._invocation(RESUME_PROMPT, access, environment, found[1].decode()) if found else None

    def review(self, steps: Sequence[Step], attempt: Attempt, home: Path) -> Sequence[Step]:
        harness = self.harness
        for found in sorted(home.glob(harness.own_log))[:1] if harness.own_log and not self.secrets() else ():
            if (log := resolve_inside(home, found)) and log.is_file() and log.stat().st_size <= MAX_LOG_BYTES:
                shutil.copyfile(log, attempt.path / f"session{''.join(Path(harness.own_log or '').suffixes)}")
        if failure := harness.failure:
            steps = with_failures(steps, lambda _, text: bool(re.search(failure, text)))
        return harness.review(steps, attempt.stdout) if harness.review and attempt.stdout.exists() else steps

    def _invocation(
        self, prompt: str, access: GatewayAccess, environment: Environment, session: str | None
    ) -> Invocation:
        abilities = self.model.abilities if self.model else Abilities()
        model, effort = self.info.model or "", self.info.effort
        launch = Launch(
            self._program(environment),
            prompt,
            model,
            effort,
            abilities,
            self.protocol,
            access,
            session,
            self.setup.args,
            self._mcp_commands(access),
        )
        invocation = self.harness.invoke(launch)
        return replace(invocation, env={**invocation.env, **self._handed_key(), **self._user_env()})

    def _handed_key(self) -> dict[str, str]:
        return {self.harness.key_env or "": read_keys(self.key_env or "")[0]} if self.hands_over_key else {}

    def _mcp_commands(self, access: GatewayAccess) -> dict[str, McpCommand]:
        env = {**access.env, **self._user_env()}
        servers = self.setup.mcp_servers.items()
        return {name: McpCommand(one.words[0], one.words[1:], env | one.env) for name, one in servers}

    def _trial_access(self) -> GatewayAccess:
        """For trying things out before the run. No gateway answers there, so nothing can be spent."""
        url, token = f"http://127.0.0.1:{GATEWAY_PORT}", "none"
        tools = self.setup.tool_models
        env = {"VIBEVIDEO_GATEWAY": url, "VIBEVIDEO_TOKEN": token, "VIBEVIDEO_MODEL": self.info.model or ""}
        env |= {tool.url_env: url for tool in tools} | {tool.token_env: token for tool in tools}
        return GatewayAccess(url, token, web_is_open=False, env=env)

    def _own_files(self, environment: Environment) -> list[PurePosixPath]:
        settings = self.start("", self._trial_access(), environment).files
        return [*super()._own_files(environment), *(PurePosixPath(HOME, name) for name in settings)]

    def _own_entry(self) -> Path | None:
        """The program in the user's own install.

        None if that folder holds the user's home, which the agent would see.
        """
        folder = self.own_install
        return None if not folder or Path.home().is_relative_to(folder) else self._entry_in(folder)

    def _entry_in(self, folder: Path) -> Path | None:
        entries = (path for path in folder.glob(self.harness.entry) if path.is_file() and resolve_inside(folder, path))
        return max(entries, default=None)

    def _install(self, environment: Environment) -> Path:
        if self.own_install:
            return self.own_install
        assert self.harness.package, "verified before the run"
        return install_folder(self.harness.package, Target.of(environment.toolchain))

    def _program(self, environment: Environment) -> tuple[str, ...]:
        folder = self._install(environment)
        if not (entry := self._entry_in(folder)):
            raise InfrastructureError(f"{folder} has no {self.harness.entry}. Remove it, and it is installed again.")
        return (*_RUNTIMES[self.harness.runtime], f"{_INSTALL}/{entry.relative_to(folder)}")
