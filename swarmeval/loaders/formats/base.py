"""What a file format is: how to recognise a file, and how to read it.

A format is a module with a `FORMAT`, and a line in `registry`. The commands recognise files before
they need pandas, so a format imports pandas, and whatever uses it, inside its `read`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import Struct, field

from swarmeval.loaders.files import Container, container, head, head_text
from swarmeval.loaders.json_values import Parsed, read_values
from swarmeval.loaders.path_fields import PathFields

if TYPE_CHECKING:
    from swarmeval.loaders.source import Options, Source
    from swarmeval.tables.left_out import LeftOut

Kind = Literal["attempts", "records", "runs"]

_KEY = re.compile(r'"([^"\\]{1,80}+)"\s*+:')
#: An object that ends on the first line, and another that starts on a later one.
_JSON_LINES = re.compile(rb"\s*\{[^\n]*\}\s*\n\{")


class File(Struct, frozen=True, dict=True):
    """A file to recognise and read, made by `open_file`. A claimed folder has no content."""

    path: Path
    #: What the user's path template tells of it, other than its system.
    path_fields: PathFields | None = None
    #: Whether the user named its system, with `{system}` or NAME=PATH.
    is_named: bool = False
    #: The first 64 KiB.
    start: bytes = b""
    #: How it is stored. "json" includes JSON Lines.
    container: Container = "text"
    #: The JSON keys in `start`, at any depth.
    keys: frozenset[str] = frozenset()

    @cached_property
    def parsed(self) -> Parsed:
        """The whole file, as JSON or JSON Lines."""
        return read_values(self.path, self.start)

    @cached_property
    def json(self) -> Any:
        """The value of a file that is one JSON document. It is None for any other file."""
        if self.container != "json" or _JSON_LINES.match(self.start):
            return None
        return self.parsed.value if self.parsed.lines is None else None


def open_file(path: Path, path_fields: PathFields | None = None, is_named: bool = False) -> File:
    """Read enough of a file to recognise it."""
    start = head(path)
    stored_as = container(start)
    keys = _KEY.findall(head_text(start)) if stored_as == "json" else ()
    return File(path, path_fields, is_named, start, stored_as, frozenset(keys))


class Reading(Struct, frozen=True):
    """Sources, and what was left out of them. Formats and the steps of the merge return one."""

    sources: Sequence[Source] = ()
    #: Each row, sample or sheet that is in none of the sources.
    left_out: Sequence[LeftOut] = ()
    #: Sentences for the user.
    notes: Sequence[str] = ()
    #: Files that hold an older copy of these attempts, each with the reason to leave it out.
    replaces: Mapping[Path, str] = field(default_factory=dict)

    @staticmethod
    def join(readings: Sequence[Reading]) -> Reading:
        """Several readings as one."""
        return Reading(
            [source for each in readings for source in each.sources],
            [entry for each in readings for entry in each.left_out],
            [note for each in readings for note in each.notes],
            {path: reason for each in readings for path, reason in each.replaces.items()},
        )

    def with_sources(self, sources: Sequence[Source]) -> Reading:
        """The same reading, with other sources in place of its own."""
        return Reading(sources, self.left_out, self.notes, self.replaces)

    def then(self, step: Callable[..., Reading], *arguments: Any) -> Reading:
        """Pass the sources through a step of the merge, and add what it left out and noted."""
        after = step(self.sources, *arguments)
        left_out = [*self.left_out, *after.left_out]
        return Reading(after.sources, left_out, [*self.notes, *after.notes], self.replaces)


class Claim(Struct, frozen=True):
    """What a format says of a folder that it knows. Entries are files or folders, by name."""

    #: Look at these entries alone, whatever their suffix. None means all of them.
    only: Collection[str] | None = None
    #: Entries that never hold results, such as settings. Nothing is said of them.
    skip: Collection[str] = ()
    #: Entries that are not read, and are listed as left out, each with its reason.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: Hand the folder itself to this format's `read`. It then reads the entries in `only`,
    #: and the others are searched as usual.
    whole: bool = False


class Message(NamedTuple):
    """One message to or from a model."""

    #: The agent that made the call, if that is known.
    agent: str | None
    #: Such as "system", "user", "assistant" or "tool".
    role: str
    text: str


def _holds_attempts(file: File) -> Kind | None:
    return "attempts"


@dataclass(frozen=True)
class Format:
    """One file format. Only the first three fields are needed."""

    name: str
    #: Whether the file is in this format. The first format in the registry to say so reads it.
    recognise: Callable[[File], bool]
    #: The file's attempts. It raises `UnrelatedError` or `NoResultsError` if there are none.
    read: Callable[[File, Options], Reading]
    #: The kind of results that a recognised file seems to hold, if any. It chooses the loader.
    holds: Callable[[File], Kind | None] = _holds_attempts
    #: Asked of every folder that is searched, with the names of its entries.
    claim: Callable[[Path, Collection[str]], Claim | None] | None = None
    #: Asked of every file that the user names: other files or folders to load with it.
    companions: Callable[[Path], Iterable[Path]] | None = None
    #: The calls at each `source_id`. A call is the messages that were sent, and then the reply.
    messages: Callable[[File, Sequence[str]], Mapping[str, list[list[Message]]]] | None = None
