"""Read verdicts off intervals."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from swarmeval.formulas.arrays import NOISE

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
Spend = Literal["costs less", "costs more", "neither"]

COST_VERDICTS = {
    ("better", "costs less"): "dominant",
    ("better", "costs more"): "trade-off",
    ("equivalent", "costs less"): "dominant",
    ("equivalent", "costs more"): "dominated",
    ("worse", "costs less"): "trade-off",
    ("worse", "costs more"): "dominated",
    ("inconclusive", "costs more"): "unproven",
}


def read(low: float, high: float, margin: float) -> Verdict:
    """The verdict of one interval of gain."""
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "equivalent" if -margin < low and high < margin else "inconclusive"


def survives(verdict: Verdict, worst_low: float, best_high: float, margin: float) -> bool:
    """Whether a verdict stands when all that is unknown turns out against it."""
    return verdict == "inconclusive" or read(worst_low, best_high, margin) == verdict


def overall(verdicts: Iterable[str]) -> Verdict:
    """Worse if any baseline wins, better only if every one loses, equivalent if any ties."""
    found = set(verdicts)
    if "worse" in found:
        return "worse"
    if found == {"better"}:
        return "better"
    return "equivalent" if "equivalent" in found else "inconclusive"


def deciding(
    found: Sequence[str], gains: Sequence[float], cost_ratios: Sequence[float] | None = None
) -> int:
    """Which baseline the overall verdict rests on: the best of those that have that verdict.

    Of several with the same gain, it is the cheapest, which has the highest of `cost_ratios`.
    """
    verdict = overall(found)
    rows = [row for row, each in enumerate(found) if each == verdict]
    best = min(rows, key=lambda row: math.inf if math.isnan(gains[row]) else gains[row])
    if cost_ratios is None:
        return best
    level = [row for row in rows if abs(gains[row] - gains[best]) <= NOISE]
    priced = [row for row in level if not math.isnan(cost_ratios[row])]
    return max(priced, key=lambda row: cost_ratios[row], default=best)


def spend(low: float, high: float) -> Spend:
    """What the interval of the cost ratio shows."""
    if high < 1 - NOISE:
        return "costs less"
    if low > 1 + NOISE:
        return "costs more"
    return "neither"


def cost_verdict(verdict: Verdict, low: float, high: float) -> str:
    """Quality and cost in one word."""
    return COST_VERDICTS.get((verdict, spend(low, high)), "unclear")
