"""Find the table in a grid of cells: under any title, and without empty rows or totals."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats
from swarmeval.tables.cells import as_text, cell_text
from swarmeval.tables.columns import RECORD_MARKS, attempt_fields, plain
from swarmeval.tables.numbers import written_numbers

#: The column names must be among this many first rows.
TOP_ROWS = 50
TOTALS = {"total", "totals", "sum", "mean", "average", "avg", "overall", "合计", "总计", "平均"}


class Header(NamedTuple):
    position: int
    #: The known names in the row, whether it spans the table, and its cells. More is better.
    fit: tuple[int, bool, int]


def find_header(rows: Sequence[Sequence[Any]], known: Iterable[str] = ()) -> Header:
    """The first of the rows with the most known names, or else the first that spans the table."""
    wanted = set(map(plain, (*known, *RECORD_MARKS)))
    filled = [[text for cell in row if (text := (cell_text(cell) or "").strip())] for row in rows]
    widest = max(map(len, filled), default=0)

    def fit(position: int) -> tuple[int, bool]:
        names = {plain(text) for text in set(filled[position]) if len(text) < 100}
        fields = attempt_fields(names - wanted) | (names & wanted)
        # One name alone may be a value, such as `pass`, unless it names the tasks.
        telling = len(fields) > 1 or "task_id" in fields or fields & wanted
        return len(fields) if telling else 0, len(filled[position]) >= widest - 1

    position = max((n for n, row in enumerate(filled) if len(row) > 1), key=fit, default=None)
    if position is None:
        return Header(0, (0, False, 0))
    return Header(position, (*fit(position), len(filled[position])))


def under_header(header: Sequence[Any], columns: Sequence[Any], first_row: int) -> pd.DataFrame:
    """Name the columns, and number the rows as a spreadsheet does."""
    names = [(cell_text(cell) or "").strip() for cell in header]
    names += [""] * (len(columns) - len(names))
    # An unnamed first column is a saved index, which may hold the tasks of a wide table.
    kept = {n: cells for n, cells in enumerate(columns) if names[n] or not pd.isna(cells).all()}
    index = pd.RangeIndex(first_row, first_row + len(columns[0]))
    frame = pd.DataFrame(kept, index=index, copy=False)
    frame.columns = _column_index(tuple(names[n] or f"column_{n + 1}" for n in kept))

    # Files joined end to end repeat their header. A column of numbers has no such cell.
    position = min(kept, key=lambda n: (kept[n].dtype.kind not in "if", n))
    first, suspect = kept[position], pd.isna(kept[position])
    if first.dtype.kind not in "if":
        suspect = suspect | first.isin([names[position], " "])
    if suspect.any():
        text = frame[suspect].astype("str").fillna("").apply(lambda column: column.str.strip())
        frame = frame.drop(text.index[((text == "") | (text == text.columns)).all(axis=1)])
        return _without_totals(frame, [column.array for _, column in frame.iloc[:, :2].items()])
    return _without_totals(frame, list(kept.values())[:2])


def _without_totals(frame: pd.DataFrame, first_columns: Sequence[Any]) -> pd.DataFrame:
    """Drop last rows such as `Total` or `Mean`, if they hold a sum or mean of the rows above."""
    end = len(frame)
    while end > 1 and any(plain(cells[end - 1]) in TOTALS for cells in first_columns):
        end -= 1
    # A task may be called `mean` too, and one of its numbers may be near the mean by chance.
    votes = sum(_is_total(column, end) for _, column in frame.items()) if end < len(frame) else 0
    return frame.iloc[:end] if votes > 0 else frame


def rough_numbers(column: pd.Series) -> Floats:
    """Unchecked numbers, good enough to recognise a sum or a mean."""
    cells = as_text(column).fillna("")
    return written_numbers(cells, "", ".,", 1, flags=True)["number"].to_numpy(float)


def _is_total(column: pd.Series, row: int) -> int:
    """1 if the row's number sums up those above it, −1 if it does not, and 0 if it cannot tell."""
    numbers = rough_numbers(column)
    above, last = numbers[:row][~np.isnan(numbers[:row])], numbers[row]
    if np.isnan(last) or len(set(above)) < 2:
        return 0
    totals = np.array([above.sum(), above.mean(), 100 * above.mean()])
    if np.isclose(last, totals, rtol=0.02, atol=0).any() or last in totals.round(2):
        return int(last not in (0, 1))
    return -1


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> pd.Index:
    """Made once for a folder of files with one header, and of objects, which iterate quickly."""
    return pd.Index(names, dtype=object)
