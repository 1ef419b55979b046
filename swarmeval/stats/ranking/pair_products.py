"""The spreads of all pairs of systems at once, from matrix products.

By the binomial theorem, a sum of powers of `ours - theirs` is a few sums of products. That is many
times faster than taking each pair's differences, and gives what `paired_spread` gives.
"""

from dataclasses import replace
from math import comb

import numpy as np

from swarmeval.formulas.arrays import NOISE, Codes, Floats, Mask, floats, ratio
from swarmeval.stats.core.intervals.means import Spread, task_weights

#: Sums of powers lose digits, so a sum counts as 0 below this share of the size of its terms.
_ROUNDING = 1e-13


def pair_indexes(n_systems: int) -> tuple[Codes, Codes]:
    """The first and the second system of each pair: (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(n_systems, 1)
    return first, second


def plain_spreads(scores: Floats) -> Spread:
    """The spread of each pair's differences, for scores by system and independent task."""
    first, second = pair_indexes(len(scores))
    return spread_of_sums(_power_sums(scores, scores, ~np.isnan(scores))[:, first, second])


def plain_bounds(
    failed: Floats, passed: Floats, ran: Mask, only_shared: bool
) -> tuple[Spread, Spread]:
    """Each pair's worst and best spread, for independent tasks.

    `failed` and `passed` are the scores if every unknown result had that outcome.
    """
    first, second = pair_indexes(len(ran))
    if only_shared or ran.all():
        sums = _power_sums(failed, passed, ran)
    else:  # A pair speaks for every task, except those that neither of the two ran.
        sums = _power_sums(failed, passed, np.ones_like(ran)) - _power_sums(failed, passed, ~ran)
    mirrored = spread_of_sums(sums[:, second, first])
    return spread_of_sums(sums[:, first, second]), replace(mirrored, mean=-mirrored.mean)


def complete_spreads(ours: Floats, theirs: Floats, units: Codes, sets: Codes | None) -> Spread:
    """The spread of each pair's differences, with groups or sets, if every score is known.

    The first system of a pair has its scores in `ours`, and the second in `theirs`. All pairs weigh
    the tasks alike, so a pair's deviation from its mean is the difference of its two systems'.
    """
    first, second = pair_indexes(len(ours))
    scores = ours
    if theirs is not ours:
        scores, second = np.concatenate([ours, theirs]), second + len(ours)
    weights = task_weights(np.ones(len(units)), sets)
    means = np.average(scores, axis=-1, weights=weights)
    gain = means[first] - means[second]
    deviations = scores - means[:, None]

    def pair_power_sum(values: Floats, power: int, by_task: Floats | None) -> Floats:
        scaled = values if by_task is None else values * by_task ** (1 / power)
        return _even_power_sums(scaled, power)[first, second]

    return Spread.of_deviations(
        mean=np.where(np.abs(gain) < NOISE, 0, gain),
        level=(means[first] + means[second]) / 2,
        deviations=deviations - deviations[0],  # The same differences, with less rounding.
        weights=weights,
        units=units,
        by_sets=sets is not None,
        power_sum=pair_power_sum,
    )


def _even_power_sums(values: Floats, power: int) -> Floats:
    """For each two rows, the sum of their differences to the power 2 or 4."""
    squares = values * values
    if power == 2:
        own, mixed = squares.sum(axis=-1), -2 * (values @ values.T)
    else:
        cubed = (squares * values) @ values.T
        own = (squares * squares).sum(axis=-1)
        mixed = 6 * (squares @ squares.T) - 4 * (cubed + cubed.T)
    unmixed = own[:, None] + own
    sums = unmixed + mixed
    return np.where(sums < _ROUNDING * unmixed, 0, sums)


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
