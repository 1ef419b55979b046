"""The files that a study file names for a user's own system."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from swarmeval.errors import InputError
from swarmeval.runner.config.own import OwnSystem

MOST_FILE_BYTES = 50 << 20


def system_files(name: str, system: OwnSystem, base: Path) -> dict[str, bytes]:
    """The content of each of `system_paths`."""
    paths = system_paths(name, system, base)
    if sum(path.stat().st_size for path in paths.values()) > MOST_FILE_BYTES:
        raise InputError(
            f"own.{name}: its files are over {MOST_FILE_BYTES >> 20} MB. "
            "Installed packages belong in its venv."
        )
    return {inside: path.read_bytes() for inside, path in paths.items()}


def system_paths(name: str, system: OwnSystem, base: Path) -> dict[str, Path]:
    """The solver's file, or the command's files, less its venv and hidden files such as `.env`."""
    venv = (base / system.venv).resolve() if system.venv else None
    entries = [system.solver_file] if system.solver else system.files
    paths: dict[str, Path] = {}
    for entry in entries:
        top = (base / entry).resolve()
        if not top.exists():
            raise InputError(f"own.{name}: there is no {base / entry}.")
        for inside, path in _visible_files(top):
            if venv and top in venv.parents and path.is_relative_to(venv):
                continue
            if paths.setdefault(inside, path) != path:
                raise InputError(f"own.{name}: two of its files would be {inside}. Rename one.")
    return paths


def path_from(folder: Path, path: Path) -> str:
    """How to reach `path` from `folder`. Both are absolute."""
    if path.drive != folder.drive:
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def is_hidden(relative: Path) -> bool:
    """Whether a file or one of its folders is hidden, or is Python's cache."""
    return any(part.startswith((".", "__pycache__")) for part in relative.parts)


def _visible_files(top: Path) -> Iterator[tuple[str, Path]]:
    """A file, or the files of a folder, each with its path from the parent of `top`."""
    paths = [top] if top.is_file() else sorted(top.rglob("*"))
    for path in paths:
        inside = path.relative_to(top.parent)
        if path.is_file() and not is_hidden(inside):
            yield inside.as_posix(), path


def exposes(path: Path, private: Iterable[Path], base: Path) -> bool:
    """Whether copying `path` into a sandbox would show a task file or a `private` folder."""
    path = path.resolve()
    if path.suffix.lower() == ".task":
        return True
    for folder in map(Path.resolve, private):
        if folder.is_relative_to(path):
            return True
        # A single task's folder may be the study's own, with the command's files in it.
        if path.is_relative_to(folder) and not base.resolve().is_relative_to(folder):
            return True
    return False
