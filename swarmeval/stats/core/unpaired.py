"""Measure the candidate against each baseline from records, which have totals but no tasks."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from swarmeval.contracts.money import COST_BASES
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import Floats, difference, floats, ratio
from swarmeval.stats.core.codes import codes, distinct_names, task_set_codes
from swarmeval.stats.core.intervals import Codes, Spread, known_mean
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import CostAxis, Options
from swarmeval.stats.core.paired import Columns
from swarmeval.stats.core.ratios import Estimate

#: A record does not say how cost varies by task. Its interval assumes a standard deviation
#: of up to this many times the mean.
COST_SPREAD = 2.0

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
    share = ratio(values["graded"], values["total_tasks"])
    cost, basis = _spend(records, options.cost)
    # A task with no grade may never have been run, and then the total leaves out its cost.
    values["basis"] = np.where(share < 1, np.maximum(basis, COST_BASES.index("lower_bound")), basis)
    if options.errors == "fail":
        values[_SCORES] = values[_SCORES].mul(share, axis=0)
        values["graded"] = values["total_tasks"]
    values["cost"] = ratio(np.nan_to_num(cost), records["total_tasks"])
    values["cell"] = codes(records["system"], systems) * len(first) + task_set
    values = values[values["total_tasks"] > 0].sort_values(list(values.columns))
    bases = np.zeros(len(systems) * len(first), np.uint8)
    np.bitwise_or.at(bases, values["cell"], (1 << values["basis"].to_numpy()).astype(np.uint8))
    # A repeat's scores count by the share of its tasks that was graded.
    weights = values[_SCORES].notna().mul(values["graded"] / values["total_tasks"], axis=0)
    values[_SCORES] *= weights
    means = values.groupby("cell").mean()
    means[_SCORES] = values.groupby("cell")[_SCORES].sum() / weights.groupby(values["cell"]).sum()
    means = means.reindex(range(len(bases)))
    table = {str(name): floats(mean).reshape(len(systems), -1) for name, mean in means.items()}
    matrix = Matrix(
        units=np.arange(len(first)),
        columns=np.arange(len(first)),
        tries=np.nan_to_num(table["total_tasks"]),
        graded=np.nan_to_num(table["graded"]),
        score=table["score"],
        inputs={name: table[name] for name in formulas.QUALITY_INPUTS},
        cost=table["cost"],
        bases=bases.reshape(len(systems), -1),
    )
    return matrix, distinct_names(records.iloc[first], "task_set_id").rename("task set")


def _graded_tasks(records: pd.DataFrame) -> Floats:
    """The tasks behind each record's quality, which `to_records` notes beside `total_tasks`."""
    if "graded_tasks" not in records:
        return floats(records["total_tasks"])
    return floats(pd.to_numeric(records["graded_tasks"], errors="coerce").clip(lower=0))


def _spend(records: pd.DataFrame, axis: CostAxis) -> tuple[Floats, Codes]:
    """Each record's cost, and its position in `COST_BASES`. $0 beside tokens is unknown."""
    exact, unknown = map(COST_BASES.index, ("exact", "unknown"))
    cost, basis = floats(records[COST_FIELDS[axis]]), np.full(len(records), -1)
    if axis == "usd":
        if "cost_basis" in records:
            basis = codes(records["cost_basis"], COST_BASES)
        unpriced = (cost == 0) & (floats(records["model_tokens"]) > 0) & (basis != exact)
        cost = np.where(unpriced | (basis == unknown), np.nan, cost)
    return cost, np.where(np.isnan(cost), unknown, np.where(basis < 0, exact, basis))


def measure(matrix: Matrix, options: Options, alpha: float) -> Columns:
    """The same columns as `paired.measure`, with each task set weighted by its tasks."""
    ours, theirs = matrix.pairs.ours, matrix.pairs.theirs
    shared = np.minimum(ours.tries, theirs.tries)
    scope = shared if options.tasks == "shared" else np.maximum(ours.tries, theirs.tries)
    graded = np.minimum(ours.graded, theirs.graded)
    gain = _gain(ours.score, theirs.score, graded, alpha)

    def least_favourable(outcome: int) -> Estimate:
        a, b = (
            fill
            + np.nan_to_num((side.bound(fill) - fill) * np.minimum(ratio(side.tries, scope), 1))
            for side, fill in ((ours, outcome), (theirs, 1 - outcome))
        )
        return _gain(a, b, scope, alpha)

    tasks = shared.sum(axis=-1)
    a, b = (known_mean(cost + 0 * shared, shared) for cost in (matrix.cost[0], matrix.cost[1:]))
    reach = -ndtri(alpha / 2) * COST_SPREAD * np.sqrt(ratio(1, tasks))
    with np.errstate(divide="ignore", invalid="ignore"):
        times = Estimate(*(a / b * np.exp(side * reach * np.sqrt(2)) for side in (0, -1, 1)))
    errors = ours.tries - ours.graded + theirs.tries - theirs.graded
    half = reach * np.hypot(a, b)
    return {
        "gain": 100 * gain.value,
        "low": 100 * gain.low,
        "high": 100 * gain.high,
        "worst_low": 100 * np.fmin(gain.low, least_favourable(0).low),
        "best_high": 100 * np.fmax(gain.high, least_favourable(1).high),
        "n_tasks": np.round(graded.sum(axis=-1)).astype(int),
        **dict.fromkeys(["wins", "losses", "ties"], np.full(tasks.shape, np.nan)),
        "n_errors": np.ceil((errors * (scope > 0)).sum(axis=-1)).astype(int),
        "n_missing": np.ceil((scope - shared).sum(axis=-1)).astype(int),
        "cost_ratio": times,
        "extra_cost": Estimate(difference(a, b), a - b - half, a - b + half),
        "correlation": 0.0,
    }


def _gain(ours: Floats, theirs: Floats, tasks: Floats, alpha: float) -> Estimate:
    """Newcombe's interval for two independent means, from the widest interval of each."""

    def side(scores: Floats) -> Estimate:
        mean = known_mean(scores, tasks)
        return Estimate(mean, *Spread.widest(mean, tasks.sum(axis=-1)).score_interval(alpha))

    a, b = side(ours), side(theirs)
    gain = difference(a.value, b.value)
    return Estimate(
        gain,
        gain - np.hypot(a.value - a.low, b.high - b.value),
        gain + np.hypot(a.high - a.value, b.value - b.low),
    )
