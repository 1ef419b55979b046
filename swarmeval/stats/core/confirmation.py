"""Withhold a win or a loss that rests on tries which may be reruns."""

import numpy as np

from swarmeval.stats.core.intervals import paired_spread
from swarmeval.stats.core.matrix import Mask, Matrix
from swarmeval.stats.core.paired import Columns


def confirm(measured: Columns, first_tries: Matrix, alpha: float) -> tuple[Columns, Mask]:
    """Widen the least favourable ends of each win or loss that the first tries do not show too.

    The mask says which comparisons those are.
    """
    pairs = first_tries.pairs
    spread = paired_spread(pairs.ours.score, pairs.theirs.score, first_tries.units)
    low, high = (100 * end for end in spread.interval(alpha))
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
            f"It looks {looks}, but not without the extra tries that only some tasks got. "
            'Try every task equally often, or pass repeats="all" if those tries were planned.'
        )
    return columns | {"reason": reasons}
