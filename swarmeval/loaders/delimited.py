"""CSV and TSV, in which no name is ever taken for a number."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from swarmeval.errors import InputError
from swarmeval.loaders.files import MOST_BYTES, MOST_CELLS, UnrelatedError, check_shape, read_utf8
from swarmeval.loaders.grid import TOP_ROWS, find_header, under_header
from swarmeval.tables.attempts import NUMERIC
from swarmeval.tables.columns import attempt_fields, table_kind

_SEPARATORS = ",;\t|"
_TEXT: Any = pd.api.types.pandas_dtype("str")
_BLOCK = 2**21
#: Below this size, typing the columns saves less time than it takes.
_LARGE = 2**18
_NARROW = 16


def read_delimited(path: Path, known: Collection[str] = ()) -> pd.DataFrame:
    """The table, indexed by row number. `known` are headers to look for, beside the usual ones."""
    data = read_utf8(path)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    lines = list(islice(_lines(data), 4 * TOP_ROWS))
    separator, position = _layout(path, lines, known)
    reader = _rows(lines, separator)
    header = list(islice(reader, position + 1))[-1]
    check_shape(path, 1, len(header))
    above = "".join(lines[: reader.line_num])
    body = memoryview(data)[len(above.encode()) :]
    if len(header) > _NARROW or len(body) > MOST_CELLS:  # Empty rows would fill every column.
        check_shape(path, data.count(b"\n"), len(header))
    quotes = data.count(b'"') - above.count('"') if b'"' in data else 0
    cells = None
    # Arrow is fast, but it passes over an unclosed quote and keeps a quote that follows a space.
    if quotes % 2 == 0 and not (quotes and f'{separator} "'.encode() in data):
        text = [pa.large_string()] * len(header)
        large = len(body) > _LARGE and separator != ";" and not known
        for types in ([_types(header, list(reader))] if large else []) + [text]:
            with suppress(pa.ArrowInvalid):
                cells = _regular(body, separator, types, quoted=quotes > 0)
                break
    if cells is None:
        rows = _irregular(path, bytes(body), separator, len(header), position + 2)
        cells = [pd.array([row[n] for row in rows], dtype="str") for n in range(len(header))]
    check_shape(path, len(cells[0]), len(header))
    frame = under_header(header, cells, position + 2)
    if separator == ";":
        frame.attrs["separator"] = separator
    return frame


def _layout(path: Path, lines: list[str], known: Collection[str]) -> tuple[str, int]:
    """The separator, and the position of the header among the rows."""
    for mark in _SEPARATORS:
        first, *second = list(islice(_rows(lines, mark), 2)) or [[]]
        if table_kind(first) and all(len(row) == len(first) for row in second):
            return mark, 0
    marks = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    found = {m: find_header(list(islice(_rows(lines, m), TOP_ROWS)), known) for m in marks}
    separator = max(marks, key=lambda mark: found[mark].fit, default=None)
    if separator is None or not found[separator].fit[-1] or "\0" in lines[0]:
        raise UnrelatedError(f"{path} is not a table: it has no row of column names.")
    return separator, found[separator].position


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _types(header: list[str], top: list[list[str]]) -> list[Any]:
    """Numbers for our number columns that start with plain ones, and text for all others.

    A comma in any of them may be a decimal mark, which would change what `1.234` means in the rest.
    """
    types = [pa.large_string()] * len(header)
    if table_kind(header) != "attempts":
        return types
    for position, name in enumerate(header):
        cells = "".join(row[position] for row in top if len(row) == len(header))
        if attempt_fields([name]) == {"repeat"} and cells.isdecimal():
            types[position] = pa.int64()
        elif attempt_fields([name]) & set(NUMERIC):
            if "," in cells:
                return [pa.large_string()] * len(header)
            if not cells.strip("0123456789.eE+-"):
                types[position] = pa.float64()
    return types


def _regular(body: memoryview, separator: str, types: list[Any], quoted: bool) -> list[Any]:
    names = [str(position) for position in range(len(types))]
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(
            column_names=names, block_size=_BLOCK, use_threads=len(body) > _BLOCK
        ),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict(zip(names, types, strict=True)),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return [
        _TEXT.__from_arrow__(column) if column.type == pa.large_string() else column.to_numpy()
        for column in table.columns
    ]


def _irregular(path: Path, body: bytes, separator: str, width: int, first: int) -> list[Any]:
    """Read row by row, so as to pass over what holds no data and to name any row that is off."""
    rows: list[Sequence[str | None]] = []
    try:
        for row in _rows(_lines(body), separator, strict=True):
            if not "".join(row).strip() or (len(row) < width and row[0].startswith(("#", "```"))):
                rows.append([None] * width)
            elif len(row) < width or "".join(row[width:]).strip():
                cause = "be cut short" if len(row) < width else f"have an unquoted {separator!r}"
                raise csv.Error(f"{len(row)} cells under {width} column names. It may {cause}")
            else:
                rows.append([cell or None for cell in row[:width]])
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quote is never closed")
        raise InputError(f"{path}, row {first + len(rows)}: {cause}.") from None
    return rows
