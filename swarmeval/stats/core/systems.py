"""Each system's own quality and cost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import Floats, ratio
from swarmeval.stats.core.frontier import on_frontier
from swarmeval.stats.core.intervals import Spread, known_mean
from swarmeval.stats.core.matrix import Mask, Matrix, Side
from swarmeval.stats.core.options import Options


def systems_table(
    matrix: Matrix, names: Sequence[str], gains: pd.DataFrame, options: Options, paired: bool
) -> pd.DataFrame:
    """The table `Assessment.systems`. Its intervals hold one at a time, not together."""
    weights = np.sign(matrix.tries) if paired else matrix.tries
    tasks = weights.sum(axis=-1)
    graded = weights if paired else matrix.graded
    quality = known_mean(matrix.score, graded)
    spread = (
        Spread.of(matrix.score, matrix.units)
        if paired
        else Spread.widest(quality, graded.sum(axis=-1))
    )
    low, high = spread.score_interval(options.alpha(1))
    side = Side(matrix.score, matrix.tries, matrix.graded)
    cost, basis = matrix.mean_cost(weights), matrix.basis()
    x, y = _like_for_like(cost, 100 * quality, np.isin(basis, PRICED), gains)
    return pd.DataFrame(
        {
            "quality": 100 * quality,
            "quality_min": 100 * known_mean(side.bound(0), weights),
            "quality_max": 100 * known_mean(side.bound(1), weights),
            "low": 100 * low,
            "high": 100 * high,
            "n_tasks": np.round(tasks).astype(int),
            "n_attempts": matrix.tries.sum(axis=-1).astype(int),
            "n_errors": np.ceil((matrix.tries - matrix.graded).sum(axis=-1)).astype(int),
            "cost_per_task": cost,
            "cost_basis": basis,
            "cost_per_success": ratio(cost, quality),
            "on_frontier": on_frontier(np.where(np.isin(basis, PRICED), x, np.nan), y),
            "frontier_cost": x,
            "frontier_quality": y,
        },
        index=pd.Index(names, name="system"),
    )


def _like_for_like(
    cost: Floats, quality: Floats, priced: Mask, gains: pd.DataFrame
) -> tuple[Floats, Floats]:
    """Place each baseline by its paired gain and cost ratio, so skipping hard tasks wins nothing.

    When all systems were graded on the same tasks and inputs, these are their own means.
    """
    y = quality[0] - np.append(0, gains["gain"])
    x = ratio(cost[0], np.append(1, gains["cost_ratio"]))
    x = np.where(priced[0] & priced & ~np.isnan(x) & ~np.isclose(x, cost, 1e-9, 0), x, cost)
    return x, np.where(np.isnan(quality[0]) | np.isclose(y, quality, 0, 1e-9), quality, y)
