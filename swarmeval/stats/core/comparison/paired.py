"""Measure the candidate against each baseline, task by task."""

from typing import Any

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats
from swarmeval.stats.core.comparison.cost_ratios import CostComparison, compare_costs, finite
from swarmeval.stats.core.intervals.means import (
    Spread,
    correlation,
    paired_spread,
    t_critical,
    task_weights,
    unit_sums,
)
from swarmeval.stats.core.intervals.ratios import Estimate, RatioMargins
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.matrix import Matrix

Columns = dict[str, Any]


def measure(matrix: Matrix, options: Options, alpha: float) -> Columns:
    """Gains in points and costs on the chosen axis, one value per baseline.

    `alpha` is each interval's error rate, over all the looks of a study that has a plan.
    """
    return measure_gains(matrix, options, alpha) | _costs(matrix, options, alpha)


def alpha_by_baseline(matrix: Matrix, options: Options, alpha: float) -> Floats | float:
    """The error rate of this look, shaped to suit a matrix that may have slices."""
    if options.look is None:
        return alpha
    by_baseline = np.asarray(options.at_look(alpha))[: len(matrix.score) - 1]
    return by_baseline if matrix.score.ndim == 2 else by_baseline[:, None]


def measure_gains(matrix: Matrix, options: Options, alpha: float) -> Columns:
    """The part of `measure` that is about quality."""
    at_look = alpha_by_baseline(matrix, options, alpha)
    ours, theirs = matrix.pairs.ours, matrix.pairs.theirs
    gaps = ours.score - theirs.score
    spread = paired_spread(ours.score, theirs.score, matrix.units, matrix.sets)
    low, high = spread.interval(at_look)

    scope = matrix.pairs.scope(options.task_rule)
    errors = ours.tries - ours.graded + theirs.tries - theirs.graded
    unknown = (scope & (np.isnan(gaps) | (errors > 0))).any(axis=-1)

    gain = np.where(np.abs(spread.mean) < NOISE, 0, spread.mean)
    observed = Estimate(gain, low, high)

    def if_unknowns_score(outcome: int) -> Estimate:
        """The gain if the candidate's unknown results were all this, and the baseline's not."""
        if not unknown.any():
            return observed
        bound = np.where(scope, ours.bound(outcome), np.nan)
        extreme = paired_spread(bound, theirs.bound(1 - outcome), matrix.units, matrix.sets)
        found = Estimate(extreme.mean, *extreme.interval(at_look))
        return Estimate(*np.where(unknown, found, observed))

    worst, best = if_unknowns_score(0), if_unknowns_score(1)
    return {
        "gain": 100 * gain,
        "low": 100 * low,
        "high": 100 * high,
        "p_value": options.adjusted(options.over_looks(spread.p_value()), alpha),
        "worst_gain": 100 * np.fmin(gain, worst.value),
        "best_gain": 100 * np.fmax(gain, best.value),
        "worst_low": 100 * np.fmin(low, worst.low),
        "worst_high": 100 * np.fmin(high, worst.high),
        "best_high": 100 * np.fmax(high, best.high),
        "n_tasks": (~np.isnan(gaps)).sum(axis=-1),
        "wins": (gaps > NOISE).sum(axis=-1),
        "losses": (gaps < -NOISE).sum(axis=-1),
        "ties": (np.abs(gaps) <= NOISE).sum(axis=-1),
        "n_errors": (errors * scope).sum(axis=-1).astype(int),
        "n_missing": (scope & ~matrix.pairs.both_ran).sum(axis=-1),
    }


def _costs(matrix: Matrix, options: Options, alpha: float) -> Columns:
    ours, theirs = matrix.shared_costs
    units, sets = matrix.units, matrix.sets
    weights = task_weights(ours.tries > 0, sets)
    extra = Spread.of(ours.least - theirs.least, units, sets=sets)
    at_look = alpha_by_baseline(matrix, options, alpha)
    critical = t_critical(extra.df, at_look)
    # A study with a plan is assessed again and again, so it draws half as many resamples.
    resamples = options.resamples // 2 if options.look else options.resamples

    def totals(costs: Floats) -> Floats:
        return unit_sums(finite(costs) * weights, units)

    # One bootstrap, of the known spend, shapes the intervals at both bounds.
    margins = RatioMargins.of(
        totals(ours.least), totals(theirs.least), extra.df, at_look, resamples, options.seed
    )

    def compare(above: Floats, below: Floats) -> CostComparison:
        times = margins.interval(totals(above), totals(below))
        gap = extra
        if above is not ours.least or below is not theirs.least:
            gap = Spread.of(above - below, units, sets=sets)
        half = critical * np.sqrt(gap.variance)
        # Costs are skewed, so the extra cost takes the wider of its t interval and the ratio's.
        base = matrix.mean(below)
        with np.errstate(invalid="ignore"):
            low = np.fmin(gap.mean - half, (times.low - 1) * base)
            high = np.fmax(gap.mean + half, (times.high - 1) * base)
        return CostComparison(times, Estimate(gap.mean, low, high))

    gaps = matrix.pairs.ours.score - matrix.pairs.theirs.score
    return {
        "costs": compare_costs(matrix, compare),
        "correlation": correlation(gaps, ours.amount - theirs.amount, units, sets),
    }
