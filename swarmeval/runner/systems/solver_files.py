"""Records which of the user's files an own solver depends on, so that an edit is noticed.

Import statements are read from the source. Python's audit events add what the source does not
show: modules that are imported by a computed name, and data files such as prompts.
"""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from swarmeval.loaders.formats.study import file_hash
from swarmeval.runner.results.folder import StudyFolder, load_json, save_json
from swarmeval.runner.systems.imports import imported_files, is_installed
from swarmeval.runner.systems.own_files import is_hidden, path_from

_WATCHING: ContextVar["SolverFiles | None"] = ContextVar("solver_files", default=None)


class SolverFiles:
    """The files of one solver, each with a hash of its content when it was first used."""

    def __init__(self, system: str, solver: Path, study_file: Path, folder: StudyFolder) -> None:
        self._system = system
        self._solver = solver
        self._record = folder.solver_files
        self._base = study_file.parent.resolve()
        self._data_folders = (self._base, solver.resolve().parent)
        self._ignored = (study_file.resolve(), folder.path.resolve())
        #: By path from the study file's folder. None marks a file that the solver itself writes.
        self.hashes: dict[str, str | None] = load_json(self._record).get(system, {})
        self._saved = dict(self.hashes)
        self._seen: set[Path] = set()
        self._started = time.time()

    def changed(self) -> list[str]:
        """The files that differ from the record, or that the solver did not import before."""
        if not self.hashes:  # The first release kept no record.
            return []
        imports = {self._name(path): file_hash(path) for path in imported_files(self._solver)}
        changed = set()
        for name, before in self.hashes.items():
            now = file_hash(self._base / name)
            # If the study was moved, a library outside its folder is at another relative path.
            moved = now is None and before in imports.values()
            if before is not None and now != before and not moved:
                changed.add(name)
        for name, now in imports.items():
            if name not in self.hashes and now not in self.hashes.values():
                changed.add(name)
        return sorted(changed)

    def imports_saved_after(self, moment: float) -> list[str]:
        """Imported files with a later date. That is no proof of an edit: copying sets it too."""
        paths = imported_files(self._solver)
        return sorted(self._name(path) for path in paths if path.stat().st_mtime > moment)

    def forget(self) -> None:
        """Start the record afresh, for a solver that has no grade yet."""
        self.hashes = {}

    def add_imports(self) -> None:
        for path in imported_files(self._solver):
            self._add(path)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Record the files that the code inside opens."""
        _listen_to_audit_events()
        token = _WATCHING.set(self)
        try:
            yield
        finally:
            _WATCHING.reset(token)

    def save(self) -> None:
        """Write the record if it has changed. The study's folder must be locked."""
        hashes = dict(self.hashes)
        if hashes != self._saved:
            save_json(self._record, load_json(self._record) | {self._system: hashes})
            self._saved = hashes

    def on_read(self, path: Path) -> None:
        # Python looks for a module's cache at each import, and then may not open its source.
        is_module = path.suffix == ".pyc"
        if is_module:
            path = Path(source_from_cache(path))
        if path in self._seen or is_installed(path):
            return
        if is_module or self._is_data(path):
            self._add(path)

    def on_write(self, path: Path) -> None:
        """A cache or a log is no part of the system."""
        self._seen.add(path)
        name = self._name(path)
        if name in self.hashes:
            self.hashes[name] = None

    def _is_data(self, path: Path) -> bool:
        """Whether a file lay beside the solver or the study file before this run began."""
        if any(path.is_relative_to(ignored) for ignored in self._ignored):
            return False
        if not _is_visible_in(path, self._data_folders):
            return False
        return path.is_file() and path.stat().st_mtime <= self._started

    def _add(self, path: Path) -> None:
        self._seen.add(path)  # First, since hashing the file opens it again.
        name = self._name(path)
        if name not in self.hashes and path.is_file():
            self.hashes[name] = file_hash(path)

    def _name(self, path: Path) -> str:
        return path_from(self._base, path)


def _is_visible_in(path: Path, folders: Sequence[Path]) -> bool:
    """Hidden files are left out: a new key in `.env` does not make another system."""
    inside = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
    return any(not is_hidden(relative) for relative in inside)


@cache
def _listen_to_audit_events() -> None:
    """Once only, because a hook cannot be removed."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename"):
        return
    files = _WATCHING.get()
    if files is None:
        return
    if event == "open":
        target, _, flags = arguments
        writes = bool(flags & (os.O_WRONLY | os.O_RDWR))
    else:
        target = arguments[1]
        writes = True
    if isinstance(target, int):  # A file that is already open.
        return
    with suppress(OSError, ValueError):  # An error here would fail the solver's own call.
        path = _locate(Path(os.fsdecode(target)))
        if writes:
            files.on_write(path)
        else:
            files.on_read(path)


def _locate(path: Path) -> Path:
    """An absolute path. A link to a file is kept, since pointing it elsewhere is a change."""
    return path.parent.resolve() / path.name
