"""Measure the candidate against each baseline from records, which have totals but no tasks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from swarmeval.contracts.money import COST_BASES
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import Codes, Floats, difference, floats, ratio
from swarmeval.stats.core.comparison.cost_ratios import CostComparison, compare_costs
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.intervals.means import Spread, known_mean, task_weights
from swarmeval.stats.core.intervals.ratios import Estimate
from swarmeval.stats.core.options import CostAxis, Options
from swarmeval.stats.core.study.codes import codes, distinct_names, task_set_codes
from swarmeval.stats.core.study.costs import has_upper_bound
from swarmeval.stats.core.study.matrix import Matrix, Side

#: A record does not say how cost varies by task. Its interval assumes a standard deviation
#: of up to this many times the mean.
COST_SPREAD = 2.0

#: The search for a p-value takes so many steps, between these normal scores.
_STEPS, _LEAST_Z, _MOST_Z = 4, 1e-6, 8.0

_SCORES = ["score", *formulas.QUALITY_INPUTS]
COST_FIELDS = {"usd": "actual_cost_usd", "tokens": "model_tokens", "time": "actual_time_s"}


def record_matrix(
    records: pd.DataFrame, systems: list[str], options: Options
) -> tuple[Matrix, "pd.Index[str]"]:
    """A matrix of systems × task sets, in which `tries` counts tasks, and the sets' names.

    Repeats are averaged. They rerun the same tasks, so they add none.
    """
    records = records[records["system"].isin(systems)]
    task_set, first = task_set_codes(records)
    values = pd.DataFrame(
        {name: floats(records[name]) for name in ("total_tasks", *formulas.QUALITY_INPUTS)}
    )
    values["score"] = formulas.quality(dict(values.items())) / 100  # type: ignore[arg-type]
    values["graded"] = np.fmin(values["total_tasks"], _graded_tasks(records))
    if options.errors == "fail":
        share = ratio(values["graded"], values["total_tasks"])
        values[_SCORES] = values[_SCORES].mul(share, axis=0)
        values["graded"] = values["total_tasks"]
    cost, basis = _spend(records, options.cost)
    values["cost_min"] = ratio(np.nan_to_num(cost), records["total_tasks"])
    values["estimated"] = floats(basis == COST_BASES.index("estimate"))
    # A task with no grade never finished, or was never run, so the total lacks some of its cost.
    priced = basis < COST_BASES.index("lower_bound")
    values["incomplete"] = values["total_tasks"] - np.where(priced, values["graded"], 0)
    values["system"] = codes(records["system"], systems)
    values["cell"] = values["system"] * len(first) + task_set
    values = values[values["total_tasks"] > 0].sort_values(list(values.columns))
    values["cost_max"] = _most_cost(values)

    means = _average_repeats(values).reindex(range(len(systems) * len(first)))
    table = {str(name): floats(mean).reshape(len(systems), -1) for name, mean in means.items()}
    tries = np.nan_to_num(table["total_tasks"])
    most = np.where(table["unbounded"] > 0, np.inf, table["cost_max"])
    matrix = Matrix(
        units=np.arange(len(first)),
        columns=np.arange(len(first)),
        tries=tries,
        graded=np.nan_to_num(table["graded"]),
        score=table["score"],
        inputs={name: table[name] for name in formulas.QUALITY_INPUTS},
        weights=tries,
        cost=np.where(table["incomplete"] > 0, np.nan, table["cost_min"]),
        cost_min=table["cost_min"],
        cost_max=most,
        cost_extreme=most,
        incomplete=np.nan_to_num(table["incomplete"]),
        estimated=table["estimated"] > 0,
        sets=np.arange(len(first)) if options.average == "sets" and len(first) > 1 else None,
    )
    return matrix, distinct_names(records.iloc[first], "task_set_id").rename("task set")


def _average_repeats(values: pd.DataFrame) -> pd.DataFrame:
    """The means by cell. A repeat's scores count by the share of its tasks that was graded."""
    cells = values["cell"]
    means = values.assign(unbounded=np.isinf(values["cost_max"])).groupby("cell").mean()
    weights = values[_SCORES].notna().mul(values["graded"] / values["total_tasks"], axis=0)
    scores = values[_SCORES] * weights
    means[_SCORES] = scores.groupby(cells).sum() / weights.groupby(cells).sum()
    return means


def _most_cost(values: pd.DataFrame) -> Floats:
    """The most that each record's cost per task can be.

    Records do not show the most costly attempt. But if the standard deviation of costs is at most
    `COST_SPREAD` times their mean, a share p of the tasks cannot average more than
    mean × (1 + COST_SPREAD × √((1 − p) / p)). The mean is that of the most costly record.
    """
    system, known = values["system"].to_numpy(), floats(values["cost_min"])
    tasks, incomplete = floats(values["total_tasks"]), floats(values["incomplete"])
    if not incomplete.any():
        return known
    all_tasks = floats(np.bincount(system, tasks)[system])
    all_incomplete = floats(np.bincount(system, incomplete)[system])
    highest = np.zeros(system.max() + 1)
    np.maximum.at(highest, system, np.fmax(known, ratio(known * tasks, tasks - incomplete)))
    odds = ratio(all_tasks - all_incomplete, all_incomplete)
    each = highest[system] * (1 + COST_SPREAD * np.sqrt(odds))
    most = np.where(
        has_upper_bound(all_incomplete, all_tasks), known + each * incomplete / tasks, np.inf
    )
    return np.where(incomplete > 0, most, known)


def _graded_tasks(records: pd.DataFrame) -> Floats:
    """The tasks behind each record's quality, which `to_records` notes beside `total_tasks`."""
    if "graded_tasks" not in records:
        return floats(records["total_tasks"])
    return floats(pd.to_numeric(records["graded_tasks"], errors="coerce").clip(lower=0))


def _spend(records: pd.DataFrame, axis: CostAxis) -> tuple[Floats, Codes]:
    """Each record's cost, and its position in `COST_BASES`.

    No dollars, or no tokens, is an unknown cost unless the record is declared to be exactly $0.
    """
    exact, unknown = COST_BASES.index("exact"), COST_BASES.index("unknown")
    cost = floats(records[COST_FIELDS[axis]])
    stated = np.full(len(records), -1)
    if "cost_basis" in records:
        stated = codes(records["cost_basis"], COST_BASES)
    basis = np.full(len(records), exact)
    if axis == "usd":
        basis = np.where(stated < 0, exact, stated)
    if axis != "time":
        free = (stated == exact) & (floats(records["actual_cost_usd"]) == 0)
        basis[(cost == 0) & ~free] = unknown
    basis[np.isnan(cost)] = unknown
    return np.where(basis == unknown, np.nan, cost), basis


def measure(matrix: Matrix, options: Options, alpha: float) -> Columns:
    """The same columns as `paired.measure`, for task sets in place of tasks."""
    ours, theirs = matrix.pairs.ours, matrix.pairs.theirs
    shared = np.minimum(ours.tries, theirs.tries)
    scope = shared if options.tasks == "shared" else np.maximum(ours.tries, theirs.tries)
    graded = np.minimum(ours.graded, theirs.graded)
    observed = _Means.of(ours.score, theirs.score, graded, matrix.sets)
    gain = observed.gain(alpha)

    def filled(side: Side, outcome: int) -> Floats:
        """A side's scores if its errors, and the tasks that it lacks, had this outcome."""
        share_run = np.minimum(ratio(side.tries, scope), 1)
        return outcome + np.nan_to_num((side.bound(outcome) - outcome) * share_run)

    worst = _Means.of(filled(ours, 0), filled(theirs, 1), scope, matrix.sets).gain(alpha)
    best = _Means.of(filled(ours, 1), filled(theirs, 0), scope, matrix.sets).gain(alpha)
    tasks = effective_tasks(shared, matrix.sets)
    reach = -ndtri(alpha / 2) * COST_SPREAD * np.sqrt(ratio(1, tasks))

    @np.errstate(divide="ignore", invalid="ignore")
    def compare(above: Floats, below: Floats) -> CostComparison:
        a, b = matrix.mean(above, shared), matrix.mean(below, shared)
        factor, half = np.exp(reach * np.sqrt(2)), reach * np.hypot(a, b)
        return CostComparison(
            times=Estimate(a / b, a / b / factor, a / b * factor),
            extra=Estimate(a - b, a - b - half, a - b + half),
        )

    errors = ours.tries - ours.graded + theirs.tries - theirs.graded
    return {
        "gain": 100 * gain.value,
        "low": 100 * gain.low,
        "high": 100 * gain.high,
        "p_value": options.adjusted(observed.p_value(gain, alpha), alpha),
        "worst_gain": 100 * np.fmin(gain.value, worst.value),
        "best_gain": 100 * np.fmax(gain.value, best.value),
        "worst_low": 100 * np.fmin(gain.low, worst.low),
        "worst_high": 100 * np.fmin(gain.high, worst.high),
        "best_high": 100 * np.fmax(gain.high, best.high),
        "n_tasks": np.round(graded.sum(axis=-1)).astype(int),
        **dict.fromkeys(["wins", "losses", "ties"], np.full(tasks.shape, np.nan)),
        "n_errors": np.ceil((errors * (scope > 0)).sum(axis=-1)).astype(int),
        "n_missing": np.ceil((scope - shared).sum(axis=-1)).astype(int),
        "costs": compare_costs(matrix, compare),
        "correlation": 0.0,
    }


def effective_tasks(tasks: Floats, sets: Codes | None) -> Floats:
    """From the tasks of each set: how many tasks of equal weight would give as steady a mean."""
    total = floats(tasks.sum(axis=-1))
    if sets is None:
        return total
    squares = np.nansum(ratio(task_weights(tasks, sets) ** 2, tasks), axis=-1)
    return np.nan_to_num(ratio(total**2, squares))


@dataclass(frozen=True)
class _Means:
    """Two independent means, each with the widest spread that it can have."""

    sides: Spread  #: Its first axis has the candidate's side, then the baseline's.

    @classmethod
    def of(cls, ours: Floats, theirs: Floats, tasks: Floats, sets: Codes | None) -> "_Means":
        means = known_mean(floats([ours, theirs]), tasks, sets)
        return cls(Spread.widest(means, effective_tasks(tasks, sets)))

    def gain(self, alpha: Any) -> Estimate:
        """Their difference, with Newcombe's interval."""
        low, high = self.sides.score_interval(alpha)
        below, above = self.sides.mean - low, high - self.sides.mean
        gain = difference(*self.sides.mean)
        return Estimate(
            gain, gain - np.hypot(below[0], above[1]), gain + np.hypot(above[0], below[1])
        )

    def p_value(self, gain: Estimate, alpha: float) -> Floats:
        """The error rate at which the interval just reaches 0. `gain` is the interval at `alpha`.

        The interval grows almost in step with the normal score z, so the secant method is quick.
        """

        def width(found: Estimate) -> Floats:
            return np.where(found.value > 0, found.value - found.low, found.high - found.value)

        start = -ndtri(alpha / 2)
        last_z, last_width = floats(0), floats(0)
        z, now_width = np.full(gain.value.shape, start), width(gain)
        for step in range(_STEPS):
            if step:
                now_width = width(self.gain(2 * ndtr(-z)))
            slope = ratio(z - last_z, now_width - last_width)
            last_z, last_width = z, now_width
            z = z + np.nan_to_num(slope * (np.abs(gain.value) - now_width))
            z = np.clip(z, _LEAST_Z, _MOST_Z)
        # What is left of the search's error must not contradict the interval.
        leaves_out_zero = (gain.low > 0) | (gain.high < 0)
        z = np.where(leaves_out_zero, np.maximum(z, start + 1e-9), np.minimum(z, start - 1e-9))
        return np.where(np.isnan(gain.value), np.nan, 2 * ndtr(-z))
