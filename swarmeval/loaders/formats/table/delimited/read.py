"""CSV and TSV, in which no name is ever taken for a number.

Arrow reads a large, regular file. Python's `csv` reads any other row by row, which is slower, but
can pass over a comment and name a row that is wrong.
"""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from swarmeval.errors import InputError
from swarmeval.loaders.files import MOST_BYTES, check_shape
from swarmeval.loaders.formats.table.body import leave_out, leave_out_titles, table_under
from swarmeval.loaders.formats.table.delimited.large import read_with_arrow
from swarmeval.loaders.formats.table.delimited.layout import TOP_LINES, Layout, find_layout, rows_of
from swarmeval.loaders.formats.table.delimited.sample import others_with_decimal_commas, sample_of
from swarmeval.loaders.formats.table.delimited.survey import LARGE, survey
from swarmeval.loaders.formats.table.other_columns import with_decimal_points
from swarmeval.loaders.grid import Table, as_frame
from swarmeval.text import plural


def read_delimited(
    path: Path, start: bytes, known: Collection[str] = (), renames: Mapping[str, str] | None = None
) -> Table:
    """The table, indexed by row number. `known` are headers to look for, beside the usual ones.

    With `renames`, which is the `columns` option, the numbers of attempts may come back as numbers.
    """
    text = survey(path, start)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    lines = io.TextIOWrapper(text.open(), encoding="utf-8", newline="")
    layout = find_layout(path, list(islice(lines, TOP_LINES)), known)
    names = layout.header.names
    check_shape(path, text.lines, len(names))  # Even empty rows would fill every column.

    first_row = layout.header.last + 2
    comments: list[int] = []
    is_large, may_have_commas = text.size > LARGE, layout.may_have_decimal_commas()
    sample = None
    if renames is not None and (is_large or may_have_commas):
        sample = sample_of(layout, renames)
    columns = read_with_arrow(text, layout, sample) if is_large else None
    if columns is None:
        columns, comments = _read_by_row(path, [*layout.sample, *lines], layout, first_row)

    source = str(path)
    table = table_under(names, columns, first_row, source)
    table = leave_out_titles(table, layout.titles, source)
    table = leave_out(table, comments, source, "a comment")
    if may_have_commas:
        table.attrs["separator"] = layout.separator
    for header in others_with_decimal_commas(sample) if sample else ():
        if header in table.columns:
            table = as_frame(table)
            table[header] = with_decimal_points(table[header])
    return table


def _read_by_row(
    path: Path, lines: list[str], layout: Layout, first_row: int
) -> tuple[Any, list[int]]:
    """The columns as one array, and the numbers of the comment rows, which are left empty."""
    separator, width = layout.separator, len(layout.header.names)
    read = _rows_with_closed_quotes if '"' in "".join(lines) else rows_of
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
    reader, start = rows_of(lines, separator), 0
    for row in reader:
        if reader.line_num - start > 1 or lines[start].count('"') % 2:
            next(rows_of(lines[start : reader.line_num], separator, strict=True))  # It may raise.
        start = reader.line_num
        yield row
