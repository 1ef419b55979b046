"""A table with a row for each task and a column for each system."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.source import Options
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import ATTEMPT_FIELDS, GRADES, attempt_fields, match_headers
from swarmeval.tables.numbers import is_numeric

_OF_THE_TASK = {name: ATTEMPT_FIELDS[name] for name in (*TASK_KEY, "group", "repeat", "simulated")}
_OF_A_SYSTEM = set(ATTEMPT_FIELDS) - {*_OF_THE_TASK, "system"}


def lengthen(title: str, cells: pd.DataFrame, options: Options) -> pd.DataFrame | None:
    """One row for each attempt, labelled (row, system). None if the table is long already.

    Beside `swarm`, a column such as `swarm_cost` is that system's. Columns of words, and those
    left out of a list of systems, describe the task.
    """
    headers = [str(header).strip() for header in cells.columns]
    if (fields := attempt_fields(headers)) & set(GRADES) and "task_id" in fields:
        return None
    names = match_headers(headers, _OF_THE_TASK, options.columns, title)
    if "task_id" not in names:
        if not names or not re.fullmatch(r"column_1|Unnamed: 0|index", names[0]):
            raise UnrelatedError(
                f"{title} has no task_id column. Name yours with columns={{'yours': 'task_id'}}."
            )
        names[0] = "task_id"
    table = cells.set_axis(names, axis=1)
    systems = _systems(table, [name for name in names if name not in _OF_THE_TASK])
    if isinstance(options.wide, Sequence):
        if strays := [name for name in options.wide if name not in systems]:
            raise InputError(f"{title}: {unknown_choice('system', strays[0], systems)}")
        systems = {name: systems[name] for name in options.wide}
    if not systems:
        raise UnrelatedError(f"{title} has no column of scores.")

    taken = {name for columns in systems.values() for name in columns.values()}
    shared = table[[name for name in names if name not in taken]]
    long = shared.iloc[np.tile(np.arange(len(table)), len(systems))]
    own: dict[str, Any] = {"system": pd.array(list(systems), dtype="str").repeat(len(table))}
    blank = pd.Series(index=table.index, dtype="str")
    for field in dict.fromkeys(field for columns in systems.values() for field in columns):
        parts = [table[each[field]] if field in each else blank for each in systems.values()]
        if len({part.dtype for part in parts}) > 1:
            parts = [as_text(part) for part in parts]
        own[field] = pd.concat(parts).array
    labels = pd.MultiIndex.from_product([list(systems), table.index]).swaplevel()
    return long.assign(**own).set_axis(labels)


def _systems(table: pd.DataFrame, names: list[str]) -> dict[str, dict[str, str]]:
    """Each system's columns by field."""
    systems: dict[str, dict[str, str]] = {}
    for name in names:
        splits = ((name[: m.start()], name[m.end() :]) for m in re.finditer(r"[\W_]+", name))
        parts = ((s, field) for s, rest in splits for field in attempt_fields([rest]) if s)
        system, field = next((part for part in parts if part[1] in _OF_A_SYSTEM), (name, "score"))
        field = "score" if field == "passed" else field
        if field in systems.get(system, ()):
            system, field = name, "score"
        if field != "score" or is_numeric(table[name]):
            systems.setdefault(system, {})[field] = name
    # `single_model` with no `single` beside it is a system, and not the model of one.
    for system in [system for system, columns in systems.items() if "score" not in columns]:
        names = [name for name in systems.pop(system).values() if is_numeric(table[name])]
        systems |= {name: {"score": name} for name in names}
    return systems
