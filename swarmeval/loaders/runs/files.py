"""Find and read the runs under a path, and note each file that has to be left out.

Paths are plain strings here: with 30,000 folders, making `Path`s costs more than reading them.
"""

# ruff: noqa: PTH112, PTH113, PTH120, PTH123
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import msgspec

from swarmeval.contracts.metrics import FILE_NAME
from swarmeval.errors import InputError
from swarmeval.loaders.files import READ_BYTES
from swarmeval.loaders.runs.decoder import REFUSALS, Run, as_utf8, decode, nan_as_null

MOST_RUN_BYTES = 16 << 20
MOST_FILE_BYTES = 1 << 30
_CHUNK = 1 << 15
_FLAGS = READ_BYTES | getattr(os, "O_NONBLOCK", 0)
_RUN_FOLDER = re.compile(r"run-\d{8}-\d{6}")
_LINES = (".jsonl", ".ndjson")


class LeftOut(NamedTuple):
    """A file or line that gave no run. `reason` completes a sentence that starts with `path`."""

    path: str
    reason: str


@dataclass
class Reader:
    """Collects runs by where they lay: the folder of their run folders, or their file of many."""

    runs: dict[str, list[Run]] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    _searched: set[str] = field(default_factory=set)

    def read(self, path: str) -> None:
        """Read a runs folder at any depth, one run's folder, or a file."""
        if os.path.isdir(path):
            self._folder(*os.path.split(path), path)
        else:
            self._file(path)

    def _folder(self, holder: str, name: str, path: str) -> None:
        metrics = f"{path}{os.sep}{FILE_NAME}"
        try:
            run = decode(_read_run(metrics))
            self.runs.setdefault(holder, []).append(run)
        except FileNotFoundError:
            if _RUN_FOLDER.match(name) or (not self._search(path) and name.startswith("run-")):
                self.left_out.append(LeftOut(path, f"has no {FILE_NAME}"))
        except (OSError, InputError) as error:
            self._leave(metrics, error)
            if not _RUN_FOLDER.match(name):  # Another tool's metrics.json hides no runs below it.
                self._search(path)

    def _search(self, folder: str) -> bool:
        """Read what is in a folder, and say whether it has anything to do with runs."""
        real = os.path.realpath(folder)
        if real in self._searched:
            return True
        self._searched.add(real)
        before = self._progress()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith((".", "__"))]
            for entry in sorted(entries, key=attrgetter("name")):
                if entry.is_dir():
                    self._folder(folder, entry.name, entry.path)
                elif entry.name.lower().endswith((".json", *_LINES)) and entry.name != FILE_NAME:
                    self._file(entry.path, named=False)
        except OSError as error:
            self._leave(folder, error)
        return self._progress() != before

    def _progress(self) -> int:
        return len(self.left_out) + len(self.runs)

    def _file(self, path: str, named: bool = True) -> None:
        """Read a file of one run or many. One that the user did not name may hold other things."""
        try:
            if not named and not _mentions_runs(path):
                return
            parts = _documents(path, nan_as_null(as_utf8(_read_whole(path))))
        except (OSError, InputError) as error:
            self._leave(path, error)
            return
        holder, name = os.path.split(path)
        holder = os.path.dirname(holder) if name == FILE_NAME else holder
        for place, data in parts:
            try:
                run = decode(data)
                self.runs.setdefault(path if place else holder, []).append(run)
            except InputError as error:
                self._leave(path + place, error)

    def _leave(self, path: str, error: Exception) -> None:
        unreadable = isinstance(error, OSError) and f"cannot be read: {error.strerror}"
        self.left_out.append(LeftOut(path, unreadable or str(error)))


def _read_run(path: str) -> bytes:
    """A run's bytes, in three system calls if it is small."""
    descriptor = os.open(path, _FLAGS)
    try:
        data = os.read(descriptor, _CHUNK)
    finally:
        os.close(descriptor)
    return data if len(data) < _CHUNK else _read_whole(path, MOST_RUN_BYTES)


def _read_whole(path: str, most: int = MOST_FILE_BYTES) -> bytes:
    """A file's bytes, or a pipe's, which has no size."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > most or len(data := file.read(size or most + 1)) > most:
            raise InputError(f"is larger than the limit of {most >> 20:,} MiB")
    return data


def _mentions_runs(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(_CHUNK).replace(b"\0", b"")
    return b'"task_kind"' in start and b'"schema"' in start


def _documents(path: str, data: bytes) -> list[tuple[str, bytes]]:
    """Each JSON document of a file with its place: the whole, a list's items, or the lines."""
    try:  # Any white space may part them, or none, as after `cat */metrics.json`.
        items = msgspec.json.Decoder(msgspec.Raw).decode_lines(data)
    except REFUSALS:
        items = []
    if len(items) == 1 and data.lstrip()[:1] == b"[":
        return _numbered("item", map(bytes, msgspec.json.decode(data, type=list[msgspec.Raw])))
    lines = _numbered("line", data.splitlines())
    if items and len(items) != len(lines):
        return _numbered("item", map(bytes, items)) if len(items) > 1 else [("", data)]
    in_lines = path.lower().endswith(_LINES) or re.match(rb"\s*\{.*\}\s*\n\s*\{", data)
    return lines if lines and (in_lines or len(items) > 1) else [("", data)]


def _numbered(unit: str, parts: Iterable[bytes]) -> list[tuple[str, bytes]]:
    return [(f", {unit} {n}", part) for n, part in enumerate(parts, 1) if part.strip()]
