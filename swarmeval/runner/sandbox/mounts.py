"""Makes a user's Python environment ready to be mounted by bubblewrap."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inspect_ai.util import SandboxEnvironmentSpec

from swarmeval.errors import InputError
from swarmeval.runner.sandbox.jail import NOBODY, Jail, Mounts
from swarmeval.runner.sandbox.venv import Venv

#: Modules that need libraries from outside the standard library's folder.
_TRIAL = "import http.server, ssl, zlib"
#: Why a container cannot have the host's environment, and what to do.
ONLY_BUBBLEWRAP = (
    "needs the bubblewrap sandbox, on Linux, because this machine's Python would not run in "
    "another system's image. With Docker or Kubernetes, install the packages in sandbox.image, "
    "and leave venv out."
)


@contextmanager
def with_venv(
    sandbox: SandboxEnvironmentSpec, venv: Venv, setting: str
) -> Iterator[SandboxEnvironmentSpec]:
    """The sandbox with the environment in it. `setting` is what an error calls the environment."""
    jail = sandbox.config
    if not isinstance(jail, Jail):
        raise InputError(f"{setting} {ONLY_BUBBLEWRAP}")
    with _mounts(venv, jail) as mounts:
        jail = jail.model_copy(update={"mounts": mounts})
        trial = jail.run(str(venv.folder / "bin" / "python"), "-c", _TRIAL)
        if trial.returncode:
            said = (trial.stderr.strip() or "no message").splitlines()[-1]
            raise InputError(
                f"{setting}: its Python, from {venv.base}, does not run in the sandbox ({said}). "
                "Make the environment from the system's Python, or one from pyenv, uv or conda."
            )
        yield SandboxEnvironmentSpec(sandbox.type, jail)


@contextmanager
def _mounts(venv: Venv, jail: Jail) -> Iterator[Mounts]:
    """Each part of the environment keeps its path, so that its scripts and links still work."""
    shown = [path for path in venv.shown if not jail.shows(path)]
    links = {str(link): str(to) for link, to in venv.links.items() if not jail.shows(link)}
    sources = {str(path): str(path) for path in shown}
    with tempfile.TemporaryDirectory(prefix="swarmeval-venv-") as temporary:
        # Root's sandboxes start as nobody, who cannot enter root's home, where pyenv and uv are.
        if os.geteuid() == 0:
            os.chown(temporary, NOBODY, NOBODY)
            for number, path in enumerate(shown):
                if not _is_open_to_all(path):
                    sources[str(path)] = _copy(path, Path(temporary, str(number)), venv.covered)
        yield Mounts(
            sources=tuple(sources.items()),
            links=tuple(links.items()),
            covered=tuple(map(str, venv.covered)),
        )


def _is_open_to_all(path: Path) -> bool:
    can_enter = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return can_enter and bool(path.stat().st_mode & stat.S_IROTH)


def _copy(source: Path, target: Path, covered: list[Path]) -> str:
    """Copy a file or a folder so that anyone may read it. A covered folder is left empty."""

    def skip(folder: str, names: list[str]) -> list[str]:
        return names if Path(folder) in covered else []

    if source.is_file():
        _copy_file(str(source), str(target))
    else:
        shutil.copytree(source, target, symlinks=True, ignore=skip, copy_function=_copy_file)
        for folder, _, _ in os.walk(target):
            Path(folder).chmod(0o755)
    return str(target)


def _copy_file(source: str, target: str) -> None:
    mode = Path(source).stat().st_mode
    if mode & stat.S_IROTH:
        with suppress(OSError):
            os.link(source, target)  # It takes no time and no space.
            return
    shutil.copy2(source, target)
    Path(target).chmod(0o755 if mode & stat.S_IXUSR else 0o644)
