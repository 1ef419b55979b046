"""Single tasks: those that only one side solves, and the most expensive failures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmeval.contracts.money import COST_BASES, PRICED
from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.result import Result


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
        study = self.assessment.study
        if task not in study.task_names:
            raise unknown_choice("task", task, study.task_names)
        here = study.cells % len(study.tasks) == study.task_names.get_loc(task)
        return study.attempts.take(study.rows[here])

    def _title(self) -> str:
        return f"{self.assessment.candidate}, task by task"


def by_task(result: Assessment) -> Tasks:
    """Find the tasks that set the candidate apart from each baseline, and its costly failures."""
    Assessment.expect(result)
    study, grid = result.study, result.grid
    names = study.task_names
    solves = study.total(study.solved) > 0
    never = ~solves & (grid.tries > 0) & (grid.graded == grid.tries)
    one_sided = pd.DataFrame(
        {
            "only_candidate": [list(names[row]) for row in solves[0] & never[1:]],
            "only_baseline": [list(names[row]) for row in never[0] & solves[1:]],
        },
        result.gains.index,
    )

    cost, basis = study.spend(result.options.cost)
    ours = study.cells < len(names)
    failed = np.flatnonzero(ours & (study.solved == 0))
    failures = pd.DataFrame(
        {
            "task": names[study.cells[failed]],
            "score": 100 * study.score[failed],
            "cost": cost[failed],
            "cost_basis": np.array(COST_BASES)[basis[failed]],
            "solved_by_baselines": solves[1:].sum(axis=0)[study.cells[failed]],
            "graded_baselines": (grid.graded[1:] > 0).sum(axis=0)[study.cells[failed]],
        }
    ).sort_values("cost", ascending=False, kind="stable", ignore_index=True)
    whole = cost[ours].sum() if result.systems["cost_basis"].iloc[0] in PRICED else np.nan
    return Tasks(
        assessment=result,
        scores=pd.DataFrame(100 * grid.score.T, names, result.systems.index),
        one_sided=one_sided,
        failures=failures,
        failed_share=float(ratio(cost[failed].sum(), whole)),
    )
