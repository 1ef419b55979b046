"""Make a ranking's two tables from the gains of all pairs."""

from typing import Any

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Codes, Floats
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.comparison.systems import ADJUSTED_POINTS, systems_table
from swarmeval.stats.core.intervals.means import known_mean
from swarmeval.stats.core.options import (
    Options,
)
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.ranking.all_pairs import of_systems
from swarmeval.stats.ranking.pair_products import pair_indexes

_OPPOSITES = {
    "gain": "gain",
    "low": "high",
    "high": "low",
    "worst_gain": "best_gain",
    "best_gain": "worst_gain",
    "worst_low": "best_high",
    "best_high": "worst_low",
}


def reference_row(matrix: Matrix, gains: Floats) -> int:
    """The row of the system against which those that ran other tasks are placed.

    Each system with grades on the most tasks would place them a little differently. This is the
    one that comes nearest to the mean of those places. Of equals, it is the best.
    """
    n_graded = (matrix.graded > 0).sum(axis=-1)
    fullest = np.flatnonzero(n_graded == n_graded.max())
    first, second = pair_indexes(len(n_graded))
    leads = np.zeros((len(n_graded), len(n_graded)))
    leads[first, second], leads[second, first] = gains, -gains
    quality = 100 * matrix.mean(matrix.score)[fullest]
    places = quality[:, None] - leads[fullest]
    distance = np.nansum((places - known_mean(places.T)) ** 2, axis=1)
    return int(fullest[np.lexsort([-quality, distance.round(6)])[0]])


def own_results(
    matrix: Matrix, names: list[str], reference: int, gains: Floats, options: Options
) -> pd.DataFrame:
    """The table of `Assessment.systems` with the reference as candidate, in the order of names."""
    first, second = pair_indexes(len(names))
    lead = np.append(-gains[second == reference], gains[first == reference])
    order = [reference, *(row for row in range(len(names)) if row != reference)]
    table = systems_table(
        of_systems(matrix, order),
        [names[row] for row in order],
        pd.DataFrame({"gain": lead}),
        options,
        paired=True,
    )
    return table.loc[names]


def with_ranks(table: pd.DataFrame, rank_low: Codes, rank_high: Codes) -> pd.DataFrame:
    """Add the ranks, and sort by them. Skipping hard tasks does not raise a system's rank."""
    moved = (table["frontier_quality"] - table["quality"]).abs() > ADJUSTED_POINTS
    placed = table["quality"].mask(moved, table["frontier_quality"])
    place = placed.round(9).rank(method="min", ascending=False)
    ranks = pd.DataFrame(
        {
            "quality": table["quality"],
            "rank": place if place.hasnans else place.astype(int),
            # Pairs that share different tasks can disagree with the order of the table.
            "rank_low": np.fmin(rank_low, place).astype(int),
            "rank_high": np.fmax(rank_high, place).astype(int),
            "ranked_quality": placed,
        }
    )
    table = pd.concat([ranks, table.drop(columns="quality")], axis=1)
    return table.sort_values(["rank", "cost_max"], kind="stable")


def both_ways(pairs: Columns, names: list[str], order: "pd.Index[str]") -> pd.DataFrame:
    """Each pair and its mirror image, sorted by the systems' ranks."""
    verdicts = pairs["verdict"]
    mirrored = pairs | {name: 0 - pairs[opposite] for name, opposite in _OPPOSITES.items()}
    mirrored["verdict"] = np.select(
        [verdicts == "better", verdicts == "worse"], ["worse", "better"], verdicts
    )
    place = order.get_indexer(pd.Index(names))
    first, second = (place[side] for side in pair_indexes(len(names)))
    system, other = np.append(first, second), np.append(second, first)
    rows = np.lexsort([other, system])
    levels: Any = [order, order]
    codes: Any = [system[rows], other[rows]]
    return pd.DataFrame(
        {name: np.append(pairs[name], mirrored[name])[rows] for name in pairs},
        index=pd.MultiIndex(levels, codes, names=["system", "other"]),
    )
