"""Recognise and read every input, and list the files that were passed over."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.loaders.files import NoResultsError, UnrelatedError, head_text, reading
from swarmeval.loaders.find.detect import recognise
from swarmeval.loaders.find.search import Input, distinct_inputs
from swarmeval.loaders.formats.base import File, Format, Kind, open_file
from swarmeval.loaders.formats.recorder.folder import ATTEMPTS, RECORDS, RUNS
from swarmeval.loaders.formats.table.read import VERSION_COLUMN
from swarmeval.loaders.progress import progress
from swarmeval.tables.columns import attempt_fields, plain
from swarmeval.tables.left_out import LeftOut
from swarmeval.text import listing, plural

T = TypeVar("T")


@dataclass(frozen=True)
class Reader(Generic[T]):
    """How one loader reads its inputs. Each function also gets the name that the user gave."""

    kind: Kind
    read_file: Callable[[File, Format, str | None], T]
    read_frame: Callable[[pd.DataFrame, str | None], T]
    #: The user's own names for columns.
    known_columns: Iterable[str] = ()


class Gathered(NamedTuple, Generic[T]):
    """What was read from each input, and what was not read."""

    results: list[T]
    left_out: list[LeftOut]
    notes: list[str]


def gather(paths: Any, reader: Reader[T]) -> Gathered[T]:
    """Read all that is behind the paths. A folder's unrelated files are passed over and listed."""
    items = distinct_inputs(paths)
    left_out = [_whole_file(item.content, item.left_out) for item in items if item.left_out]
    items = [item for item in items if not item.left_out]
    if not items:
        reasons = "".join(f"\n{each['source']}: {each['reason']}." for each in left_out[:3])
        raise InputError(f"Found no result files in: {listing(paths) or 'no paths'}.{reasons}")

    results = []
    refusals: dict[Path, InputError] = {}
    for item in progress(items, "file"):
        try:
            results.append(_read(item, reader))
        except InputError as error:
            if not _may_pass_over(item, error, reader):
                raise
            refusals[item.content] = error
    if not results:
        raise _nothing_found(list(refusals.values()), reader.kind)
    ours = _own_folders(items) if refusals and reader.kind == "attempts" else []
    for path, refusal in refusals.items():
        if not _is_another_view(path, refusal, ours):
            left_out.append(_whole_file(path, _reason(path, refusal, reader.kind)))
    return Gathered(results, left_out, _notes(refusals, reader.kind))


def _read(item: Input, reader: Reader[T]) -> T:
    if not isinstance(item.content, Path):
        return reader.read_frame(item.content, item.name)
    with reading(item.content):
        file, file_format = recognise(item)
        return reader.read_file(file, file_format, item.name)


def _own_folders(items: list[Input]) -> list[Path]:
    """The folders whose attempts were written by a study or a Recorder."""
    paths = [item.content for item in items if isinstance(item.content, Path)]
    tables = [path for path in paths if path.name == ATTEMPTS]
    return [path.parent for path in tables if VERSION_COLUMN in open_file(path).keys]


def _is_another_view(path: Path, error: InputError, folders: list[Path]) -> bool:
    """The records and runs in such a folder were made from its attempts, so nothing is left out."""
    if not (isinstance(error, UnrelatedError) and error.holds):
        return False
    return any(path == each / RECORDS or path.is_relative_to(each / RUNS) for each in folders)


def _may_pass_over(item: Input, error: InputError, reader: Reader[T]) -> bool:
    """A file that the user named stops the load. So does a damaged one that looks like results."""
    if not item.found:
        return False
    if isinstance(error, UnrelatedError):
        return True
    if item.format:
        return False
    with reading(item.content):
        return not _looks_like_results(open_file(item.content), reader)


def _looks_like_results(file: File, reader: Reader[T]) -> bool:
    """Judge a damaged file by its start, since it cannot be read to its end."""
    kind = _seeming_kind(file)
    if kind:
        return kind == reader.kind
    if file.path.suffix in (".xlsx", ".parquet", ".eval"):
        return True
    words = set(map(plain, re.split(r'[,;|\t\r\n":]', head_text(file.start)[:2_000])))
    marks = {"system", *map(plain, reader.known_columns)}
    return "task_id" in attempt_fields(words) or not marks.isdisjoint(words)


def _seeming_kind(file: File) -> Kind | None:
    try:
        with reading(file.path):
            file, file_format = recognise(Input(file.path))
    except InputError:
        return "attempts"  # A format saw its own keys at the start, and failed on the rest.
    return file_format.holds(file)


def _nothing_found(refusals: list[InputError], kind: Kind) -> InputError:
    if len(refusals) == 1:
        return refusals[0]
    reasons = "".join(f"\n{error}" for error in refusals[:3])
    return InputError(f"Found no {kind} in {plural(len(refusals), 'file')}.{reasons}")


def _whole_file(path: Path, reason: str) -> LeftOut:
    return LeftOut(source=str(path), place=None, reason=reason)


def _reason(path: Path, error: InputError, kind: Kind) -> str:
    """The first sentence of the error, without the path, so that like files share a reason."""
    if isinstance(error, UnrelatedError):
        sentence = str(error).replace(str(path), "the file").partition(". ")[0]
        return sentence.removesuffix(".")
    return f"the file cannot be read, and does not look like {kind}"


def _notes(refusals: dict[Path, InputError], kind: Kind) -> list[str]:
    notes, strays = [], []
    for path, error in refusals.items():
        if isinstance(error, NoResultsError):
            notes.append(f"Left out: {error}")
        elif not (isinstance(error, UnrelatedError) and error.holds):
            strays.append(path.name)
    if strays:
        names = listing(dict.fromkeys(strays), most=8)
        notes.append(f"Passed over {plural(len(strays), 'file')} with no {kind} to read: {names}.")
    return notes
