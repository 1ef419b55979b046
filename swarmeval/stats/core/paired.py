"""Measure the candidate against each baseline, task by task."""

from typing import Any

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats, difference
from swarmeval.stats.core.intervals import (
    Spread,
    correlation,
    known_mean,
    paired_spread,
    t_critical,
    unit_sums,
)
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.ratios import Estimate, ratio_of_totals

Columns = dict[str, Any]


def measure(matrix: Matrix, options: Options, alpha: float) -> Columns:
    """Gains in points and costs on the chosen axis, one value per baseline."""
    return _gains(matrix, options, alpha) | _costs(matrix, options, alpha)


def _gains(matrix: Matrix, options: Options, alpha: float) -> Columns:
    ours, theirs = matrix.pairs.ours, matrix.pairs.theirs
    gaps = ours.score - theirs.score
    spread = paired_spread(ours.score, theirs.score, matrix.units)
    low, high = spread.interval(alpha)

    scope = matrix.pairs.scope(options.tasks)
    errors = ours.tries - ours.graded + theirs.tries - theirs.graded
    unknown = (scope & (np.isnan(gaps) | (errors > 0))).any(axis=-1)

    def least_favourable(outcome: int, observed: Floats) -> Floats:
        if not unknown.any():
            return observed
        bound = np.where(scope, ours.bound(outcome), np.nan)
        ends = paired_spread(bound, theirs.bound(1 - outcome), matrix.units).interval(alpha)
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
        "n_missing": (scope & ~matrix.pairs.both_ran).sum(axis=-1),
    }


def _costs(matrix: Matrix, options: Options, alpha: float) -> Columns:
    shared = matrix.pairs.both_ran
    ours, theirs = (np.where(shared, cost, np.nan) for cost in (matrix.cost[0], matrix.cost[1:]))
    extra = Spread.of(ours - theirs, matrix.units)
    totals = [unit_sums(np.nan_to_num(cost), matrix.units) for cost in (ours, theirs)]
    times = ratio_of_totals(totals[0], totals[1], extra.df, alpha, options.resamples, options.seed)

    # Costs are skewed, so the extra cost takes the wider of its t interval and the ratio's.
    base = known_mean(theirs)
    value = difference(known_mean(ours), base)
    half = t_critical(extra.df, alpha) * np.sqrt(extra.variance)
    with np.errstate(invalid="ignore"):
        low = np.fmin(value - half, (times.low - 1) * base)
        high = np.fmax(value + half, (times.high - 1) * base)
    gaps = matrix.pairs.ours.score - matrix.pairs.theirs.score
    return {
        "cost_ratio": times,
        "extra_cost": Estimate(value, low, high),
        "correlation": correlation(gaps, ours - theirs, matrix.units),
    }
