"""Measure the candidate against each baseline from records, which have totals but no tasks."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from swarmeval.contracts.money import COST_BASES
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import Floats, difference, floats, ratio
from swarmeval.stats.grid import Grid
from swarmeval.stats.intervals import Spread, known_mean
from swarmeval.stats.keys import combined_codes, distinct_names, task_key
from swarmeval.stats.options import CostAxis, Options
from swarmeval.stats.paired import Columns
from swarmeval.stats.ratios import Estimate

#: A record does not say how cost varies by task. Its interval assumes a standard deviation
#: of up to this many times the mean.
COST_SPREAD = 2.0

_COST_FIELDS = {"usd": "actual_cost_usd", "tokens": "model_tokens", "time": "actual_time_s"}


def record_grid(
    records: pd.DataFrame, systems: list[str], axis: CostAxis
) -> tuple[Grid, "pd.Index[str]"]:
    """A grid of systems × task sets, in which `tries` counts tasks, and the sets' names.

    Repeats are averaged. They rerun the same tasks, so they add none.
    """
    records = records[records["system"].isin(systems)]
    task_set, first = combined_codes(records, task_key(records, ["task_set_id"]))
    values = pd.DataFrame(
        {name: floats(records[name]) for name in ("total_tasks", *formulas.QUALITY_INPUTS)}
    )
    values["score"] = formulas.quality(dict(values.items())) / 100  # type: ignore[arg-type]
    values["cost"] = ratio(records[_COST_FIELDS[axis]], records["total_tasks"])
    values["cell"] = (
        pd.Index(systems).get_indexer(pd.Index(records["system"])) * len(first) + task_set
    )
    values = values[values["total_tasks"] > 0].sort_values(list(values.columns))
    means = values.groupby("cell").mean().reindex(range(len(systems) * len(first)))
    table = {str(name): floats(mean).reshape(len(systems), -1) for name, mean in means.items()}
    tasks = np.nan_to_num(table["total_tasks"])
    basis = np.where(np.isnan(table["cost"]), *map(COST_BASES.index, ("unknown", "exact")))
    grid = Grid(
        units=np.arange(len(first)),
        tries=tasks,
        graded=tasks,
        score=table["score"],
        inputs={name: table[name] for name in formulas.QUALITY_INPUTS},
        cost=np.where(tasks > 0, np.nan_to_num(table["cost"]), np.nan),
        bases=((1 << basis) * (tasks > 0)).astype(np.uint8),
    )
    return grid, distinct_names(records.iloc[first], "task_set_id").rename("task set")


def measure(grid: Grid, options: Options, alpha: float) -> Columns:
    """The same columns as `paired.measure`, with each task set weighted by its tasks."""
    ours, theirs = grid.pairs.ours, grid.pairs.theirs
    shared = np.minimum(ours.tries, theirs.tries)
    scope = shared if options.tasks == "shared" else np.maximum(ours.tries, theirs.tries)
    gain = _gain(ours.score, theirs.score, shared, alpha)

    def least_favourable(outcome: int) -> Estimate:
        a, b = (
            fill + np.nan_to_num((side.score - fill) * np.minimum(ratio(side.tries, scope), 1))
            for side, fill in ((ours, outcome), (theirs, 1 - outcome))
        )
        return _gain(a, b, scope, alpha)

    tasks = shared.sum(axis=-1)
    a, b = (known_mean(cost + 0 * shared, shared) for cost in (grid.cost[0], grid.cost[1:]))
    reach = -ndtri(alpha / 2) * COST_SPREAD * np.sqrt(ratio(1, tasks))
    with np.errstate(divide="ignore", invalid="ignore"):
        times = Estimate(*(a / b * np.exp(side * reach * np.sqrt(2)) for side in (0, -1, 1)))
    half = reach * np.hypot(a, b)
    return {
        "gain": 100 * gain.value,
        "low": 100 * gain.low,
        "high": 100 * gain.high,
        "worst_low": 100 * np.fmin(gain.low, least_favourable(0).low),
        "best_high": 100 * np.fmax(gain.high, least_favourable(1).high),
        "n_tasks": np.round(tasks).astype(int),
        **dict.fromkeys(["wins", "losses", "ties"], np.full(len(tasks), np.nan)),
        "n_errors": np.zeros(len(tasks), int),
        "n_missing": np.ceil((scope - shared).sum(axis=-1)).astype(int),
        "cost_ratio": times,
        "extra_cost": Estimate(difference(a, b), a - b - half, a - b + half),
        "correlation": 0.0,
    }


def _gain(ours: Floats, theirs: Floats, tasks: Floats, alpha: float) -> Estimate:
    """Newcombe's interval for two independent means, from the widest interval of each."""

    def side(scores: Floats) -> Estimate:
        mean = known_mean(scores, tasks)
        return Estimate(mean, *Spread.widest(mean, tasks.sum(axis=-1)).interval(alpha, least=0))

    a, b = side(ours), side(theirs)
    gain = difference(a.value, b.value)
    return Estimate(
        gain,
        gain - np.hypot(a.value - a.low, b.high - b.value),
        gain + np.hypot(a.high - a.value, b.value - b.low),
    )
