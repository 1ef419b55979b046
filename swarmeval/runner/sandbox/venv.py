"""A user's Python environment: which of the host's files it needs, and a hash of them.

Only the parts that Python runs from are shown to a sandbox. The folders around them may be the
study's own or the user's home, with keys and answers in them.

The parts are the environment's `bin`, `share`, `pyvenv.cfg`, packages and shared libraries, and its
Python with the standard library. For conda they include all of `lib`. That Python's own packages
are shown only with `--system-site-packages`.
"""

import hashlib
import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from swarmeval.errors import InputError

#: Run without `site`, so that no code of an installed package runs on the host.
_DESCRIBE = (
    "import json, os, sys; "
    "print(json.dumps([sys.version_info[:3], sys.base_prefix, os.path.dirname(os.__file__)]))"
)
_OLDEST_PYTHON = [3, 9]
#: People put keys in these scripts of `bin`, and the sandbox runs none of them.
_ACTIVATION_SCRIPTS = ("activate", "deactivate", "preactivate", "postactivate")
#: An installer's notes on when and how it worked, which change when the packages do not.
_INSTALLER_NOTES = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json"}


@dataclass(frozen=True)
class Venv:
    """A virtual environment or a conda environment. No path in it has a link on its way."""

    folder: Path
    version: str
    #: Where the Python that it was made from is installed, and its standard library.
    base: Path
    standard_library: Path
    #: The paths by which its scripts and its Python are reached. These may pass through links.
    ways_to_python: tuple[Path, ...]
    uses_base_packages: bool

    @property
    def package_folders(self) -> list[Path]:
        """The folders that its packages are imported from."""
        folders = [self.folder / "lib" / self.standard_library.name / "site-packages"]
        folders.append(self.folder / "lib64" / self.standard_library.name / "site-packages")
        if self.uses_base_packages:
            folders.append(self.standard_library / "site-packages")
        real = [path for path in folders if path.is_dir() and path == path.resolve()]
        return list(dict.fromkeys(real))

    @cached_property
    def _wanted(self) -> list[Path]:
        """The files and folders that Python needs, as it names them."""
        own = [self.folder / name for name in ("pyvenv.cfg", "bin", "share")]
        own += [self.folder / lib / self.standard_library.name for lib in ("lib", "lib64")]
        own += sorted(self.folder.glob("lib/lib*.so*"))
        if _is_conda(self.base):  # Its Python links to libraries all over `lib`.
            libraries = [self.base / "lib", self.base / "ssl"]
        else:
            libraries = sorted(self.base.glob("lib/lib*.so*"))
        wanted = [*own, self.standard_library, *libraries, *self.ways_to_python]
        return [path for path in wanted if path.exists()]

    @cached_property
    def shown(self) -> list[Path]:
        """What is mounted. A link is followed to Python itself, and to nothing else."""
        paths = {(self.folder / "bin" / "python").resolve()}
        paths |= {path for path in self._wanted if path == path.resolve()}
        return sorted(path for path in paths if not paths.intersection(path.parents))

    @cached_property
    def links(self) -> dict[Path, Path]:
        """The links on the way to what is mounted, with their targets."""
        links: dict[Path, Path] = {}
        for path in self._wanted:
            _add_links(path, links)
        return {link: target for link, target in links.items() if not self._is_shown(link)}

    @cached_property
    def covered(self) -> list[Path]:
        """What lies in the mounted folders, and must not be seen."""
        programs = (self.folder / "bin").iterdir()
        covered = [path for path in programs if path.name.lower().startswith(_ACTIVATION_SCRIPTS)]
        covered += [path for path in self._package_files if path.name.startswith(".env")]
        for folder in self.shown:
            covered += folder.glob(".env*")
        base_packages = self.standard_library / "site-packages"
        if base_packages not in self.package_folders:
            covered.append(base_packages)
        return [path for path in covered if path.exists() and not path.is_symlink()]

    @cached_property
    def editable(self) -> list[str]:
        """The packages whose code lies outside the environment, and so is not in the sandbox."""
        names = []
        for path in self._package_files:
            if path.name == "direct_url.json" and b'"editable"' in path.read_bytes():
                names.append(path.parent.name.partition("-")[0])
        return names

    @cached_property
    def fingerprint(self) -> str:
        """A hash of Python's version, and of the content of every package and program."""
        digest = hashlib.sha256(self.version.encode())
        for path in self._package_files:
            if path.name not in _INSTALLER_NOTES and path.is_file():
                with path.open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
                digest.update(ascii((self._inner_name(path), content)).encode())
        for path in sorted((self.folder / "bin").iterdir()):
            if path.is_file() and not path.is_symlink() and path not in self.covered:
                # A script's first line names the environment, which may have been made anew.
                program = path.read_bytes().replace(os.fsencode(self.folder), b"")
                digest.update(os.fsencode(path.name) + program)
        conda_packages = sorted(path.name for path in self.base.glob("conda-meta/*.json"))
        digest.update(ascii(conda_packages).encode())
        return digest.hexdigest()[:16]

    def link_that_leaves(self) -> Path | None:
        """A package's file that is a link to somewhere that the sandbox cannot see."""
        for path in self._package_files:
            if path.is_symlink() and path.exists() and not self._is_shown(path.resolve()):
                return path
        return None

    @cached_property
    def _package_files(self) -> list[Path]:
        return [path for folder in self.package_folders for path in sorted(_files_in(folder))]

    def _inner_name(self, path: Path) -> str:
        return str(path).partition("/site-packages/")[2]

    def _is_shown(self, path: Path) -> bool:
        return any(path.is_relative_to(shown) for shown in self.shown)


def read_venv(path: Path, setting: str) -> Venv:
    """Find out what an environment is made of. `setting` is what an error calls it."""
    folder = path.resolve()
    python = folder / "bin" / "python"
    config_file = folder / "pyvenv.cfg"
    if not config_file.is_file() and not _is_conda(folder):
        raise InputError(
            f"{setting}: {path} is not a virtual environment or a conda environment. "
            f"Make one with `python -m venv {path}`."
        )
    try:
        said = subprocess.run(
            [python, "-ISc", _DESCRIBE], capture_output=True, check=True, timeout=60, input=b""
        )
        version, base, standard_library = json.loads(said.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise InputError(
            f"{setting}: {python} does not run. The Python that it was made from may be gone. "
            "Make the environment again."
        ) from None
    if version < _OLDEST_PYTHON:
        raise InputError(f"{setting}: its Python is older than 3.9.")

    config = _read_config(config_file)
    venv = Venv(
        folder=folder,
        version=".".join(map(str, version)),
        base=Path(base).resolve(),
        standard_library=Path(standard_library).resolve(),
        ways_to_python=(python, path.absolute() / "bin", Path(standard_library)),
        uses_base_packages=config.get("include-system-site-packages", "").lower() == "true",
    )
    link = venv.link_that_leaves()
    if link:
        raise InputError(
            f"{setting}: {link} is a link out of the environment, which the sandbox cannot follow. "
            "Install copies: with uv, use --link-mode=copy."
        )
    return venv


def _is_conda(folder: Path) -> bool:
    return (folder / "conda-meta").is_dir()


def _read_config(file: Path) -> dict[str, str]:
    config = {}
    if file.is_file():
        for line in file.read_text(errors="replace").splitlines():
            key, _, value = line.partition("=")
            config[key.strip()] = value.strip()
    return config


def _files_in(folder: Path) -> Iterator[Path]:
    """Every file and link in a folder, less Python's caches."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield Path(entry.path)
            elif entry.name != "__pycache__":
                yield from _files_in(Path(entry.path))


def _add_links(path: Path, links: dict[Path, Path]) -> None:
    """Add every link that is followed on the way to `path`."""
    for step in [*reversed(path.parents), path]:
        place = step.parent.resolve() / step.name
        if place.is_symlink() and place not in links:
            links[place] = place.readlink()
            _add_links(place.parent / links[place], links)
