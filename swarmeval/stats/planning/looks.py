"""What a study showed, or would have shown, when only some of its tasks had been run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Codes, Mask
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import paired
from swarmeval.stats.core.options import Look
from swarmeval.stats.core.stopping.task_order import arrival
from swarmeval.stats.core.study.matrix import Matrix

_POINTS_ON_A_PATH = 50


def look_sizes(n_tasks: int, looks: int) -> Codes:
    """How many tasks have been run at each of so many evenly spaced looks."""
    return np.unique(np.ceil(np.arange(1, looks + 1) * n_tasks / looks).astype(np.intp))


def scores_so_far(matrix: Matrix, is_run: Mask) -> Matrix:
    """The matrix with no scores for the other tasks. `is_run` may have a first axis of orders."""

    def kept(values: np.ndarray, otherwise: float) -> np.ndarray:
        return np.where(is_run, values if is_run.ndim == 1 else values[:, None], otherwise)

    return replace(
        matrix,
        score=kept(matrix.score, np.nan),
        tries=kept(matrix.tries, 0),
        graded=kept(matrix.graded, 0),
        inputs={name: kept(values, np.nan) for name, values in matrix.inputs.items()},
        made_up=None if matrix.made_up is None else kept(matrix.made_up, 0),
        skipped=None,
    )


def narrowing(result: Assessment) -> pd.DataFrame:
    """Each baseline's `gain`, `low` and `high` as `n_tasks` grew, for a study with a plan."""
    options, order = result.options, arrival(result.indexed)
    assert options.planned_tasks
    alpha = options.alpha_over_looks(len(result.gains))
    looks = []
    for size in look_sizes(len(order), _POINTS_ON_A_PATH):
        matrix = scores_so_far(result.matrix, np.isin(result.matrix.columns, order[:size]))
        n_tasks = matrix.pairs.both_ran.sum(axis=-1)
        look = Look(tuple(n_tasks / options.planned_tasks))
        found = paired.measure_gains(matrix, options.model_copy(update={"look": look}), alpha)
        columns = {name: found[name] for name in ("gain", "low", "high")}
        looks.append(pd.DataFrame({"baseline": result.gains.index, "n_tasks": n_tasks, **columns}))
    return pd.concat(looks).dropna().drop_duplicates(["baseline", "n_tasks"])


def not_run(result: Assessment) -> pd.DataFrame:
    """By system, the planned `tasks` that it has not run, and the `share` of the whole study.

    That share is of the `cost`, at the system's cost so far, or else of the attempts.
    """
    systems, planned = result.systems, result.options.planned_tasks
    assert planned
    tasks = (planned - systems["n_tasks"]).clip(lower=0)
    tries = systems["n_attempts"] / systems["n_tasks"]
    price = tries * systems["cost_per_task"]
    effort = price if price.notna().all() and price.any() else tries
    whole = (effort * (tasks + systems["n_tasks"])).sum()
    return pd.DataFrame({"tasks": tasks, "cost": tasks * price, "share": tasks * effort / whole})
