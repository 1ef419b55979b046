"""Number a table's rows so that equal rows have equal numbers."""

from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmeval.contracts.attempts import TASK_KEY

#: From this many rows, threads save more time than they take to start.
_MANY = 100_000


class Coded(NamedTuple):
    """A column as whole numbers from 0 to below `span`."""

    codes: Any
    span: int
    #: The distinct values, for a column of text.
    texts: Any = None


def row_codes(frame: pd.DataFrame) -> Any:
    """A whole number for each row, the same for equal rows."""
    return combined(coded(dict(frame.items())).values())


def coded(columns: Mapping[Any, pd.Series]) -> dict[Hashable, Coded]:
    """Each column's codes. In a long table, the columns of text share the processor's cores."""
    texts = [name for name, each in columns.items() if len(each) >= _MANY and each.dtype == "str"]
    if len(texts) < 2:
        return {name: _coded(column) for name, column in columns.items()}
    with ThreadPoolExecutor() as pool:
        started = {name: pool.submit(_coded, columns[name]) for name in texts[1:]}
        done = {name: _coded(columns[name]) for name in columns if name not in started}
    return {name: done.get(name) or started[name].result() for name in columns}


def combined(columns: Iterable[Coded]) -> Any:
    """One code for each combination of the columns' codes."""
    first, *others = columns
    codes, size = first.codes.astype(np.int64), first.span
    for column in others:
        if size * column.span >= 2**63:  # Number the codes afresh, or they would overflow.
            codes, size = pd.factorize(codes)[0], len(codes)
        codes *= column.span
        codes += column.codes
        size *= column.span
    return codes


def has_repeats(codes: Any) -> bool:
    """Whether any code comes twice."""
    size = codes.max(initial=0) + 1
    if size > 64 * len(codes):  # A flag for every possible code would take too much memory.
        return not np.diff(np.sort(codes)).all()
    seen = np.zeros(size, dtype=bool)
    seen[codes] = True
    return bool(np.count_nonzero(seen) < len(codes))


def _coded(column: pd.Series) -> Coded:
    if column.dtype == np.int64 and len(column):
        values = column.to_numpy()
        top = int(values.max())
        if values.min() >= 0 and top < 2**20:  # Small numbers are their own codes.
            return Coded(values, top + 1)
    if column.dtype == "str":
        encoded = pc.dictionary_encode(pa.chunked_array(pa.array(column)), null_encoding="encode")
        encoded = encoded.combine_chunks()
        return Coded(encoded.indices.to_numpy(), len(encoded.dictionary), encoded.dictionary)
    positions, distinct = pd.factorize(column)
    return Coded(positions + 1, len(distinct) + 1)


def varies_within(groups: Any, values: Any) -> bool:
    """Whether some group has two values. Both are whole numbers, and a value of −1 is unknown."""
    if groups.max(initial=0) > 4 * len(groups):
        groups = pd.factorize(groups)[0]
    any_value = np.full(groups.max(initial=0) + 1, -1)
    known = values >= 0
    if not known.all():
        groups, values = groups[known], values[known]
    any_value[groups] = values
    return bool((any_value[groups] != values).any())


def task_codes(table: Mapping[str, Any]) -> Any:
    """A whole number for each row's task. `table` has an array for each column."""
    key = {name: table[name] for name in TASK_KEY if name in table}
    return row_codes(pd.DataFrame(key, copy=False))
