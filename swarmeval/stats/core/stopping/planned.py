"""A study's plan: how many tasks it is to have, and how far each comparison has got."""

from typing import Any

import numpy as np
import pandas as pd

from swarmeval.caller import option
from swarmeval.contracts.attempts import PLANNED_TASKS, STOP_RULES
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import floats
from swarmeval.stats.core.intervals import boundary
from swarmeval.stats.core.options import Look, Options
from swarmeval.stats.core.stopping.task_order import left_tasks_differ
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.text import listing, plural


def at_this_look(options: Options, indexed: IndexedAttempts, matrix: Matrix) -> Options:
    """The options of an assessment, with how far the candidate has got with each baseline."""
    reached = matrix.pairs.scope("shared") if len(indexed.systems) > 1 else matrix.tries > 0
    options = with_progress(options, indexed.attempts, reached.sum(axis=-1))
    if options.look and left_tasks_differ(indexed, matrix):
        return options.model_copy(update={"look": options.look._replace(in_random_order=False)})
    return options


def with_progress(options: Options, attempts: pd.DataFrame, n_tasks: Any) -> Options:
    """The options, with the plan that was given or stored, and each comparison's share of it."""
    planned = options.planned_tasks or stored_plan(attempts)
    if planned is None:
        return options
    if options.within:
        raise InputError(
            f"{option('within')} cannot be used on a study that may stop early. "
            f"Assess one {options.within} at a time."
        )
    most = int(np.max(n_tasks, initial=0))
    if most > planned:
        raise InputError(
            f"{option(PLANNED_TASKS)} is {planned:,}, but the results have {plural(most, 'task')}. "
            "Give the number that was planned before the first result, over all task sets, "
            "and leave out any tasks that were run beyond it."
        )
    look = Look(tuple(floats(n_tasks) / planned))
    return options.model_copy(update={"planned_tasks": planned, "look": look})


def stored_plan(attempts: pd.DataFrame) -> int | None:
    """The number of tasks that the attempts say were planned."""
    if PLANNED_TASKS not in attempts:
        return None
    if STOP_RULES in attempts and (attempts[STOP_RULES] > boundary.VERSION).any():
        raise InputError("A newer swarmeval ran this study, with other rules to stop. Upgrade.")
    plans = sorted(int(each) for each in attempts[PLANNED_TASKS].dropna().unique())
    if len(plans) > 1:
        raise InputError(
            f"These results are of studies that planned {listing(map(str, plans))} tasks. Say how "
            f"many the comparison was to have, with {option(PLANNED_TASKS, plans[-1])}."
        )
    return plans[0] if plans else None
