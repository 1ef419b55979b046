"""Check the intervals of rank on simulated leaderboards whose true order is known."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, stdtr

from swarmeval.formulas.arrays import NOISE, Codes, Floats, floats, ratio
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.ranking.all_pairs import AllPairs
from swarmeval.stats.ranking.orderings import order_pairs, rank_intervals
from swarmeval.stats.ranking.pair_products import pair_indexes, plain_spreads

#: How the systems' abilities lie: all tied, in tied twos, all but two far apart, or evenly spread.
FIELDS = ("all tied", "tied twos", "one tie", "close", "spread")
#: The middle of the field, in log-odds: about 55 or 92 points.
LEVELS = {"middling": 0.3, "near ceiling": 3.0}


@dataclass(frozen=True)
class Leaderboard:
    """Tasks differ in difficulty, and each system has its own luck on each task or group."""

    systems: int
    tasks: int
    field: str
    level: str = "middling"
    binary: bool = True
    group_size: int = 1

    @property
    def units(self) -> Codes:
        return np.arange(self.tasks) // self.group_size

    @property
    def ability(self) -> Floats:
        even = np.linspace(1, -1, self.systems)
        row = np.arange(self.systems)
        gaps = {
            "all tied": 0 * even,
            "tied twos": 1.5 * even[row - row % 2],
            "one tie": 3 * even[np.maximum(row, 1)],
            "close": 0.3 * even,
            "spread": 1.5 * even,
        }
        return floats(LEVELS[self.level] + gaps[self.field])

    @cached_property
    def true_scores(self) -> Floats:
        """By Gauss-Hermite quadrature over the normal effects that `scores` draws."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(80)
        odds = self.ability[:, None] + np.hypot(1.5, 0.5) * nodes
        return floats(expit(odds) @ weights / weights.sum())

    def scores(self, rng: np.random.Generator) -> Floats:
        """One study, as an array of (systems, tasks)."""
        luck = rng.normal(0, 0.5, (self.systems, self.tasks))[:, self.units]
        chance = expit(self.ability[:, None] + rng.normal(0, 1.5, self.tasks) + luck)
        if self.binary:
            return floats(rng.binomial(1, chance))
        return floats(rng.beta(8 * chance, 8 - 8 * chance))

    def check(self, rng: np.random.Generator) -> dict[str, float]:
        """Whether one study's intervals all cover, and the mean width of its ranks and Holm's.

        Tied systems could take any of their shared ranks, so an interval must hold them all.
        """
        scores, truth = self.scores(rng), self.true_scores
        first, second = pair_indexes(self.systems)
        if self.group_size > 1:
            spread = paired_spread(scores[first], scores[second], self.units)
        else:
            spread = plain_spreads(scores)
        pairs = order_pairs(AllPairs(spread, spread, spread), self.systems, Options())
        low, high = rank_intervals(pairs, self.systems)
        lead = truth - truth[:, None]
        best, worst = 1 + (lead > NOISE).sum(axis=1), (lead > -NOISE).sum(axis=1)
        gains = 100 * (truth[first] - truth[second])
        return {
            "ranks_cover": ((low <= best) & (worst <= high)).all(),
            "gains_cover": ((pairs["low"] <= gains) & (gains <= pairs["high"])).all(),
            "width": (high - low + 1).mean(),
            "holm_width": holm_width(scores) if self.group_size == 1 else np.nan,
        }


def holm_width(scores: Floats) -> float:
    """The mean number of ranks that paired t tests leave open, with Holm's correction at 5%."""
    n_systems, tasks = scores.shape
    first, second = pair_indexes(n_systems)
    means, covariance = scores.mean(axis=1), np.cov(scores)
    variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    t = np.nan_to_num(ratio(means[first] - means[second], np.sqrt(np.abs(variance) / tasks)))
    p_values = np.sort(2 * stdtr(tasks - 1, -np.abs(t)))
    passes = p_values * np.arange(len(t), 0, -1) < 0.05
    return float(n_systems - 2 * np.cumprod(passes).sum() / n_systems)


def rank_coverage(designs: Iterable[Leaderboard], studies: int, seed: int = 0) -> pd.DataFrame:
    """For each design, the means of `Leaderboard.check` over many studies."""
    rng = np.random.default_rng(seed)
    rows = []
    for design in designs:
        found = pd.DataFrame([design.check(rng) for _ in range(studies)]).mean()
        rows.append(asdict(design) | dict(found))
    table = pd.DataFrame(rows)
    return table.assign(width_over_holm=table["width"] / table["holm_width"])


def rank_table(studies: int = 500) -> pd.DataFrame:
    """The least coverage and the greatest relative width, over `FIELDS`."""
    kinds = [("middling", True, 1), ("middling", False, 1), ("near ceiling", True, 1)]
    designs = [
        Leaderboard(systems, tasks, field, *kind)
        for systems, tasks, field in product((5, 40), (30, 200), FIELDS)
        for kind in kinds
    ]
    designs += [Leaderboard(n, 30, field, group_size=3) for n, field in product((5, 40), FIELDS)]
    # A study of 5 systems is quick, and its coverage is nearest to the limit, so it gets more.
    few = rank_coverage([each for each in designs if each.systems == 5], 4 * studies)
    many = rank_coverage([each for each in designs if each.systems == 40], studies)
    cells = pd.concat([few, many])
    extremes = {"ranks_cover": "min", "gains_cover": "min", "width_over_holm": "max"}
    return cells.groupby(["level", "binary", "group_size", "systems", "tasks"]).agg(extremes)
