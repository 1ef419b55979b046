"""Recognise from its values a column that records how attempts went.

To slice by such a column is to choose the result: among the tasks that have a failure label, the
labelled system always loses. See "Where?" in docs/methods.md.

A column is refused in these cases:

- It has one value per task, and sorts the passes from the fails of only some of the systems.
- It is in one system's rows only, and is blank on all its passes or goes with its lead.
- It differs between the attempts at a task, and is blank on all of a system's passes or goes with
  the scores within tasks. A setting that every system ran at each value is fair.
"""

import numpy as np

from swarmeval.formulas.arrays import NOISE, Codes, Floats, Mask, ratio
from swarmeval.stats.core.intervals.means import known_mean
from swarmeval.stats.core.reruns.dependence import p_value
from swarmeval.stats.core.study.codes import CONFLICT, per_task
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.task_columns import attempt_values, system_of, task_of
from swarmeval.tables.columns import describes

#: A column that all systems share is an outcome if it sorts passes from fails more exactly than
#: it would by this chance. A column that they do not share is held to the usual level.
SHARED_LEVEL, OWN_LEVEL = 1e-4, 0.05


def outcome_reason(indexed: IndexedAttempts, name: str) -> str | None:
    """What shows that the column describes the outcome, as a clause. None if nothing does."""
    if name in ("task_id", "task_set_id", "scenario", "group", "repeat"):
        return None
    values, labels = attempt_values(indexed, name)
    task, system = task_of(indexed), system_of(indexed)
    by_task = per_task(values, task, len(indexed.tasks))
    has_column = np.bincount(system, values >= 0, len(indexed.systems)) > 0
    # Where one system's file has a task column and another's lacks it, only the first counts.
    one_per_task = (values == by_task[task])[has_column[system]].all()
    named_for_tasks = describes(name) == "task"
    if one_per_task and named_for_tasks:
        return None
    if one_per_task and (has_column.sum() > 1 or len(indexed.systems) == 1):
        return _copied_from_results(indexed, by_task[task])
    if CONFLICT in by_task and _same_for_all_systems(indexed, values):
        return None

    for row in np.flatnonzero(has_column):
        mine = system == row
        if _marks_failures(values[mine], indexed.solved[mine], OWN_LEVEL):
            return f"{indexed.systems[row]} has a value there only when it does not pass"
    if one_per_task and _outlasts_results(indexed, has_column):
        return _copied_from_results(indexed, by_task[task])
    if has_column.sum() == 1 and CONFLICT not in by_task:
        owner = int(has_column.argmax())
        if _follows_own_lead(indexed, by_task, owner):
            return f"only {indexed.systems[owner]} has it, and it goes with that system's own score"
    elif labels and _follows_scores(indexed, values):
        return "it differs between attempts at the same task, and goes with their scores"
    return None


def _follows_own_lead(indexed: IndexedAttempts, by_task: Codes, owner: int) -> bool:
    """Whether a system's lead over the others differs between the values that it gives tasks."""
    scores = indexed.mean(indexed.score)
    lead = scores[owner] - known_mean(np.delete(scores, owner, axis=0).T)
    known = ~np.isnan(lead)
    values = np.unique(by_task[known], return_inverse=True)[1]
    sizes = np.bincount(values)
    if len(sizes) < 2:
        return False
    lead = lead[known] - lead[known].mean()
    variances = lead.var(ddof=1) * sizes * (1 - sizes / len(lead))
    z = np.bincount(values, lead) / np.sqrt(variances + NOISE)
    return bool(p_value(np.abs(z).max()) * (len(sizes) - 1) < OWN_LEVEL)


def _copied_from_results(indexed: IndexedAttempts, values: Codes) -> str | None:
    """Find a column that was made from one system's results, and then joined to every row.

    It sorts that system's passes from its fails without a fault, while it leaves another
    system with both.
    """
    system, solved = system_of(indexed), indexed.solved
    graded = ~np.isnan(solved)
    shape = len(indexed.systems), int(values.max()) + 2
    cells = (system * shape[1] + values + 1)[graded]
    passes, tries = (
        np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
        for weights in (solved[graded], None)
    )
    mixed = (passes > 0) & (passes < tries)
    rate = ratio(passes.sum(axis=1), tries.sum(axis=1))[:, None]
    # The chance that every value would have only passes or only fails, if it meant nothing.
    by_chance = np.prod(np.where(tries > 0, rate**tries + (1 - rate) ** tries, 1), axis=1)
    for row, name in enumerate(indexed.systems):
        others = np.delete(np.arange(shape[0]), row)
        if not mixed[row].any() and by_chance[row] < SHARED_LEVEL and mixed[others].any():
            return f"its value tells exactly whether {name} passed"
        # Blank on every pass of this system, and on some of its failures, is a part-done label.
        if tries[row, 0] and not passes[row, 1:].any() and mixed[others, 1:].any():
            mine = system == row
            if _marks_failures(values[mine], solved[mine], SHARED_LEVEL):
                return f"it has a value only on tasks that {name} does not pass"
    return None


def _marks_failures(values: Codes, solved: Floats, level: float) -> bool:
    """Whether no attempt with a value passed, and chance would hardly give that."""
    labelled, passed = values >= 0, solved == 1
    if (labelled & passed).any():
        return False
    is_exact = passed.any() and (labelled != passed).all()
    return bool(is_exact or (1 - passed.mean()) ** labelled.sum() < level)


def _same_for_all_systems(indexed: IndexedAttempts, values: Codes) -> bool:
    """Whether every system was run with each of a task's values, as with a planned setting."""
    width = int(values.max()) + 2
    cell_values = np.unique(indexed.cells * width + values + 1)
    cell, value = np.divmod(cell_values, width)
    task = cell % len(indexed.tasks)
    systems_with_task = np.bincount(np.unique(cell) % len(indexed.tasks))
    _, pair, systems_with_value = np.unique(
        task * width + value, return_inverse=True, return_counts=True
    )
    # A few attempts may be missing from a planned study.
    return bool(np.mean(systems_with_value[pair] == systems_with_task[task]) >= 0.95)


def _outlasts_results(indexed: IndexedAttempts, has_column: Mask) -> bool:
    """Whether many tasks both pass and fail over their repeats, which leave the value the same."""
    rate = indexed.mean(indexed.solved)[has_column]
    return bool(((rate > 0) & (rate < 1)).sum() >= 10)


def _follows_scores(indexed: IndexedAttempts, values: Codes) -> bool:
    """Whether attempts with some value score more or less than the others at the same task.

    Each system's mean and each task's mean are taken out first. A task is one observation.
    """
    task, system = task_of(indexed), system_of(indexed)
    cell_scores = indexed.mean(indexed.score)
    level = known_mean(cell_scores - known_mean(cell_scores.T))
    above_level = indexed.score - level[system]
    graded = ~np.isnan(above_level)
    task, above_level, values = task[graded], above_level[graded], values[graded] + 1
    if not graded.any():
        return False
    residual = above_level - ratio(np.bincount(task, above_level), np.bincount(task))[task]

    width = int(values.max()) + 1
    pairs, pair = np.unique(task * width + values, return_inverse=True)
    by_task_and_value = np.bincount(pair, residual)
    totals = np.bincount(pairs % width, by_task_and_value)
    squares = np.bincount(pairs % width, by_task_and_value**2)
    tested = squares > NOISE
    if not tested.any():
        return False
    largest = np.abs(totals[tested] / np.sqrt(squares[tested])).max()
    return bool(p_value(largest) * tested.sum() < OWN_LEVEL)
