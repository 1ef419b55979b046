"""The paired difference of every two systems, as `assess` measures it against one baseline."""

from dataclasses import dataclass, fields, replace
from math import comb
from typing import Any

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio
from swarmeval.stats.core.intervals.means import Codes, Spread, paired_spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.matrix import Mask, Matrix

#: Sums of powers lose digits, so a sum of squares below this much per task counts as 0.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class AllPairs:
    """One value for each pair of systems, in the order of `pair_indexes`."""

    observed: Spread
    worst: Spread  #: If the first system failed its errors and missing tasks, and the other passed.
    best: Spread  #: The other way round.


def pair_indexes(n_systems: int) -> tuple[Codes, Codes]:
    """The first and the second system of each pair: (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(n_systems, 1)
    return first, second


def of_systems(matrix: Matrix, rows: Any) -> Matrix:
    """The matrix of only these systems, in this order."""
    arrays: dict[str, Any] = {}
    for name, values in vars(matrix).items():
        if isinstance(values, np.ndarray) and values.ndim == 2:
            arrays[name] = values[rows]
    inputs = {name: values[rows] for name, values in matrix.inputs.items()}
    return replace(matrix, inputs=inputs, **arrays)


def all_pairs(matrix: Matrix, options: Options) -> AllPairs:
    """Measure every pair of systems."""
    has_groups = not np.diff(matrix.units).all()
    is_plain = not has_groups and not matrix.inputs and matrix.sets is None
    if (not is_plain or matrix.skipped is not None) and len(matrix.score) > 1:
        return _one_system_at_a_time(matrix, options)
    return _by_matrix_products(matrix, options)


def _one_system_at_a_time(matrix: Matrix, options: Options) -> AllPairs:
    """Make each system in turn the candidate, against those after it. This suits any study."""
    observed: list[Spread] = []
    worst: list[Spread] = []
    best: list[Spread] = []
    has_unknowns = _has_unknowns(matrix)
    for row in range(len(matrix.score) - 1):
        pairs = of_systems(matrix, slice(row, None)).pairs
        observed.append(
            paired_spread(pairs.ours.score, pairs.theirs.score, matrix.units, matrix.sets)
        )
        if has_unknowns:
            scope = pairs.scope(options.task_rule)
            for outcome, found in ((0, worst), (1, best)):
                ours = np.where(scope, pairs.ours.bound(outcome), np.nan)
                found.append(
                    paired_spread(ours, pairs.theirs.bound(1 - outcome), matrix.units, matrix.sets)
                )
    return AllPairs(_joined(observed), _joined(worst or observed), _joined(best or observed))


def _joined(spreads: list[Spread]) -> Spread:
    names = [field.name for field in fields(Spread)]
    return Spread(*(np.concatenate([getattr(each, name) for each in spreads]) for name in names))


def _has_unknowns(matrix: Matrix) -> bool:
    return bool((matrix.graded < np.maximum(matrix.tries, 1)).any())


def _by_matrix_products(matrix: Matrix, options: Options) -> AllPairs:
    """The same result, many times faster, where tasks are independent and count equally."""
    first, second = pair_indexes(len(matrix.score))
    observed = plain_spreads(matrix.score)
    if not _has_unknowns(matrix):
        return AllPairs(observed, observed, observed)

    side, ran = matrix.side, matrix.tries > 0
    failed, passed = side.bound(0), side.bound(1)
    if options.task_rule == "shared" or ran.all():
        sums = _power_sums(failed, passed, ran)
    else:  # A pair speaks for every task, except those that neither of the two ran.
        sums = _power_sums(failed, passed, np.ones_like(ran)) - _power_sums(failed, passed, ~ran)
    mirrored = spread_of_sums(sums[:, second, first])
    worst = spread_of_sums(sums[:, first, second])
    return AllPairs(observed, worst, replace(mirrored, mean=-mirrored.mean))


def plain_spreads(scores: Floats) -> Spread:
    """The spread of each pair's differences, for scores by system and independent task."""
    first, second = pair_indexes(len(scores))
    return spread_of_sums(_power_sums(scores, scores, ~np.isnan(scores))[:, first, second])


def _power_sums(ours: Floats, theirs: Floats, counted: Mask) -> Floats:
    """Six arrays of (systems, systems), each a sum over the tasks that count for both.

    They are the sums of the powers 0 to 4 of `ours - theirs`, and then of `ours + theirs`.
    """

    def powers(scores: Floats) -> list[Floats]:
        found = [floats(counted), np.where(counted, scores, 0)]
        for _ in range(3):
            found.append(found[-1] * found[1])
        return found

    left = powers(ours)
    right = left if theirs is ours else powers(theirs)
    sums = np.zeros((6, len(ours), len(ours)))
    for power in range(5):
        products: list[Floats] = []
        for k in range(power + 1):  # The binomial theorem.
            if right is left and k > power - k:  # Half of the products mirror the others.
                products.append(products[power - k].T)
            else:
                products.append(left[power - k] @ right[k].T)
            product = products[k]
            sums[power] += comb(power, k) * (-1) ** k * product
            if power == 1:
                sums[5] += product
    return sums


def spread_of_sums(sums: Floats) -> Spread:
    """What `paired_spread` gives for independent tasks, from the result of `_power_sums`."""
    tasks, first, second, third, fourth, both = sums
    mean = ratio(first, tasks)
    squares = second - tasks * mean**2
    squares = np.where(squares < _ROUNDING * tasks, 0, squares)
    fourths = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * tasks * mean**4
    varying = np.nan_to_num(ratio(squares**2, np.maximum(fourths, ratio(squares**2, tasks))))
    level = ratio(both, 2 * tasks)
    return Spread(
        mean=np.where(np.abs(mean) < NOISE, 0, mean),
        units=tasks,
        df=np.where(tasks > 0, tasks - 1, np.nan),
        squares=squares,
        informative=np.minimum(varying, tasks * np.minimum(level, 1 - level)),
    )
