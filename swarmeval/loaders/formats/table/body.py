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
from swarmeval.tables.left_out import LeftOut, add_left_out
from swarmeval.tables.notes import add_notes


def table_under(header: Sequence[str], columns: Any, first_row: int, source: str) -> pd.DataFrame:
    """The table, with its rows numbered as in a spreadsheet, and `attrs["left_out"]`.

    `columns` is a list of arrays, or one array of objects, which is quicker to wrap and to join.
    """
    frame, arrays = _named(header, columns, first_row)
    # Each check is slow, so a quick look at a few cells decides whether it is needed.
    suspects = _may_be_empty_or_header(frame.columns, arrays)
    if suspects.any():
        cells = frame[suspects].astype("str").fillna("").apply(lambda column: column.str.strip())
        empty = (cells == "").all(axis=1)
        is_header = ((cells == "") | (cells == cells.columns)).all(axis=1) & ~empty
        frame = frame.drop(cells.index[empty])
        frame = _without(frame, cells.index[is_header], source, "a repeated header")

    def row(position: int) -> list[Any]:
        at = frame.index[position] - first_row
        return [cells[at] for cells in arrays]

    if len(frame) and sum(not pd.isna(cell) for cell in row(-1)) == 1:
        frame = _without(frame, frame.index[note_rows(frame)], source, "a note under the table")
    if len(frame):
        ends = row(0), row(-1)
        labels = [cells[at] for cells in ends for at in _label_columns(tuple(frame.columns))]
        if any(map(summary_word, map(str, labels))):
            frame = _without_totals(frame, source)
    return frame


def leave_out(frame: pd.DataFrame, rows: Iterable[int], source: str, reason: str) -> pd.DataFrame:
    """Add rows, by their numbers, to what the table lists as left out."""
    entries = [LeftOut(source=source, place=f"row {row}", reason=reason) for row in rows]
    return add_left_out(frame, entries) if entries else frame


def leave_out_titles(
    frame: pd.DataFrame, above: Iterable[Sequence[Any]], source: str
) -> pd.DataFrame:
    """List the rows above the header, other than the empty ones."""
    filled = [number for number, row in enumerate(above, 1) if any(texts_of(row))]
    return leave_out(frame, filled, source, "above the header")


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


def _named(header: Sequence[str], columns: Any, first_row: int) -> tuple[pd.DataFrame, list[Any]]:
    """The columns that have a name or a value, as a table and as arrays."""
    names = [*header, *[""] * (len(columns) - len(header))]
    kept = [at for at, cells in enumerate(columns) if names[at] or not pd.isna(cells).all()]
    # An unnamed first column is a saved index, which may hold the tasks.
    labels = _column_index(tuple(names[at] or f"column_{at + 1}" for at in kept))
    index = pd.RangeIndex(first_row, first_row + len(columns[0]))
    arrays = [columns[at] for at in kept]
    if isinstance(columns, np.ndarray):
        grid = columns if len(kept) == len(columns) else columns[kept]
        return pd.DataFrame(grid.T, index, labels, dtype=grid.dtype, copy=False), arrays
    frame = pd.DataFrame(dict(enumerate(arrays)), index, copy=False)
    return frame.set_axis(labels, axis=1), arrays


def _may_be_empty_or_header(names: pd.Index, arrays: list[Any]) -> Any:
    """Judge by one column. Files that were joined end to end repeat their header."""
    for cells in arrays:
        if cells.dtype.kind in "if":
            return pd.isna(cells)  # A column of numbers cannot hold its header.
    first = arrays[0]
    return pd.isna(first) | (first == names[0]) | (first == " ")


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> pd.Index:
    """Made once for a folder of files with one header, and of objects, which iterate quickly."""
    return pd.Index(names, dtype=object)


@lru_cache(maxsize=64)
def _label_columns(names: tuple[str, ...]) -> list[int]:
    return label_columns(_column_index(names))
