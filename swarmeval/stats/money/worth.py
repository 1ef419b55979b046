"""Is it worth it? Cost per success, break-even values, and each system's chance of being best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.cost_ratios import finite
from swarmeval.stats.core.comparison.frontier import best_buy_range, on_frontier
from swarmeval.stats.core.intervals.means import Spread, correlation, task_weights, unit_sums
from swarmeval.stats.core.intervals.ratios import (
    Estimate,
    RatioMargins,
    price_interval,
    resampled_sums,
)
from swarmeval.stats.core.options import CostAxis
from swarmeval.stats.core.result import Result

DRAWS = 2_000  # Enough to give a chance to within about one percentage point.
MIN_UNITS = 10  # Resamples of fewer tasks or groups look far more certain than the study is.
_UNITS = {"usd": "${}", "tokens": "{} tokens", "time": "{} seconds"}


@dataclass(frozen=True, eq=False)
class _Draws:
    """Resamples of the tasks, as arrays of (systems, draws). A system left out has NaN."""

    quality: Floats
    cost_min: Floats
    cost_max: Floats  #: Also NaN where there is no upper bound.

    @property
    def can_win(self) -> Any:
        """By system: whether it can be shown to be the best buy."""
        return ~np.isnan(self.cost_max + self.quality).all(axis=-1)

    def bounds(self, favourable: bool) -> tuple[Floats, Floats]:
        """A system's own cost and its rivals', with incomplete costs for it or against it."""
        if favourable:
            return self.cost_min, self.cost_max
        return self.cost_max, self.cost_min

    def frontier_chances(self, favourable: bool = False) -> Floats:
        """By system: the share of draws in which it is on the frontier."""
        own, rivals = self.bounds(favourable)
        shares = on_frontier(own, self.quality, rival_cost=rivals).mean(axis=-1)
        return np.where(self.can_win, shares, np.nan)

    def best_buy_chances(self, value: float, favourable: bool = False) -> Floats:
        """By system: the share of draws in which it is the best buy. A tie is shared."""
        own, rivals = self.bounds(favourable)
        net = np.fmax(value * self.quality - rivals, -np.inf)  # NaN becomes the lowest.
        best = net.max(axis=0)
        leads = net >= best - NOISE * np.abs(best)
        n_leaders = leads.sum(axis=0)
        share = leads / n_leaders
        if own is not rivals:
            runner_up = np.where(n_leaders > 1, best, np.where(leads, -np.inf, net).max(axis=0))
            best_other = np.where(leads, runner_up, best)
            share = np.where(own == rivals, share, value * self.quality - own > best_other)
        return floats(share.mean(axis=-1))


@dataclass(frozen=True, repr=False, eq=False)
class Worth(Result):
    """What quality costs. Amounts are on the cost axis of `assessment`."""

    assessment: Assessment
    gains: pd.DataFrame  #: By baseline: cost ratio and break-even value with intervals.
    best_buys: pd.DataFrame  #: Along the frontier: the values of a solved task at which each wins.
    _draws: _Draws

    _made_by = "worth"
    _shown = ("systems", "gains", "best_buys")
    _columns: ClassVar = {
        "systems": ("quality", "cost_per_task", "cost_basis", "cost_per_success", "on_frontier"),
        "gains": ("gain", "cost_ratio", "n_cost_tasks", "cost_verdict", "break_even"),
    }

    @cached_property
    def systems(self) -> pd.DataFrame:
        """Cost per task and per success with intervals, and `frontier_chance`.

        This takes a bootstrap of its own, so it is computed only when it is used.
        """
        result = self.assessment
        kept = ["quality", "cost_basis", "n_tasks", "n_cost_tasks", "cost_min", "cost_max"]
        systems = result.systems[[*kept, "on_frontier"]].assign(**own_costs(result))
        systems["frontier_chance"] = systems["frontier_chance_max"] = self._draws.frontier_chances()
        if result.matrix.incomplete.any():
            systems["frontier_chance_max"] = self._draws.frontier_chances(favourable=True)
        return systems

    def acceptability(self, values: Any = None, favourable: bool = False) -> pd.DataFrame:
        """For each value of a solved task, each system's chance of being the best buy.

        The best buy has the greatest value × quality − cost. It counts only if it stays the best
        whatever the incomplete costs are, so the chances can add up to less than 1.

        Args:
            values: what one solved task is worth. The default values span the frontier.
            favourable: take the incomplete costs in each system's favour, for its highest chance.

        Returns:
            Values × systems. A system whose cost has no upper bound has no column, and no system
            has one in a study of fewer than ten tasks or groups.

        >>> import swarmeval as se
        >>> import pandas as pd
        >>> attempts = pd.DataFrame({
        ...     "system": ["swarm"] * 40 + ["single"] * 40,
        ...     "task_id": [*range(40), *range(40)],
        ...     "score": [1] * 36 + [0] * 4 + [1] * 16 + [0] * 24,
        ...     "cost_usd": [3.0] * 40 + [1.0] * 40,
        ... })
        >>> se.worth(se.assess(attempts)).acceptability([1, 100]).idxmax(axis=1).tolist()
        ['single', 'swarm']
        """
        values = self._spanning_values() if values is None else np.atleast_1d(floats(values))
        if not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("The value of a solved task must be a number from 0 up.")
        shown = self._draws.can_win
        chances = np.zeros((len(values), shown.sum()))
        if shown.any():
            for row, value in enumerate(values):
                chances[row] = self._draws.best_buy_chances(value, favourable)[shown]
        systems = self.assessment.systems.index[shown]
        return pd.DataFrame(chances, pd.Index(values, name="value"), systems)

    def _spanning_values(self) -> Floats:
        marks = floats([*self.best_buys["from_value"], *self.systems["cost_per_success"]])
        marks = marks[np.isfinite(marks) & (marks > 0)]
        least, most = (marks.min(), marks.max()) if len(marks) else (1, 1)
        return floats(np.geomspace(least / 3, most * 30, 100))

    def _title(self) -> str:
        name, axis = self.assessment.candidate, self.assessment.options.cost
        own = self.assessment.systems.iloc[0]
        if own["off_frontier"]:
            return f"{name} is not the best buy on these tasks, whatever a solved task is worth."
        if name not in self.best_buys.index:
            return f"Whether {name} is the best buy is unknown: costs or grades are incomplete."
        if self.assessment.systems["frontier_cost_min"].count() < 2:
            return f"No baseline has costs to weigh {name} against."
        start, end = floats(self.best_buys.loc[name])
        limits = []
        if start > 0:
            limits.append(f"over {_amount(start, axis)}")
        if end < np.inf:
            limits.append(f"under {_amount(end, axis)}")
        if not limits:
            return f"{name} is the best buy on these tasks, whatever a solved task is worth."
        return (
            f"{name} is the best buy on these tasks if a solved task is worth "
            f"{' and '.join(limits)}."
        )

    def _tables(self) -> dict[str, pd.DataFrame]:
        gains = self.gains.sort_values("gain", kind="stable")
        systems = self.systems.loc[[self.assessment.candidate, *gains.index]]
        return {"systems": systems, "gains": gains, "best_buys": self.best_buys}


def _amount(value: float, axis: CostAxis) -> str:
    digits = f"{value:,.2f}" if value >= 1 else f"{value:.3g}"
    return _UNITS[axis].format(digits)


def worth(result: Assessment, cost: CostAxis | None = None) -> Worth:
    """Weigh quality against cost.

    Args:
        result: what `assess` returned.
        cost: "usd", "tokens" or "time". The default is the cost axis of `result`.

    Returns:
        A `Worth`: each system's cost per solved task, the break-even value against each
        baseline, and the values of a solved task at which each system is the best buy.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 36 + [0] * 4 + [1] * 16 + [0] * 24,
    ...     "cost_usd": [3.0] * 40 + [1.0] * 40,
    ... })
    >>> se.worth(se.assess(attempts)).best_buys["from_value"].round(2).to_dict()
    {'single': 0.0, 'swarm': 4.0}
    """
    Assessment.expect(result)
    result = result.but(cost=cost)
    gains = result.gains.filter(regex="^(gain|verdict|cost_|extra_cost|break_even(?!_usd))|_cost")
    return Worth(result, gains, _best_buys(result.systems), _resample(result))


def with_costs(result: Assessment) -> Assessment | None:
    """The result on the first cost axis that two systems have and not all at 0, its own first."""
    for axis in dict.fromkeys([result.options.cost, *get_args(CostAxis)]):
        other = result.but(cost=axis)
        costs = other.systems["cost_per_task"]
        if costs.count() >= min(2, len(costs)) and not costs.eq(0).all():
            return other
    return None


def own_costs(result: Assessment) -> dict[str, Floats]:
    """Each system's cost per task and per success, with intervals that hold one at a time.

    The intervals allow for incomplete costs. Records have no costs by task, and so no intervals.
    """
    matrix, options, table = result.matrix, result.options, result.systems
    if not result.paired:
        return _without_intervals(table)
    units, sets = matrix.units, matrix.sets
    weights = task_weights(matrix.costs.tries > 0, sets)
    least = unit_sums(finite(matrix.costs.least) * weights, units)
    most = unit_sums(finite(matrix.costs.extreme) * weights, units)
    ran = unit_sums(weights, units)
    df = Spread.of(matrix.costs.least, units, sets=sets).df
    margins = RatioMargins.of(least, ran, df, options.alpha(1), options.resamples, options.seed)
    value = floats(table["cost_per_task"])
    high = np.where(np.isinf(table["cost_max"]), np.inf, margins.interval(most, ran).high)
    cost = Estimate(
        value, np.minimum(margins.interval(least, ran).low, value), np.maximum(high, value)
    )
    quality = Estimate(*(floats(table[name]) / 100 for name in ("quality", "low", "high")))
    per_success = price_interval(cost, quality, correlation(matrix.cost, matrix.score, units, sets))
    return {
        "cost_per_task": cost.value,
        "cost_per_task_low": cost.low,
        "cost_per_task_high": cost.high,
        "cost_per_success": floats(table["cost_per_success"]),
        "cost_per_success_low": per_success[0],
        "cost_per_success_high": per_success[1],
    }


def _without_intervals(systems: pd.DataFrame) -> dict[str, Floats]:
    columns = {}
    for name in ("cost_per_task", "cost_per_success"):
        columns[name] = floats(systems[name])
        columns[f"{name}_low"] = columns[f"{name}_high"] = np.full(len(systems), np.nan)
    return columns


def _resample(result: Assessment) -> _Draws:
    """Each system's quality and cost in resamples of the tasks, placed as on the frontier."""
    matrix, table, seed = result.matrix, result.systems, result.options.seed
    score_weights = task_weights(matrix.graded > 0, matrix.sets)
    cost_weights = task_weights(matrix.costs.tries > 0, matrix.sets)
    series = [matrix.score * score_weights, score_weights, cost_weights]
    series.append(matrix.costs.least * cost_weights)
    if matrix.costs.incomplete.any():
        series.append(finite(matrix.costs.most) * cost_weights)
    sums = resampled_sums(unit_sums(finite(np.concatenate(series)), matrix.units), DRAWS, seed)
    scored, graded, ran, *spent = np.split(sums, len(series))

    # One more task, decided by a coin, keeps a tie on few tasks from looking certain. The coins
    # are dealt by rank, so that names change nothing.
    rank = np.argsort(np.lexsort([table["cost_per_task"], table["quality"]]))
    coins = np.random.default_rng([seed, 1]).choice([-0.5, 0.5], scored.shape)[rank]
    coins *= score_weights.max(axis=-1, keepdims=True)
    quality = ratio(scored + coins, graded) - matrix.mean(matrix.score)[:, None]
    quality += floats(table["frontier_quality"])[:, None] / 100

    enough = len(np.unique(matrix.units[matrix.tries[0] > 0])) >= MIN_UNITS
    scale = np.nan_to_num(ratio(table["frontier_cost_min"], table["cost_min"]), nan=1)

    def placed(totals: Floats, bound: str) -> Floats:
        usable = np.isfinite(table[bound]) & enough
        return ratio(totals, ran) * np.where(usable, scale, np.nan)[:, None]

    least = placed(spent[0], "cost_min")
    most = placed(spent[1], "cost_max") if len(spent) > 1 else least
    return _Draws(quality, least, most)


def _best_buys(systems: pd.DataFrame) -> pd.DataFrame:
    """The values at which each system is the best buy, whatever the incomplete costs are."""
    start, end = best_buy_range(
        floats(systems["frontier_cost_max"]),
        floats(systems["frontier_quality"]) / 100,
        rival_cost=floats(systems["frontier_cost_min"]),
    )
    table = pd.DataFrame({"from_value": np.abs(start), "to_value": end}, systems.index)
    return table.iloc[np.argsort(floats(systems["frontier_cost"]), kind="stable")].dropna()
