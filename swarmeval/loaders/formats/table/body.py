"""Make a table from the cells under a header, and list each row that holds no result."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.loaders.formats.table.header import texts_of
from swarmeval.loaders.formats.table.summary_rows import (
    label_columns,
    note_rows,
    summary_word,
    total_rows,
)
from swarmeval.loaders.grid import Grid, Table, as_frame
from swarmeval.tables.left_out import LeftOut, T, add_left_out
from swarmeval.tables.notes import add_notes


def table_under(header: Sequence[str], columns: Any, first_row: int, source: str) -> Table:
    """The table, with its rows numbered as in a spreadsheet, and `attrs["left_out"]`.

    `columns` is a list of arrays, or one array of objects, which is quicker to wrap and to join.
    """
    table, arrays = _named(header, columns, first_row)
    # Each check is slow, so a quick look at a few cells decides whether it is needed.
    suspects = _may_be_empty_or_header(table.columns[0], arrays)
    if suspects.any():
        table = _without_empty_rows_and_headers(as_frame(table), suspects, source)

    def row(position: int) -> list[Any]:
        at = table.index[position] - first_row
        return [cells[at] for cells in arrays]

    if len(table) and sum(not pd.isna(cell) for cell in row(-1)) == 1:
        frame = as_frame(table)
        table = _without(frame, frame.index[note_rows(frame)], source, "a note under the table")
    if len(table):
        ends = row(0), row(-1)
        labels = [cells[at] for cells in ends for at in _label_columns(tuple(table.columns))]
        if any(map(summary_word, map(str, labels))):
            table = _without_totals(as_frame(table), source)
    return table


def leave_out(table: T, rows: Iterable[int], source: str, reason: str) -> T:
    """Add rows, by their numbers, to what the table lists as left out."""
    entries = [LeftOut(source=source, place=f"row {row}", reason=reason) for row in rows]
    return add_left_out(table, entries) if entries else table


def leave_out_titles(table: Table, above: Iterable[Sequence[Any]], source: str) -> Table:
    """List the rows above the header, other than the empty ones."""
    filled = [number for number, row in enumerate(above, 1) if any(texts_of(row))]
    return leave_out(table, filled, source, "above the header")


def _without_empty_rows_and_headers(
    frame: pd.DataFrame, suspects: Any, source: str
) -> pd.DataFrame:
    cells = frame[suspects].astype("str").fillna("").apply(lambda column: column.str.strip())
    empty = (cells == "").all(axis=1)
    is_header = ((cells == "") | (cells == cells.columns)).all(axis=1) & ~empty
    frame = frame.drop(cells.index[empty])
    return _without(frame, cells.index[is_header], source, "a repeated header")


def _without(frame: pd.DataFrame, rows: pd.Index, source: str, reason: str) -> pd.DataFrame:
    return leave_out(frame.drop(rows), rows, source, reason)


def _without_totals(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    totals, doubtful = total_rows(frame)
    notes = [
        f"{source}, row {row} is read as a result, though it may be a "
        "total of other rows. If it is one, delete it."
        for row in frame.index[doubtful]
    ]
    frame = _without(frame, frame.index[totals], source, "a total of other rows")
    return add_notes(frame, notes) if notes else frame


def _named(header: Sequence[str], columns: Any, first_row: int) -> tuple[Table, list[Any]]:
    """The columns that have a name or a value, as a table and as arrays."""
    names = [*header, *[""] * (len(columns) - len(header))]
    kept = [at for at, cells in enumerate(columns) if names[at] or not pd.isna(cells).all()]
    # An unnamed first column is a saved index, which may hold the tasks.
    labels = tuple(names[at] or f"column_{at + 1}" for at in kept)
    index = range(first_row, first_row + len(columns[0]))
    arrays = [columns[at] for at in kept]
    if isinstance(columns, np.ndarray):
        grid = columns if len(kept) == len(columns) else columns[kept]
        return Grid(grid.T, labels, index), arrays
    frame = pd.DataFrame(dict(enumerate(arrays)), index, copy=False)
    frame.columns = pd.Index(labels, dtype=object)
    return frame, arrays


def _may_be_empty_or_header(first_name: str, arrays: list[Any]) -> Any:
    """Judge by one column. Files that were joined end to end repeat their header."""
    for cells in arrays:
        if cells.dtype.kind in "if":
            return pd.isna(cells)  # A column of numbers cannot hold its header.
    first = arrays[0]
    return pd.isna(first) | (first == first_name) | (first == " ")


@lru_cache(maxsize=64)
def _label_columns(names: tuple[str, ...]) -> list[int]:
    """Found once for a folder of files with one header."""
    return label_columns(pd.Index(names, dtype=object))
