"""How far a cost can be trusted."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

CostBasis = Literal["exact", "estimate", "lower_bound", "unknown"]
COST_BASES: tuple[CostBasis, ...] = get_args(CostBasis)
MARKS: dict[str, str] = {"exact": "", "estimate": "≈", "lower_bound": "≥", "unknown": ""}

#: The bases that can support a claim that a system is cheap.
PRICED: tuple[CostBasis, ...] = ("exact", "estimate")


def total_basis(parts: Iterable[str]) -> CostBasis:
    """The basis of a sum: that of its least certain part. Unknown parts make it a lower bound."""
    bases = set(parts)
    if bases <= {"unknown"}:
        return "unknown"
    if bases & {"unknown", "lower_bound"}:
        return "lower_bound"
    return "estimate" if "estimate" in bases else "exact"


class Cost(NamedTuple):
    """Dollars, or None if they are unknown, and how far they can be trusted."""

    usd: float | None
    basis: CostBasis


UNKNOWN_COST = Cost(None, "unknown")


def total_cost(costs: Iterable[Cost]) -> Cost:
    """The sum of some costs. A sum of nothing is unknown, and so is "at least $0"."""
    amounts, bases = [], set()
    for usd, basis in costs:
        amounts.append(usd or 0)
        bases.add(basis)
    usd, basis = math.fsum(amounts), total_basis(bases)
    if not usd and basis not in PRICED:
        return UNKNOWN_COST
    return Cost(usd, basis)


def at_least(cost: Cost) -> Cost:
    """The cost of something that may have spent more than we saw."""
    return Cost(cost.usd, "lower_bound") if cost.usd else UNKNOWN_COST
