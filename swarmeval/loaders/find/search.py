"""Search the user's folders for result files. A format may claim a folder that it knows."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from swarmeval.errors import InputError
from swarmeval.loaders.find.paths import find_roots
from swarmeval.loaders.formats.base import Claim, Format
from swarmeval.loaders.formats.registry import FORMATS
from swarmeval.loaders.path_fields import PathFields

_TEXT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
#: The files of a folder that may hold results. Some are here only so that we can say why we do not
#: read them. A file that the user names may have any suffix.
_SUFFIXES = (
    *_TEXT_SUFFIXES,
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".eval"),
    *(text + packed for text in _TEXT_SUFFIXES for packed in (".gz", ".bz2", ".xz", ".zst")),
)
_TOOL_FOLDERS = {"node_modules", "site-packages", "__pycache__", "__MACOSX"}
#: How the names of hidden files and of Excel's lock files start.
_HIDDEN = (".", "~$")


class Input(Struct, frozen=True):
    """One file, DataFrame or claimed folder."""

    content: Any
    #: The name that the user gave to its system.
    name: str | None = None
    #: Found in a folder or by a glob, so it may be passed over if it is unrelated.
    found: bool = False
    #: For a folder that is read whole: its format, and the entries that the format reads.
    format: Format | None = None
    parts: tuple[Path, ...] = ()
    #: Why it must not be read, if the format that claimed its folder says so.
    left_out: str | None = None
    #: What a path template tells of it.
    path_fields: PathFields | None = None
    #: The number that its folder lists it under, if it is a file there and not a symbolic link.
    inode: int | None = None


def search(paths: Any) -> Iterator[Input]:
    """Every input behind the paths, in a fixed order. Two paths may lead to the same one."""
    followed: set[tuple[Path, str | None]] = set()
    for root in find_roots(paths):
        if not isinstance(root.content, str):
            yield Input(root.content, root.name)
            continue
        path = Path(root.content)
        items = list(_inputs_at(path, root.name, found=root.by_glob))
        for companion in _companions(path):
            if (companion, root.name) not in followed:
                followed.add((companion, root.name))
                items += _inputs_at(companion, root.name, found=True)
        for item in items:
            yield structs.replace(item, path_fields=root.fields) if root.fields else item


def distinct_inputs(paths: Any) -> list[Input]:
    """Each input once, however many paths lead to it. A name that the user gave to it wins."""
    items = list(search(paths))
    if len({item.inode for item in items if item.inode}) == len(items):
        return items  # No two are one file, which is known here with no call to the system.
    by_content: dict[object, dict[str | None, Input]] = {}
    for item in items:
        by_name = by_content.setdefault(_identity(item.content), {})
        if item.name not in by_name or not item.found:
            by_name[item.name] = item
    distinct: list[Input] = []
    for by_name in by_content.values():
        named = [item for item in by_name.values() if item.name is not None]
        distinct += named or by_name.values()
    return distinct


def expand(paths: Any) -> list[Path]:
    """The files that a loader would read, each once, in a fixed order."""
    files: list[Path] = []
    for item in search(paths):
        if item.format:
            for part in item.parts:
                files += filter(Path.is_file, [part, *sorted(part.rglob("*"))])
        elif isinstance(item.content, Path) and not item.left_out:
            files.append(item.content)
    return list(dict.fromkeys(files))


def _inputs_at(path: Path, name: str | None, found: bool) -> Iterator[Input]:
    if path.is_dir():
        yield from _walk(path, os.path.realpath(path), name, set())
    else:
        yield Input(path, name, found)


def _companions(path: Path) -> list[Path]:
    found: list[Path] = []
    for each in FORMATS:
        if each.companions:
            found += each.companions(path)
    return [] if found and path.is_dir() else found


def _identity(content: Any) -> object:
    """A value that is the same for all the links to one file."""
    if not isinstance(content, Path):
        return id(content)
    try:
        found = content.stat()
    except OSError:  # Reading it will say what is wrong.
        return content
    return (found.st_dev, found.st_ino) if found.st_ino else content.resolve()


def _walk(folder: Path, real_path: str, name: str | None, seen: set[str]) -> Iterator[Input]:
    if real_path in seen:  # A link back to a folder that was already searched.
        return
    seen.add(real_path)
    entries = _entries(folder, real_path)
    claims = _claims(folder, entries.keys())
    for each, claim in claims:
        for entry_name, reason in claim.left_out.items():
            if entry_name in entries:
                yield Input(folder / entry_name, name, found=True, left_out=reason)
        if claim.whole:
            parts = tuple(folder / part for part in sorted(_claimed(claim, entries)))
            yield Input(folder, name, found=True, format=each, parts=parts)
    for entry_name in _names_to_search(entries, [claim for _, claim in claims]):
        entry = entries[entry_name]
        if entry.is_symlink() and entry.is_dir():
            yield from _walk(folder / entry_name, os.path.realpath(entry), name, seen)
        elif entry.is_dir():
            yield from _walk(folder / entry_name, real_path + os.sep + entry_name, name, seen)
        elif entry.is_file():
            inode = None if entry.is_symlink() else entry.inode()
            yield Input(folder / entry_name, name, found=True, inode=inode)


def _entries(folder: Path, real_path: str) -> dict[str, os.DirEntry[str]]:
    try:
        return {entry.name: entry for entry in os.scandir(real_path)}
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None


def _claims(folder: Path, names: Collection[str]) -> list[tuple[Format, Claim]]:
    """All that apply, since one folder may hold both a harness's logs and a report on them."""
    claims = []
    for each in FORMATS:
        claim = each.claim(folder, names) if each.claim else None
        if claim is not None:
            claims.append((each, claim))
    return claims


def _names_to_search(entries: Mapping[str, os.DirEntry[str]], claims: list[Claim]) -> list[str]:
    for claim in claims:
        if claim.only is not None and not claim.whole:
            names = entries.keys() & set(claim.only)
            break
    else:
        names = {name for name, entry in entries.items() if _may_hold_results(entry)}
    for claim in claims:
        names -= {*claim.skip, *claim.left_out}
        if claim.whole:
            names -= _claimed(claim, entries)
    return sorted(names)


def _claimed(claim: Claim, names: Collection[str]) -> set[str]:
    """The entries that a format reads when it takes a folder whole."""
    return set(names) if claim.only is None else set(names).intersection(claim.only)


def _may_hold_results(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(_HIDDEN) or entry.name in _TOOL_FOLDERS:
        return False
    return entry.is_dir() or entry.name.lower().endswith(_SUFFIXES)
