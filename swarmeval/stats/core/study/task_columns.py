"""The values that a column of the attempts table gives to tries and to tasks."""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Codes
from swarmeval.stats.core.study.codes import codes, per_task
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts

#: A column that is made from the task ids, where the table has none of that name.
PREFIX = "task_prefix"
#: `medqa` in `medqa/5`, or else `django__django` in `django__django-11099`.
_PREFIX_PATTERNS = (r"^([^/:]+)[/:].", r"^(.*[^\d_ .#-])[_ .#-]+\d+$")


def column_names(indexed: IndexedAttempts) -> list[str]:
    """The table's columns, and `PREFIX`."""
    return list(dict.fromkeys([*map(str, indexed.attempts), PREFIX]))


def id_prefixes(attempts: pd.DataFrame) -> pd.Series:
    """What each attempt's task id starts with. It is blank unless all the ids have one form."""
    positions, distinct = pd.factorize(attempts["task_id"])
    for pattern in _PREFIX_PATTERNS:
        if distinct[:1].str.match(pattern).all():
            prefixes = distinct.str.extract(pattern, expand=False)
            if not prefixes.hasnans:
                return pd.Series(prefixes.take(positions), attempts.index)
    return pd.Series(np.nan, attempts.index)


def task_of(indexed: IndexedAttempts) -> Codes:
    """Each attempt's task, as a column of the matrix."""
    return indexed.cells % len(indexed.tasks)


def system_of(indexed: IndexedAttempts) -> Codes:
    """Each attempt's system, as a row of the matrix."""
    return indexed.cells // len(indexed.tasks)


def attempt_values(indexed: IndexedAttempts, name: str) -> tuple[Codes, list[object]]:
    """Each attempt's position among the column's sorted values (-1 if blank), and those values."""
    attempts = indexed.attempts
    column = attempts[name] if name in attempts else id_prefixes(attempts)
    if column.dtype == object:
        column = column.astype("str")
    values, labels = pd.factorize(column, sort=True)
    return values[indexed.rows], labels.tolist()


def task_values(indexed: IndexedAttempts, name: str) -> tuple[Codes, list[object]]:
    """The same by task. A task whose attempts have several values gets `CONFLICT`."""
    values, labels = attempt_values(indexed, name)
    return per_task(values, task_of(indexed), len(indexed.tasks)), labels


def task_sets(indexed: IndexedAttempts) -> Codes:
    """A number for each task, the same for tasks of one task set, scenario and `within`."""
    found = np.zeros(len(indexed.tasks), np.intp)
    for name in ("task_set_id", "scenario", indexed.within):
        if name and name in indexed.attempts:
            values, labels = task_values(indexed, name)
            found = found * (len(labels) + 2) + values
    return codes(pd.Series(found))
