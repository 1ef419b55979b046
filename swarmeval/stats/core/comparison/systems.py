"""Each system's own quality and cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, floats, ratio
from swarmeval.stats.core.comparison.frontier import on_frontier
from swarmeval.stats.core.comparison.unpaired import effective_tasks
from swarmeval.stats.core.intervals.boundary import look_alpha
from swarmeval.stats.core.intervals.means import Spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.matrix import Matrix

#: A system counts as `adjusted` if its place on the frontier differs from what was measured by
#: more than so many points of quality, or this share of its cost.
ADJUSTED_POINTS, ADJUSTED_SHARE = 0.5, 0.02


def systems_table(
    matrix: Matrix, names: Sequence[str], gains: pd.DataFrame, options: Options, paired: bool
) -> pd.DataFrame:
    """The table `Assessment.systems`. Its intervals hold one at a time, not together."""
    weights = matrix.weights
    if paired:
        quality = matrix.mean(matrix.score)
        spread = Spread.of(matrix.score, matrix.units, sets=matrix.sets)
    else:
        quality = matrix.mean(matrix.score, matrix.graded)
        spread = Spread.widest(quality, effective_tasks(matrix.graded, matrix.sets))
    low, high = spread.score_interval(_own_alpha(matrix, options))
    side = matrix.side
    costs = matrix.system_costs()
    return pd.DataFrame(
        {
            "quality": 100 * quality,
            "quality_min": 100 * matrix.mean(side.bound(0), weights),
            "quality_max": 100 * matrix.mean(side.bound(1), weights),
            "low": 100 * low,
            "high": 100 * high,
            "n_tasks": np.round(weights.sum(axis=-1)).astype(int),
            "n_attempts": matrix.tries.sum(axis=-1).astype(int),
            "n_errors": np.ceil((matrix.tries - matrix.graded).sum(axis=-1)).astype(int),
            **costs,
            "cost_per_success": ratio(costs["cost_per_task"], quality),
            **_frontier_columns(matrix, costs, 100 * quality, floats(gains["gain"])),
        },
        index=pd.Index(names, name="system"),
    )


def _own_alpha(matrix: Matrix, options: Options) -> Floats | float:
    """The error rate of each system's own interval. Under a plan, it depends on its tasks."""
    if options.look is None:
        return options.alpha(1)
    n_tasks = matrix.weights.sum(axis=-1)
    # A slice has only a part of the tasks, so the study's progress sets the scale.
    shares = max(options.look.shares, default=0) * n_tasks / max(n_tasks.max(), 1)
    return look_alpha(options.alpha_over_looks(1), shares)


def _frontier_columns(
    matrix: Matrix, costs: dict[str, Any], quality: Floats, gains: Floats
) -> dict[str, Any]:
    """Place each baseline by the tasks it shares with the candidate, so skipping some wins nothing.

    When all systems were graded on the same tasks and inputs, these are their own means.
    """
    placed = quality[0] - np.append(0, gains)
    as_measured = np.isnan(quality[0]) | np.isclose(placed, quality, rtol=0, atol=1e-9)
    placed = np.where(as_measured, quality, placed)
    scale = _cost_scale(matrix)
    least, most = costs["cost_min"] * scale, costs["cost_max"] * scale
    if matrix.lacking_max is not None:  # These bounds are already for the same tasks, all of them.
        least, most = costs["cost_min"], costs["cost_max"]
    comparable = ~np.isnan(least + placed)
    moved = (np.abs(placed - quality) > ADJUSTED_POINTS) | (np.abs(scale - 1) > ADJUSTED_SHARE)
    surely_on = possibly_on = on_frontier(most, placed, rival_cost=least)
    if not np.array_equal(least, most, equal_nan=True):
        possibly_on = on_frontier(least, placed, rival_cost=most)
    return {
        "on_frontier": surely_on,
        "off_frontier": comparable & ~possibly_on,
        "frontier_cost": costs["cost_per_task"] * scale,
        "frontier_cost_min": least,
        "frontier_cost_max": most,
        "frontier_quality": placed,
        "adjusted": moved,
    }


def _cost_scale(matrix: Matrix) -> Floats:
    """By system, the factor that carries its cost from its own tasks to the candidate's.

    It goes by way of the tasks that the two share, and is 1 if they ran the same tasks.
    """
    if (matrix.weights == matrix.weights[0]).all():
        return np.ones(len(matrix.weights))
    own = matrix.costs.on(matrix.tries > 0).means(matrix.weights, matrix.sets)[0]
    shared = np.minimum(matrix.weights[0], matrix.weights[1:])
    sides = [side.on(matrix.pairs.both_ran) for side in matrix.shared_costs]
    ours, theirs = (side.means(shared, matrix.sets)[0] for side in sides)
    ours_shared, theirs_shared = ratio(ours, own[0]), ratio(theirs, own[1:])
    scale = np.append(1, ratio(theirs_shared, ours_shared))
    return np.where((scale > 0) & ~np.isclose(scale, 1, rtol=1e-9, atol=0), scale, 1)
