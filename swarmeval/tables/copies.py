"""Rows that claim to be the same attempt: a copy is left out, and a conflict is an error."""

from typing import Any

import numpy as np
import pandas as pd

from swarmeval.caller import column_option, option
from swarmeval.errors import InputError
from swarmeval.tables.cells import Place, as_text
from swarmeval.tables.columns import ROW_ORDER, SETTING, describes
from swarmeval.tables.keys import row_codes
from swarmeval.tables.left_out import LeftOut, add_left_out
from swarmeval.text import listing

#: The most conflicts that one error spells out.
_SHOWN = 3


def without_copies(attempts: pd.DataFrame, codes: Any, place: Place) -> pd.DataFrame:
    """The table with one row for each attempt. `codes` are equal for rows of the same attempt."""
    shared = np.flatnonzero(pd.Index(codes).duplicated(keep=False))
    rows = attempts.iloc[shared].apply(_hashable)
    is_copy = pd.Index(row_codes(rows)).duplicated()
    _refuse_conflicts(rows[~is_copy], codes[shared[~is_copy]], place)
    entries = [_entry(place(label)) for label in rows.index[is_copy]]
    kept = np.delete(np.arange(len(attempts)), shared[is_copy])
    return add_left_out(attempts.iloc[kept], entries)


def _entry(location: str) -> LeftOut:
    """`location` is a source and a place in it, as in `results.csv, row 14`."""
    source, row, number = location.rpartition(", row ")
    if row:
        place = f"row {number}"
    else:
        source, _, place = location.partition(", ")
    return LeftOut(source=source, place=place, reason="an exact copy of another row")


def _hashable(column: pd.Series) -> pd.Series:
    return as_text(column) if column.dtype == object else column


def _refuse_conflicts(rows: pd.DataFrame, codes: Any, place: Place) -> None:
    conflicts = np.flatnonzero(pd.Index(codes).duplicated())
    if not len(conflicts):
        return
    lines = []
    for later in conflicts[:_SHOWN]:
        earlier = int(np.argmax(codes == codes[later]))
        pair = rows.iloc[[earlier, later]]
        system, task = pair["system"].iloc[0], pair["task_id"].iloc[0]
        differing = pair.columns[pair.nunique(dropna=False) > 1]
        lines.append(
            f"{place(pair.index[1])}: {system!r} already has this attempt at task {task!r} "
            f"({place(pair.index[0])}), with another {listing(differing, most=3)}."
        )
    if len(conflicts) > _SHOWN:
        lines.append(f"… and {len(conflicts) - _SHOWN:,} more.")
    raise InputError("\n".join([*lines, _advice(_telling_columns(rows, codes))]))


def _telling_columns(rows: pd.DataFrame, codes: Any) -> list[str]:
    """The columns that together tell apart all the rows of each attempt. There may be none."""
    values = {name: row_codes(rows[[name]]) for name in rows if describes(name) != "outcome"}
    chosen = []
    # A setting has few values. A measure, such as a time, has many and so comes last.
    for name in sorted(values, key=lambda name: len(pd.unique(values[name]))):
        finer = row_codes(pd.DataFrame({"attempt": codes, "value": values[name]}))
        if len(pd.unique(finer)) > len(pd.unique(codes)):
            chosen.append(str(name))
            codes = finer
    return chosen if pd.Index(codes).is_unique else []


def _advice(telling: list[str]) -> str:
    repeats = (
        "If the rows are repeats, number them in a `repeat` column, or pass "
        f"{column_option(ROW_ORDER, 'repeat')}."
    )
    if not telling:
        return (
            f"{repeats} Give different systems different names, as with NAME=PATH, and different "
            "benchmarks a task_set_id column."
        )
    return (
        f"The rows differ in {listing(telling)}. If that describes the system, pass "
        f"{option('columns', dict.fromkeys(telling, SETTING))}. If a column names the "
        f"benchmark or the task, map it to 'task_set_id' or 'task_id'. {repeats}"
    )
