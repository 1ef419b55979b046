"""Keep apart rows that share a name, but are of different systems or different tasks.

Rows with the same system and task count as repeats. That is wrong if they differ in a setting,
such as `n_agent`, or in the question. Such rows get the difference added to their name.

A `difficulty` or `level` makes another task only where it differs between one system's runs.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.caller import column_option
from swarmeval.tables.cells import Cells, as_text, labels
from swarmeval.tables.columns import describes, headers_for, is_repeat_hint, known_column
from swarmeval.tables.keys import row_codes, task_codes, varies_within
from swarmeval.tables.names import setting_order, with_setting
from swarmeval.tables.numbers import rough_numbers
from swarmeval.text import listing, plural

#: Columns by name. Each is an array with a value for every row.
Table = dict[str, Any]

#: On fewer tasks than this, an outcome could follow the runs by chance, as a setting does.
_ENOUGH_TASKS = 5
#: A header with one of these words labels or sums up a run, and is no setting.
_ABOUT_A_RUN = re.compile(
    r"run|seed|trial|fold|replica|iter(ation)?$|job|session|trace|id$|index|date|time|stamp|_at$"
    r"|start|finish|path|file|log|dir|folder|url|host|node|machine|device|gpu|user|author"
    r"|cost|tokens_used|score|acc|mean|avg|total|duration|latency|elapsed|retry$|retried",
    re.IGNORECASE,
)
_SAMPLE = 2_000
_DATE = r"\d{4}-\d\d-\d\d"
#: The part of a label such as `debate-seed2` that only says which try it is.
_TRY_IN_LABEL = r"(?i)[-_ ]?(seed|run|trial|repeat|rep)[-_= ]?\d+"


class Split(NamedTuple):
    """A column that is a setting of some systems."""

    column: str
    #: The column's name in the user's file.
    header: str
    #: The systems, by their names before any setting was added.
    systems: frozenset[str]


def separate_tasks(cells: Cells, table: Table) -> tuple[Any, list[str]]:
    """Each row's task id, and notes. An id that stands for several tasks becomes several ids."""
    task_ids, notes = table["task_id"], []
    for name in ("subset", "question", "difficulty"):
        for header in headers_for(name, cells.headers):
            values = cells.text(header).reset_index(drop=True)
            codes, current = _comparable(values), table | {"task_id": task_ids}
            if codes.max() < 1 or not varies_within(task_codes(current), codes):
                continue
            rows = _coded_rows(cells, current, codes)
            if name == "difficulty":
                # A judge or the system itself may rate it, so a difference alone proves nothing.
                planned = _planned_systems(rows, fewest_tasks=2)
                rows = rows[rows["system"].isin(planned)]
            shared = rows.index[rows.groupby("task")["value"].transform("nunique") > 1]
            if shared.empty:
                continue
            count = rows.loc[shared, "task"].nunique()
            spelling = values.groupby(rows["value"]).transform("min")
            task_ids = _with_detail(task_ids, shared, header, spelling)
            notes.append(
                f"{plural(count, 'task id')} came with more than one {header}, and each {header} "
                "counts as a task of its own. "
                f"If they are the same, {_way_out(cells.headers[header])}"
            )
    return task_ids, notes


def separate_systems(
    cells: Cells, table: Table, declared: Sequence[str], earlier: Sequence[Split]
) -> tuple[Any, list[str], list[Split]]:
    """Each row's system, notes, and the splits. A name for several systems becomes several names.

    `declared` are the columns that the user calls settings. `earlier` are the splits that were
    found in parts of this table, and they hold for all its rows.
    """
    systems, notes, splits = table["system"], [], []
    columns = [*declared, *_possible_settings(cells, table), *(each.column for each in earlier)]
    for column in dict.fromkeys(columns):
        values = _setting_values(cells, table, column, column in declared)
        codes, distinct = pd.factorize(values, use_na_sentinel=column not in declared)
        if len(distinct) < 2 or not varies_within(pd.factorize(systems)[0], codes):
            continue
        rows = _coded_rows(cells, table | {"system": systems}, codes)
        found = [each for each in earlier if each.column == column]
        is_setting = rows.groupby("system")["value"].transform("nunique") > 1
        if column not in declared:
            proven = frozenset().union(*(each.systems for each in found))
            is_proven = table["system"][rows.index].isin(proven)
            is_setting &= is_proven | rows["system"].isin(_systems_to_split(cells, column, rows))
        split = rows.index[is_setting & values[rows.index].notna()]
        if split.empty:
            continue
        header = found[0].header if found else cells.headers[column]
        splits.append(Split(column, header, frozenset(table["system"][split].unique())))
        old_names = systems[split].unique()
        systems = _with_detail(systems, split, column, values)
        if column not in declared:
            notes.append(
                f"{listing(old_names)} ran with more than one {column}, so these count as "
                f"different systems: {listing(sorted(systems[split].unique()))}. "
                f"If they are repeats, {_way_out(header)}"
            )
    return systems, notes, splits


def _setting_values(cells: Cells, table: Table, column: str, is_declared: bool) -> pd.Series:
    if column in table:
        return pd.Series(table[column])
    values = pd.Series(cells.text(column).array)
    if is_declared or known_column(column):
        return values
    return values.str.replace(_TRY_IN_LABEL, "", regex=True)


def _way_out(header: str) -> str:
    return f"pass {column_option(header, 'remark')}."


def _possible_settings(cells: Cells, table: Table) -> list[str]:
    """The columns that describe the system, then unknown ones that stay the same through a run."""
    known = [name for name in cells.headers if describes(name) == "system" and name != "system"]
    known.sort(key=setting_order)
    run_columns = ["repeat"] if "repeat" in table else list(filter(is_repeat_hint, cells.headers))
    if not run_columns:
        return known
    unknown = [name for name in cells.headers if not known_column(name)]
    unknown = sorted(name for name in unknown if not _ABOUT_A_RUN.search(name))
    if not unknown:
        return known
    # The first rows of the first run rule out most columns quickly.
    labels_of_runs = cells.frame[["system", *run_columns]].head(_SAMPLE)
    runs = row_codes(labels_of_runs.apply(as_text))
    sample = np.flatnonzero(runs == runs[0])
    for name in unknown:
        values = as_text(cells.frame[name].iloc[sample]).dropna()
        if values.nunique() > 1 or values.str.match(_DATE).any():
            continue
        if "repeat" not in table or not _numbers_the_repeats(cells.frame[name], table["repeat"]):
            known.append(name)
    return known


def _numbers_the_repeats(column: pd.Series, repeats: Any) -> bool:
    """Whether a column only counts the repeats again, as `sample` 0, 1 beside `trial` 1, 2."""
    if not pd.api.types.is_integer_dtype(repeats):
        return False
    offsets = rough_numbers(column) - repeats
    return bool((offsets == offsets[0]).all() and abs(offsets[0]) <= 1)


def _systems_to_split(cells: Cells, header: str, rows: pd.DataFrame) -> set[int]:
    """The systems for which a column is a setting, and not something that they choose or cause."""
    if not known_column(header):
        return _planned_systems(rows, _ENOUGH_TASKS)
    if header == "n_agent":
        split = _planned_systems(rows, fewest_tasks=1)
    else:
        split = _planned_systems(rows, _ENOUGH_TASKS if "repeat" in cells else 2)

    # One attempt cannot have two values of a setting.
    attempt = ["system", "task", "run"]
    if header == "model" and "repeat" not in cells and cells.headers["system"].lower() != "system":
        attempt.remove("run")  # An `agent` or a `method` is not yet a system without its model.
    if header in ("model", "n_agent") or rows["run"].nunique() > 1:
        distinct = rows.drop_duplicates([*attempt, "value"])
        split.update(distinct.loc[distinct.duplicated(attempt), "system"])
    return split


def _planned_systems(rows: pd.DataFrame, fewest_tasks: int) -> set[int]:
    """The systems that tried a task with several values, in a pattern that shows a plan.

    Either each run kept one value for all its tasks, or every task got the same mix of values.
    A system that chooses its own model or team for each attempt shows neither pattern.
    """
    planned = set()
    for _, own in rows.groupby("system"):
        if own.drop_duplicates(["task", "value"])["task"].is_unique:
            continue
        runs = own.groupby("run")
        fixed = runs["value"].nunique().max() == 1 and runs.size().mean() >= fewest_tasks
        tries = own.groupby(["value", "task"]).size().groupby("value")
        n_tasks = own["task"].nunique()
        same_mix = (tries.size() == n_tasks).all() and tries.nunique().max() == 1
        if fixed or (same_mix and n_tasks >= max(fewest_tasks, _ENOUGH_TASKS)):
            planned.add(int(own["system"].iloc[0]))
    return planned


def _coded_rows(cells: Cells, table: Table, value_codes: Any) -> pd.DataFrame:
    """The system, task, run and value as whole numbers, for each row that has a value."""
    rows = pd.DataFrame(
        {
            "system": pd.factorize(table["system"])[0],
            "task": task_codes(table),
            "run": _run_codes(cells, table),
            "value": value_codes,
        }
    )
    return rows[rows["value"] >= 0]


def _run_codes(cells: Cells, table: Table) -> Any:
    """The same number for the rows of one repeat, or else of one seed and run id."""
    if "repeat" in table:
        return pd.factorize(table["repeat"])[0]
    hints = {name: cells.text(name).array for name in cells.headers if is_repeat_hint(name)}
    if not hints:
        return np.zeros(len(cells.frame), dtype=np.int64)
    return row_codes(pd.DataFrame(hints, copy=False))


def _comparable(texts: pd.Series) -> Any:
    """A number for each text, which letter case and spacing do not change. A blank is −1."""
    codes, distinct = pd.factorize(texts)
    tidy = distinct.str.lower().str.replace(r"\s+", " ", regex=True)
    return np.append(pd.factorize(tidy)[0], -1)[codes]


def _with_detail(names: Any, rows: pd.Index, header: str, values: pd.Series) -> Any:
    """The names, with each of these rows' value added: `swarm (n_agent=2)`, `react (gpt-4o)`."""
    every = pd.Series(names, copy=True)
    pairs = pd.DataFrame({"name": every[rows], "value": as_text(values[rows])})
    codes = pd.factorize(row_codes(pairs))[0]
    distinct = pairs[~pd.Index(codes).duplicated()]
    longer = []
    for name, value in zip(distinct["name"], distinct["value"], strict=True):
        longer.append(with_setting(name, header, value))
    every[rows] = labels(codes, longer)
    return every.array
