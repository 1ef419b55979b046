"""CSV and TSV, in which no name is ever taken for a number."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from swarmeval.errors import InputError
from swarmeval.loaders.files import HEAD_BYTES, MOST_BYTES, UnrelatedError, check_shape, read_utf8
from swarmeval.loaders.formats.table.header import TOP_ROWS, find_header, under_header, whole_header
from swarmeval.tables.attempts import NUMERIC
from swarmeval.tables.columns import attempt_fields, table_kind
from swarmeval.text import plural

_SEPARATORS = ",;\t|"
_TEXT: Any = pd.api.types.pandas_dtype("str")
_STRING = pa.large_string()
_BLOCK = 2**21
#: Below this size, Arrow's reader takes longer to start than it saves.
_LARGE = 2**15
#: So many bytes stay in the processor's cache between one count and the next.
_CACHED = 2**18


class _Text(NamedTuple):
    """A file in UTF-8, and what one pass over it shows."""

    #: The path of a large ASCII file, which is never held whole; or else the content.
    source: Path | bytes
    size: int
    lines: int
    quotes: int


def read_delimited(path: Path, start: bytes, known: Collection[str] = ()) -> pd.DataFrame:
    """The table, indexed by row number. `known` are headers to look for, beside the usual ones."""
    text = _survey(path, read_utf8(path, start) if len(start) < HEAD_BYTES else None)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    rest = _lines(_open(text.source))
    lines = list(islice(rest, 4 * TOP_ROWS))
    separator, position = _layout(path, lines, known)
    header, position = whole_header(list(islice(_rows(lines, separator), position + 3)), position)
    reader = _rows(lines, separator)
    list(islice(reader, position + 1))
    check_shape(path, text.lines, len(header))  # Even empty rows would fill every column.
    above, top = "".join(lines[: reader.line_num]), lines[reader.line_num :]
    body = partial(_open, text.source, len(above.encode()))
    quotes = text.quotes - above.count('"')
    columns: list[Any] = []
    # Arrow is fast, but it passes over an unclosed quote and keeps a quote that follows a space.
    doubt = quotes % 2 or (quotes and f'{separator} "'.encode() in body().read())
    if text.size > _LARGE and not doubt:
        guess = [] if separator == ";" or known else [_types(header, _rows(top, separator))]
        columns = _by_blocks(body, separator, [*guess, [_STRING] * len(header)], quotes > 0)
    # A cell of several lines may be the rows between two stray quotes.
    if not columns or (quotes and len(columns[0]) != text.lines - reader.line_num):
        cells: Any = _by_rows(path, [*top, *rest], separator, len(header), position + 2)
    else:
        cells = [_TEXT.__from_arrow__(c) if c.type == _STRING else c.to_numpy() for c in columns]
    frame = under_header(header, cells, position + 2)
    comma = r'"[^",\n]*\d,\d' if separator == "," else r",(?<=\d,)\d"
    if separator == ";" or re.search(comma, "".join(top)):
        frame.attrs["separator"] = separator  # Its numbers may have decimal commas.
    return frame


def _survey(path: Path, content: bytes | None = None) -> _Text:
    if content is None and not _BLOCK < path.stat().st_size <= MOST_BYTES:
        content = read_utf8(path)
    source = path if content is None else content
    size = breaks = quotes = unended = 0
    with _open(source) as file:
        while block := file.read(_CACHED):
            codes = np.frombuffer(block, np.int8)
            if content is None and codes.min() <= 0:  # Past ASCII, or the zeros of UTF-16.
                return _survey(path, read_utf8(path))
            size += len(block)
            breaks += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            quotes += block.count(b'"') if b'"' in block else 0
            unended = block[-1] not in b"\r\n"
    return _Text(source, size, breaks + unended, quotes)


def _open(source: Path | bytes, start: int = 0) -> Any:
    file: Any
    if isinstance(source, Path):
        file = pa.OSFile(bytes(source))
    else:
        file = pa.BufferReader(source) if len(source) > _LARGE else io.BytesIO(source)
    file.seek(start)
    return file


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


def _lines(file: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(file, encoding="utf-8", newline="")


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _types(header: list[str], top: Iterable[list[str]]) -> list[Any]:
    """Numbers for our number columns that start with plain ones, and text for all others.

    A comma in any of them may be a decimal mark, which would change what `1.234` means in the rest.
    """
    types = [_STRING] * len(header)
    if table_kind(header) != "attempts":
        return types
    columns = zip(*(row for row in top if len(row) == len(header)), strict=True)
    for position, (name, cells) in enumerate(zip(header, map("".join, columns), strict=False)):
        if attempt_fields([name]) == {"repeat"} and cells.isdecimal():
            types[position] = pa.int64()
        elif attempt_fields([name]) & set(NUMERIC):
            if "," in cells:
                return [_STRING] * len(header)
            if not cells.strip("0123456789.eE+-"):
                types[position] = pa.float64()
    return types


def _by_blocks(
    body: Callable[[], Any], separator: str, guesses: list[list[Any]], quoted: bool
) -> list[Any]:
    """The columns, in the first types that fit them. None fit where a row is off."""
    names = [str(position) for position in range(len(guesses[0]))]
    for types in guesses:
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(
                body(),
                arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK),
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
            return list(table.columns)
    return []


def _by_rows(path: Path, lines: list[str], separator: str, width: int, first: int) -> Any:
    """Read row by row, so as to pass over what holds no data and to name any row that is off."""
    rows: list[list[str]] = []
    read = _closed_rows if '"' in "".join(lines) else _rows
    try:
        for row in read(lines, separator):
            if len(row) == width and row[0].strip():
                rows.append(row)
                continue
            remarks = ("#", "```") if len(row) == 1 else "# "  # `#7` may be a task.
            if not "".join(row).strip() or (len(row) < width and row[0].startswith(remarks)):
                rows.append([""] * width)
            elif len(row) < width or "".join(row[width:]).strip():
                cause = "be cut short" if len(row) < width else f"have an unquoted {separator!r}"
                raise csv.Error(f"{plural(len(row), 'cell')} under {width} headers. It may {cause}")
            else:
                rows.append(row[:width])
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quote is never closed")
        raise InputError(f"{path}, row {first + len(rows)}: {cause}.") from None
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width)
    cells[cells == ""] = None
    return cells.reshape(-1, width).T


def _closed_rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    """A stray quote does no harm within a line, but it must not swallow the lines that follow."""
    reader, start = _rows(lines, separator), 0
    for row in reader:
        if reader.line_num - start > 1 or lines[start].count('"') % 2:
            next(_rows(lines[start : reader.line_num], separator, strict=True))
        start = reader.line_num
        yield row
