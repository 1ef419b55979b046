"""CSV and TSV, in which no name is ever taken for a number.

Arrow reads a large, regular file. Python's `csv` reads any other row by row, which is slower, but
can pass over a comment and name a row that is wrong.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from swarmeval.errors import InputError
from swarmeval.loaders.files import HEAD_BYTES, MOST_BYTES, UnrelatedError, check_shape, read_utf8
from swarmeval.loaders.formats.table.body import leave_out, leave_out_titles, table_under
from swarmeval.loaders.formats.table.header import Header, find_header, whole_header
from swarmeval.loaders.grid import Table
from swarmeval.tables.columns import TOP_ROWS, attempt_fields, holds_numbers, table_kind
from swarmeval.tables.numbers import shows_its_decimal_mark
from swarmeval.text import plural

_SEPARATORS = ",;\t|"
_PANDAS_TEXT: Any = pd.api.types.pandas_dtype("str")
_ARROW_TEXT = pa.large_string()
_ARROW_BLOCK = 2**21
#: Below this size, Arrow's reader takes longer to start than it saves.
_LARGE = 2**15
#: So many bytes stay in the processor's cache between one count and the next.
_SURVEY_BLOCK = 2**18
#: The lines that show a file's layout. A row may take several lines.
_TOP_LINES = 4 * TOP_ROWS


class _Text(NamedTuple):
    """A file in UTF-8, and what one pass over it shows."""

    #: The path of a large ASCII file, which is never held whole; or else the content.
    source: Path | bytes
    size: int
    lines: int
    quotes: int


class _Layout(NamedTuple):
    """What a file's first lines show."""

    separator: str
    header: Header
    #: The rows above the header.
    titles: list[list[str]]
    #: The lines down to the end of the header, and the first lines under it.
    head: list[str]
    sample: list[str]


def read_delimited(path: Path, start: bytes, known: Collection[str] = ()) -> Table:
    """The table, indexed by row number. `known` are headers to look for, beside the usual ones."""
    text = _survey(path, read_utf8(path, start) if len(start) < HEAD_BYTES else None)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    lines = io.TextIOWrapper(_open(text.source), encoding="utf-8", newline="")
    layout = _find_layout(path, list(islice(lines, _TOP_LINES)), known)
    names = layout.header.names
    check_shape(path, text.lines, len(names))  # Even empty rows would fill every column.

    first_row = layout.header.last + 2
    comments: list[int] = []
    columns = _read_with_arrow(text, layout, as_text=bool(known)) if text.size > _LARGE else None
    if columns is None:
        columns, comments = _read_by_row(path, [*layout.sample, *lines], layout, first_row)

    source = str(path)
    table = table_under(names, columns, first_row, source)
    table = leave_out_titles(table, layout.titles, source)
    table = leave_out(table, comments, source, "a comment")
    if _may_have_decimal_commas(layout):
        table.attrs["separator"] = layout.separator
    return table


def _survey(path: Path, content: bytes | None = None) -> _Text:
    """Count a file's lines and quotes. `content` is the whole file, if it was read already."""
    if content is None and not _ARROW_BLOCK < path.stat().st_size <= MOST_BYTES:
        content = read_utf8(path)
    source = path if content is None else content
    size = lines = quotes = 0
    last_line_is_open = False
    with _open(source) as file:
        while block := file.read(_SURVEY_BLOCK):
            codes = np.frombuffer(block, np.int8)
            if content is None and codes.min() <= 0:  # Past ASCII, or the zeros of UTF-16.
                return _survey(path, read_utf8(path))
            size += len(block)
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            if b'"' in block:
                quotes += block.count(b'"')
            last_line_is_open = block[-1] not in b"\r\n"
    return _Text(source, size, lines + int(last_line_is_open), quotes)


def _open(source: Path | bytes, start: int = 0) -> Any:
    file: Any
    if isinstance(source, Path):
        file = pa.OSFile(bytes(source))
    elif len(source) > _LARGE:
        file = pa.BufferReader(source)
    else:
        file = io.BytesIO(source)
    file.seek(start)
    return file


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(lines: list[str], separator: str, count: int) -> list[list[str]]:
    return list(islice(_rows(lines, separator), count))


def _find_layout(path: Path, lines: list[str], known: Collection[str]) -> _Layout:
    separator, position = _find_separator(path, lines, known)
    header = whole_header(_first_rows(lines, separator, position + 3), position)
    reader = _rows(lines, separator)
    rows = list(islice(reader, header.last + 1))
    end = reader.line_num
    return _Layout(separator, header, rows[: header.first], lines[:end], lines[end:])


def _find_separator(path: Path, lines: list[str], known: Collection[str]) -> tuple[str, int]:
    """The separator, and the position of the header among the rows."""
    for separator in _SEPARATORS:  # Most files start with a header that we know.
        rows = _first_rows(lines, separator, 2)
        if rows and table_kind(rows[0]) and len(rows[-1]) == len(rows[0]):
            return separator, 0
    positions, fits = {}, {}
    for separator in _SEPARATORS:
        if any(separator in line for line in lines):
            rows = _first_rows(lines, separator, TOP_ROWS)
            positions[separator], fits[separator] = find_header(rows, known)
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or not fits[best].cells or "\0" in lines[0]:
        raise UnrelatedError(f"{path} is not a table: it has no row of column names.")
    return best, positions[best]


def _may_have_decimal_commas(layout: _Layout) -> bool:
    if layout.separator == ";":
        return True
    # Between commas, such a number needs quotes.
    pattern = r'"[^",\n]*\d,\d' if layout.separator == "," else r",(?<=\d,)\d"
    return re.search(pattern, "".join(layout.sample)) is not None


def _read_with_arrow(text: _Text, layout: _Layout, as_text: bool) -> list[Any] | None:
    """The columns, or None if Arrow fails or might have misread a quote."""
    head = "".join(layout.head)
    offset = len(head.encode())
    quotes = text.quotes - head.count('"')
    # Arrow passes over an unclosed quote, and keeps a quote that follows a space.
    if quotes % 2:
        return None
    if quotes and f'{layout.separator} "'.encode() in _open(text.source, offset).read():
        return None

    table = None
    mark = None if as_text else _decimal_mark(layout)
    if mark is not None:
        types = _likely_types(layout, mark)
        table = _arrow_table(_open(text.source, offset), layout, types, quotes > 0, mark)
    if table is None or _has_marks_in_text(table, layout):
        all_text = [_ARROW_TEXT] * len(layout.header.names)
        table = _arrow_table(_open(text.source, offset), layout, all_text, quotes > 0)
    # A cell of several lines may be the rows between two stray quotes.
    if table is None or (quotes and len(table) != text.lines - len(layout.head)):
        return None
    return [
        _PANDAS_TEXT.__from_arrow__(column) if column.type == _ARROW_TEXT else column.to_numpy()
        for column in table.columns
    ]


def _sample_columns(layout: _Layout) -> list[tuple[str, tuple[str, ...]]]:
    """Each column's name and first cells."""
    names = layout.header.names
    rows = [row for row in _rows(layout.sample, layout.separator) if len(row) == len(names)]
    return [(name, tuple(row[at] for row in rows)) for at, name in enumerate(names)]


def _decimal_mark(layout: _Layout) -> str | None:
    """The decimal mark of a table of attempts, if its first rows leave no doubt of it.

    It is empty if they have only whole numbers where either mark may follow.
    """
    if table_kind(layout.header.names) != "attempts":
        return None
    numbers = [
        cell for name, cells in _sample_columns(layout) if holds_numbers(name) for cell in cells
    ]
    characters = "".join(numbers)
    if "," not in characters and layout.separator != ";":
        return "."
    marks = {",", "."}.intersection(characters)
    if not marks:
        return ""
    if len(marks) == 1 and any(map(shows_its_decimal_mark, numbers)):
        return marks.pop()
    return None


def _likely_types(layout: _Layout, mark: str) -> list[Any]:
    """Numbers for our number columns that start with plain ones, and text for all others."""
    types = []
    for name, cells in _sample_columns(layout):
        characters = "".join(cells)
        if attempt_fields([name]) == {"repeat"} and characters.isdecimal():
            types.append(pa.int64())
        elif holds_numbers(name) and not characters.strip(f"0123456789eE+-{mark}"):
            types.append(pa.float64() if mark else pa.int64())
        else:
            types.append(_ARROW_TEXT)
    return types


def _has_marks_in_text(table: Any, layout: _Layout) -> bool:
    """Whether a number such as `1,234 $` is still text, in a file that may have decimal commas.

    All the columns of numbers must then be text, since together they show what the mark means.
    """
    if not _may_have_decimal_commas(layout):
        return False
    for name, column in zip(layout.header.names, table.columns, strict=True):
        if holds_numbers(name) and column.type == _ARROW_TEXT:
            texts = "".join(column.unique().drop_null().to_pylist())
            if "," in texts or "." in texts:
                return True
    return False


def _arrow_table(
    file: Any, layout: _Layout, types: list[Any], quoted: bool, mark: str = "."
) -> Any:
    """The table, or None if a cell does not have its column's type or a row has another length."""
    names = [str(position) for position in range(len(types))]
    try:
        return arrow_csv.read_csv(
            file,
            arrow_csv.ReadOptions(column_names=names, block_size=_ARROW_BLOCK),
            arrow_csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                decimal_point=mark or ".",
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _read_by_row(
    path: Path, lines: list[str], layout: _Layout, first_row: int
) -> tuple[Any, list[int]]:
    """The columns as one array, and the numbers of the comment rows, which are left empty."""
    separator, width = layout.separator, len(layout.header.names)
    read = _rows_with_closed_quotes if '"' in "".join(lines) else _rows
    rows: list[list[str]] = []
    comments = []
    try:
        for row in read(lines, separator):
            if len(row) == width and row[0].strip():
                rows.append(row)
            elif not "".join(row).strip():
                rows.append([""] * width)
            elif _is_comment(row, width):
                comments.append(first_row + len(rows))
                rows.append([""] * width)
            else:
                rows.append(_cut_to_width(row, width, separator))
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quote is never closed")
        raise InputError(f"{path}, row {first_row + len(rows)}: {cause}.") from None
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width)
    if not all(map(all, rows)):
        cells[cells == ""] = None
    return cells.reshape(-1, width).T, comments


def _is_comment(row: list[str], width: int) -> bool:
    if len(row) >= width:
        return False
    # Beside other cells, `#7` may be a task.
    return row[0].startswith(("#", "```") if len(row) == 1 else "# ")


def _cut_to_width(row: list[str], width: int, separator: str) -> list[str]:
    """The row without empty cells past the last header. Any other difference is an error."""
    if len(row) < width:
        cause = "be cut short"
    elif "".join(row[width:]).strip():
        cause = f"have an unquoted {separator!r}"
    else:
        return row[:width]
    raise csv.Error(f"{plural(len(row), 'cell')} under {width} headers. It may {cause}")


def _rows_with_closed_quotes(lines: list[str], separator: str) -> Iterator[list[str]]:
    """A stray quote does no harm within a line, but it must not swallow the lines that follow."""
    reader, start = _rows(lines, separator), 0
    for row in reader:
        if reader.line_num - start > 1 or lines[start].count('"') % 2:
            next(_rows(lines[start : reader.line_num], separator, strict=True))  # It may raise.
        start = reader.line_num
        yield row
