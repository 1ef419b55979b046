"""An attempt's `cost_usd` and `cost_basis`."""

from typing import Any

import numpy as np

from swarmeval.contracts.money import COST_BASES
from swarmeval.tables.cells import Cells, labels
from swarmeval.tables.columns import plain
from swarmeval.text import listing

_BASES = {plain(basis): code for code, basis in enumerate(COST_BASES)}
_EXACT, _UNKNOWN, _NOT_STATED = _BASES["exact"], _BASES["unknown"], -1


def read_bases(cells: Cells) -> Any:
    """Each row's position in `COST_BASES`, or −1 where it states none."""
    return cells.codes("cost_basis", _BASES, _NOT_STATED, f"not one of {listing(COST_BASES)}.")


def read_costs(cells: Cells, table: dict[str, Any]) -> dict[str, Any]:
    """The cost and its basis. A cost is exact unless it is marked otherwise.

    $0 is the exception. Programs write it where they have no price, so it is unknown unless the
    row marks it as exact.
    """
    cost = table["cost_usd"] if "cost_usd" in table else np.full(len(cells.frame), np.nan)
    basis = read_bases(cells)
    unknown = np.isnan(cost) | (basis == _UNKNOWN) | ((cost == 0) & (basis != _EXACT))
    basis[basis == _NOT_STATED] = _EXACT
    if unknown.any():
        cost = np.where(unknown, np.nan, cost)
        basis[unknown] = _UNKNOWN
    return {"cost_usd": cost, "cost_basis": labels(basis, COST_BASES)}
