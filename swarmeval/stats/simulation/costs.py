"""Check the intervals of costs and prices on simulated studies."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.core.intervals.means import known_mean
from swarmeval.stats.core.intervals.ratios import RatioMargins, ratio_of_totals
from swarmeval.stats.core.options import Options
from swarmeval.stats.money.worth import own_costs
from swarmeval.stats.simulation.world import World

#: For `cost_claims`: first equal costs with heavy tails, then real savings.
COST_DESIGNS = (
    *((1.0, 2.0, 2.0), (1.0, 2.0, 0.5), (1.0, 2.0, 0.0), (1.0, 1.0, 0.0)),
    *((0.8, 0.5, 0.5), (0.7, 1.0, 1.0), (0.7, 1.0, 0.0), (0.2, 2.0, 2.0)),
)
_PRICES = ("break_even", "cost_per_success")


def cost_coverage(
    studies: int = 2_000,
    sizes: Iterable[tuple[int, int]] = ((30, 1), (200, 1), (10, 12), (30, 12), (30, 100)),
    seed: int = 0,
) -> pd.DataFrame:
    """How often all cost-ratio intervals cover, for (tasks per slice, slices).

    The candidate's cost is log-normal with σ = 1. Slices are independent, so a family's coverage
    is that of one slice to the power of their number.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for (tasks, slices), baseline in product(sizes, ("independent", "correlated", "fixed")):
        covered = []
        for batch in range(max(studies, studies * slices // 4) // 100):
            noise = rng.normal(size=(2, 100, tasks))
            mix = {"independent": noise[1], "correlated": 0.6 * noise[0] + 0.8 * noise[1]}
            ours, theirs = 3 * np.exp(noise[0]), np.exp(mix.get(baseline, 0 * noise[0] + 0.5))
            df, alpha = np.full(100, tasks - 1.0), Options().alpha(slices)
            found = ratio_of_totals(ours, theirs, df, alpha, max(2_000 // slices, 500), batch)
            covered.append(((found.low <= 3) & (found.high >= 3)).mean())
        design = {"tasks": tasks, "slices": slices, "baseline": baseline}
        rows.append(design | {"coverage": np.mean(covered) ** slices})
    return pd.DataFrame(rows)


def cost_claims(
    studies: int = 4_000,
    sizes: Iterable[int] = (30, 100, 300),
    designs: Iterable[tuple[float, float, float]] = COST_DESIGNS,
    seed: int = 0,
) -> pd.DataFrame:
    """How often the interval says that the candidate costs less, and that it costs more.

    A design is the true cost ratio, then σ of the candidate's and the baseline's log-normal costs.
    At a ratio of 1, every claim is false.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for (times, our_sigma, their_sigma), tasks in product(designs, sizes):
        ours = times * rng.lognormal(-(our_sigma**2) / 2, our_sigma, (studies, tasks))
        theirs = rng.lognormal(-(their_sigma**2) / 2, their_sigma, (studies, tasks))
        design = {"ratio": times, "candidate_sigma": our_sigma, "baseline_sigma": their_sigma}
        rows.append(design | {"tasks": tasks} | _claims(ours, theirs, seed))
    return pd.DataFrame(rows)


def pareto_claims(
    studies: int = 4_000,
    sizes: Iterable[int] = (30, 100, 300),
    shapes: Iterable[float] = (1.2, 1.5, 2.0, 3.0),
    seed: int = 0,
) -> pd.DataFrame:
    """The same under a true tie, where the candidate's costs have a Pareto tail of this shape.

    The baseline's cost is fixed, which is the hardest case. At a shape of 2 or less the
    candidate's costs have no variance, and at 1 they would have no mean.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for shape, tasks in product(shapes, sizes):
        ours = (1 + rng.pareto(shape, (studies, tasks))) * (shape - 1) / shape
        rows.append({"shape": shape, "tasks": tasks} | _claims(ours, np.ones_like(ours), seed))
    return pd.DataFrame(rows)


def _claims(ours: Floats, theirs: Floats, seed: int) -> dict[str, float]:
    """The share of studies that make each claim, for costs of (studies, tasks)."""
    studies, tasks = ours.shape
    df = np.full(studies, tasks - 1.0)
    margins = RatioMargins.of(ours, theirs, df, Options().alpha(1), 1_000, seed)
    found = margins.interval(ours, theirs)
    no_allowance = replace(margins, unseen_below=floats(0), unseen_above=floats(0))
    plain = no_allowance.interval(ours, theirs)
    return {
        "costs_less": (found.high < 1).mean(),
        "costs_more": (found.low > 1).mean(),
        "either_by_bootstrap_alone": ((plain.high < 1) | (plain.low > 1)).mean(),
    }


def price_coverage(
    studies: int = 1_000, sizes: Iterable[int] = (30, 200), seed: int = 0
) -> pd.DataFrame:
    """How often the intervals of the break-even value and of the cost per success cover.

    Costs are log-normal with σ = 1, and a failure costs twice as much as a success. A break-even
    value counts only in the studies that report one.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for tasks in sizes:
        world = World(tasks)
        quality = world.true_scores
        cost = np.array([3, 1]) * (2 - quality) * np.exp(0.5)
        truth = [(cost[0] - cost[1]) / world.true_gains[0], cost[0] / quality[0]]
        ends = []
        for _ in range(studies):
            table = world.attempts(rng)
            price = np.where(table["system"] == "swarm", 3, 1) * (2 - table["score"])
            table["cost_usd"] = price * rng.lognormal(size=len(table))
            result = assess(table, resamples=500)
            found = {**result.gains.iloc[0], **pd.DataFrame(own_costs(result)).iloc[0]}
            lows = [found[f"{name}_low"] for name in _PRICES]
            highs = [found[f"{name}_high"] for name in _PRICES]
            ends.append([lows, highs])
        low, high = floats(ends).transpose(1, 2, 0)
        covered = (low <= floats(truth)[:, None]) & (floats(truth)[:, None] <= high)
        shares = known_mean(np.where(np.isnan(low), np.nan, covered))
        rows.append({"tasks": tasks, **dict(zip(_PRICES, shares, strict=True))})
    return pd.DataFrame(rows)
