"""Each system's own quality and cost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import Floats, ratio
from swarmeval.stats.frontier import on_frontier
from swarmeval.stats.grid import Grid, Mask, Side
from swarmeval.stats.intervals import Spread, known_mean
from swarmeval.stats.options import Options


def systems_table(
    grid: Grid, names: Sequence[str], gains: pd.DataFrame, options: Options, paired: bool
) -> pd.DataFrame:
    """The table `Assessment.systems`. Its intervals hold one at a time, not together."""
    weights = np.sign(grid.tries) if paired else grid.tries
    tasks = weights.sum(axis=-1)
    graded = weights if paired else grid.graded
    quality = known_mean(grid.score, graded)
    spread = (
        Spread.of(grid.score, grid.units) if paired else Spread.widest(quality, graded.sum(axis=-1))
    )
    low, high = spread.score_interval(options.alpha(1))
    side = Side(grid.score, grid.tries, grid.graded)
    cost, basis = grid.mean_cost(weights), grid.basis()
    x, y = _like_for_like(cost, 100 * quality, np.isin(basis, PRICED), gains)
    return pd.DataFrame(
        {
            "quality": 100 * quality,
            "quality_min": 100 * known_mean(side.bound(0), weights),
            "quality_max": 100 * known_mean(side.bound(1), weights),
            "low": 100 * low,
            "high": 100 * high,
            "n_tasks": np.round(tasks).astype(int),
            "n_attempts": grid.tries.sum(axis=-1).astype(int),
            "n_errors": np.ceil((grid.tries - grid.graded).sum(axis=-1)).astype(int),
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
