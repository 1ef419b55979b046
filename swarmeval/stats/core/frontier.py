"""The cost-quality frontier: the systems that are the best buy at some value of a solved task.

That is the upper-left convex hull, since a team can split its tasks between two systems.
"""

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats, difference, ratio
from swarmeval.stats.core.matrix import Mask


def on_frontier(cost: Floats, quality: Floats) -> Mask:
    """Which systems (the first axis) are on the frontier. One with an unknown value is not."""
    found = np.zeros(cost.shape, bool)
    for system in range(len(cost)):
        saves, gains = difference(cost, cost[system]), difference(quality[system], quality)
        # Against each rival, the value of a solved task at which the two are level.
        level = ratio(-saves, gains)
        above = np.where((gains > 0) & ~np.isnan(level), level, 0).max(axis=0, initial=0)
        below = np.where((gains < 0) & ~np.isnan(level), level, np.inf).min(axis=0)
        undercut = ((gains == 0) & (saves < 0)).any(axis=0)
        found[system] = (below > 0) & (above <= below * (1 + 1e3 * NOISE)) & ~undercut
    return found & ~np.isnan(cost + quality)


def best_mix(cost: Floats, quality: Floats, budget: float) -> dict[int, float]:
    """The shares of tasks, by system, that give the best quality within a budget per task.

    It is empty if even the cheapest system costs more.
    """
    hull = sorted(np.flatnonzero(on_frontier(cost, quality)).tolist(), key=cost.__getitem__)
    within = [system for system in hull if difference(cost[system], budget) <= 0]
    if len(within) in (0, len(hull)):
        return dict.fromkeys(within[-1:], 1.0)
    cheap, dear = within[-1], hull[len(within)]
    share = float(difference(budget, cost[cheap]) / (cost[dear] - cost[cheap]))
    return {cheap: 1 - share, dear: share} if share else {cheap: 1.0}
