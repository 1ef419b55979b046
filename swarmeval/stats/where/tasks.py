"""Single tasks: those that only one side solves, and the most expensive failures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmeval.contracts.money import COST_BASES
from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import Mask, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.task_columns import task_of
from swarmeval.text import plural


@dataclass(frozen=True, repr=False, eq=False)
class Tasks(Result):
    """The study task by task. A system solves a task if any of its scored tries passes."""

    assessment: Assessment
    scores: pd.DataFrame  #: Tasks × systems, in points.
    one_sided: pd.DataFrame  #: By baseline: the tasks that only it, or only the candidate, solves.
    failures: pd.DataFrame  #: The candidate's failed attempts, the most expensive first.
    #: The share of its known spend that went on them. NaN if too many costs are incomplete.
    failed_share: float
    uneven_tries: bool  #: Whether one side has more tries than the other at some task.

    _made_by = "by_task"
    _shown = ("one_sided", "failures")

    def attempts(self, task: str) -> pd.DataFrame:
        """Every system's tries at one task, which is named as in `scores`. Reruns are included."""
        indexed = self.assessment.screened.every_try
        if task not in indexed.task_names:
            raise unknown_choice("task", task, indexed.task_names)
        here = task_of(indexed) == indexed.task_names.get_loc(task)
        return indexed.attempts.take(indexed.rows[here])

    def _title(self) -> str:
        candidate = self.assessment.candidate
        failures = f"{plural(len(self.failures), 'attempt')} of {candidate} did not pass."
        rows = self._tables()["one_sided"]
        if rows.empty:
            return failures
        ours, theirs = map(len, rows.iloc[0])
        return (
            f"{candidate} solves {plural(ours, 'task')} that {rows.index[0]} does not, and misses "
            f"{theirs:,} that it solves. {failures}"
        )

    def _tables(self) -> dict[str, pd.DataFrame]:
        best_first = self.assessment.gains.sort_values("gain", kind="stable").index
        return {"one_sided": self.one_sided.loc[best_first], "failures": self.failures}


def by_task(result: Assessment) -> Tasks:
    """Find the tasks that set the candidate apart from each baseline, and its costly failures.

    Args:
        result: What `assess` returned.

    Returns:
        `Tasks`, with `scores` by task, `one_sided` by baseline, and the candidate's `failures`.

    Example:
        >>> import swarmeval as se
        >>> rows = [
        ...     {"system": "swarm", "task_id": "t1", "score": 1},
        ...     {"system": "single", "task_id": "t1", "score": 0},
        ... ]
        >>> se.by_task(se.assess(rows)).one_sided.loc["single", "only_candidate"]
        ['t1']
    """
    Assessment.expect(result)
    indexed, matrix, names = result.indexed, result.matrix, result.task_names
    solves = indexed.total(indexed.solved) > 0
    never = ~solves & (matrix.tries > 0) & (matrix.graded == matrix.tries)
    one_sided = {
        "only_candidate": [names[tasks].tolist() for tasks in solves[0] & never[1:]],
        "only_baseline": [names[tasks].tolist() for tasks in never[0] & solves[1:]],
    }
    failed = (indexed.cells < len(names)) & (indexed.solved == 0)
    failures = _failures(result, failed, solves)
    failed_share = np.nan
    if np.isfinite(result.systems["cost_max"].iloc[0]):
        known_spend = np.nansum(matrix.cost_min[0] * matrix.tries[0])
        failed_share = float(ratio(failures["cost"].sum(), known_spend))
    return Tasks(
        assessment=result,
        scores=pd.DataFrame(100 * matrix.score.T, names, result.systems.index),
        one_sided=pd.DataFrame(one_sided, result.gains.index),
        failures=failures,
        failed_share=failed_share,
        uneven_tries=bool((matrix.pairs.both_ran & (matrix.tries[0] != matrix.tries[1:])).any()),
    )


def _failures(result: Assessment, failed: Mask, solves: Mask) -> pd.DataFrame:
    indexed = result.indexed
    cost, basis = indexed.spend(result.options.cost)
    task = indexed.cells[failed]  # The candidate is the first row, so these are its tasks.
    failures = {
        "task": result.task_names[task],
        "score": 100 * indexed.score[failed],
        "cost": cost[failed],
        "cost_basis": np.array(COST_BASES)[basis[failed]],
        "solved_by_baselines": solves[1:].sum(axis=0)[task],
        "graded_baselines": (result.matrix.graded[1:] > 0).sum(axis=0)[task],
    }
    table = pd.DataFrame(failures)
    return table.sort_values("cost", ascending=False, kind="stable", ignore_index=True)
