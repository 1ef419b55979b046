"""A table with a row for each task and a column for each system."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.table.summary_rows import TOTALS, rough_numbers
from swarmeval.loaders.source import Options
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import (
    ATTEMPT_FIELDS,
    GRADES,
    SAVED_INDEX,
    attempt_fields,
    is_repeat_hint,
    match_headers,
    plain,
)
from swarmeval.tables.numbers import is_numeric

_OF_THE_TASK = {name: ATTEMPT_FIELDS[name] for name in (*TASK_KEY, "group", "repeat", "simulated")}
_OF_A_SYSTEM = set(ATTEMPT_FIELDS) - {*_OF_THE_TASK, "system"}
_ROW_NUMBER = ("#", "No.", "No", "序号")
#: Each system's columns by field.
Systems = dict[str, dict[str, str]]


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
        if not names or names[0] not in SAVED_INDEX:
            raise UnrelatedError(
                f"{title} has no task_id column. Name yours with columns={{'yours': 'task_id'}}."
            )
        names[0] = "task_id"
    table = cells.set_axis(names, axis=1).infer_objects()
    others = [name for name in names if name not in (*_OF_THE_TASK, *SAVED_INDEX, *_ROW_NUMBER)]
    systems = _systems(table, [name for name in others if not is_repeat_hint(name)])
    if isinstance(options.wide, Sequence):
        if strays := [name for name in options.wide if name not in systems]:
            raise InputError(f"{title}: {unknown_choice('system', strays[0], systems)}")
        systems = {name: systems[name] for name in options.wide}
    else:
        systems = _without_totals(table.head(200), systems)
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
        own[field] = pd.concat(parts, ignore_index=True).array
    labels = pd.MultiIndex.from_product([list(systems), table.index]).swaplevel()
    return long.assign(**own).set_axis(labels)


def _systems(table: pd.DataFrame, names: list[str]) -> Systems:
    parts = {name: _split(name) for name in names}
    systems: Systems = {}
    for name, (system, field) in parts.items():
        if field == "score" and is_numeric(table[name]):
            taken = system in parts or system in systems
            systems[name if taken else system] = {"score": name}
    spelled = {plain(system): columns for system, columns in systems.items()} | systems
    for name, (system, field) in parts.items():
        if field == "score":
            continue
        columns = spelled.get(system) or spelled.get(plain(system))
        # `single_model` is a system, and not the model of one, if it holds numbers.
        if (not columns or field in (*columns, "model")) and is_numeric(table[name]):
            systems[name] = {"score": name}
        elif columns:
            columns.setdefault(field, name)
    return systems


def _without_totals(table: pd.DataFrame, systems: Systems) -> Systems:
    """A column such as `Total` or `Average` is no system if it sums up the others in each row."""
    named = [name for name in systems if plain(name) in TOTALS]
    if not named or len(systems) - len(named) < 2:
        return systems
    scores = pd.DataFrame({name: rough_numbers(table[of["score"]]) for name, of in systems.items()})
    rest = scores.drop(columns=named)
    totals = rest.sum(axis=1), rest.mean(axis=1), 100 * rest.mean(axis=1)

    def sums_up(name: str) -> bool:
        return any(not (scores[name] - t).abs().gt(0.05 + 0.01 * t).any() for t in totals)

    return {name: of for name, of in systems.items() if not (name in named and sums_up(name))}


def _split(header: str) -> tuple[str, str]:
    """The system and the field in `swarm_cost` or `cost_swarm`. Any other header names a system."""
    halves = [(header[: m.start()], header[m.end() :]) for m in re.finditer(r"[\W_]+", header)]
    for system, rest in (*halves, *(half[::-1] for half in reversed(halves))):
        for field in attempt_fields([rest]) & _OF_A_SYSTEM if system else ():
            return system, "score" if field == "passed" else field
    return header, "score"
