"""A table with a row for each task and a column for each system."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from swarmeval.caller import column_option
from swarmeval.contracts.attempts import columns_about
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.table.summary_rows import TOTALS
from swarmeval.loaders.source import Options
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import (
    ATTEMPT_FIELDS,
    GRADES,
    SAVED_INDEX,
    attempt_fields,
    headers_for,
    is_repeat_hint,
    match_headers,
    plain,
)
from swarmeval.tables.left_out import LeftOut, add_left_out
from swarmeval.tables.numbers import is_numeric, rough_numbers

#: The fields that hold for every system in a row. The others have a column for each system.
_SHARED_FIELDS = {
    name: ATTEMPT_FIELDS[name] for name in columns_about("task", "try") if name in ATTEMPT_FIELDS
}
_OWN_FIELDS = set(ATTEMPT_FIELDS) - {*_SHARED_FIELDS, "system"}
_ROW_NUMBERS = (*SAVED_INDEX, "#", "No.", "No", "序号")
#: So many first rows show whether a column sums up the others.
_SAMPLE = 200
#: For each system, the header of each of its fields.
Systems = dict[str, dict[str, str]]


def is_long(cells: pd.DataFrame) -> bool:
    """Whether a table has a row for each attempt already."""
    fields = attempt_fields(cells.columns)
    return "task_id" in fields and not fields.isdisjoint(GRADES)


def wide_to_long(title: str, cells: pd.DataFrame, options: Options) -> pd.DataFrame:
    """One row for each attempt, labelled (row, system).

    Beside `swarm`, a column such as `swarm_cost` is that system's. Columns of words, and those
    left out of a list of systems, describe the task.
    """
    table = cells.set_axis(_column_names(title, cells, options), axis=1).infer_objects()
    systems = _find_systems(table)
    totals = []
    if isinstance(options.wide, Sequence):
        for name in options.wide:
            if name not in systems:
                raise InputError(f"{title}: {unknown_choice('system', name, systems)}")
        systems = {name: systems[name] for name in options.wide}
    else:
        totals = _total_columns(table.head(_SAMPLE), systems)
        # As a column of the task, a total would invite a comparison within its values.
        table = table.drop(columns=[name for total in totals for name in systems[total].values()])
        systems = {name: own for name, own in systems.items() if name not in totals}
    if not systems:
        raise UnrelatedError(f"{title} has no column of scores.")
    left_out = [
        LeftOut(source=title, place=f"column {name}", reason="a total of other columns")
        for name in totals
    ]
    return add_left_out(_stacked(table, systems), left_out)


def _column_names(title: str, cells: pd.DataFrame, options: Options) -> list[str]:
    """The headers, with our names for the task's columns. A saved index may hold the tasks."""
    headers = [str(header).strip() for header in cells.columns]
    names = match_headers(headers, _SHARED_FIELDS, options.columns, title)
    if "task_id" in names:
        return names
    if names and names[0] in SAVED_INDEX:
        return ["task_id", *names[1:]]
    raise UnrelatedError(
        f"{title} has no task_id column. Name yours with {column_option('yours', 'task_id')}."
    )


def _stacked(table: pd.DataFrame, systems: Systems) -> pd.DataFrame:
    """The table's rows once for each system, with that system's own columns."""
    taken = {header for own in systems.values() for header in own.values()}
    columns: dict[str, Any] = {}
    for header in table.columns:
        if header not in taken:
            columns[header] = _end_to_end([table[header]] * len(systems))

    columns["system"] = pd.array(list(systems), dtype="str").repeat(len(table))
    for field in dict.fromkeys(chain.from_iterable(systems.values())):
        columns[field] = _end_to_end(_field_of_each(table, systems, field))
    labels = pd.MultiIndex.from_product([list(systems), table.index]).swaplevel()
    long = pd.DataFrame(columns, labels, copy=False)
    long.attrs = table.attrs
    return long


def _field_of_each(table: pd.DataFrame, systems: Systems, field: str) -> list[pd.Series]:
    """Each system's column for a field, all of one type. It is blank where a system has none."""
    parts = []
    for own in systems.values():
        if field in own:
            parts.append(table[own[field]])
        else:
            parts.append(pd.Series(index=table.index, dtype="str"))
    if len({part.dtype for part in parts}) > 1:
        return list(map(as_text, parts))
    return parts


def _end_to_end(parts: list[pd.Series]) -> Any:
    """Columns of one type as one array. Arrow joins text several times as fast as pandas."""
    if parts[0].dtype != "str":
        return pd.concat(parts, ignore_index=True).array
    chunks = []
    for part in parts:
        chunks += pa.chunked_array(pa.array(part.array)).chunks
    return pd.array(pa.chunked_array(chunks, pa.large_string()).combine_chunks(), dtype="str")


def _find_systems(table: pd.DataFrame) -> Systems:
    """Each column of numbers is a system, unless its header names a field of another one."""
    meanings = {}
    for header in table.columns:
        if header not in (*_SHARED_FIELDS, *_ROW_NUMBERS) and not is_repeat_hint(header):
            meanings[header] = _system_and_field(header)

    systems: Systems = {}
    for header, (system, field) in meanings.items():
        if field == "score" and is_numeric(table[header]):
            if system in meanings or system in systems:  # The short name is taken.
                system = header
            systems[system] = {"score": header}

    by_spelling = {plain(system): own for system, own in systems.items()} | systems
    for header, (system, field) in meanings.items():
        if field == "score":
            continue
        own = by_spelling.get(system) or by_spelling.get(plain(system))
        # `single_model` is a system, and not the model of one, if it holds numbers.
        may_be_a_system = not own or field in own or field == "model"
        if may_be_a_system and is_numeric(table[header]):
            systems[header] = {"score": header}
        elif own:
            own.setdefault(field, header)
    return systems


def _system_and_field(header: str) -> tuple[str, str]:
    """The two parts of `swarm_cost` or `cost_swarm`. Any other header names a system's score."""
    halves = [
        (header[: gap.start()], header[gap.end() :]) for gap in re.finditer(r"[\W_]+", header)
    ]
    swapped = [(right, left) for left, right in reversed(halves)]
    for system, rest in [*halves, *swapped]:
        fields = attempt_fields([rest]) & _OWN_FIELDS
        if system and fields:
            (field,) = fields
            return system, "score" if field == "passed" else field
        if system and headers_for("error", [rest]):
            return system, "error"
    return header, "score"


def _total_columns(table: pd.DataFrame, systems: Systems) -> list[str]:
    """The columns, such as `Total` or `Average`, that sum up the other systems in every row."""
    named = [name for name in systems if plain(name) in TOTALS]
    if not named or len(systems) - len(named) < 2:
        return []
    scores = pd.DataFrame(
        {name: rough_numbers(table[own["score"]]) for name, own in systems.items()}
    )
    others = scores.drop(columns=named)
    summaries = others.sum(axis=1), others.mean(axis=1), 100 * others.mean(axis=1)

    def sums_up(name: str) -> bool:
        if scores[name].isin([0, 1]).all() and others.isin([0, 1]).all(axis=None):
            return False  # These are passes and fails, as a system has.
        for summary in summaries:
            gap = (scores[name] - summary).abs()
            if gap.notna().any() and not (gap > 0.05 + 0.01 * summary).any():
                return True
        return False

    return [name for name in named if sums_up(name)]
