"""The cost-quality frontier: the systems that are the best buy at some value of a solved task.

That is the upper-left convex hull, since a team can split its tasks between two systems.
"""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import NOISE, Floats, Mask, difference, floats, ratio


def best_buy_range(
    cost: Floats, quality: Floats, rival_cost: Floats | None = None
) -> tuple[Floats, Floats]:
    """The values of a solved task from which, and up to which, each system is the best buy.

    Systems are the first axis. Each is weighed at its `cost` against the others at their
    `rival_cost`, which is the same unless given. Both ends are NaN for a system that is never the
    best buy, or whose cost or quality is unknown or infinite.
    """
    rival_cost = cost if rival_cost is None else rival_cost
    rival_cost = np.where(np.isinf(rival_cost), np.nan, rival_cost)
    cost = np.where(np.isinf(cost), np.nan, cost)
    start, end = np.full((2, *cost.shape), np.nan)
    for system in range(len(cost)):
        saves = difference(rival_cost, cost[system])
        saves[system] = 0
        gains = difference(quality[system], quality)
        # Against each rival, the value of a solved task at which the two are level.
        level = ratio(-saves, gains)
        above = np.where((gains > 0) & ~np.isnan(level), level, 0).max(axis=0, initial=0)
        below = np.where((gains < 0) & ~np.isnan(level), level, np.inf).min(axis=0)
        undercut = ((gains == 0) & (saves < 0)).any(axis=0)
        wins = (below > 0) & (above <= below * (1 + 1e3 * NOISE)) & ~undercut
        wins &= ~np.isnan(cost[system] + quality[system])
        start[system], end[system] = np.where(wins, [above, below], np.nan)
    return start, end


def on_frontier(cost: Floats, quality: Floats, rival_cost: Floats | None = None) -> Mask:
    """Which systems are the best buy at some value. The arguments are `best_buy_range`'s."""
    return ~np.isnan(best_buy_range(cost, quality, rival_cost)[0])


def best_mix(cost: Floats, quality: Floats, budget: float) -> dict[int, float]:
    """The shares of tasks, by system, that give the best quality within a budget per task.

    It is empty if even the cheapest system costs more.
    """
    hull = sorted(np.flatnonzero(on_frontier(cost, quality)).tolist(), key=cost.__getitem__)
    within = [system for system in hull if difference(cost[system], budget) <= 0]
    if not within:
        return {}
    if len(within) == len(hull):
        return {within[-1]: 1.0}
    cheap, costly = within[-1], hull[len(within)]
    share = float(difference(budget, cost[cheap]) / (cost[costly] - cost[cheap]))
    if share == 0:
        return {cheap: 1.0}
    return {cheap: 1 - share, costly: share}


def better_buy(systems: pd.DataFrame, name: str) -> list[str]:
    """What keeps a system off the frontier, given `Assessment.systems`.

    That is one system with at least its quality for no more cost, or else the two of a mix.
    """
    rivals = systems.drop(index=name)
    cost, quality = floats(rivals["frontier_cost_max"]), floats(rivals["frontier_quality"])
    budget = float(systems["frontier_cost_min"][name])
    affordable = difference(cost, budget) <= 0
    as_good = affordable & (difference(quality, systems["frontier_quality"][name]) >= 0)
    if as_good.any():
        best = as_good & (difference(quality, quality[as_good].max()) == 0)
        return [rivals.index[int(np.where(best, cost, np.inf).argmin())]]  # The cheapest of those.
    return [rivals.index[row] for row in best_mix(cost, quality, budget)]
