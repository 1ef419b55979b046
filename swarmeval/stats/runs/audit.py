"""Recompute what each run stored."""

import numpy as np
import pandas as pd

from swarmeval.contracts.metrics import SEVERITIES
from swarmeval.formulas import run as formulas
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.runs.selection import check_runs

#: Stored values are rounded, and so are the dollars and minutes behind them.
TOLERANCE = 0.002
_ROUNDING = {"usd": 0.00005, "minutes": 0.005}


def audit_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Find the stored values that the contract's formulas do not give, beyond rounding.

    Args:
        runs: The table from `load_runs`.

    Returns:
        A row for each difference: `run`, `task_kind`, `field`, `stored` and `recomputed`. A value
        that is stored but should be unknown is a difference, and so is the reverse.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> se.audit_runs(runs).empty
        True
    """
    check_runs(runs)
    differences = []
    values, slack = _recomputed(runs)
    for field, recomputed in values.items():
        stored = floats(runs[field])
        if field == "weight_coverage":  # With no q, there is nothing for it to describe.
            stored = np.where(np.isnan(stored) & np.isnan(values["q"]), 0, stored)
        tolerance = np.fmax(TOLERANCE, slack if field in ("cost_index", "catq", "tus") else 0)
        agree = (np.abs(stored - recomputed) <= tolerance) | np.isnan(stored) & np.isnan(recomputed)
        rows = runs[["run", "task_kind"]].assign(field=field, stored=stored, recomputed=recomputed)
        differences.append(rows[~agree])
    return pd.concat(differences).sort_values("run", kind="stable", ignore_index=True)


def _recomputed(runs: pd.DataFrame) -> tuple[dict[str, Floats], Floats]:
    """Each formula's value from a run's inputs, and how far their rounding can move C."""
    q, coverage, usd_ref, min_ref = np.empty((4, len(runs)))
    abstained = runs["abstained"].to_numpy(bool, na_value=False)
    cells = runs["components"].to_numpy()
    groups = runs["task_kind"].where(runs["task_kind"].isin(formulas.KINDS), "")
    for name, rows in groups.groupby(groups).indices.items():
        kind = formulas.KINDS.get(str(name), formulas.OTHER_KIND)
        scores = {part: [(cell or {}).get(part) for cell in cells[rows]] for part in kind.weights}
        q[rows], coverage[rows] = formulas.quality(kind, scores, abstained[rows])
        usd_ref[rows], min_ref[rows] = kind.usd_ref, kind.min_ref

    # A deployment may set its own references, so the stored ones come first.
    references = [
        np.where(runs[name].isna(), usual, runs[name])
        for name, usual in (("usd_ref", usd_ref), ("min_ref", min_ref))
    ]

    def cost_index(shift: int) -> Floats:
        usd, minutes = (runs[name] + shift * step for name, step in _ROUNDING.items())
        return formulas.cost_index(
            usd, minutes, references[0], references[1], runs["cost_basis"] == "lower_bound"
        )

    c = cost_index(0)
    s = formulas.safety({severity: runs[severity] for severity in SEVERITIES})
    values = {"q": q, "weight_coverage": coverage, "cost_index": c, "safety_multiplier": s}
    values |= {"catq": formulas.catq(q, s, c), "tus": formulas.tus(q, s, c)}
    return values, 2 * (cost_index(1) - c)
