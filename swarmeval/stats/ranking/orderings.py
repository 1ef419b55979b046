"""Which of each two systems is shown to be ahead, and the ranks that this leaves possible."""

import numpy as np

from swarmeval.formulas.arrays import Codes, Floats, floats
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.intervals.means import Spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.ranking.all_pairs import AllPairs
from swarmeval.stats.ranking.pair_products import pair_indexes
from swarmeval.stats.ranking.step_down import adjusted_p_values

#: The step-down test spends some of the error rate, the more so the more pairs it settles.
#: The intervals take the share of pairs that are still open, but no less than this.
LEAST_SHARE = 0.25
#: An interval that is known to lie on one side of 0 ends no nearer to it than so many points.
BESIDE_ZERO = 1e-9


def order_pairs(
    pairs: AllPairs,
    n_systems: int,
    options: Options,
    first_tries: Spread | None = None,
    skew: Floats | None = None,
) -> Columns:
    """Each pair's gain in points, interval, adjusted p-value and verdict, which all agree.

    A win must survive errors and missing tasks. Where some tries may be reruns, it must also hold
    on `first_tries`, and with each system's mean lowered by its `skew`.
    """
    observed = pairs.observed
    direction = np.sign(observed.mean)
    as_measured = observed.p_value()
    plain = as_measured
    for doubt in (pairs.worst, pairs.best, first_tries):
        if doubt is not None and doubt is not observed:
            plain = np.maximum(plain, _p_of_direction(doubt, direction))
    if skew is not None:
        first, second = pair_indexes(n_systems)
        plain = np.maximum(plain, _p_of_direction(observed, direction, skew[first] - skew[second]))

    p_value = adjusted_p_values(options.over_looks(plain), n_systems)
    settled = p_value < options.alpha_over_looks(1)
    ahead, behind = settled & (direction > 0), settled & (direction < 0)
    n_tested = max(int(np.count_nonzero(~np.isnan(plain))), 1)
    still_open = max(n_tested - int(settled.sum()), 1)
    share = max(still_open / n_tested, LEAST_SHARE)
    alpha = options.at_look(options.alpha_over_looks(n_tested) * share)

    low, high = 100 * floats(observed.interval(alpha))
    worst_low, best_high = low, high
    if pairs.worst is not observed:
        worst_low = np.fmin(low, 100 * pairs.worst.interval(alpha)[0])
        best_high = np.fmax(high, 100 * pairs.best.interval(alpha)[1])
    looks_settled = (low > 0) | (high < 0)
    tied = (-options.margin < worst_low) & (best_high < options.margin) & ~looks_settled

    def above_zero(end: Floats) -> Floats:
        return np.where(ahead, np.maximum(end, BESIDE_ZERO), end)

    def below_zero(end: Floats) -> Floats:
        return np.where(behind, np.minimum(end, -BESIDE_ZERO), end)

    return {
        "gain": 100 * observed.mean,
        "low": above_zero(low),
        "high": below_zero(high),
        "p_value": p_value,
        "verdict": np.select(
            [ahead, behind, tied], ["better", "worse", "equivalent"], "inconclusive"
        ),
        "worst_gain": 100 * np.fmin(observed.mean, pairs.worst.mean),
        "best_gain": 100 * np.fmax(observed.mean, pairs.best.mean),
        "worst_low": above_zero(worst_low),
        "best_high": below_zero(best_high),
    }


def _p_of_direction(spread: Spread, direction: Floats, null: Floats | float = 0.0) -> Floats:
    """The p-value of a gain beyond `null`. It is 1 if the gain does not point in `direction`."""
    return np.where(np.sign(spread.mean - null) == direction, spread.p_value(null), 1.0)


def rank_intervals(verdicts: Columns, n_systems: int) -> tuple[Codes, Codes]:
    """By system, the best and the worst rank that the verdicts of `order_pairs` allow."""
    first, second = pair_indexes(n_systems)
    ahead, behind = verdicts["verdict"] == "better", verdicts["verdict"] == "worse"
    wins = np.bincount(np.append(first[ahead], second[behind]), minlength=n_systems)
    losses = np.bincount(np.append(second[ahead], first[behind]), minlength=n_systems)
    return 1 + losses, n_systems - wins
