"""Read a large, regular CSV or TSV file with Arrow, which parses the numbers that are plain."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from swarmeval.loaders.formats.table.delimited.layout import Layout
from swarmeval.loaders.formats.table.delimited.sample import Column, Sample
from swarmeval.loaders.formats.table.delimited.survey import Text
from swarmeval.tables.columns import NUMERIC
from swarmeval.tables.numbers import USUAL_BLANKS

_PANDAS_TEXT: Any = pd.api.types.pandas_dtype("str")
_TEXT = pa.large_string()
#: Smaller blocks pass from core to core more often, which takes longer than it saves.
_BLOCK = 2**22


def read_with_arrow(text: Text, layout: Layout, sample: Sample | None) -> list[Any] | None:
    """The columns, or None if Arrow fails or might have misread a quote."""
    quotes = text.quotes - "".join(layout.head).count('"')
    if quotes % 2:  # Arrow passes over an unclosed quote.
        return None
    table = _with_numbers(text, layout, sample, quotes > 0) if sample else None
    if table is None:
        table = _read(text, layout, [_TEXT] * len(layout.header.names), quotes > 0)
    if table is None:
        return None
    # A cell of several lines may be the rows between two stray quotes.
    if quotes and len(table) != text.lines - len(layout.head):
        return None

    columns = table.columns
    for at, column in enumerate(columns):
        if text.has_spaces and _has_cell_starting_with(column, " "):
            # Python's `csv` skips the spaces after a separator, and Arrow keeps them.
            columns[at] = _empty_as_null(pc.ascii_ltrim(column, " "))
            if quotes and _has_space_beside_quote(columns[at], text, layout):
                return None
    return [_for_pandas(column) for column in columns]


def _has_cell_starting_with(column: Any, start: str) -> bool:
    return column.type == _TEXT and bool(pc.any(pc.starts_with(column, start)).as_py())


def _has_space_beside_quote(trimmed: Any, text: Text, layout: Layout) -> bool:
    """Arrow keeps a quote that follows a space. And a space inside quotes is part of the cell."""
    if _has_cell_starting_with(trimmed, '"'):
        return True
    with text.open() as file:
        content = file.read()
    return any(f'{before}" '.encode() in content for before in (layout.separator, "\n", "\r"))


def _for_pandas(column: Any) -> Any:
    return _PANDAS_TEXT.__from_arrow__(column) if column.type == _TEXT else column.to_numpy()


def _empty_as_null(column: Any) -> Any:
    if column.type != _TEXT or pc.min(pc.binary_length(column)).as_py():
        return column
    return pc.if_else(pc.equal(column, ""), None, column)


def _with_numbers(text: Text, layout: Layout, sample: Sample, quoted: bool) -> Any:
    """The table with numbers in those of our columns that start with plain ones, or None."""
    mark = sample.decimal_mark
    fields = [column.field for column in sample.columns]
    types = [_likely_type(column, mark) for column in sample.columns]
    table = _read(text, layout, types, quoted, mark or ".")
    if table is None or _has_marks_in_text(table, sample, layout):
        return None
    if "repeat" in fields and table.column(fields.index("repeat")).null_count:
        return None  # A try may be called `NA`.
    return table


def _likely_type(column: Column, mark: str) -> Any:
    """A column's type, from the characters of its first cells."""
    field, characters = column.field, "".join(column.cells)
    if field == "repeat" and characters.isdecimal():
        return pa.int64()
    if field in NUMERIC and not characters.strip(f"0123456789eE+-{mark}"):
        return pa.float64() if mark else pa.int64()
    return _TEXT


def _has_marks_in_text(table: Any, sample: Sample, layout: Layout) -> bool:
    """Whether a number such as `1,234 $` is still text.

    All the columns of numbers must then be text, since together they show what the mark means.
    """
    expects_commas = layout.may_have_decimal_commas()
    marks = ",." if expects_commas else ","
    for start, column in zip(sample.columns, table.columns, strict=True):
        if start.field not in NUMERIC or column.type != _TEXT:
            continue
        if not expects_commas and "".join(start.cells).isalpha():  # Words such as `yes`.
            continue
        texts = "".join(column.unique().drop_null().to_pylist())
        if any(mark in texts for mark in marks):
            return True
    return False


def _read(text: Text, layout: Layout, types: list[Any], quoted: bool, mark: str = ".") -> Any:
    """The table, or None if a cell does not have its column's type or a row has another length."""
    names = [str(position) for position in range(len(types))]
    # Arrow has one list of blanks for all columns, and a system may be called `NA`.
    has_numbers = any(each != _TEXT for each in types)
    try:
        table = arrow_csv.read_csv(
            text.open(len("".join(layout.head).encode())),
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                decimal_point=mark,
                null_values=list(USUAL_BLANKS) if has_numbers else [""],
                strings_can_be_null=not has_numbers,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return pa.table(list(map(_empty_as_null, table.columns)), names) if has_numbers else table
