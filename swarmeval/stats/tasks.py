"""Single tasks: those that only one side solves, and the most expensive failures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmeval.contracts.money import COST_BASES, PRICED
from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Tasks(Result):
    """The study task by task. A system solves a task if any of its tries passes."""

    assessment: Assessment
    scores: pd.DataFrame  #: Tasks × systems, in points.
    one_sided: pd.DataFrame  #: By baseline: the tasks that only it, or only the candidate, solves.
    failures: pd.DataFrame  #: The candidate's failed attempts, the most expensive first.
    failed_share: float  #: The share of its spend that went on them. NaN if that is unknown.

    _made_by = "by_task"
    _shown = ("one_sided", "failures")

    def attempts(self, task: str) -> pd.DataFrame:
        """Every system's tries at one task, named as in `scores`."""
        indexed = self.assessment.indexed
        if task not in indexed.task_names:
            raise unknown_choice("task", task, indexed.task_names)
        here = indexed.cells % len(indexed.tasks) == indexed.task_names.get_loc(task)
        return indexed.attempts.take(indexed.rows[here])

    def _title(self) -> str:
        return f"{self.assessment.candidate}, task by task"


def by_task(result: Assessment) -> Tasks:
    """Find the tasks that set the candidate apart from each baseline, and its costly failures."""
    Assessment.expect(result)
    indexed, matrix = result.indexed, result.matrix
    names = indexed.task_names
    solves = indexed.total(indexed.solved) > 0
    never = ~solves & (matrix.tries > 0) & (matrix.graded == matrix.tries)
    one_sided = pd.DataFrame(
        {
            "only_candidate": [list(names[row]) for row in solves[0] & never[1:]],
            "only_baseline": [list(names[row]) for row in never[0] & solves[1:]],
        },
        result.gains.index,
    )

    cost, basis = indexed.spend(result.options.cost)
    ours = indexed.cells < len(names)
    failed = np.flatnonzero(ours & (indexed.solved == 0))
    failures = pd.DataFrame(
        {
            "task": names[indexed.cells[failed]],
            "score": 100 * indexed.score[failed],
            "cost": cost[failed],
            "cost_basis": np.array(COST_BASES)[basis[failed]],
            "solved_by_baselines": solves[1:].sum(axis=0)[indexed.cells[failed]],
            "graded_baselines": (matrix.graded[1:] > 0).sum(axis=0)[indexed.cells[failed]],
        }
    ).sort_values("cost", ascending=False, kind="stable", ignore_index=True)
    whole = cost[ours].sum() if result.systems["cost_basis"].iloc[0] in PRICED else np.nan
    return Tasks(
        assessment=result,
        scores=pd.DataFrame(100 * matrix.score.T, names, result.systems.index),
        one_sided=one_sided,
        failures=failures,
        failed_share=float(ratio(cost[failed].sum(), whole)),
    )
