"""Read every input with one reader, show progress, and say what was passed over."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from swarmeval.errors import InputError
from swarmeval.loaders.files import NoResultsError, UnrelatedError, head, head_text, reading
from swarmeval.loaders.find.detect import sniff
from swarmeval.loaders.find.paths import Input, inputs
from swarmeval.loaders.progress import progress
from swarmeval.tables.columns import attempt_fields, plain
from swarmeval.text import listing, plural

T = TypeVar("T")


def gather(
    items: Sequence[Input],
    read: Callable[[Input], Iterable[T]],
    kind: str,
    known: Iterable[str] = (),
) -> tuple[list[T], list[str]]:
    """What `read` finds in each input, and notes on the files of a folder that it passed over.

    `known` are the user's own names for columns.
    """
    results: list[T] = []
    skipped: dict[Path, InputError] = {}
    for item in progress(items, "file"):
        try:
            results += read(item)
        except InputError as error:
            if not item.found or (_is_fault(error) and _looks_like(item.content, kind, known)):
                raise
            skipped[item.content] = error
    if not results:
        if len(skipped) == 1:
            raise next(iter(skipped.values()))
        reasons = "".join(f"\n{error}" for error in list(skipped.values())[:3])
        raise InputError(f"Found no {kind} in {plural(len(skipped), 'file')}.{reasons}")
    notes = [f"Left out: {e}" for e in skipped.values() if isinstance(e, NoResultsError)]
    strays = [
        path.name
        for path, error in skipped.items()
        if not isinstance(error, NoResultsError) and not getattr(error, "holds", None)
    ]
    if strays:
        names = listing(dict.fromkeys(strays), most=8)
        notes.append(f"Passed over {plural(len(strays), 'file')} with no {kind} to read: {names}.")
    return results, notes


def distinct_inputs(paths: Any) -> list[Input]:
    """Each input once, however many paths lead to it. A name that the user gave to it wins."""
    items: dict[object, dict[str | None, Input]] = {}
    for item in inputs(paths):
        key = _identity(item.content)
        by_name = items.setdefault(key, {})
        if item.name not in by_name or not item.found:
            by_name[item.name] = item
    if not items:
        raise InputError(f"Found no result files in: {listing(paths) or 'no paths'}.")
    return [
        item
        for by_name in items.values()
        for name, item in by_name.items()
        if name is not None or len(by_name) == 1
    ]


def _identity(content: Any) -> object:
    if not isinstance(content, Path):
        return id(content)
    with reading(content):
        found = content.stat()
    return (found.st_dev, found.st_ino) if found.st_ino else content.resolve()


def _is_fault(error: InputError) -> bool:
    return not isinstance(error, UnrelatedError)


def _looks_like(path: Path, kind: str, known: Iterable[str]) -> bool:
    """A broken file is never passed over if it seems to hold what was asked for."""
    if found := sniff(path):
        return found == kind
    if path.suffix in (".xlsx", ".parquet"):
        return True
    words = set(map(plain, re.split(r'[,;|\t\r\n":]', head_text(head(path))[:2_000])))
    marks = {"eval", "system", *map(plain, known)}
    return "task_id" in attempt_fields(words) or not marks.isdisjoint(words)
