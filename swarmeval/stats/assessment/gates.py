"""Yes-or-no questions for CI. What is unknown never passes."""

import math

from swarmeval.formulas.arrays import difference
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import check_range


def no_worse(result: Assessment) -> bool:
    """Whether every interval stays above −margin, even if all that is unknown goes badly."""
    if result.gains.empty:
        return False
    return bool((result.gains["worst_low"] > -result.options.margin).all())


def worth_going_on_for_no_worse(result: Assessment) -> bool:
    """For a study with a plan: whether `no_worse` fails now, but may well pass with more tasks."""
    if result.gains.empty:
        return False
    bound = -result.options.margin
    if (result.gains["best_high"] < bound).any():
        return False
    return result.outlook.may_clear(bound, cleared=(result.gains["worst_low"] > bound).to_numpy())


def no_regression(result: Assessment) -> bool:
    """Whether no baseline would be shown to win, even if all that is unknown went badly."""
    if result.gains.empty or not result.gains["n_tasks"].all():
        return False
    return bool((result.gains["worst_high"] >= 0).all())


def worth_going_on_for_regression(result: Assessment) -> bool:
    """For a study with a plan: whether more tasks may well change the answer of `no_regression`."""
    if result.gains.empty or result.verdict == "worse":
        return False
    outlook = result.outlook
    if not no_regression(result):  # Only because of unknown results, which more tasks may outweigh.
        return bool(outlook.is_open.any())
    return outlook.may_lose()


def unseen_drop(result: Assessment) -> float:
    """The largest loss against any baseline, in points, that the data does not rule out."""
    return max(0.0, -float(result.gains["worst_low"].min()))


def within_cost(result: Assessment, ceiling: float) -> bool:
    """Whether the candidate's cost per task is at most the ceiling, whatever is incomplete."""
    ceiling = check_range("max_cost", ceiling, 0, math.inf)
    return _at_most(result.systems["cost_max"].iloc[0], ceiling)


def within_cost_ratio(result: Assessment, ceiling: float) -> bool:
    """The same, for its cost as a multiple of each baseline's."""
    ceiling = check_range("max_cost_ratio", ceiling, 0, math.inf)
    if result.gains.empty:
        return False
    if result.systems["cost_max"].iloc[0] == 0:
        return True
    return all(_at_most(most, ceiling) for most in result.gains["cost_ratio_max"])


def _at_most(value: float, ceiling: float) -> bool:
    return math.isfinite(value) and bool(difference(value, ceiling) <= 0)
