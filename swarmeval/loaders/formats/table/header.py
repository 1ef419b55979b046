"""Find the table in a grid of cells: under any title, and without empty rows or totals."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.loaders.formats.table.summary_rows import SUMMARIES, without_notes, without_totals
from swarmeval.tables.attempts import NUMERIC
from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import RECORD_MARKS, attempt_fields, plain
from swarmeval.tables.numbers import BLANKS, FLAGS

#: The column names must be among this many first rows.
TOP_ROWS = 50


class Header(NamedTuple):
    position: int
    #: The known names in the row, whether it spans the table, and its cells. More is better.
    fit: tuple[int, bool, int]


def find_header(rows: Sequence[Sequence[Any]], known: Iterable[str] = ()) -> Header:
    """The first of the rows with the most known names, or else the first that spans the table."""
    wanted = set(map(plain, (*known, *RECORD_MARKS)))
    filled = [list(filter(None, _texts(row))) for row in rows]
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


def whole_header(rows: Sequence[Sequence[Any]], position: int) -> tuple[list[str], int]:
    """The names of the columns, and the position of the last row that they take.

    A pivot table has its systems in one row and their fields in another: `swarm` and `cost` then
    make `swarm_cost`. Under those, pandas gives the names of the index a row of their own.
    """
    names = _texts(rows[position])
    if all(names) and len(set(names)) == len(names):
        return names, position
    for last in range(max(position, 1), min(position + 2, len(rows))):
        pairs = list(zip_longest(_texts(rows[last - 1]), _texts(rows[last]), fillvalue=""))
        upper, lower = [top for top, _ in pairs], [bottom for _, bottom in pairs]
        for n in range(1, len(upper)):  # A cell that is merged across names each of its columns.
            upper[n] = upper[n] or upper[n - 1]
        if joined := _joined(upper, lower) or _joined(lower, upper):
            index = _texts(rows[last + 1]) if last + 1 < len(rows) else []
            if any(index) and not any(index[min(joined) :]):
                pairs[: min(joined)] = [("", name) for name in (index + lower)[: min(joined)]]
                last += 1
            return [joined.get(n, bottom or top) for n, (top, bottom) in enumerate(pairs)], last
    return names, position


def _joined(systems: list[str], fields: list[str]) -> dict[int, str]:
    """The names of the columns that have a system and a field, if several systems share a field."""
    numeric = [n for n, field in enumerate(fields) if attempt_fields([field]) & set(NUMERIC)]
    words = [systems[n].lower() for n in numeric]
    if len({fields[n] for n in numeric}) == len(numeric) or any(
        word in FLAGS or word in BLANKS or not any(map(str.isalpha, word)) for word in words
    ):
        return {}
    ours = {systems[n] for n in numeric}
    return {n: f"{s}_{fields[n]}" for n, s in enumerate(systems) if s in ours and fields[n]}


def _texts(row: Sequence[Any]) -> list[str]:
    return [(cell_text(cell) or "").strip() for cell in row]


def under_header(header: Sequence[str], columns: Any, first_row: int) -> pd.DataFrame:
    """Name the columns, and number the rows as a spreadsheet does.

    `columns` is a list of arrays, or one array of objects, which is quicker to wrap and to join.
    """
    names = [*header, *[""] * (len(columns) - len(header))]
    # An unnamed first column is a saved index, which may hold the tasks.
    kept = {n: cells for n, cells in enumerate(columns) if names[n] or not pd.isna(cells).all()}
    index = pd.RangeIndex(first_row, first_row + len(columns[0]))
    labels = _column_index(tuple(names[n] or f"column_{n + 1}" for n in kept))
    if isinstance(columns, np.ndarray):
        grid = columns if len(kept) == len(columns) else columns[list(kept)]
        frame = pd.DataFrame(grid.T, index, labels, dtype=grid.dtype, copy=False)
    else:
        frame = pd.DataFrame(kept, index, copy=False).set_axis(labels, axis=1)

    # Files joined end to end repeat their header. A column of numbers has no such cell.
    position = min(kept, key=lambda n: (kept[n].dtype.kind not in "if", n))
    first, suspect = kept[position], pd.isna(kept[position])
    if first.dtype.kind not in "if":
        suspect = suspect | (first == names[position]) | (first == " ")
    last = [cells[-1] for cells in kept.values()] if len(index) else []
    if suspect.any():
        text = frame[suspect].astype("str").fillna("").apply(lambda column: column.str.strip())
        frame = frame.drop(text.index[((text == "") | (text == text.columns)).all(axis=1)])
        last = frame.iloc[-1:].to_numpy().ravel().tolist()
    if len(last) - sum(map(pd.isna, last)) == 1:
        frame = without_notes(frame)
        last = frame.iloc[-1:].to_numpy().ravel().tolist()
    ends = [*last[:2], *(cells[0] for cells in list(kept.values())[:2])] if last else []
    return frame if SUMMARIES.isdisjoint(map(plain, ends)) else without_totals(frame)


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> pd.Index:
    """Made once for a folder of files with one header, and of objects, which iterate quickly."""
    return pd.Index(names, dtype=object)
