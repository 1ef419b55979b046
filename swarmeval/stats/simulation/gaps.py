"""Count false claims on simulated ties in which some results are hidden."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import floats
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.simulation.world import World

#: For `false_claims`: which of the candidate's attempts are hidden, how, and what share of them.
GAP_PATTERNS = {
    "random errors": ("random", "error", 0.15),
    "failures become errors": ("failed", "error", 0.15),
    "failures are not run": ("failed", "not run", 0.15),
    "the most costly become errors": ("costly", "error", 0.15),
    "the most costly few lack a cost": ("costly", "no cost", 0.03),
    "the most costly fifth lack a cost": ("costly", "no cost", 0.2),
    "the most costly third lack a cost": ("costly", "no cost", 0.33),
    "the most costly are not run": ("costly", "not run", 0.15),
}


def tie_with_gaps(rng: np.random.Generator, pattern: str, tasks: int, sigma: float) -> pd.DataFrame:
    """A study of two equal systems, in which some of the candidate's results are hidden.

    `pattern` is one of `GAP_PATTERNS`. Costs are log-normal with this σ.
    """
    table = World(tasks).attempts(rng)
    ours = (table["system"] == "swarm").to_numpy()
    table["score"] = floats(rng.random(len(table)) < 0.6)
    table["cost_usd"] = cost = rng.lognormal(0, sigma, len(table))
    luck = rng.random(len(table))
    # Each pattern hides the candidate's attempts that rank highest, up to a share of them all.
    rank_by = {"random": luck, "failed": luck - floats(table["score"]), "costly": cost}
    which, what, share = GAP_PATTERNS[pattern]
    hidden = ours & (rank_by[which] > np.quantile(rank_by[which][ours], 1 - share))
    if what == "not run":
        return table[~hidden]
    if what == "error":
        table.loc[hidden, ["score", "cost_usd"]] = np.nan, 0.0
    else:
        table.loc[hidden, "cost_usd"] = np.nan
    return table


def false_claims(
    studies: int = 400,
    patterns: Iterable[str] = GAP_PATTERNS,
    sigmas: Iterable[float] = (0.5, 1.0, 2.0),
    seed: int = 0,
) -> pd.DataFrame:
    """How often `assess` gives a win, or a lower cost, to one of two equal systems on 100 tasks."""
    rng = np.random.default_rng(seed)
    rows = []
    for pattern, sigma in product(patterns, sigmas):
        tables = (tie_with_gaps(rng, pattern, 100, sigma) for _ in range(studies))
        gains = pd.concat(assess(table, resamples=500).gains for table in tables)
        rows.append(
            {
                "pattern": pattern,
                "sigma": sigma,
                "better": (gains["verdict"] == "better").mean(),
                "costs_less": (gains["cost_ratio_high"] < 1).mean(),
            }
        )
    return pd.DataFrame(rows)
