"""JSON and JSON Lines, and the table that their objects make."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import json as arrow_json

from swarmeval.errors import InputError
from swarmeval.loaders.files import HEAD_BYTES, UnrelatedError, check_shape, read_utf8
from swarmeval.tables.columns import GRADES, attempt_fields, table_kind

#: Half of a surrogate pair, which no table can hold. The first group is what must stay.
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")
_FLAT = msgspec.json.Decoder(dict[str, str | bool | int | float | None])
_TYPES = {str: pa.large_string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}


def read_values(path: Path, start: bytes) -> tuple[Any, list[int] | None]:
    """A JSON file's value; or the values of a JSON Lines file, with their line numbers."""
    data = read_utf8(path, start)
    # msgspec is several times as fast, but json reads NaN, and says on which line a fault is.
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(data), None
    with suppress(msgspec.DecodeError):
        values = msgspec.json.Decoder().decode_lines(data)
        numbers = [number for number, line in enumerate(data.splitlines(), 1) if line.strip()]
        if len(values) == len(numbers):
            return values, numbers
    text = _ESCAPE.sub(lambda found: found[1] or "?", data.decode())
    try:
        return json.loads(text), None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise
    values, numbers = [], []
    decode = json.JSONDecoder().decode
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                values.append(decode(line))
            except json.JSONDecodeError as error:
                error.lineno = number
                raise
            numbers.append(number)
    return values, numbers


def flat_lines(path: Path, start: bytes) -> pd.DataFrame | None:
    """Long JSON Lines by Arrow, if all are flat and have the fields and types of the first."""
    if len(start) < HEAD_BYTES:
        return None
    with suppress(msgspec.DecodeError, UnicodeDecodeError, pa.ArrowInvalid):
        top = list(map(_FLAT.decode, start.split(b"\n")[:-1]))
        names = list(dict.fromkeys(chain.from_iterable(top)))
        if not table_kind(names):
            return None
        # Stated types keep Arrow from taking a name such as 2024-01-01 for a date.
        found = ({type(row.get(name)) for row in top} for name in names)
        types = [next((_TYPES[t] for t in _TYPES if t in kinds), _TYPES[str]) for kinds in found]
        data = read_utf8(path)
        rows = data.count(b"\n{") + 1
        check_shape(path, rows, len(names))
        if rows == data.count(b"\n") + (not data.endswith(b"\n")):
            schema = pa.schema(zip(names, types, strict=True))
            options = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
            table = arrow_json.read_json(pa.BufferReader(data), parse_options=options)
            table.validate(full=True)
            if len(table) == rows:
                frame = pd.DataFrame(table.to_pandas(integer_object_nulls=True))
                return frame.set_axis(pd.RangeIndex(1, rows + 1))
    return None


def object_table(
    path: Path, value: Any, lines: list[int] | None = None, known: Iterable[str] = ()
) -> pd.DataFrame:
    """A table from one object, a list of them, or the shapes that `DataFrame.to_json` writes.

    The fields of a `usage` object are columns too, and so is any `outer.inner` in `known`.
    """
    rows = _rows(value) if isinstance(value, dict) else value
    if not isinstance(rows, list) or not any(isinstance(row, dict) for row in rows):
        raise UnrelatedError(f"{path} holds no rows: expected a list of objects.")
    index = pd.Index(np.array(lines) if lines else range(1, len(rows) + 1))
    for number, row in zip(lines or index, rows, strict=True):
        if not isinstance(row, dict):
            raise InputError(f"{path}, row {number}: expected an object, not {row!r:.40}.")
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    check_shape(path, len(rows), len(names))
    frame = pd.DataFrame(rows, index, names, dtype=object)
    columns: dict[str, Any] = {name: frame[name] for name in names}
    dotted = {name: name for name in known if "." in name} | _token_routes(columns.get("usage", ()))
    for name, route in dotted.items():
        if name not in columns and route.partition(".")[0] in columns:
            columns[name] = [dig(row, *route.split(".")) for row in rows]
    return pd.DataFrame(columns, index=index, dtype=object)


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None if any is absent."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _token_routes(usage: Iterable[Any]) -> dict[str, str]:
    """Where each count of tokens lies in the `usage` objects that providers return."""
    names = dict.fromkeys(chain.from_iterable(cell for cell in usage if isinstance(cell, dict)))
    routes = {name: f"usage.{name}" for name in names if name.endswith("tokens")}
    for details in ("prompt_tokens_details", "input_tokens_details"):
        if details in names:
            routes.setdefault("cached_tokens", f"usage.{details}.cached_tokens")
    return dict(islice(routes.items(), 20))


def _has_grades(names: Iterable[str]) -> bool:
    return not attempt_fields(names).isdisjoint(GRADES)


def _labelled(labels: Iterable[Any], rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where the rows name no tasks, their labels may."""
    if not rows or table_kind(rows[0]):
        return rows
    return [{"index": label} | row for label, row in zip(labels, rows, strict=True)]


def _rows(whole: dict[str, Any]) -> Any:
    cells = list(whole.values())
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        rows = [dict(zip(whole["columns"], row, strict=True)) for row in whole["data"]]
        return _labelled(whole["index"], rows) if "index" in whole else rows
    if table_kind(whole) and all(isinstance(cell, list) for cell in cells):
        return [dict(zip(whole, row, strict=True)) for row in zip(*cells, strict=True)]
    if cells and all(isinstance(cell, dict) for cell in cells):
        alike = len(cells) > 1 and all(cell.keys() == cells[0].keys() for cell in cells)
        if table_kind(whole) or (_has_grades(whole) and (alike or len(cells) == 1)):
            labels = dict.fromkeys(chain.from_iterable(cells))
            return _labelled(labels, [{n: whole[n].get(label) for n in whole} for label in labels])
        if table_kind(cells[0]) or all(map(_has_grades, cells)):
            return _labelled(whole, cells)
    lists = {
        name: cell
        for name, cell in whole.items()
        if isinstance(cell, list) and cell and isinstance(cell[0], dict)
    }
    tables = {name: rows for name, rows in lists.items() if table_kind(rows[0])}
    if table_kind(whole) and not tables:
        return [whole]
    # Beside its rows, a file may say what they all share. Its totals and means are no row's own.
    shared = {
        name: cell
        for name, cell in whole.items()
        if attempt_fields([name]) & {"system", "model", "task_set_id", "scenario", "simulated"}
        and isinstance(cell, str | bool | int)
    }
    chosen = tables or lists
    return [
        ({"system": name} if len(chosen) > 1 and "system" not in attempt_fields(row) else {})
        | shared
        | row
        for name, rows in chosen.items()
        for row in rows
    ] or [whole]
