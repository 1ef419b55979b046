"""What next? Where the noise comes from, and the size and price of a study that would settle it."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from swarmeval.contracts.money import total_basis
from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.boundary import look_alpha
from swarmeval.stats.core.intervals import (
    Spread,
    effective_count,
    known_mean,
    paired_spread,
    task_weights,
)
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import check_range
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.verdicts import deciding
from swarmeval.stats.reliability import false_repeats
from swarmeval.text import plural

MAX_TASKS, MAX_REPEATS = 1_000_000, 100

_AIMS = ("better", "worse", "equivalent")
_COLUMNS = (
    *("verdict", "detectable_gain", "task_share", "repeat_share", "assumed_gain", "aim"),
    *("more_tasks", "more_tasks_usd", "more_repeats", "more_repeats_usd", "cheaper"),
    *("total_tasks", "candidate_tries", "baseline_tries"),
    *("reruns", "reruns_usd", "cost_basis"),
)


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """By baseline. Counts and prices are on top of the present study, for the two systems.

    A count is infinite where no number would do, and missing where nothing needs settling or the
    data cannot tell. `reruns` counts the errors and missing tries to make good first.
    `total_tasks` is the size of the study after those and `more_tasks`. Each new task needs
    `candidate_tries` and `baseline_tries`, the means so far, and its price covers them all.
    With `average="sets"`, the new tasks are shared equally among the task sets.
    """

    assessment: Assessment
    power: float
    table: pd.DataFrame
    _designs: dict[str, "_Design"]

    _made_by = "plan"
    _shown = ("table",)
    _columns: ClassVar = {
        "table": (
            *("verdict", "detectable_gain", "reruns"),
            *("more_tasks", "more_tasks_usd", "more_repeats", "more_repeats_usd"),
        )
    }

    def power_at(self, baseline: str, tasks: Any) -> Floats:
        """The chance that a study of so many tasks reaches a verdict against a baseline.

        Args:
            baseline: its name.
            tasks: the size of the whole study, as a number or an array.

        Returns:
            A chance from 0 to 1 for each size, or NaN if the data cannot tell.
        """
        if baseline not in self.table.index:
            raise unknown_choice("baseline", baseline, self.table.index)
        design = self._designs.get(baseline)
        if design is None:
            return floats(tasks) * np.nan
        return floats(design.power(floats(tasks) / design.unit_size))

    def _title(self) -> str:
        result = self.assessment
        if self.table.empty:
            return f"{result.candidate} has no baseline, so there is nothing to settle."
        row = self.table.iloc[deciding(list(result.gains["verdict"]), list(result.gains["gain"]))]
        if result.verdict != "inconclusive" and pd.isna(row["more_tasks"]):
            return f"The verdict on {result.candidate} is {result.verdict}. It needs no more runs."
        steps = []
        if row["reruns"]:
            steps.append(f"run the {plural(row['reruns'], 'missing or ungraded attempt')}")
        if row["cheaper"] == "repeats" and row["more_repeats"]:
            steps.append(f"run every task {plural(int(row['more_repeats']), 'more time')}")
        elif row["cheaper"] == "tasks" and row["more_tasks"]:
            steps.append(f"add {plural(int(row['more_tasks']), 'task')}{tries_each(row)}")
        if steps:
            advice = ", then ".join(steps)
            return f"To settle it against {row.name} with {self.power:.0%} power, {advice}."
        if row["more_tasks"] == 0:
            return f"Against {row.name}, a study of this size already has {self.power:.0%} power."
        if pd.isna(row["more_tasks"]):
            return f"Too few tasks are graded to plan the comparison with {row.name}."
        return f"No study of up to {MAX_TASKS:,} tasks is likely to settle it against {row.name}."

    def _tables(self) -> dict[str, pd.DataFrame]:
        closest_first = self.assessment.gains.sort_values("gain", kind="stable").index
        table = self.table.loc[closest_first]
        # A comparison that is settled needs nothing, which is not the same as an unknown amount.
        settled = (table["verdict"] != "inconclusive") & table["more_tasks"].isna()
        table.loc[settled, table.columns.str.startswith("more_")] = 0
        return {"table": table}


def tries_each(row: Any) -> str:
    """The tries that each new task needs, for a row of `Plan.table`. Empty if it needs one."""
    ours, theirs = round(row["candidate_tries"], 1), round(row["baseline_tries"], 1)
    if ours != theirs:
        noun = "try" if ours == 1 else "tries"
        return f" with {ours:g} {noun} each for the candidate and {theirs:g} for the baseline"
    return "" if ours == 1 else f" with {ours:g} tries each"


def plan(result: Assessment, gain: float | None = None, power: float = 0.8) -> Plan:
    """Size a study that shows a true gain of `gain` points with the given power.

    Args:
        result: what `assess` returned, for attempts.
        gain: the true gain to plan for. 0 plans to show equivalence. By default each
            inconclusive comparison is planned at its observed gain, to reach any verdict. `aim`
            in the table is then the likeliest one.
        power: the chance that the larger study reaches a verdict.

    Returns:
        A `Plan`. Its `table` has, by baseline, the tasks or repeats to add, and their price.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 24 + [0] * 16 + [0] * 4 + [1] * 22 + [0] * 14,
    ... })
    >>> se.plan(se.assess(attempts)).table.loc["single", ["aim", "cheaper"]].tolist()
    ['better', 'tasks']
    """
    Assessment.expect(result)
    power = check_range("power", power, 0.5, 0.999)
    if gain is not None:
        gain = check_range("gain", gain, -100, 100)
    matrix = result.matrix
    dollars = matrix if result.options.cost == "usd" else result.indexed.matrix("usd")
    dollars = replace(dollars, lacking_max=None)  # A try is priced by the tries that were made.
    # To run the present tasks again costs their plain mean, however the study averages.
    prices, bases = _prices(replace(dollars, sets=None))
    new_prices = prices if matrix.sets is None else _prices(replace(dollars, sets=matrix.sets))[0]
    within = _variance_within_tasks(result)
    scope = matrix.pairs.scope(result.options.task_rule)

    rows, designs = {}, {}
    for row, (name, found) in enumerate(result.gains.iterrows()):
        sides = [0, row + 1]
        tries, graded, price = matrix.tries[sides], matrix.graded[sides], prices[sides]
        usual = known_mean(np.where(tries > 0, tries, np.nan))
        lacking = np.where(tries > 0, tries - graded, np.round(usual)[:, None])
        reruns = lacking[:, scope[row]].sum(axis=-1)
        rows[name] = {
            "verdict": found["verdict"],
            "candidate_tries": usual[0],
            "baseline_tries": usual[1],
            "reruns": ceil(reruns.sum()),
            "reruns_usd": reruns[reruns > 0] @ price[reruns > 0],
            "cost_basis": total_basis(bases[sides]),
        }
        design = _design(result, row, within[sides], gain)
        if design is None:
            continue
        designs[str(name)] = design
        share = np.clip(ratio(design.repeat_variance(0), design.spread.variance), 0, 1)
        rows[name] |= {
            "detectable_gain": 100 * design.detectable(power),
            "task_share": 1 - float(share),
            "repeat_share": float(share),
        }
        if gain is not None or found["verdict"] == "inconclusive":
            regained = scope[row] & (graded == 0).any(axis=0)
            tasks = design.repeats.shape[1] + int(regained.sum())
            least = result.options.planned_tasks or 0  # `_last_alpha` holds only from there.
            rows[name] |= _next_steps(design, power, tasks, least, price, new_prices[sides], usual)
    table = pd.DataFrame(list(rows.values()), result.gains.index, list(_COLUMNS))
    return Plan(result, power, table, designs)


def _prices(dollars: Matrix) -> tuple[Floats, Any]:
    """Each system's dollars per try, and their basis. With no upper bound, it is the least."""
    costs = dollars.system_costs()
    unbounded = np.isinf(costs["cost_max"])
    return (
        np.where(unbounded, costs["cost_min"], costs["cost_per_task"]),
        np.where(unbounded, "lower_bound", costs["cost_basis"]),
    )


def _variance_within_tasks(result: Assessment) -> Floats:
    """Each system's variance between the repeats of a task. It is NaN without real repeats."""
    indexed, matrix = result.indexed, result.matrix
    deviations = indexed.score - matrix.score.ravel()[indexed.cells]
    within = matrix.mean(ratio(indexed.total(deviations**2), np.maximum(matrix.graded - 1, 0)))
    within[false_repeats(result)] = np.nan
    return within


def _design(result: Assessment, row: int, within: Floats, gain: float | None) -> "_Design | None":
    """One baseline's comparison as a pilot, unless it has fewer than two tasks or groups."""
    matrix = result.matrix
    ours, theirs = matrix.pairs.ours.score[row], matrix.pairs.theirs.score[row]
    spread = paired_spread(ours, theirs, matrix.units, matrix.sets)
    if spread.units < 2:
        return None
    counted = ~np.isnan(ours + theirs)
    gaps = np.abs(ours - theirs)[counted]
    sets = None if matrix.sets is None else matrix.sets[counted]
    weights = task_weights(counted[counted], sets)
    deviations = (ours - theirs)[counted] - spread.mean
    return _Design(
        spread=spread,
        gain=(result.gains["gain"].iloc[row] if gain is None else gain) / 100,
        step=gaps @ gaps / gaps.sum() if gaps.max() > NOISE else 1,
        within=within,
        repeats=matrix.graded[[0, row + 1]][:, counted],
        alpha=_last_alpha(result),
        margin=0 if gain else result.options.margin / 100,
        any_verdict=gain is None,
        weights=weights,
        sets=None if sets is None else _Sets.of(sets, weights * deviations),
    )


def _last_alpha(result: Assessment) -> float:
    """Each interval's error rate at the last task. A study that may stop early has a lower one."""
    alpha = result.options.alpha_over_looks(len(result.gains))
    return float(look_alpha(alpha, 1)) if result.options.look else alpha


def _next_steps(
    design: "_Design",
    power: float,
    tasks: int,
    least: int,
    price: Floats,
    new_price: Floats,
    usual: Floats,
) -> dict[str, Any]:
    """What to add to the `tasks` that the comparison will have after its reruns.

    It is to have at least `least` tasks. `price` is each side's dollars per try at a present
    task, and `new_price` at a new one.
    """
    needed = _least(lambda n: design.power(n) >= power, int(design.spread.units), MAX_TASKS)
    more_tasks = max(0.0, least - tasks, float(np.ceil(needed * design.unit_size - tasks - 1e-9)))
    more_repeats, units = np.nan, tasks / design.unit_size
    if not least and not np.isnan(design.within).any():
        more_repeats = _least(lambda k: design.power(units, k) >= power, 0, MAX_REPEATS)

    # Without prices, the way that takes fewer attempts is the cheaper.
    effort = {"tasks": more_tasks * usual.sum(), "repeats": more_repeats * tasks * 2}
    if price.any() and not np.isnan(price).any():
        effort = {
            "tasks": more_tasks * (usual @ new_price),
            "repeats": more_repeats * tasks * price.sum(),
        }
    possible = {way: amount for way, amount in effort.items() if np.isfinite(amount)}
    with np.errstate(invalid="ignore"):
        return {
            "assumed_gain": 100 * design.gain,
            "aim": _AIMS[design.chances(min(needed, MAX_TASKS)).argmax()],
            "more_tasks": more_tasks,
            "total_tasks": tasks + more_tasks,
            "more_tasks_usd": more_tasks * (usual @ new_price),
            "more_repeats": more_repeats,
            "more_repeats_usd": more_repeats * tasks * price.sum(),
            "cheaper": min(possible, key=possible.__getitem__, default=None),
        }


def _least(enough: Callable[[int], Any], start: int, most: int) -> float:
    found = start + bisect_left(range(start, most + 1), True, key=enough)
    return found if found <= most else np.inf


@dataclass(frozen=True)
class _Sets:
    """The task sets of a comparison in which each set counts equally."""

    sizes: Floats
    shares: Floats  #: Each set's share of the variance of the gain.

    @classmethod
    def of(cls, sets: Any, weighted_deviations: Floats) -> "_Sets":
        sizes = np.bincount(sets)
        squares = np.bincount(sets, weighted_deviations**2)[sizes > 0]
        sizes = sizes[sizes > 0]
        shares = floats(squares) + NOISE / sizes  # If nothing varies yet, the sets vary alike.
        return cls(floats(sizes), floats(shares / shares.sum()))

    def grown(self, growth: Any) -> tuple[Floats, Floats]:
        """For a study so many times as large: its precision against now, and its heaviest task.

        New tasks are shared equally among the sets.
        """
        growth = floats(growth)[..., None]
        added = (growth - 1) * self.sizes.mean()
        sizes = np.where(growth > 1, self.sizes + added, self.sizes * growth)
        precision = 1 / (self.shares * self.sizes / sizes).sum(axis=-1)
        return precision, sizes.mean(axis=-1) / sizes.min(axis=-1)


@dataclass(frozen=True)
class _Design:
    """One comparison as a pilot: what its interval would be with more tasks or repeats."""

    spread: Spread
    gain: float
    step: float  #: The usual size of a difference between the two, where there is one.
    within: Floats  #: Each side's variance between the repeats of a task.
    repeats: Floats  #: Each side's graded repeats, by task.
    alpha: float
    margin: float
    any_verdict: bool  #: Whether any verdict will do, or only the one that `gain` calls for.
    weights: Floats  #: By task. Their mean is 1.
    sets: _Sets | None  #: None if every task counts equally.

    @property
    def unit_size(self) -> float:
        return float(self.repeats.shape[1] / self.spread.units)

    def repeat_variance(self, more: int) -> float:
        """The part of the gain's variance that comes from repeats, with `more` of each task."""
        by_task = self.weights**2 / (self.repeats + more)
        return float(self.within @ by_task.mean(axis=-1) / self.repeats.shape[1])

    def future(self, units: Any, more_repeats: int = 0) -> Spread:
        now = self.spread
        # A pilot with few differences shows less variance than a mean as large as `gain` needs.
        least = abs(self.gain) * (self.step - abs(self.gain)) / effective_count(self.weights)
        variance = np.maximum(now.variance, least)
        if more_repeats:
            between_tasks = np.maximum(variance - self.repeat_variance(0), 0)
            variance = between_tasks + self.repeat_variance(more_repeats)
        per_unit = variance * now.units + NOISE
        growth, heaviest = units / now.units, now.heaviest
        if self.sets:
            precision, heaviest = self.sets.grown(growth)
            heaviest = np.minimum(heaviest, np.maximum(units / 2, 1))
            per_unit, growth = per_unit * growth / precision, precision
        return replace(
            now,
            mean=floats(self.gain),
            units=floats(units),
            df=(now.df + 1) * growth - 1,
            squares=per_unit * (units - 1),
            informative=now.informative * growth,
            heaviest=heaviest,
        )

    def chances(self, units: Any, more_repeats: int = 0) -> Floats:
        """The chances of the verdicts better, worse and equivalent."""
        future = self.future(units, more_repeats)
        low, high = future.interval(self.alpha)
        error = np.sqrt(future.variance)
        # These are the least and the most that the interval can move and still be within the
        # margin. If it is then clear of 0, the verdict is better or worse.
        least, most = -self.margin - low, self.margin - high
        if self.any_verdict:
            least, most = np.maximum(least, -high), np.minimum(most, -low)
        within = np.maximum(ndtr(most / error) - ndtr(least / error), 0)
        return floats([ndtr(low / error), ndtr(-high / error), within])

    def power(self, units: Any, more_repeats: int = 0) -> Floats:
        """The chance that a study of this size reaches what was planned for."""
        chances = self.chances(units, more_repeats)
        return floats(chances.sum(axis=0) if self.any_verdict else chances.max(axis=0))

    def detectable(self, power: float) -> float:
        """The least true gain that this study would have shown with that power, if any."""
        gain = 0.0
        for _ in range(20):
            future = replace(self, gain=gain).future(self.spread.units)
            low = future.interval(self.alpha)[0]
            step = float(ndtri(power) * np.sqrt(future.variance) - low)
            gain += step
            if gain > 1 or abs(step) < 1e-6:
                break
        return gain if gain <= 1 else np.inf
