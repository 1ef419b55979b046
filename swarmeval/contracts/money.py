"""How far a cost can be trusted."""

from collections.abc import Iterable
from typing import Literal, get_args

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
