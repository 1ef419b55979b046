"""A plain table with a row for each model call."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import CALL_COLUMN, Call
from swarmeval.loaders.merge.costing import price_table
from swarmeval.loaders.merge.path_columns import name_from_settings, names_with_settings
from swarmeval.loaders.source import CallTable, Options
from swarmeval.pricing.prices import SHORT_PROMPT
from swarmeval.tables.calls import call_fields, parse_calls
from swarmeval.tables.columns import plain

_CALLS = re.compile(r"(?i)[._ -]*calls[._ -]*")


def read_call_tables(tables: Sequence[CallTable], options: Options) -> list[pd.DataFrame]:
    """Each table's calls, checked and priced."""
    found = {table: _read(table, options) for table in tables}
    systems = {table: calls["system"].unique() for table, calls in found.items()}
    names = names_with_settings((name, table) for table in tables for name in systems[table])
    for table, calls in found.items():
        if table.path_columns:
            calls["system"] = calls["system"].replace({s: names[s, table] for s in systems[table]})
    return list(found.values())


def _read(table: CallTable, options: Options) -> pd.DataFrame:
    cells = table.cells
    if "model" in table.path_columns and "model_original" in cells:
        # The path has the system's model, and each call is priced by its own.
        cells = cells.assign(model=cells["model_original"])
    present = set(map(plain, cells.columns))
    columns = {}
    for theirs, ours in options.columns.items():
        if plain(theirs) in present or plain(ours) in present:
            columns[theirs] = ours
    if "system" not in call_fields(cells.columns, columns) and (table.given or table.path):
        cells = cells.assign(system=_system_name(table))
    calls = parse_calls(cells, table.title, columns)
    if table.given:
        is_one = calls["system"].nunique() == 1
        calls["system"] = table.given if is_one else f"{table.given}: " + calls["system"]
    if options.task_set is not None:
        calls["task_set_id"] = calls["task_set_id"].fillna(str(options.task_set))

    priced = price_table(_with_long_calls(calls), options.prices, options.reprice)
    is_floor = (priced["status"] == "unfinished") & (priced["cost_basis"] == "estimate")
    return priced.assign(cost_basis=priced["cost_basis"].mask(is_floor, "lower_bound"))


def _system_name(table: CallTable) -> str:
    """`swarm_calls.csv` and `swarm/calls.csv` go with the attempts of `swarm`."""
    name = table.given or name_from_settings(table)
    if name:
        return name
    parts = [part for part in table.parts if part not in table.path_columns.values()]
    return _CALLS.sub("", parts[-1]) or parts[-2]


def _with_long_calls(calls: pd.DataFrame) -> pd.DataFrame:
    """A call with a long prompt may have higher rates, so it is priced by itself."""
    tokens = calls[list(TOKEN_COLUMNS)].to_numpy()
    is_long = tokens.sum(axis=1) > SHORT_PROMPT
    if not is_long.any():
        return calls
    held = np.full(len(calls), None, dtype=object)
    if CALL_COLUMN in calls:
        held = calls[CALL_COLUMN].to_numpy(dtype=object, copy=True)
    is_lower_bound = (calls["cost_basis"] == "lower_bound").to_numpy()
    for row in np.flatnonzero(is_long & pd.isna(held) & ~calls["is_total"].to_numpy()):
        counts = dict(zip(TOKEN_COLUMNS, map(int, tokens[row]), strict=True))
        # The row does not say why it is a lower bound. Its input may include cached tokens.
        unstated = "cache_reads" if is_lower_bound[row] else None
        held[row] = Call().but(unstated=unstated, **counts)
    for row in np.flatnonzero(is_long & ~calls["is_total"].to_numpy()):
        if isinstance(held[row], Call):  # `price_table` would take a lone call for a total.
            held[row] = (held[row],)
    return calls.assign(**{CALL_COLUMN: held})
