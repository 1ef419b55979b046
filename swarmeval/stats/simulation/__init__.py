"""Check the intervals and the planner on simulated studies whose truth is known.

`python -m swarmeval.stats.simulation` prints the figures of docs/methods.md. All data is simulated.
"""

from swarmeval.stats.simulation.costs import (
    cost_claims,
    cost_coverage,
    pareto_claims,
    price_coverage,
)
from swarmeval.stats.simulation.gains import collapse_coverage, coverage, planned_power
from swarmeval.stats.simulation.gaps import false_claims, tie_with_gaps
from swarmeval.stats.simulation.world import HANDICAPS, LEVELS, World

__all__ = [
    "HANDICAPS",
    "LEVELS",
    "World",
    "collapse_coverage",
    "cost_claims",
    "cost_coverage",
    "coverage",
    "false_claims",
    "pareto_claims",
    "planned_power",
    "price_coverage",
    "tie_with_gaps",
]
