"""Money that a study spent, but that is in no system's cost."""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats
from swarmeval.stats.assessment.result import Assessment

#: Each has a column such as `judge_cost_usd`. It may also have `judge_cost_basis`, and
#: `judge_unpriced_calls`.
PURPOSES = ("rerun", "interrupted", "judge", "simulator")

_TOTALS = ["n_tries", "cost_usd", "cost_basis"]


def spend_set_apart(result: Assessment) -> pd.DataFrame:
    """A row for each of `PURPOSES` and each system of an assessment that spent anything on it.

    "rerun" is for tries that ended in an error and were replaced, and `n_tries` counts them.
    For the other purposes it counts the attempts that had such a cost.
    """
    found = []
    for purpose in PURPOSES:
        if f"{purpose}_cost_usd" not in result.data and _count_column(purpose) not in result.data:
            continue
        for system, rows in _spend_by_attempt(result.data, purpose).groupby("system"):
            if system in result.systems.index:
                found.append([purpose, system, *_total(rows)])
    return pd.DataFrame(found, columns=["purpose", "system", *_TOTALS])


def totals_by_purpose(spend: pd.DataFrame) -> pd.DataFrame:
    """Add up the table of `spend_set_apart` over the systems."""
    totals = {purpose: _total(rows) for purpose, rows in spend.groupby("purpose")}
    return pd.DataFrame(list(totals.values()), index=list(totals), columns=_TOTALS)


def _count_column(purpose: str) -> str:
    """The column whose count shows that something was spent, even if the amount is unknown."""
    return "reruns" if purpose == "rerun" else f"{purpose}_unpriced_calls"


def _spend_by_attempt(data: pd.DataFrame, purpose: str) -> pd.DataFrame:
    cost = _numbers(data, f"{purpose}_cost_usd")
    count = _numbers(data, _count_column(purpose))
    # Where a table does not say how this money was priced, it counts as an estimate.
    basis = np.full(len(data), "estimate", dtype=object)
    if f"{purpose}_cost_basis" in data:
        basis = data[f"{purpose}_cost_basis"].astype(object).fillna("estimate").to_numpy()
    tries = ((cost > 0) | (count > 0)).astype(float)
    if purpose == "rerun":
        tries = np.fmax(tries, count)
    else:
        basis = np.where(count > 0, "lower_bound", basis)
    basis = np.where(np.isnan(cost), "unknown", basis)
    rows = {"system": data["system"].array, "n_tries": tries, "cost_usd": cost, "cost_basis": basis}
    return pd.DataFrame(rows)[tries > 0]


def _total(rows: pd.DataFrame) -> tuple[int, float, str]:
    """The number of tries, their cost, and its basis."""
    tries, cost = int(rows["n_tries"].sum()), float(rows["cost_usd"].sum())
    bases = set(rows["cost_basis"])
    if bases == {"exact"}:
        return tries, cost, "exact"
    if cost == 0:
        return tries, np.nan, "unknown"
    return tries, cost, "estimate" if bases <= {"exact", "estimate"} else "lower_bound"


def _numbers(data: pd.DataFrame, name: str) -> Floats:
    if name not in data:
        return np.full(len(data), np.nan)
    return pd.to_numeric(data[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)
