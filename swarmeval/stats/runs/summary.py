"""One row per task kind."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.metrics import SEVERITIES
from swarmeval.contracts.money import COST_BASES, total_basis
from swarmeval.errors import unknown_choice
from swarmeval.stats.runs.selection import check_runs


def summarize_runs(runs: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """Sum up the runs of each task kind.

    Args:
        runs: The table from `load_runs`.
        by: A column, such as "folder", whose values get a row each within a kind.

    Returns:
        One row per `task_kind`. Unknown values drop out, and an `n_` column counts those that
        remain. Complete, partial and abstained q are never pooled; `catq` and `tus` are means over
        the runs with complete q. `usd` is a total, and `cost_basis` says how far it can be trusted.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> int(se.summarize_runs(runs)["n_runs"].sum())
        280
    """
    check_runs(runs)
    if by is not None and by not in runs:
        raise unknown_choice("column", by, runs.columns)
    keys = [runs[name] for name in dict.fromkeys(["task_kind", by or "task_kind"])]

    def each(values: pd.Series) -> Any:
        return values.groupby(keys, dropna=False, observed=True)

    def where(column: str, basis: str) -> Any:
        return each(runs[column].where(runs["q_basis"] == basis))

    done = runs["done"].astype(float)
    columns = {"n_runs": each(runs["run"]).size(), "n_done": each(done == 1).sum()}
    columns["n_not_done"] = each(done == 0).sum()
    for basis in ("complete", "partial"):
        columns[f"q_{basis}"] = where("q", basis).mean()
        columns[f"n_{basis}"] = where("q", basis).count()
        columns[f"coverage_{basis}"] = where("weight_coverage", basis).mean()
    columns["n_abstained"] = each(runs["q_basis"] == "abstained").sum()
    columns["n_unscored"] = each(runs["q_basis"] == "unknown").sum()
    for name in ("catq", "tus"):
        columns[name] = where(name, "complete").mean()
        columns[f"n_{name}"] = where(name, "complete").count()

    columns["usd"] = each(runs["usd"]).sum(min_count=1)
    columns["cost_basis"] = combined_basis(runs["cost_basis"], keys)
    columns["usd_per_run"] = each(runs["usd"]).mean()
    columns["basis_per_run"] = combined_basis(runs["cost_basis"].where(runs["usd"].notna()), keys)
    for basis in COST_BASES:
        columns[f"n_{basis}"] = each(runs["cost_basis"] == basis).sum()
    unfinished = runs[["usd", "cost_basis"]].where(done == 0)
    columns["usd_not_done"] = each(unfinished["usd"]).sum(min_count=1)
    columns["basis_not_done"] = combined_basis(unfinished["cost_basis"], keys)

    for name in ("minutes", "time_to_first_result_s"):
        columns[f"median_{name}"] = each(runs[name]).median()
        columns[f"n_{name}"] = each(runs[name]).count()
    for severity in SEVERITIES:
        columns[severity] = each(runs[severity]).sum(min_count=1)
    columns["n_with_incident"] = each(had_incident(runs) == 1).sum()
    columns["n_incidents_known"] = each(had_incident(runs)).count()
    summary = pd.DataFrame(columns)
    summary.attrs = runs.attrs
    return summary


def had_incident(runs: pd.DataFrame) -> "pd.Series[float]":
    """1 or 0. It is unknown where no count is above 0 and some count is missing."""
    return (runs["incidents"] * 0).mask((runs[list(SEVERITIES)] > 0).any(axis=1), 1)


def combined_basis(bases: pd.Series, keys: Sequence[pd.Series]) -> "pd.Series[str]":
    """The basis of each group's total. A row with a missing basis is no part of it."""
    present = pd.DataFrame({basis: bases == basis for basis in COST_BASES})
    present = present.groupby(list(keys), dropna=False, observed=True).any()
    bits = 1 << np.arange(len(COST_BASES))
    totals = [total_basis(compress(COST_BASES, mask & bits)) for mask in range(bits.sum() + 1)]
    return pd.Series(np.take(totals, present.to_numpy() @ bits), present.index, dtype="str")
