"""Withhold a win or a loss that rests on tries which may be reruns."""

import numpy as np

from swarmeval.caller import option
from swarmeval.formulas.arrays import Floats, Mask
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.core.study.matrix import Matrix


def confirm(
    measured: Columns, first_tries: Matrix | None, skew: Floats | None, alpha: Floats | float
) -> tuple[Columns, Mask]:
    """Widen the least favourable ends of each win or loss that reruns could explain.

    One must hold on `first_tries` too, and with each system's mean lowered by its `skew`.
    The mask says which comparisons do not.
    """
    low, high = measured["low"], measured["high"]
    if skew is not None:
        too_high = 100 * (skew[0] - skew[1:])  # By baseline, which is the first axis.
        low = (low.T - np.maximum(too_high, 0)).T
        high = (high.T - np.minimum(too_high, 0)).T
    if first_tries:
        pairs = first_tries.pairs
        spread = paired_spread(
            pairs.ours.score, pairs.theirs.score, first_tries.units, first_tries.sets
        )
        first_low, first_high = spread.interval(alpha)
        low, high = np.minimum(low, 100 * first_low), np.maximum(high, 100 * first_high)
    lost_win = (measured["worst_low"] > 0) & (low <= 0)
    lost_loss = (measured["best_high"] < 0) & (high >= 0)
    ends = {
        "worst_low": np.where(lost_win, low, measured["worst_low"]),
        "best_high": np.where(lost_loss, high, measured["best_high"]),
    }
    return measured | ends, lost_win | lost_loss


def explain(columns: Columns, withheld: Mask) -> Columns:
    """Give the withheld comparisons their own reason, in the columns of `Assessment.gains`."""
    reasons = list(columns["reason"])
    for row in np.flatnonzero(withheld):
        looks = "better" if columns["gain"][row] > 0 else "worse"
        reasons[row] = (
            f"It looks {looks}, but the extra tries that only some tasks got could explain that. "
            f"Try every task equally often, or pass {option('repeats', 'all')} if those tries "
            "were planned."
        )
    return columns | {"reason": reasons}
