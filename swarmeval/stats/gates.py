"""Yes-or-no questions for CI. What is unknown never passes."""

import math

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import difference
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.options import check_range


def no_worse(result: Assessment) -> bool:
    """Whether every interval stays above −margin, even if all that is unknown goes badly."""
    return len(result.gains) > 0 and bool(
        (result.gains["worst_low"] > -result.options.margin).all()
    )


def within_cost(result: Assessment, ceiling: float) -> bool:
    """Whether the candidate's measured cost per task is fully known, and at most the ceiling."""
    own, ceiling = result.systems.iloc[0], check_range("max_cost", ceiling, 0, math.inf)
    return own["cost_basis"] in PRICED and bool(difference(own["cost_per_task"], ceiling) <= 0)


def within_cost_ratio(result: Assessment, ceiling: float) -> bool:
    """The same, for its measured cost as a multiple of each baseline's."""
    ceiling = check_range("max_cost_ratio", ceiling, 0, math.inf)
    own, ratios = result.systems.iloc[0], result.gains["cost_ratio"]
    if own["cost_basis"] not in PRICED or ratios.empty:
        return False
    return bool(own["cost_per_task"] == 0 or (difference(ratios, ceiling) <= 0).all())
