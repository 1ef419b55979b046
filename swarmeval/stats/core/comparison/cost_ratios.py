"""The candidate's cost against each baseline's, with intervals that allow for incomplete costs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from swarmeval.formulas.arrays import Codes, Floats, difference
from swarmeval.stats.core.intervals.ratios import Estimate
from swarmeval.stats.core.study.costs import basis_of
from swarmeval.stats.core.study.matrix import Matrix


class CostComparison(NamedTuple):
    """The ratio and the difference of two sides' costs per task."""

    times: Estimate
    extra: Estimate


#: Compares the candidate's costs by task with the baselines'. NaN is a task that does not count.
Compare = Callable[[Floats, Floats], CostComparison]


@dataclass(frozen=True, eq=False)
class CostRatios:
    """One value per baseline. The intervals hold whatever the incomplete costs turn out to be."""

    times: Estimate  #: Its value is measured on the tasks whose costs are complete on both sides.
    times_min: Floats  #: The ratio on all the tasks, with incomplete costs at their bounds.
    times_max: Floats
    extra: Estimate
    extra_max: Floats
    basis: Any
    n_tasks: Codes
    n_incomplete: Codes


def finite(costs: Floats) -> Floats:
    """The costs, with 0 in place of those that are unknown or infinite."""
    return np.where(np.isfinite(costs), costs, 0)


def compare_costs(matrix: Matrix, compare: Compare) -> CostRatios:
    """Measure on the complete tasks, and take each end of an interval from the bound against it."""
    ours, theirs = matrix.shared_costs
    weights = matrix.pair_cost_weights
    complete = ours.complete & theirs.complete
    n_incomplete = (ours.incomplete + theirs.incomplete).sum(axis=-1)
    known = ours.known & theirs.known & matrix.pairs.both_ran.any(axis=-1)

    if (known & (n_incomplete > 0)).any():
        lowest = _compare_at_bounds(compare, ours.least, theirs.extreme)
        highest = _compare_at_bounds(compare, ours.extreme, theirs.least)
    else:
        lowest = highest = compare(ours.least, theirs.least)

    a, b = (
        matrix.mean(np.where(complete, side.amount, np.nan), weights) for side in (ours, theirs)
    )
    (a_min, a_max), (b_min, b_max) = (a, a), (b, b)
    if n_incomplete.any():
        a_min, a_max = ours.means(weights, matrix.sets)[1:]
        b_min, b_max = theirs.means(weights, matrix.sets)[1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        # With no task that is complete on both sides, the ratio is that of the known spend.
        times = np.where(complete.any(axis=-1), a / b, a_min / b_min)
        times_min, times_max = a_min / b_max, a_max / b_min

    def if_known(values: Floats) -> Floats:
        return np.where(known, values, np.nan)

    def estimate(value: Floats, low: Floats, high: Floats) -> Estimate:
        """The complete tasks can be unlike the rest, so make the interval hold their value too."""
        low, high = np.where(value < low, value, low), np.where(value > high, value, high)
        return Estimate(if_known(value), if_known(low), if_known(high))

    return CostRatios(
        times=estimate(times, lowest.times.low, highest.times.high),
        times_min=times_min,
        times_max=times_max,
        extra=estimate(difference(a, b), lowest.extra.low, highest.extra.high),
        extra_max=a_max - b_min,
        basis=basis_of(known, complete, ours.estimated | theirs.estimated),
        n_tasks=np.round((weights * complete).sum(axis=-1)).astype(int),
        n_incomplete=np.ceil(n_incomplete).astype(int),
    )


def _compare_at_bounds(compare: Compare, ours: Floats, theirs: Floats) -> CostComparison:
    """Compare costs of which one side's may be infinite."""
    ours_open, theirs_open = np.isinf(ours), np.isinf(theirs)
    found = compare(np.where(ours_open, 0, ours), np.where(theirs_open, 0, theirs))
    open_ends = [ours_open.any(axis=-1), theirs_open.any(axis=-1)]
    return CostComparison(
        times=Estimate(*(np.select(open_ends, [np.inf, 0], part) for part in found.times)),
        extra=Estimate(*(np.select(open_ends, [np.inf, -np.inf], part) for part in found.extra)),
    )
