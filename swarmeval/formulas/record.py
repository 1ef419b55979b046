"""The record contract's formulas. Each takes fields by name: one record's, or whole columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import NOISE, Floats, difference, floats, ratio, weighted_mean

Fields = Mapping[str, Any]

QUALITY_WEIGHTS = {"test_pass_rate": 0.4, "code_review_score": 0.3, "user_acceptance": 0.3}
QUALITY_INPUTS = tuple(QUALITY_WEIGHTS)


def quality(fields: Fields) -> Floats:
    """Q, over the known inputs, with their weights scaled back to 1."""
    # Rounding drops the noise of the rescaling: a lone pass rate of 70 gives exactly 70.
    return np.round(weighted_mean(fields, QUALITY_WEIGHTS)[0], round(-np.log10(NOISE)))


def shared_quality(ours: Fields, theirs: Fields) -> tuple[Floats, Floats]:
    """Each side's Q on the inputs that both sides have."""

    def masked(side: Fields, other: Fields) -> Floats:
        return quality(
            {
                name: np.where(np.isnan(floats(other.get(name))), np.nan, floats(side.get(name)))
                for name in QUALITY_INPUTS
            }
        )

    return masked(ours, theirs), masked(theirs, ours)


def cost_efficiency(fields: Fields) -> Floats:
    """100 · budget / actual cost, not capped."""
    return _percent(fields, "budget_usd", "actual_cost_usd")


def unified_metrics(fields: Fields) -> dict[str, Floats]:
    """Completion, Quality, CostEfficiency, Speed and Robustness."""
    return {
        "completion": _percent(fields, "completed_tasks", "total_tasks"),
        "quality": quality(fields),
        "cost_efficiency": cost_efficiency(fields),
        "speed": _percent(fields, "target_time_s", "actual_time_s"),
        "robustness": _percent(fields, "recovered_failures", "total_failures"),
    }


def cost_term(fields: Fields) -> Floats:
    """C = n_agent · (CostEfficiency/100 + 0.5). It falls as a system spends more."""
    return floats(fields["n_agent"]) * (cost_efficiency(fields) / 100 + 0.5)


def gains(
    q_swarm: Any, c_swarm: Any, q_base: Any, c_base: Any, symmetric_cost: bool
) -> dict[str, Floats]:
    """G_E and G_E,c, with the two cost terms that went into G_E,c."""
    if symmetric_cost not in (True, False):
        raise InputError(f"symmetric_cost is {symmetric_cost!r}. It must be True or False.")
    c_base = floats(c_base) if symmetric_cost else np.ones_like(floats(c_base))
    return {
        "g_e": difference(q_swarm, q_base),
        "c_swarm": floats(c_swarm),
        "c_base": c_base,
        "g_e_c": difference(ratio(q_swarm, c_swarm), ratio(q_base, c_base)),
    }


def validity(g_e: Any, g_e_c: Any) -> Floats:
    """Rank each comparison: 0 if a known gain fails, else 0.5 if one is unknown, else 1.

    The least rank over the baselines is `swarm_valid`, by way of `VALIDITY`.
    """
    both = floats([g_e, g_e_c])
    return floats(np.where(np.isnan(both), 0.5, both > 0).min(axis=0))


VALIDITY = {0.0: False, 0.5: None, 1.0: True}


def _percent(fields: Fields, part: str, whole: str) -> Floats:
    return ratio(100 * floats(fields[part]), fields[whole])
