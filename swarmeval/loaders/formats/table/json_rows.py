"""The table in a JSON or JSON Lines file.

`find_rows` guesses where the rows are in a parsed file. `rows_to_table` makes a table of any list
of objects, wherever it was found.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow import json as arrow_json

from swarmeval.errors import InputError
from swarmeval.loaders.files import HEAD_BYTES, UnrelatedError, check_shape, read_utf8
from swarmeval.loaders.formats.table.nested import SHARED_FIELDS, rows_at
from swarmeval.loaders.grid import Grid, grid_of
from swarmeval.loaders.json_values import Parsed, dig
from swarmeval.tables.columns import GRADES, attempt_fields, table_kind
from swarmeval.tables.left_out import LeftOut, add_left_out
from swarmeval.text import plural

Object = dict[str, Any]

_FLAT_OBJECT = msgspec.json.Decoder(dict[str, str | bool | int | float | None])
#: In a field with values of several types, the first of these holds them all or fails.
_ARROW_TYPES = {str: pa.large_string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
#: So many first objects of a list show whether it holds results. One that crashed has no grade.
_SAMPLE = 100


class Found(NamedTuple):
    """The rows of a JSON file, and its other lists by their dotted paths."""

    rows: Any
    other_lists: Sequence[tuple[str, list[Any]]] = ()


def json_table(
    path: Path, parsed: Parsed, known: Collection[str] = (), rows: str | None = None
) -> Grid:
    """The table in a parsed file. Each `outer.inner` in `known` becomes a column too."""
    if rows is not None:
        nested = rows_at(parsed.value, rows, known)
        if nested.rows:
            reason = f"has nothing at {rows}"
            empty = [
                LeftOut(source=str(path), place=at, reason=reason) for at in nested.empty_branches
            ]
            return add_left_out(rows_to_table(path, nested.rows, None, known), empty)
        if isinstance(parsed.value, dict):  # A plain list may be loaded beside nested files.
            raise UnrelatedError(f"{path} has no rows at {rows!r}.")

    found = find_rows(parsed.value)
    table = rows_to_table(path, found.rows, parsed.lines, known)
    left_out = [
        LeftOut(
            source=str(path),
            place=f"{name} ({plural(len(items), 'item')})",
            reason="a list that is not read as results",
        )
        for name, items in found.other_lists
    ]
    return add_left_out(table, left_out) if left_out else table


def rows_to_table(
    path: Path, rows: Any, lines: list[int] | None = None, known: Iterable[str] = ()
) -> Grid:
    """A table from a list of objects. Its index holds their `lines`, or else counts from 1."""
    if not isinstance(rows, list) or not any(isinstance(row, dict) for row in rows):
        raise UnrelatedError(f"{path} holds no rows: expected a list of objects.")
    numbers = lines or range(1, len(rows) + 1)
    for number, row in zip(numbers, rows, strict=True):
        if not isinstance(row, dict):
            raise InputError(f"{path}, row {number}: expected an object, not {row!r:.40}.")
    names = _keys_of(rows)
    check_shape(path, len(rows), len(names))
    nested = [name for name in known if name not in names and name.split(".")[0] in names]
    if nested:
        rows = [row | {name: dig(row, *name.split(".")) for name in nested} for row in rows]
        names = _keys_of(rows)
    return grid_of([row.get(name, nan) for row in rows for name in names], names, numbers)


def find_rows(value: Any) -> Found:
    """The rows in a list, in any shape that `DataFrame.to_json` writes, or in an object's lists."""
    if not isinstance(value, dict):
        return Found(value)
    if {list, dict}.isdisjoint(map(type, value.values())):
        return Found([value])
    for read_shape in (_from_split, _from_column_lists, _from_column_objects, _from_labelled_rows):
        rows = read_shape(value)
        if rows is not None:
            return Found(rows)
    return _from_lists(value)


def _from_split(whole: Object) -> list[Object] | None:
    """`{"columns": [names], "data": [[values]]}`, perhaps with an `index`."""
    if not (isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list)):
        return None
    rows = [dict(zip(whole["columns"], values, strict=True)) for values in whole["data"]]
    return _with_labels(whole["index"], rows) if "index" in whole else rows


def _from_column_lists(whole: Object) -> list[Object] | None:
    """`{column: [values]}`."""
    if not (table_kind(whole) and _all_values_are(list, whole)):
        return None
    return [dict(zip(whole, values, strict=True)) for values in zip(*whole.values(), strict=True)]


def _from_column_objects(whole: Object) -> list[Object] | None:
    """`{column: {label: value}}`."""
    if not _all_values_are(dict, whole):
        return None
    columns = list(whole.values())
    same_labels = all(column.keys() == columns[0].keys() for column in columns)
    if not (table_kind(whole) or (_has_grades(whole) and same_labels)):
        return None
    labels = _keys_of(columns)
    rows = [{name: column.get(label) for name, column in whole.items()} for label in labels]
    return _with_labels(labels, rows)


def _from_labelled_rows(whole: Object) -> list[Object] | None:
    """`{label: {column: value}}`."""
    if not _all_values_are(dict, whole):
        return None
    rows = list(whole.values())
    if table_kind(rows[0]) or all(map(_has_grades, rows)):
        return _with_labels(whole, rows)
    return None


def _from_lists(whole: Object) -> Found:
    """`{"results": [rows]}`, or `{system: [rows]}`. An object with no such list is one row."""
    lists = {name: value for name, value in whole.items() if _is_list_of_objects(value)}
    chosen = {name: rows for name, rows in lists.items() if _holds_results(rows)}
    if not chosen and (table_kind(whole) or not lists):
        return Found([whole])
    chosen = chosen or lists

    shared = _shared_fields(whole)
    rows = []
    for name, objects in chosen.items():
        for row in objects:
            if not isinstance(row, dict):
                rows.append(row)  # `rows_to_table` refuses it by its number.
            elif len(chosen) > 1 and "system" not in attempt_fields(row):
                rows.append({"system": name, **shared, **row})
            else:
                rows.append(shared | row)
    rest = {name: value for name, value in whole.items() if name not in chosen}
    if dig(whole, "schema", "pandas_version"):  # It only describes the columns.
        del rest["schema"]
    return Found(rows, list(_lists_in(rest)))


def _shared_fields(whole: Object) -> Object:
    """The fields beside a list of rows that apply to all of them, such as the system."""
    shared = {}
    for name, value in whole.items():
        if isinstance(value, str | bool | int) and attempt_fields([name]) & SHARED_FIELDS:
            shared[name] = value
    return shared


def _lists_in(whole: Object, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """The lists at the top of an object, and the lists of objects at any depth."""
    for name, value in whole.items():
        if isinstance(value, dict):
            yield from _lists_in(value, f"{prefix}{name}.")
        elif _is_list_of_objects(value) or (isinstance(value, list) and value and not prefix):
            yield f"{prefix}{name}", value


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _holds_results(rows: list[Any]) -> bool:
    objects = [row for row in rows[:_SAMPLE] if isinstance(row, dict)]
    return table_kind(_keys_of(objects)) is not None


def _all_values_are(kind: type, whole: Object) -> bool:
    return bool(whole) and all(isinstance(value, kind) for value in whole.values())


def _has_grades(names: Iterable[str]) -> bool:
    return not attempt_fields(names).isdisjoint(GRADES)


def _keys_of(objects: Iterable[Object]) -> list[str]:
    """Every key, in the order of its first use."""
    return list(dict.fromkeys(chain.from_iterable(objects)))


def _with_labels(labels: Iterable[Any], rows: list[Object]) -> list[Object]:
    """Where the rows name no tasks, their labels may. They become the column `index`."""
    if not rows or table_kind(rows[0]):
        return rows
    return [{"index": label} | row for label, row in zip(labels, rows, strict=True)]


def read_flat_lines(path: Path, start: bytes) -> pd.DataFrame | None:
    """Long JSON Lines, read quickly by Arrow. `start` is the file's first bytes.

    It is None unless every line is a flat object, with the fields and types of the first lines.
    """
    schema = _flat_schema(start) if len(start) >= HEAD_BYTES else None
    if schema is None:
        return None
    data = read_utf8(path)
    n_objects = data.count(b"\n{") + 1
    n_lines = data.count(b"\n") + (0 if data.endswith(b"\n") else 1)
    check_shape(path, n_objects, len(schema))
    if n_objects != n_lines:
        return None
    options = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
    try:
        table = arrow_json.read_json(pa.BufferReader(data), parse_options=options)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if len(table) != n_lines:
        return None
    frame = pd.DataFrame(table.to_pandas(integer_object_nulls=True))
    return frame.set_axis(pd.RangeIndex(1, n_lines + 1))


def _flat_schema(start: bytes) -> Any:
    """The types of the first lines. Without them, Arrow takes a name like 2024-01-01 for a date."""
    try:
        rows = [_FLAT_OBJECT.decode(line) for line in start.split(b"\n")[:-1]]
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    names = _keys_of(rows)
    if not table_kind(names):
        return None
    fields = []
    for name in names:
        found = {type(row.get(name)) for row in rows}
        widest = next((kind for kind in _ARROW_TYPES if kind in found), str)
        fields.append((name, _ARROW_TYPES[widest]))
    return pa.schema(fields)
