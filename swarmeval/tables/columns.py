"""Match a table's headers to our fields. Standard library only, so that sniffing stays cheap."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal

from swarmeval.caller import column_option, option
from swarmeval.contracts.attempts import COLUMNS, Column, Subject, columns_of_type
from swarmeval.errors import InputError, unknown_choice
from swarmeval.text import listing

Aliases = Mapping[str, Sequence[str]]
TableKind = Literal["attempts", "records"]

#: The columns that we check and rename, each with its usual other names.
ATTEMPT_FIELDS: Aliases = {
    column.name: column.headers[1:] for column in COLUMNS.values() if column.type != "any"
}
GRADES = columns_of_type("grade")
NUMERIC = columns_of_type("grade", "count", "amount", "flag")
#: Columns that stand for `repeat` only where a task has several rows, since they often mean more.
REPEAT_HINTS = ("attempt", "run", "run_id", "seed")
#: What a DataFrame's unnamed index is called once it is saved.
SAVED_INDEX = ("column_1", "Unnamed: 0", "index")
#: To give a column this name says that it tells nothing of the task, the system or the outcome.
REMARK = "remark"
#: Only calls have this column, so a table of attempts may lack it.
AGENT = "agent"
#: To give a column this name says that it describes the system. It keeps its own name.
SETTING = "setting"
#: `columns={"row_order": "repeat"}` says that each further row for a task is another try.
ROW_ORDER = "row_order"
#: The column names must be among this many first rows.
TOP_ROWS = 50
#: Fields that only a record has.
RECORD_MARKS = ("total_tasks", "completed_tasks")
#: A header keeps these signs, so that `Cost (€)` is not read as dollars.
NOT_DOLLARS = "€£¥￥₹₩¢"
#: From this likeness, a name is taken for a misspelling of a header.
_MISSPELT = 0.8


def plain(header: object) -> str:
    """A header without its case, spaces and punctuation: `Task ID` and `taskId` give `taskid`."""
    return _plain(str(header))


@lru_cache(maxsize=4096)
def _plain(header: str) -> str:
    return re.sub(rf"[^\w{NOT_DOLLARS}]|_", "", header.casefold())


_ATTEMPT_NAMES = {
    plain(name): field for field, others in ATTEMPT_FIELDS.items() for name in (field, *others)
}
#: `problem` names the task only in a table with no other task column, so the later row wins here.
_KNOWN_COLUMNS = {plain(name): column for column in COLUMNS.values() for name in column.headers}


def known_column(header: object) -> Column | None:
    """The row of `COLUMNS` that a header of a loaded table names, in any spelling."""
    if str(header).endswith(f"_{REMARK}"):
        return COLUMNS[REMARK]
    return _KNOWN_COLUMNS.get(plain(header))


def loaded_name(header: str, columns: Container[str]) -> str:
    """The name of a file's header among a table's `columns`, since loading may have renamed it."""
    known = known_column(header)
    if known and header not in columns and known.name in columns:
        return known.name
    return header


def describes(header: object) -> Subject | None:
    """What a column of a loaded table describes. None for a column that we do not know."""
    column = known_column(header)
    return column.describes if column else None


def headers_for(name: str, headers: Iterable[str]) -> list[str]:
    """Those of these headers that spell the column `name` or one of its aliases."""
    return [header for header in headers if known_column(header) is COLUMNS[name]]


def attempt_fields(headers: Iterable[object]) -> frozenset[str]:
    """The fields of an attempt that these headers name."""
    return _fields_of(tuple(headers))


@lru_cache(maxsize=256)
def _fields_of(headers: tuple[object, ...]) -> frozenset[str]:
    return frozenset(_ATTEMPT_NAMES[name] for name in map(plain, headers) if name in _ATTEMPT_NAMES)


def holds_numbers(header: object) -> bool:
    """Whether a header names one of our columns of numbers or flags."""
    return _ATTEMPT_NAMES.get(plain(header)) in NUMERIC


def is_repeat_hint(header: object) -> bool:
    """Whether such a column may tell a task's tries apart."""
    return plain(header) in map(plain, REPEAT_HINTS)


@lru_cache(maxsize=4096)
def is_reserved(header: str) -> bool:
    """Whether a column of this name would be read as one of ours."""
    return plain(header) in _ATTEMPT_NAMES or is_repeat_hint(header)


def checked_columns(columns: Any) -> Mapping[str, str]:
    """The `columns` option, as a user gave it."""
    if not isinstance(columns or {}, Mapping):
        raise InputError(
            f"columns must be a dict such as {{'yours': 'ours'}}, not {columns!r:.80}."
        )
    return {str(theirs): str(ours) for theirs, ours in (columns or {}).items()}


def unused_columns(columns: Mapping[str, str], headers: Collection[str]) -> list[str]:
    """A note for each entry of `columns` that names none of the headers of any file.

    An entry that looks like a misspelt header is refused, or another column would be read for it.
    """
    present = set(map(plain, headers))
    notes = []
    for theirs, ours in columns.items():
        is_reversed = theirs in ATTEMPT_FIELDS and plain(ours) in present
        if plain(theirs) in present or is_reversed or theirs == ROW_ORDER or ours == AGENT:
            continue
        others = [header for header in headers if attempt_fields([header]) != {ours}]
        if get_close_matches(theirs, others, n=1, cutoff=_MISSPELT):
            raise InputError(f"{option('columns')}: {unknown_choice('column', theirs, others)}")
        notes.append(
            f"No file has a column {theirs}, so {column_option(theirs, ours)} did nothing."
        )
    return notes


def declared_settings(headers: Iterable[str], columns: Mapping[str, str]) -> list[str]:
    """Those of these headers that the `columns` option calls settings, in the option's order."""
    declared = [plain(theirs) for theirs, ours in columns.items() if ours == SETTING]
    return [header for name in declared for header in headers if plain(header) == name]


def attempt_headers(
    headers: Iterable[Any], columns: Mapping[str, str], source: str
) -> dict[str, Any]:
    """The header of each field of an attempt that a table has."""
    try:
        return dict(_attempt_headers(tuple(headers), tuple(columns.items())))
    except InputError as error:
        raise InputError(f"{source}{error}") from None


@lru_cache(maxsize=64)
def _attempt_headers(
    headers: tuple[Any, ...], columns: tuple[tuple[str, str], ...]
) -> dict[str, Any]:
    """Matched once for a folder of files with one header."""
    texts = [str(header).strip() for header in headers]
    names = match_headers(texts, ATTEMPT_FIELDS, dict(columns), "")
    return {name: h for name, h in zip(names, headers, strict=True) if name in ATTEMPT_FIELDS}


def missing_fields(fields: Collection[str], headers: Collection[object], source: str) -> str | None:
    """What to tell of a table with these fields, if an attempt needs more."""
    missing = [name for name in ("system", "task_id") if name not in fields]
    if not any(name in fields for name in GRADES):
        missing.append("passed")
    if not missing:
        return None
    wanted = " and no ".join(missing).replace("passed", "passed or score")
    needed = {*missing, *GRADES} if "passed" in missing else set(missing)
    renamed = [header for header in headers if _ATTEMPT_NAMES.get(plain(header)) in needed]
    if renamed:
        return (
            f"{source} has no {wanted} column, since {option('columns')} renames {renamed[0]!r}. "
            f"Write your name and then ours, as in {column_option('yours', missing[0])}."
        )
    present = listing((repr(header)[:40] for header in headers), most=12) or "none"
    advice = f"Name yours with {column_option('yours', missing[0])}"
    if "passed" in missing:
        advice += f", or pass {option('wide', True)} if each system has a column"
    return f"{source} has no {wanted} column. Its columns are: {present}. {advice}."


def table_kind(headers: Iterable[object]) -> TableKind | None:
    """Whether these are the headers of "records", of "attempts" or of neither."""
    return _kind_of(tuple(headers))


@lru_cache(maxsize=64)
def _kind_of(headers: tuple[object, ...]) -> TableKind | None:
    names = set(map(plain, headers))
    if "taskid" not in names and names & set(map(plain, RECORD_MARKS)):
        return "records"
    fields = attempt_fields(names)
    return "attempts" if "task_id" in fields and fields.intersection(GRADES) else None


def match_headers(
    headers: Sequence[str], fields: Aliases, columns: Mapping[str, str] | None, source: str
) -> list[str]:
    """The name that each header takes: the user's choice in `columns`, its field's, or its own."""
    finder = _HeaderFinder(headers, source)
    names, absent = _chosen_names(finder, fields, columns or {})
    if len(set(names.values())) < len(names):
        raise InputError(f"{source}: {option('columns', columns)} gives two columns the same name.")

    for field, aliases in fields.items():
        if field in names.values():
            continue
        for spelling in (field, *aliases):
            header = finder.find(spelling)
            if header and header not in names:
                names[header] = field
                break

    taken = set(names.values())
    # One `columns` serves all files, so a file may lack a header if it has that field anyway.
    for theirs, ours in absent.items():
        if ours not in {*taken, REMARK, SETTING, AGENT} and theirs != ROW_ORDER:
            wanted = ours if theirs in fields else theirs
            raise InputError(f"{source}: {unknown_choice('column', wanted, headers)}")
    for header in headers:
        names.setdefault(header, f"{header}_original" if header in taken else header)
    return [names[header] for header in headers]


class _HeaderFinder:
    """Look up a table's headers in any spelling."""

    def __init__(self, headers: Sequence[str], source: str) -> None:
        repeated = [repr(name) for name, count in Counter(headers).items() if count > 1]
        if repeated:
            raise InputError(f"{source} has more than one column named {listing(repeated)}.")
        self._source = source
        self._spellings: dict[str, list[str]] = {}
        for header in headers:
            self._spellings.setdefault(plain(header), []).append(header)

    def find(self, name: str) -> str | None:
        """The header that spells this name, if any."""
        found = self._spellings.get(plain(name), [])
        if name in found:
            return name
        if len(found) > 1:
            raise InputError(
                f"{self._source}: the columns {listing(map(repr, found))} could each be {name}. "
                f"Choose one with {column_option(found[0], name)}."
            )
        return found[0] if found else None


def _chosen_names(
    finder: _HeaderFinder, fields: Aliases, columns: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The user's new name for each header, and the entries of `columns` that match no header."""
    names, absent = {}, {}
    for theirs, ours in columns.items():
        is_reversed = theirs in fields and (ours not in fields or not finder.find(theirs))
        if is_reversed and finder.find(ours):
            theirs, ours = ours, theirs  # Written the other way round, which is just as clear.
        if header := finder.find(theirs):
            special = {REMARK: f"{header}_{REMARK}", SETTING: header}
            names[header] = special.get(ours, ours)
        else:
            absent[theirs] = ours
    return names, absent
