"""The files behind paths, folders, globs and NAME=PATH. Standard library only."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError

#: The files of a folder that may hold results. A file given by name may have any suffix.
SUFFIXES = (
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"),
    *(".json", ".jsonl", ".ndjson", ".eval"),
)
_TOOLS = {"node_modules", "site-packages", "__pycache__", "__MACOSX"}
#: Beside its logs, Inspect keeps these lists of them.
_LOG_LISTS = {"eval-set.json", "logs.json"}
_RUN_FOLDER = re.compile(r"run-\d{8}-\d{6}")
#: A harness's folder holds its result file, and beside it whatever the agent wrote. Each result
#: file is known by its name and by an entry that the harness puts next to it.
_RESULT_BESIDE = {
    "result.json": {"trial.log", "verifier"},  # A Harbor trial.
    "results.json": {"tb.lock", "run_metadata.json", "panes"},  # Terminal-Bench.
}
#: What marks the folder of a trial that was stopped before it had a result.
_UNFINISHED = ({"trial.log", "config.json", "agent"}, {"panes", "sessions"})
#: Files that are never results where they lie beside a report's page, a batch's or a Harbor job.
_BESIDE = {
    "report.html": {"summary.json"},
    "index.html": {"index.json"},
    "job.log": {"config.json", "lock.json"},
}
#: A study's results. Its ledger, terms and ratings are already in them.
_STUDY = {"attempts.jsonl", "records.json", "runs", "logs"}


@dataclass(frozen=True)
class Input:
    """One file or DataFrame to read."""

    content: Any
    #: The name that the user gave to its system.
    name: str | None = None
    #: Found in a folder or by a glob, so it may be passed over if it is unrelated.
    found: bool = False


def expand(paths: Any) -> list[Path]:
    """The files that a loader would look at, each once, in a fixed order."""
    files = (item.content for item in inputs(paths) if isinstance(item.content, Path))
    return list(dict.fromkeys(files))


def inputs(paths: Any) -> Iterator[Input]:
    """Each file and DataFrame, with the folders walked."""
    for name, root, by_glob in _roots(paths, None):
        if not isinstance(root, str):
            yield Input(root, name)
        elif (path := Path(root)).is_dir():
            files = _walk(path, os.path.realpath(root), set())
            yield from (Input(file, name, found=True) for file in files)
        else:
            yield Input(path, name, by_glob)
            if path.name == "result.json":  # A Harbor job's, which only sums up its trials.
                trials = sorted(path.parent.glob("*__*/result.json"))
                yield from (Input(trial, name, found=True) for trial in trials)


def roots(paths: Any) -> Iterator[tuple[str | None, Any]]:
    """Each file, folder and DataFrame, with the name that the user gave it. Paths are strings."""
    return ((name, root) for name, root, _ in _roots(paths, None))


def _roots(paths: Any, name: str | None) -> Iterator[tuple[str | None, Any, bool]]:
    if isinstance(paths, str | os.PathLike):
        name, matches = _matches(os.fspath(paths), name)
        yield from ((name, match, len(matches) > 1) for match in matches)
    elif hasattr(paths, "columns"):
        yield name, paths, False
    elif isinstance(paths, Mapping):
        for key, value in paths.items():
            yield from _roots(value, str(key).strip() or None)
    elif hasattr(paths, "__iter__") and not isinstance(paths, bytes):
        for path in paths:
            yield from _roots(path, name)
    else:
        raise InputError(f"Expected a path or a DataFrame, not {paths!r:.80}.")


def _matches(text: str, name: str | None) -> tuple[str | None, list[str]]:
    """A path that exists is taken as it is. Otherwise it is a glob, or else NAME=PATH."""
    readings = [(name, text)]
    if name is None:
        readings += [(text[: m.start()].strip(), text[m.end() :]) for m in re.finditer("=", text)]
    for label, pattern in readings:
        pattern = os.path.expanduser(pattern)  # noqa: PTH111  (it keeps an empty path empty)
        if os.path.exists(pattern):  # noqa: PTH110  (it never raises)
            return label or None, [pattern]
        if matches := sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
            return label or None, matches
    raise InputError(f"{text or repr(text)}: no such file or folder.")


def _walk(folder: Path, real: str, seen: set[str]) -> Iterator[Path]:
    if _RUN_FOLDER.match(folder.name) and (metrics := folder / "metrics.json").is_file():
        yield metrics
        return
    if real in seen:  # A link back to a folder already walked.
        return
    seen.add(real)
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None
    for result, marks in _RESULT_BESIDE.items():
        if result in entries and not marks.isdisjoint(entries):
            yield folder / result
            return
    if any(marks <= entries.keys() for marks in _UNFINISHED):
        return
    ours = {name for mark, names in _BESIDE.items() if mark in entries for name in names}
    if any(name.endswith(".eval") or name == ".eval-set-id" for name in entries):
        ours |= _LOG_LISTS
    if {"ledger.jsonl", "logs"} <= entries.keys():
        ours |= entries.keys() - _STUDY
    for name, entry in sorted(entries.items()):
        if name.startswith((".", "~$")) or name in _TOOLS or name in ours:
            continue
        if entry.is_dir():
            inner = os.path.realpath(entry) if entry.is_symlink() else real + os.sep + name
            yield from _walk(folder / name, inner, seen)
        elif name.lower().endswith(SUFFIXES) and entry.is_file():
            yield folder / name
