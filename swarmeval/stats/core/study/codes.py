"""Number the systems, tasks and task sets of a table, whatever the order of its rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Codes

CONFLICT = -2


def codes(column: "pd.Series[Any]", names: Any = None) -> Codes:
    """Each value's position in `names`, or among the sorted values. It is -1 if it is missing."""
    if names is None and column.dtype == np.int64 and column.min() >= 0:
        return _renumbered(column.to_numpy())
    if column.dtype == object:
        column = column.astype("str")
    found, values = pd.factorize(column, sort=names is None)
    if names is None:
        return found
    position = {name: place for place, name in enumerate(names)}
    places = [position.get(value, -1) for value in values.tolist()]
    # A missing value has the code -1, which picks the -1 at the end.
    return np.array([*places, -1], np.intp)[found]


def combined_codes(table: pd.DataFrame, key: list[str]) -> tuple[Codes, Codes]:
    """Each row's position among the sorted values of the key, and a row that has each value."""
    return combine([codes(table[name]) for name in key], len(table))


def combine(columns: Iterable[Codes], n_rows: int) -> tuple[Codes, Codes]:
    """The same as `combined_codes`, from the codes of the key's columns."""
    combined = np.zeros(n_rows, np.intp)
    for column in columns:
        least = column.min(initial=0)  # A missing value is -1.
        combined *= column.max(initial=0) - least + 1
        combined += column
        combined -= least
        combined = _renumbered(combined)
    first = np.zeros(combined.max(initial=-1) + 1, np.intp)
    first[combined] = np.arange(n_rows)
    return combined, first


def _renumbered(numbers: Codes) -> Codes:
    """Each number's position among the sorted, distinct numbers. None is below 0."""
    if numbers.max(initial=0) > 4 * len(numbers):  # Too sparse for a table of counts.
        return pd.factorize(numbers, sort=True)[0]
    is_used = np.bincount(numbers) > 0
    if is_used.all():
        return numbers.copy()
    positions: Codes = np.cumsum(is_used) - 1
    return positions[numbers]


def task_key(table: pd.DataFrame, base: list[str], within: str | None = None) -> dict[str, Codes]:
    """The columns that identify a task, with their codes: those of `base` that the table has.

    If the same id appears in more than one scenario, the scenario is added to them. Only rows that
    agree on the column `within` are compared for that.
    """
    key = {name: codes(table[name]) for name in base if name in table}
    if "scenario" not in table:
        return key
    scenario = codes(table["scenario"])
    compared = list(key.values())
    if within:
        compared.append(codes(table[within]))
    owner, first = combine(compared, len(table))
    if (per_task(scenario, owner, len(first)) == CONFLICT).any():
        return {"scenario": scenario} | key
    return key


def task_set_codes(records: pd.DataFrame) -> tuple[Codes, Codes]:
    """Number the task sets of records. Two systems may give one set different scenarios."""
    key = task_key(records, ["task_set_id"], within="system")
    return combine(key.values(), len(records))


def per_task(values: Codes, task: Codes, n_tasks: int) -> Codes:
    """The one code that each task's rows have: -1 if they have none, `CONFLICT` if several."""
    found = np.full(n_tasks, -1)
    np.maximum.at(found, task, values)
    found[task[(values >= 0) & (values != found[task])]] = CONFLICT
    return found


def distinct_names(keys: pd.DataFrame, column: str) -> "pd.Index[str]":
    """A name for each row: its id, behind its scenario or task set where the id is ambiguous."""
    names: pd.Series[str] = keys[column]
    for prefix in ("scenario", "task_set_id"):
        if prefix in keys and prefix != column and not names.is_unique:
            names = (keys[prefix] + ": " + names).fillna(names)
    return pd.Index(names, dtype=str)
