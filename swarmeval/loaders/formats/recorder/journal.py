"""Read a folder's journal: the events that each process appended to a file of its own."""

import heapq
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import msgspec

from swarmeval.errors import InputError
from swarmeval.loaders.formats.recorder.events import EVENT, Event, from_version_1
from swarmeval.loaders.formats.recorder.folder import journal_files


def read_journal(folder: Path) -> list[Event]:
    """Every process's events, each once, in order. A line that was cut short is passed over."""
    files = [list(_read_file(path)) for path in journal_files(folder)]
    events = heapq.merge(*files, key=attrgetter("at"))
    return list({event.id: event for event in events}.values())


def _read_file(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                fields = msgspec.json.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue
            try:
                if isinstance(fields, dict) and fields.get("format_version") == 1:
                    fields = from_version_1(fields)
                yield EVENT.validate_python(fields)
            except ValueError:
                raise InputError(
                    f"{path}, line {number} was edited, or written by a newer swarmeval."
                ) from None
