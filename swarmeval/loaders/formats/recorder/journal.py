"""Read a folder's journal: the events that each process appended to a file of its own."""

import heapq
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from pydantic import ValidationError

from swarmeval.errors import InputError
from swarmeval.loaders.formats.recorder.events import EVENT, Event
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
                yield EVENT.validate_json(line)
            except ValidationError as error:
                if error.errors()[0]["type"] != "json_invalid":
                    raise InputError(
                        f"{path}, line {number} was edited, or written by a newer swarmeval."
                    ) from None
