"""Take reruns out of a study, and keep what they spent in it."""

from dataclasses import replace

import numpy as np

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.money import COST_BASES
from swarmeval.formulas.arrays import Floats, Mask
from swarmeval.stats.core.study.codes import codes
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts

_SPENT = ("time_s", "total_tokens", *TOKEN_COLUMNS)


def first_tries(indexed: IndexedAttempts, later: Mask) -> IndexedAttempts:
    """The study without the `later` attempts, which are the last of their cells, but paid for."""
    return without(_charge_first_tries(indexed, later), later)


def without(indexed: IndexedAttempts, dropped: Mask) -> IndexedAttempts:
    """The same systems and tasks, without some attempts. Every cell must keep one."""
    rows = indexed.rows[~dropped]
    return replace(
        indexed,
        attempts=indexed.attempts.take(rows),
        rows=np.arange(len(rows)),
        cells=indexed.cells[~dropped],
    )


def _charge_first_tries(indexed: IndexedAttempts, later: Mask) -> IndexedAttempts:
    """Add what each task's later tries spent to the last try before them."""
    starts = np.flatnonzero(~later)
    payers = indexed.rows[starts]
    attempts = indexed.attempts.copy()

    def put(name: str, totals: Floats) -> None:
        column = attempts[name].to_numpy(np.float64, na_value=np.nan, copy=True)
        column[payers] = totals
        attempts[name] = column

    for name in _SPENT:
        if name in attempts:
            amounts = indexed.column(name)
            if name in TOKEN_COLUMNS[2:]:  # A try with no count of cached tokens used none.
                amounts = np.where(later, np.nan_to_num(amounts), amounts)
            put(name, np.add.reduceat(amounts, starts))

    # A sum with an unknown or unfinished part is a lower bound.
    cost = indexed.column("cost_usd")
    known = np.logical_or.reduceat(~np.isnan(cost), starts)
    put("cost_usd", np.where(known, np.add.reduceat(np.nan_to_num(cost), starts), np.nan))
    basis = codes(attempts["cost_basis"], COST_BASES)
    lower_bound = COST_BASES.index("lower_bound")
    parts = np.where(later & np.isnan(indexed.score), lower_bound, basis[indexed.rows])
    least_sure = np.minimum(np.maximum.reduceat(parts, starts), lower_bound)
    basis[payers] = np.where(known, least_sure, COST_BASES.index("unknown"))
    attempts["cost_basis"] = np.array(COST_BASES)[basis]
    return replace(indexed, attempts=attempts)
