"""Is it worth it? Cost per success, break-even values, and each system's chance of being best."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, difference, floats, ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.frontier import on_frontier
from swarmeval.stats.core.intervals import Spread, correlation, known_mean, unit_sums
from swarmeval.stats.core.options import CostAxis
from swarmeval.stats.core.ratios import Estimate, price_interval, ratio_of_totals, resampled_sums
from swarmeval.stats.core.result import Result

DRAWS = 2_000  # Enough to give a chance to within about one percentage point.
MIN_UNITS = 10  # Resamples of fewer tasks or groups look far more certain than the study is.


@dataclass(frozen=True, repr=False, eq=False)
class Worth(Result):
    """What quality costs. Amounts are on the cost axis of `assessment`."""

    assessment: Assessment
    systems: pd.DataFrame  #: Cost per task and per success with intervals, and `frontier_chance`.
    gains: pd.DataFrame  #: By baseline: cost ratio and break-even value with intervals.
    best_buys: pd.DataFrame  #: Along the frontier: the values of a solved task at which each wins.
    _cost: Floats
    _quality: Floats

    _made_by = "worth"
    _shown = ("systems", "gains", "best_buys")

    def acceptability(self, values: Any = None) -> pd.DataFrame:
        """For each value of a solved task, each priced system's chance of being the best buy.

        The best buy has the greatest value × quality − cost. The default values span the frontier.
        It has no columns for a study of fewer than ten tasks or groups.
        """
        values = self._spanning_values() if values is None else np.atleast_1d(floats(values))
        if not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("The value of a solved task must be a number from 0 up.")
        priced = np.flatnonzero(~np.isnan(self._cost + self._quality).all(axis=-1))
        chances = np.zeros((len(values), len(priced)))
        for row, value in enumerate(values if len(priced) else []):
            net = np.nan_to_num(value * self._quality[priced] - self._cost[priced], nan=-np.inf)
            best = np.isclose(net, net.max(axis=0), 1e-12, 0)
            chances[row] = (best / best.sum(axis=0)).mean(axis=-1)
        return pd.DataFrame(chances, pd.Index(values, name="value"), self.systems.index[priced])

    def _spanning_values(self) -> Floats:
        marks = floats([*self.best_buys["from_value"], *self.systems["cost_per_success"]])
        marks = marks[np.isfinite(marks) & (marks > 0)]
        least, most = (marks.min(), marks.max()) if len(marks) else (1, 1)
        return floats(np.geomspace(least / 3, most * 30, 100))

    def _title(self) -> str:
        return f"What {self.assessment.candidate} costs, in {self.assessment.options.cost}"


def worth(result: Assessment, cost: CostAxis | None = None) -> Worth:
    """Weigh quality against cost: in dollars, or with `cost="tokens"` or `cost="time"`."""
    Assessment.expect(result)
    result = result.but(cost=cost)
    systems = result.systems[["quality", "cost_basis", "on_frontier"]].assign(**own_costs(result))
    costs, qualities = _draws(result)
    known = ~np.isnan(costs + qualities).all(axis=-1)
    systems["frontier_chance"] = np.where(
        known, on_frontier(costs, qualities).mean(axis=-1), np.nan
    )
    gains = result.gains.filter(regex="^(gain|verdict|cost_|extra_cost|break_even(?!_usd))")
    return Worth(result, systems, gains, _best_buys(result.systems), costs, qualities)


def own_costs(result: Assessment) -> dict[str, Floats]:
    """Each system's cost per task and per success, with intervals that hold one at a time."""
    matrix, options, table = result.matrix, result.options, result.systems
    units = result.indexed.units
    spent, ran = unit_sums(np.nan_to_num(matrix.cost), units), unit_sums(matrix.tries > 0, units)
    df = Spread.of(matrix.cost, units).df
    _, low, high = ratio_of_totals(
        spent, ran, df, options.alpha(1), options.resamples, options.seed
    )
    cost = Estimate(floats(table["cost_per_task"]), low, high)
    quality = Estimate(*(floats(table[name]) / 100 for name in ("quality", "low", "high")))
    least, most = price_interval(cost, quality, correlation(matrix.cost, matrix.score, units))
    known = np.where(np.isnan(cost.value), np.nan, 1)
    open_ended = table["cost_basis"] == "lower_bound"
    return {
        "cost_per_task": cost.value,
        "cost_per_task_low": low * known,
        "cost_per_task_high": np.where(open_ended, np.inf, high) * known,
        "cost_per_success": floats(table["cost_per_success"]),
        "cost_per_success_low": least * known,
        "cost_per_success_high": np.where(open_ended, np.inf, most) * known,
    }


def _draws(result: Assessment) -> tuple[Floats, Floats]:
    """Each system's cost and quality in resamples of the tasks, as (systems, draws)."""
    matrix, table, seed = result.matrix, result.systems, result.options.seed
    series = [matrix.cost, matrix.tries > 0, matrix.score, matrix.graded > 0]
    sums = resampled_sums(
        unit_sums(np.nan_to_num(np.concatenate(series)), matrix.units), DRAWS, seed
    )
    spent, ran, scored, graded = np.split(sums, 4)

    # One more task, decided by a coin, keeps a tie on few tasks from looking certain. The coins
    # are dealt by rank, so that names change nothing.
    rank = np.argsort(np.lexsort([table["cost_per_task"], table["quality"]]))
    coins = np.random.default_rng([seed, 1]).choice([-0.5, 0.5], scored.shape)[rank]
    quality = ratio(scored + coins, graded) - known_mean(matrix.score)[:, None]
    quality += floats(table["frontier_quality"])[:, None] / 100

    scale = np.nan_to_num(ratio(table["frontier_cost"], table["cost_per_task"]), nan=1)
    enough = len(np.unique(matrix.units[matrix.tries[0] > 0])) >= MIN_UNITS
    scale = np.where(table["cost_basis"].isin(PRICED) & enough, scale, np.nan)
    return ratio(spent, ran) * scale[:, None], quality


def _best_buys(systems: pd.DataFrame) -> pd.DataFrame:
    hull = systems[systems["on_frontier"]].sort_values("frontier_cost", kind="stable")
    cost, quality = floats(hull["frontier_cost"]), floats(hull["frontier_quality"]) / 100
    steps = ratio(np.diff(cost), difference(quality[1:], quality[:-1]))
    table = pd.DataFrame(index=hull.index)
    table["from_value"] = pd.Series(np.append(0, steps)[: len(hull)], hull.index).ffill()
    table["to_value"] = pd.Series(np.append(steps, np.inf)[: len(hull)], hull.index).bfill()
    return table
