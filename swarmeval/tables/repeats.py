"""Which try of its task each row is."""

from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.tables.cells import Cells, as_text
from swarmeval.tables.columns import REPEAT_HINTS, headers_for
from swarmeval.tables.keys import row_codes
from swarmeval.tables.numbers import plain_numbers

#: Past this size, a float cannot hold every whole number.
_LARGEST_EXACT = 2**53


def stated_repeats(cells: Cells) -> Any:
    """The `repeat` column: whole numbers where they all are, else names. A blank is try 1."""
    values = cells.frame["repeat"].infer_objects()
    if values.dtype == np.int64:
        return values.to_numpy()
    if values.dtype.kind not in "iu":
        values = cells.text("repeat").fillna("1")
    numbers = plain_numbers(values)
    if numbers is not None:
        whole = (numbers == np.floor(numbers)) & (abs(numbers) < _LARGEST_EXACT)
        if whole.all():
            return numbers.astype(np.int64)
    return as_text(values).fillna("1").array


def implied_repeats(cells: Cells, table: dict[str, Any]) -> Any:
    """Number a task's tries in the order of a column such as `seed`. None if no column does."""
    for hint in REPEAT_HINTS:
        for header in headers_for(hint, cells.headers):
            order = pd.Series(_in_natural_order(cells.text(header)))
            repeats = order.groupby(_attempt_codes(table)).rank(method="dense")
            if repeats.max() > 1:
                return repeats.to_numpy(dtype=np.int64)
    return None


def repeats_by_row_order(table: dict[str, Any]) -> Any:
    """Number a task's tries in the order of their rows."""
    codes = pd.Series(_attempt_codes(table))
    return codes.groupby(codes).cumcount().to_numpy() + 1


def _attempt_codes(table: dict[str, Any]) -> Any:
    """The same number for the rows of one system and task."""
    key = {name: table[name] for name in ("system", *TASK_KEY) if name in table}
    return row_codes(pd.DataFrame(key))


def _in_natural_order(labels: pd.Series) -> Any:
    """Each label's rank, such that attempt 2 comes before attempt 10. A blank comes first."""
    codes, distinct = pd.factorize(labels, sort=True)
    numbers = plain_numbers(pd.Series(distinct, dtype="str"))
    if numbers is None:
        return codes
    ranks = np.argsort(np.argsort(numbers, kind="stable"))
    return np.append(ranks, -1)[codes]
