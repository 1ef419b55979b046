"""Where a kind's money and time go: by role, and by step."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.metrics import RoleCost
from swarmeval.formulas.arrays import floats
from swarmeval.stats.runs.selection import check_runs
from swarmeval.stats.runs.summary import combined_basis


def cost_by_role(runs: pd.DataFrame, pool: bool = False) -> pd.DataFrame:
    """Say where each task kind's money goes, over the runs that have a cost by role.

    Args:
        runs: The table from `load_runs`.
        pool: Make one row, such as `worker-#`, of names that differ only in their numbers.

    Returns:
        One row per task kind and role, the most expensive first. `share` is the role's part of what
        all the kind's roles spent. CI time belongs to no role.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> se.cost_by_role(runs).loc["pr_review", "usd"].idxmax()
        'reviewer'
    """
    long, cells = _unpack(runs, "by_role", "role", pool)
    fields = list(RoleCost.model_fields)
    for name in fields:
        long[name] = floats([cell.get(name) for cell in cells])
    keys = [long["task_kind"], long["role"]]
    groups = long.groupby(keys)
    table = groups[fields].sum(min_count=1).assign(n_runs=groups["row"].nunique())
    table["cost_basis"] = combined_basis(
        long["cost_basis"].mask(long["usd"].isna(), "unknown"), keys
    )
    return _ranked(table, "usd")


def time_by_step(runs: pd.DataFrame, pool: bool = False) -> pd.DataFrame:
    """Say where each task kind's time goes, over the runs that timed their steps.

    Args:
        runs: The table from `load_runs`.
        pool: Make one row, such as `worker-#`, of names that differ only in their numbers.

    Returns:
        One row per task kind and step, the longest in total first. `p10`, `median` and `p90` are
        seconds in one run. `share` is of the kind's time in all steps.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> se.time_by_step(runs).loc["pr_review", "seconds"].idxmax()
        'review'
    """
    long, cells = _unpack(runs, "steps", "step", pool)
    long = long.assign(seconds=floats(cells)).dropna()
    groups = (
        long.groupby(["task_kind", "step", "row"])["seconds"].sum().groupby(["task_kind", "step"])
    )
    columns = {"seconds": groups.sum(), "n_runs": groups.size(), "median": groups.median()}
    columns |= {"p10": groups.quantile(0.1), "p90": groups.quantile(0.9)}
    return _ranked(pd.DataFrame(columns), "seconds")


def main_mover(before: pd.DataFrame, after: pd.DataFrame, measure: str) -> str | None:
    """The role or step that makes up most of a change in one kind's mean `usd` or `minutes`.

    None if no single one does, if there is only one, or if most runs have no breakdown.
    """
    means = []
    for side in (before, after):
        if measure == "usd":
            column, totals = "by_role", cost_by_role(side)["usd"]
        else:
            column, totals = "steps", time_by_step(side)["seconds"] / 60
        counted = side[column].astype(bool).sum()
        if counted < len(side) / 2:
            return None
        means.append(totals.droplevel("task_kind") / counted)
    whole = after[measure].mean() - before[measure].mean()
    shares = means[1].sub(means[0], fill_value=0) / whole
    return str(shares.idxmax()) if len(shares) > 1 and shares.max() > 0.5 else None


def _unpack(
    runs: pd.DataFrame, column: str, key: str, pool: bool
) -> tuple[pd.DataFrame, list[Any]]:
    """A row for each entry of each run's dict, so the size is that of the data and no more."""
    check_runs(runs)
    cells = [cell if isinstance(cell, dict) else {} for cell in runs[column].to_numpy()]
    rows = np.repeat(np.arange(len(runs)), list(map(len, cells)))
    long = runs[["task_kind", "cost_basis"]].iloc[rows].reset_index(drop=True).assign(row=rows)
    long[key] = pd.array(list(chain.from_iterable(cells)), dtype="str")
    if pool:
        long[key] = long[key].str.replace(r"[0-9]+", "#", regex=True)
    return long, list(chain.from_iterable(map(dict.values, cells)))


def _ranked(table: pd.DataFrame, column: str) -> pd.DataFrame:
    table["share"] = table[column] / table[column].groupby("task_kind").transform("sum")
    return table.sort_values(["task_kind", column], ascending=[True, False], kind="stable")
