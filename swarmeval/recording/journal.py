"""Write the events of a folder to disk as soon as they happen.

Each process appends to a file of its own, so processes and machines can share a folder.
"""

import os
import tempfile
import threading
from collections import deque
from functools import cache
from pathlib import Path

from swarmeval.loaders.formats.recorder.events import Event, new_id
from swarmeval.loaders.formats.recorder.folder import EVENTS_SUFFIX, JOURNAL, journal_sizes

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Journal:
    """Use `journal_of`, which gives the one that all threads of this process share."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / JOURNAL
        self._file = self.folder / f"{new_id()}{EVENTS_SUFFIX}"
        self._path = os.fsencode(self._file)  # Quicker to open.
        self._lock = threading.RLock()
        self._unsaved: deque[bytes] = deque()

    def append(self, event: Event) -> None:
        """Write an event. If that fails, it stays in memory and goes out with the next."""
        # A break before each line keeps it apart from one that a full disk cut short.
        line = b"\n" + event.__pydantic_serializer__.to_json(event, exclude_none=True)
        self._unsaved.append(line)
        self._flush()

    def sync(self) -> None:
        """Wait for the disk, to outlast a power cut. `append` does not, as it is being timed."""
        self._flush()
        if self._file.exists():
            with self._file.open("ab") as file:
                os.fsync(file.fileno())

    def size(self) -> int:
        """The bytes that all processes have written, or have yet to write from this one."""
        return sum(journal_sizes(self.folder.parent).values()) + sum(map(len, self._unsaved))

    def rescue(self) -> Path | None:
        """Put the events that could not be written in a temporary folder, and return the file."""
        if not self._unsaved:
            return None
        path = Path(tempfile.mkdtemp(prefix="swarmeval-"), JOURNAL, f"{new_id()}{EVENTS_SUFFIX}")
        path.parent.mkdir()
        path.write_bytes(b"".join(self._unsaved))
        return path

    def _flush(self) -> None:
        with self._lock:
            while self._unsaved:
                line = self._unsaved.popleft()
                try:
                    self._write(line)
                except BaseException:
                    self._unsaved.appendleft(line)
                    raise

    def _write(self, line: bytes) -> None:
        """The file is opened each time, so a folder that was removed is made again."""
        try:
            descriptor = os.open(self._path, _APPEND, 0o666)
        except FileNotFoundError:
            self.folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._path, _APPEND, 0o666)
        try:
            if os.write(descriptor, line) < len(line):
                raise OSError("the disk is full")
        finally:
            os.close(descriptor)


journal_of = cache(Journal)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=journal_of.cache_clear)
