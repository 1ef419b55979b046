"""What the order and the numbers of tries show, even where every task has equally many.

See "Reruns" in docs/methods.md.
"""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import NOISE, Codes, Floats, Mask
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts


def chance_of_never_falling(indexed: IndexedAttempts) -> Floats:
    """By system: the chance that independent tries would never score below the try before.

    It is 1 for a system whose score does fall somewhere. A small chance means that the rows hold
    the best result so far, as when a pass is copied to every later trial.
    """
    n_systems, n_tasks = indexed.shape
    graded = ~np.isnan(indexed.score)
    cells, score = indexed.cells, indexed.score
    if not graded.all():
        cells, score = cells[graded], score[graded]
    same_task, change = cells[1:] == cells[:-1], np.diff(score)
    falling_cells = cells[1:][same_task & (change < -NOISE)]
    falls = np.bincount(falling_cells // n_tasks, minlength=n_systems) > 0
    if falls.all() or not same_task.any():
        return np.ones(n_systems)
    system, new_task = cells // n_tasks, np.append(True, ~same_task)
    # Of the n! orders of a task's tries, those that only swap equal scores are sorted too.
    new_score = new_task | np.append(True, np.abs(change) > NOISE)
    log_chance = np.log(_place_in_run(new_score) / _place_in_run(new_task))
    return np.where(falls, 1, np.exp(np.bincount(system, log_chance, n_systems)))


def lost_tries(indexed: IndexedAttempts, attempts: Codes, task_set: Codes) -> Codes:
    """By task: how many tries have no row, among one system's attempts with numbered repeats.

    A number counts as planned if at least half as many tasks of the set have it as have the
    commonest number. A task that only stops early shows nothing: some task must skip a number.
    """
    n_tasks = len(indexed.tasks)
    task = indexed.cells[attempts] % n_tasks
    repeat = indexed.attempts["repeat"].to_numpy()[indexed.rows[attempts]]
    rows = pd.DataFrame({"set": task_set[task], "task": task, "repeat": repeat})
    holders = rows.groupby(["set", "repeat"])["task"].transform("size")
    planned = rows[2 * holders >= holders.groupby(rows["set"]).transform("max")]
    place = planned.groupby("set")["repeat"].rank(method="dense")
    lost = np.zeros(n_tasks, np.intp)
    if (place == planned.groupby("task").cumcount() + 1).all():
        return lost
    n_planned = place.groupby(planned["set"]).max()
    lost[task] = n_planned[rows["set"]].to_numpy()
    return lost - np.bincount(planned["task"], minlength=n_tasks)


def _place_in_run(starts: Mask) -> Codes:
    """Count 1, 2, 3, ... and begin again at each start."""
    index = np.arange(len(starts))
    return np.asarray(index - np.maximum.accumulate(np.where(starts, index, 0)) + 1)
