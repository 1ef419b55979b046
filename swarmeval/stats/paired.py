"""Measure the candidate against each baseline, task by task."""

from typing import Any

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats, difference
from swarmeval.stats.grid import Grid
from swarmeval.stats.intervals import (
    Spread,
    correlation,
    known_mean,
    paired_spread,
    t_critical,
    unit_sums,
)
from swarmeval.stats.options import Options
from swarmeval.stats.ratios import Estimate, ratio_of_totals

Columns = dict[str, Any]


def measure(grid: Grid, options: Options, alpha: float) -> Columns:
    """Gains in points and costs on the chosen axis, one value per baseline."""
    return _gains(grid, options, alpha) | _costs(grid, options, alpha)


def _gains(grid: Grid, options: Options, alpha: float) -> Columns:
    ours, theirs = grid.pairs.ours, grid.pairs.theirs
    gaps = ours.score - theirs.score
    spread = paired_spread(ours.score, theirs.score, grid.units)
    low, high = spread.interval(alpha)

    scope = grid.pairs.scope(options.tasks)
    errors = ours.tries - ours.graded + theirs.tries - theirs.graded
    unknown = (scope & (np.isnan(gaps) | (errors > 0))).any(axis=-1)

    def least_favourable(outcome: int, observed: Floats) -> Floats:
        if not unknown.any():
            return observed
        bound = np.where(scope, ours.bound(outcome), np.nan)
        ends = paired_spread(bound, theirs.bound(1 - outcome), grid.units).interval(alpha)
        return np.where(unknown, ends[outcome], observed)

    return {
        "gain": 100 * np.where(np.abs(spread.mean) < NOISE, 0, spread.mean),
        "low": 100 * low,
        "high": 100 * high,
        "worst_low": 100 * np.fmin(low, least_favourable(0, low)),
        "best_high": 100 * np.fmax(high, least_favourable(1, high)),
        "n_tasks": (~np.isnan(gaps)).sum(axis=-1),
        "wins": (gaps > NOISE).sum(axis=-1),
        "losses": (gaps < -NOISE).sum(axis=-1),
        "ties": (np.abs(gaps) <= NOISE).sum(axis=-1),
        "n_errors": (errors * scope).sum(axis=-1).astype(int),
        "n_missing": (scope & ~grid.pairs.both_ran).sum(axis=-1),
    }


def _costs(grid: Grid, options: Options, alpha: float) -> Columns:
    shared = grid.pairs.both_ran
    ours, theirs = (np.where(shared, cost, np.nan) for cost in (grid.cost[0], grid.cost[1:]))
    extra = Spread.of(ours - theirs, grid.units)
    totals = [unit_sums(np.nan_to_num(cost), grid.units) for cost in (ours, theirs)]
    times = ratio_of_totals(totals[0], totals[1], extra.df, alpha, options.resamples, options.seed)

    # Costs are skewed, so the extra cost takes the wider of its t interval and the ratio's.
    base = known_mean(theirs)
    value = difference(known_mean(ours), base)
    half = t_critical(extra.df, alpha) * np.sqrt(extra.variance)
    with np.errstate(invalid="ignore"):
        low = np.fmin(value - half, (times.low - 1) * base)
        high = np.fmax(value + half, (times.high - 1) * base)
    gaps = grid.pairs.ours.score - grid.pairs.theirs.score
    return {
        "cost_ratio": times,
        "extra_cost": Estimate(value, low, high),
        "correlation": correlation(gaps, ours - theirs, grid.units),
    }
