"""How many tasks a study has, and which of them set the candidate apart."""

import numpy as np
import pandas as pd

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.where.tasks import Tasks


def count_tasks(result: Assessment) -> int:
    """The tasks that any system ran. For records, each task set counts at its largest."""
    if result.paired:
        return len(result.task_names)
    return round(float(result.matrix.tries.max(axis=0).sum()))


def count_groups(result: Assessment) -> int:
    """The groups of related tasks. A task that is in no group counts as one."""
    return len(np.unique(result.matrix.units))


def task_contrasts(tasks: Tasks, baseline: str | None) -> pd.DataFrame:
    """By task: the scores of the `candidate` and of one `baseline`, the widest gap first."""
    candidate = tasks.scores.iloc[:, 0]
    theirs = candidate * np.nan if baseline is None else tasks.scores[baseline]
    gaps = (candidate - theirs).abs().sort_values(ascending=False, kind="stable")
    return pd.DataFrame({"candidate": candidate, "baseline": theirs}).loc[gaps.index]
