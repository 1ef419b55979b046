"""How many tasks a study has, and which of them set the candidate apart."""

import numpy as np
import pandas as pd

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.tasks import Tasks


def count_tasks(result: Assessment) -> int:
    """The tasks that any system ran. For records, each task set counts at its largest."""
    if result.paired:
        return len(result.task_names)
    return round(float(result.matrix.tries.max(axis=0).sum()))


def count_groups(result: Assessment) -> int:
    """The groups of related tasks. A task that is in no group counts as one."""
    return len(np.unique(result.matrix.units))


def task_contrasts(tasks: Tasks) -> pd.DataFrame:
    """By task: the score of the `candidate` and the mean of the `others`, the widest gap first."""
    candidate = tasks.scores.iloc[:, 0]
    others = tasks.scores.iloc[:, 1:].mean(axis=1)
    gaps = (candidate - others).abs().sort_values(ascending=False, kind="stable")
    return pd.DataFrame({"candidate": candidate, "others": others}).loc[gaps.index]
