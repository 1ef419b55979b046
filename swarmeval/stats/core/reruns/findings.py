"""Decide from the evidence whether, and where, one system's reruns began."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from swarmeval.stats.core.options import RepeatRule
from swarmeval.stats.core.reruns.dependence import Round, p_value
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts

#: The p-values below which a pattern counts as shown, and as likely. The exact test of a
#: perfect split is cautious on few tasks, so it has a level of its own.
SHOWN, SHOWN_EXACTLY, LIKELY = 0.002, 0.02, 0.01
#: With no order to go by, we take reruns to follow failures unless this p-value says passes.
OF_PASSES = 0.25
#: Below this p-value, a link between the number of tries and their mean needs an explanation. If
#: the first tries do not give one, the numbers in the `repeat` column may not be their order.
ORDER_IN_DOUBT = 0.05
After = Literal["failures", "passes"]
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Finding:
    kept: int
    after: After | None
    shown: bool
    ordered: bool  #: Whether the `repeat` column can be trusted to say which tries came first.


def find(
    indexed: IndexedAttempts, evidence: list[Round], rule: RepeatRule, planned: bool
) -> Finding | None:
    """Where one system's reruns began, or None if its numbers of tries may well be random."""
    if rule == "first":
        return Finding(evidence[0].first, None, shown=True, ordered=True)
    began = next((each for each in evidence if _is_likely(each, len(evidence))), None)
    if began is None:
        return None

    ordered = planned or _order_fits(indexed, began)
    level = SHOWN / len(evidence)
    if not ordered:
        high = began.z_overall < 0 and p_value(began.z_overall) < OF_PASSES
        shown = p_value(began.z_overall) < level
        return Finding(began.first, "passes" if high else "failures", shown, ordered=False)

    sorted_exactly = began.p_sorted < SHOWN_EXACTLY / len(evidence) and not planned
    turns_back = began.z_start * began.z_change > 0 and p_value(began.z_change) < level
    after: After = "failures" if began.z_start > 0 else "passes"
    return Finding(began.first, after, shown=sorted_exactly or turns_back, ordered=True)


def _order_fits(indexed: IndexedAttempts, evidence: Round) -> bool:
    """Whether the `repeat` column can be read as the order in which the tries were made.

    In the true order, the first tries say more about which tasks went on than all tries do.
    """
    if evidence.z_start > 0 and evidence.p_sorted < SHOWN_EXACTLY:
        return True
    if not pd.api.types.is_integer_dtype(indexed.attempts["repeat"]):
        return False
    if p_value(evidence.z_overall) > ORDER_IN_DOUBT:
        return True
    same_way = evidence.z_start * evidence.z_overall > 0
    return same_way and abs(evidence.z_start) >= abs(evidence.z_overall) - _ROUNDING


def _is_likely(evidence: Round, n_rounds: int) -> bool:
    scores = (evidence.z_start, evidence.z_change, evidence.z_overall)
    least = min(map(p_value, scores))
    return evidence.p_sorted * n_rounds < SHOWN_EXACTLY or least * n_rounds < LIKELY
