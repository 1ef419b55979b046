"""The events of a folder, on disk as soon as they happen.

Each process appends to a file of its own, so processes and machines can share a folder.
"""

import os
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from swarmeval.errors import InputError
from swarmeval.recording.events import EVENT, Event, new_id

FOLDER = "journal"
#: Not `.jsonl`, which the loaders would take for results.
_SUFFIX = ".events"


class Journal:
    """Use `journal_of`, which gives the one that all threads of this process share."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / FOLDER
        self._file = self.folder / f"{new_id()}{_SUFFIX}"
        self._lock = threading.RLock()
        self._unsaved: list[bytes] = []

    def append(self, event: Event) -> None:
        """Write an event. If that fails, it stays in memory and goes out with the next."""
        line = event.model_dump_json(exclude_none=True).encode()
        with self._lock:
            self._unsaved.append(line)
            self._flush()

    def sync(self) -> None:
        """Wait for the disk, to outlast a power cut. `append` does not, as it is being timed."""
        self._flush()
        if self._file.exists():
            with self._file.open("ab") as file:
                os.fsync(file.fileno())

    def _flush(self) -> None:
        with self._lock:
            if not (lines := self._unsaved[:]):
                return
            if not self._file.exists():
                self.folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab", buffering=0) as file:
                # A break before each line keeps it apart from one that a full disk cut short.
                data = b"\n".join([b"", *lines])
                if file.write(data) < len(data):
                    raise OSError(f"{self._file} could not be written in full")
            del self._unsaved[: len(lines)]

    def read(self) -> list[Event]:
        """Every process's events, each once, in order. A line that was cut short is passed over."""
        files = [list(_events(path)) for path in sorted(self.folder.glob(f"*{_SUFFIX}"))]
        files.sort(key=lambda events: events[0].at if events else 0)
        return list({event.id: event for events in files for event in events}.values())


def _events(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield EVENT.validate_json(line)
            except ValidationError as error:
                if error.errors()[0]["type"] != "json_invalid":
                    raise InputError(
                        f"{path}, line {number} was edited, or written by a newer swarmeval."
                    ) from None


journal_of = cache(Journal)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=journal_of.cache_clear)
