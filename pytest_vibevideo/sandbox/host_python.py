"""This Python, with its media libraries and nothing else, as a virtual environment in a sandbox.

The real environment's folder is not shown: it may be the project, hold `activate` scripts with keys in them, or be
a conda root with every other environment inside. Nor are its other packages, which Docker's toolchain would lack.
"""

import contextlib
import functools
import importlib.metadata
import importlib.util
import re
import site
import sys
import sysconfig
from pathlib import Path

from packaging.requirements import Requirement

from pytest_vibevideo.sandbox import probe
from pytest_vibevideo.sandbox.protocol import HOME, WORKSPACE

PREFIX = "/opt/python"
PACKAGES = "/opt/python-host"
LIBRARIES = ("av", "numpy", "PIL", "scipy", "espeakng_loader", "pylopdf_fonts_zh_cn")


def library_folders() -> list[Path]:
    """In import order. Layered environments, such as uv's, keep ours outside the usual places."""
    usual = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    specs = filter(None, map(importlib.util.find_spec, LIBRARIES))
    wanted = {*map(Path, usual), *(Path(spec.origin).parent.parent for spec in specs if spec.origin)}
    return list(dict.fromkeys(path.resolve() for path in map(Path, sys.path) if path in wanted and path.is_dir()))


def python_mounts(scratch: Path) -> dict[str, Path]:
    interpreter = Path(sys._base_executable).resolve()  # type: ignore[attr-defined]
    venv = scratch / "python"
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(venv)}))
    packages.mkdir(parents=True)
    (packages / "host.pth").write_text(f"{PACKAGES}\n", "utf-8")
    (venv / "pyvenv.cfg").write_text(f"home = {_place(interpreter.parent)}\ninclude-system-site-packages = false\n")
    (venv / "bin").mkdir()
    for path in [venv, *venv.rglob("*")]:
        path.chmod(0o755)
    for name in ("python", "python3"):
        (venv / "bin" / name).symlink_to(_place(interpreter))
    # An interpreter may look for its shared library under the prefix as it was spelled, links and all.
    libraries = [
        prefix / name for prefix in {Path(sys.base_prefix), interpreter.parents[1]} for name in ("lib", "lib64")
    ]
    sources = [path for path in (interpreter, *libraries) if path.exists()]
    shown = {f"{PACKAGES}/{path.name}": path.resolve() for path in _library_files()}
    return {PREFIX: venv} | shown | {_place(path): path.resolve() for path in sources if not _in_system(path)}


@functools.cache
def _library_files() -> list[Path]:
    """The top-level files and folders of pip, of the libraries that the toolchain lists, and of all that those need."""
    found: list[Path] = []
    names = ["pip", *probe.LIBRARIES.values()]
    for name in names:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            package = importlib.metadata.distribution(name)
            needs = (
                one
                for one in map(Requirement, package.requires or ())
                if not one.marker or one.marker.evaluate({"extra": ""})
            )
            names += [one.name for one in needs if one.name not in names]
            found += [Path(str(package.locate_file(entry))) for entry in _top_level_entries(package)]
    return [path for path in found if path.exists()]


def _top_level_entries(package: importlib.metadata.Distribution) -> set[str]:
    """Debian's packages and some of conda's come without a RECORD."""
    if record := package.read_text("RECORD"):
        return {re.split("[/,]", line)[0] for line in record.splitlines()} - {"", "..", "__pycache__"}
    folder = Path(str(package.locate_file("")))
    stems = {package.name.replace("-", "_"), *(package.read_text("top_level.txt") or "").split()}
    return {path.name for stem in stems for pattern in (stem, f"{stem}[.-]*") for path in folder.glob(pattern)}


@functools.cache
def installed_copies() -> frozenset[Path]:
    """Every install of this package that the toolchain holds. A wheel, even an editable one, carries the rubrics."""
    prefixes = map(Path, {sys.base_prefix, "/usr", "/usr/local"})
    others = [folder for prefix in prefixes for folder in prefix.glob("lib*/python3*/*-packages")]
    copies = (folder / "pytest_vibevideo" for folder in [*library_folders(), *others])
    return frozenset(copy.resolve() for copy in copies if copy.exists())


def _place(path: Path) -> str:
    """Where a host path is mounted. It avoids the agent's own folders, where it would count as the agent's files."""
    taken = any(path.is_relative_to(folder) for folder in (WORKSPACE, HOME, "/inputs", "/tmp", "/var/tmp", "/dev"))
    return f"/opt/host{path}" if taken else str(path)


def _in_system(path: Path) -> bool:
    return path.parent == Path("/") or path.parent in (Path("/usr"), Path("/usr/bin"), Path("/usr/local"))
