"""A system's own pip and npm packages, installed once on the host and mounted into each of its sandboxes."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from pytest_vibevideo.agents.digests import digest_of
from pytest_vibevideo.agents.installs import (
    NODE,
    NODE_MOUNT,
    NODE_PROGRAM,
    Target,
    building,
    install,
    install_folder,
    run_npm,
    run_pip,
)
from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.files import cache_folder, content_key
from pytest_vibevideo.userfiles import path_from, read_text

PYTHON_MOUNT = "/opt/python-packages"
NODE_MODULES_MOUNT = "/opt/node_modules"
"""Node looks there from every program below /opt."""

_NPM_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*(@[\w.^~<>=*|+ -]+)?")


@dataclass(frozen=True)
class Requirements:
    typed: Sequence[str]
    folder: Path
    """The folder of the config file."""
    origin: str

    @cached_property
    def pip(self) -> list[str]:
        """Specifiers, and the paths of wheels."""
        found = []
        for entry in (entry for entry in self.typed if not entry.startswith("npm:")):
            if entry.lower().endswith(".txt"):
                file = self._file(entry, self.folder)
                lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in read_text(file).splitlines())
                found += [self._pip_entry(line, file.parent) for line in lines if line]
            else:
                found.append(self._pip_entry(entry, self.folder))
        return found

    @cached_property
    def npm(self) -> list[str]:
        found = [entry.removeprefix("npm:").strip() for entry in self.typed if entry.startswith("npm:")]
        if wrong := [entry for entry in found if not _NPM_PACKAGE.fullmatch(entry)]:
            raise InputError(f'{self.origin}: {wrong[0]!r} is not an npm package, such as "npm:gsap@3.15.1".')
        return found

    @property
    def key(self) -> str:
        pip = (digest_of(Path(entry)) if entry.endswith(".whl") else entry for entry in self.pip)
        return content_key(sorted(pip), sorted(self.npm))

    def install(self, target: Target, say: Callable[[str], None]) -> None:
        if self.npm:
            install(NODE, target, say)
        with building(self._installed(target)) as draft:
            if draft:
                say(f"Installing {', '.join(self.typed)} for {target.platform}, once")
                try:
                    self._build(draft, target, say)
                except InfrastructureError as fault:
                    raise InputError(f"{self.origin}: {fault}\nOnly wheels are taken, and no script is run.") from None

    def mounts(self, target: Target) -> dict[str, Path]:
        folder = self._installed(target)
        mounts = {
            f"/opt/bin/{program.name}": program for program in sorted(folder.glob("*/bin/*")) if program.is_file()
        }
        if self.pip:
            mounts[PYTHON_MOUNT] = folder / "pip"
        if self.npm:
            mounts |= {NODE_MODULES_MOUNT: folder / "npm/node_modules", NODE_MOUNT: install_folder(NODE, target)}
        return mounts

    def versions(self, target: Target) -> list[str]:
        """Every pip package that was installed, and the npm packages that were named."""
        folder = self._installed(target)
        pip = [f"{one.name} {one.version}" for one in distributions(path=[str(folder / "pip")])]
        manifests = (folder / "npm/node_modules" / name / "package.json" for name in self._npm_names)
        npm = [json.loads(manifest.read_bytes()) for manifest in manifests]
        return sorted(pip) + [f"npm:{one['name']} {one['version']}" for one in npm]

    def link_into(self, workspace: Path, target: Target, *, isolated: bool) -> None:
        """Links the npm packages into the workspace, since Node's `import` looks only in the folders above a script."""
        modules = Path(NODE_MODULES_MOUNT) if isolated else self._installed(target) / "npm/node_modules"
        for name in self._npm_names:
            link = workspace / "node_modules" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            if not (link.is_symlink() or link.exists()):
                link.symlink_to(modules / name)

    @property
    def _npm_names(self) -> list[str]:
        return sorted({re.sub(r"(?<=.)@.*", "", entry) for entry in self.npm})

    def _installed(self, target: Target) -> Path:
        return cache_folder("requirements") / content_key(self.key, target.platform, target.python)

    def _build(self, folder: Path, target: Target, say: Callable[[str], None]) -> None:
        if self.pip:
            run_pip(self.pip, target, folder / "pip")
            for script in (path for path in folder.glob("pip/bin/*") if path.is_file()):
                first_line, _, rest = (content := script.read_bytes()).partition(b"\n")
                if first_line.startswith(b"#!") and sys.executable.encode() in content:  # the sandbox has another
                    script.write_bytes(b"#!/usr/bin/env python3\n" + rest)
        if self.npm:
            run_npm(self.npm, target, folder / "npm", say)
            programs = {one.name: f"{NODE_MODULES_MOUNT}/.bin/{one.name}" for one in folder.glob("npm/*/.bin/*")}
            (folder / "npm/bin").mkdir()
            (folder / "npm/bin").chmod(0o755)
            for name, program in (programs | {"node": f"{NODE_MOUNT}/{NODE_PROGRAM}"}).items():
                (script := folder / "npm/bin" / name).write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
                script.chmod(0o755)

    def _pip_entry(self, entry: str, folder: Path) -> str:
        if entry.endswith(".whl"):
            return str(self._file(entry, folder))
        try:
            if not (requirement := Requirement(entry)).url:  # pip would build what an address leads to, on the host
                return str(requirement)
        except InvalidRequirement:
            pass
        raise InputError(
            f'{self.origin}: {entry!r} is none of a pip package ("moviepy==2.2.1"), an npm package '
            '("npm:gsap@3.15.1"), a .whl file and a .txt file that lists pip packages.'
        )

    def _file(self, typed: str, folder: Path) -> Path:
        if not (path := path_from(folder, typed)).is_file():
            raise InputError(f"{self.origin}: {path} does not exist. Paths start at the config's folder.")
        return path
