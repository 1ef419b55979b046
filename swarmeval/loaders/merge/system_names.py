"""Name each source's system, so that two different systems never share a name."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from swarmeval.loaders.source import OldSource, Results, Table

T = TypeVar("T")

#: A file or folder with such a name says nothing of its system.
_BLAND = re.compile(
    r"(?i)((all|eval|evaluation|final|per)[ _-]?)?"
    r"(results?|outputs?|reports?|scores?|attempts|instance([ _-]?details)?|data|logs?|sheet ?\d*)"
)
_LONGEST_VALUE = 40
#: A credential is no setting of a system, and a name must never show one.
_CREDENTIAL = re.compile(
    r"(?i)(api|access|secret|private)[_-]?key|(auth|access|api|session|bearer|hf)[_-]?token(?!s)"
    r"|secret$|password|credential|authorization"
)
#: What may hold one all the same: a key of some kind, a long code, or an address with a login.
_MAY_BE_SECRET = re.compile(r'(?i)(key|token)"?[=:]|[a-z\d]{24}|://.*[@?]')


def settle_names(sources: Sequence[OldSource]) -> None:
    """Set each `name`. It stays None for a table that names its own systems."""
    tables = [source for source in sources if isinstance(source, Table)]
    for table in tables:
        _name_table(table)
    runs = [source for source in sources if isinstance(source, Results)]
    nameless: list[OldSource] = [
        source
        for source in (*runs, *(table for table in tables if "system" not in table.headers))
        if source.path and not source.name and not source.given
    ]
    for group in _grouped(runs, lambda results: results.given or results.name):
        if name := group[0].given or group[0].name:
            alike = {same[0]: same for same in _grouped(group, _identity)}
            for final, firsts in _tell_apart(list(alike), name, alike):
                for results in chain.from_iterable(map(alike.__getitem__, firsts)):
                    results.name = final
    _name_after_files(nameless, taken={source.name for source in sources})


def _name_table(table: Table) -> None:
    """With no system column, models that each try the same task are the systems."""
    if "system" not in table.headers and "model" in table.headers:
        models = table.text("model")
        if not models.hasnans and models.groupby(table.text("task_id").array).nunique().max() > 1:
            table.cells = table.cells.assign(system=models.array)
            table.headers = {**table.headers, "system": "system"}
    if table.given and "system" in table.headers and table.text("system").nunique() > 1:
        table.cells = table.cells.copy(deep=False)
        table.cells[table.headers["system"]] = (f"{table.given}: " + table.text("system")).array
    else:
        table.name = table.given


def _identity(results: Results) -> Hashable:
    """The same for the thousands of trials of one job, so that one can stand for them all."""
    settings = results.traits, results.task_traits
    return results.name, results.given, results.task_set, repr(settings)


def _tell_apart(
    group: list[Results], name: str, alike: Mapping[Results, list[Results]]
) -> Iterator[tuple[str, list[Results]]]:
    """Add to the name the first setting in which its runs differ, until none is left."""
    given = group[0].given is not None

    def settings(results: Results) -> dict[str, Any]:
        return _public({"agent": results.name, **results.task_traits, **results.traits})

    every = {results: settings(results) for results in group}
    general = dict.fromkeys(key for results in group for key in results.traits)
    keys = dict.fromkeys(["agent", "task", *general, *(k for s in every.values() for k in s)])
    # A plain value makes a clearer name than a nested one.
    nested = {k for each in every.values() for k, v in each.items() if isinstance(v, dict | list)}
    for key in sorted(keys, key=nested.__contains__):
        if all(each.get(key) == every[group[0]].get(key) for each in every.values()):
            continue
        values = {each: _shown(key, every[each].get(key)) for each in group}
        # The user's name joins runs on different benchmarks, whatever their settings.
        apart = given or key not in general
        rivals = _grouped(group, lambda each: each.task_set) if apart else [group]
        if key not in general and any(key in each.selectors for each in group):
            rivals = _by_task(group, alike)
        if all(len({values[each] for each in runs} - {None}) < 2 for runs in rivals):
            continue
        for same in _grouped(group, values.get):
            yield from _tell_apart(same, _qualified(name, key, values[same[0]] or "unknown"), alike)
        return
    yield name, group


def _by_task(group: list[Results], alike: Mapping[Results, list[Results]]) -> list[list[Results]]:
    """For each task, the runs that tried it."""
    tried = defaultdict(list)
    for first in group:
        for results in alike[first]:
            for row in results.rows.values():
                tried[results.task_set, row["task_id"]].append(first)
    return list(tried.values())


def _public(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _public(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not _CREDENTIAL.search(key)
    }


def _shown(key: str, value: Any) -> str | None:
    """A setting in a few characters. `...` is one that the file does not know."""
    if value is ...:
        return None
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    secret = isinstance(value, str | dict | list) and _MAY_BE_SECRET.search(f"{key}={text}")
    if secret or len(text) > _LONGEST_VALUE or not text.isprintable():
        return "#" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return "default" if value is None else text or "''"


def _qualified(name: str, key: str, value: str) -> str:
    if key == "agent":
        return f"{name}: {value}"
    detail = value if key in ("model", "task") else f"{key}={value}"
    return f"{name[:-1]}, {detail})" if name.endswith(")") else f"{name} ({detail})"


def _name_after_files(sources: Sequence[OldSource], taken: set[str | None]) -> None:
    """The file's name or the sheet's, behind as many folders as it takes to tell them apart."""
    files = {_file_of(source): _parts(*_file_of(source)) for source in sources}
    names, depth = {}, 1
    while files:
        labels = {file: "/".join(parts[-depth:]) for file, parts in files.items()}
        for file, *others in _grouped(labels, labels.get):
            exhausted = all(depth >= len(files[each]) for each in (file, *others))
            if not others and labels[file] not in taken:
                names[file] = labels[file]
            elif exhausted:
                names |= {each: ", ".join(map(str, filter(None, each))) for each in (file, *others)}
        files = {file: parts for file, parts in files.items() if file not in names}
        depth += 1
    for source in sources:
        source.name = names[_file_of(source)]


def _file_of(source: OldSource) -> tuple[Path, str | None]:
    assert source.path is not None
    return source.path.absolute(), source.sheet if isinstance(source, Table) else None


def _parts(path: Path, sheet: str | None) -> list[str]:
    parts = [*path.parent.parts[1:], path.stem, *filter(None, [sheet])]
    while len(parts) > 1 and _BLAND.fullmatch(parts[-1]):
        parts.pop()
    return parts


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
