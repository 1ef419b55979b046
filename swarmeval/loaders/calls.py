"""`load_calls`: the way of `load_attempts`, and then the model calls behind each attempt."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.loaders.attempts import loading_options, merge_sources, read_sources, titles_of
from swarmeval.loaders.files import reading
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.assemble import assemble_numbered
from swarmeval.loaders.merge.call_tables import read_call_tables
from swarmeval.loaders.merge.calls import calls_of_attempts
from swarmeval.loaders.source import Options
from swarmeval.tables.calls import NO_REPEATS, as_calls, with_all_columns
from swarmeval.tables.left_out import LeftOut, add_left_out, left_out_of
from swarmeval.tables.notes import add_notes
from swarmeval.text import plural


def load_calls(*paths: Any, required: bool = True, **options: Any) -> pd.DataFrame:
    """Read a table with a row for each model call that the systems made.

    Calls come from OpenTelemetry spans, Inspect logs, the folder of a study or of a Recorder, and
    plain tables. With the same paths and options, they have the keys of `load_attempts`, and add
    up to its tokens and costs. A judge's calls are not the system's, and are not listed.

    Args:
        *paths: Files, folders, globs and DataFrames. `NAME=PATH` or a dict names their system.
            A template such as `runs/{system}/{task_set_id}.json` takes columns from the path.
        required: Whether it is an error to find no calls. If not, the table is then empty.
        **options: Those of `load_attempts`, such as `columns`, `grades` and `prices`.

    Returns:
        The calls, with `attrs["left_out"]` and `attrs["notes"]`. They hold no messages.

    Example:
        >>> from pathlib import Path
        >>> import swarmeval as se
        >>> rows = "system,task,agent,cost\\nswarm,a,planner,0.5\\nswarm,a,coder,1.5\\n"
        >>> _ = Path("calls.csv").write_text(rows)
        >>> se.load_calls("calls.csv").groupby("agent")["cost_usd"].sum().to_dict()
        {'coder': 1.5, 'planner': 0.5}
    """
    settings = replace(loading_options(**options), calls=True)
    found, call_tables = read_sources(paths, settings)
    tables = []
    if any(source.has_calls for source in found.sources):
        with reading(titles_of(found)):
            found = merge_sources(found, settings)
            tables.append(_behind_attempts(found, settings))

    for source, table in zip(call_tables, read_call_tables(call_tables, settings), strict=True):
        tables.append(_without_copies(table, source.title, tables))

    filled = [table for table in tables if len(table)]
    if not filled and required:
        titles = titles_of(found) or ", ".join(table.title for table in call_tables)
        raise InputError(
            f"Found no model calls in {titles}. They come from OpenTelemetry spans, Inspect logs, "
            "the folder of a study or a Recorder, or a table with a row for each call and no grade."
        )
    calls = _joined(filled)
    add_left_out(calls, [*found.left_out, *(each for t in tables for each in left_out_of(t))])
    notes = [note for table in tables for note in table.attrs.get("notes", ())]
    return add_notes(calls, [*found.notes, *notes, *settings.prices.notes()])


def _behind_attempts(merged: Reading, options: Options) -> pd.DataFrame:
    if not merged.sources:
        return pd.DataFrame()
    attempts, rows = assemble_numbered(merged.sources, options)
    calls = calls_of_attempts(attempts, rows, options)
    without = sorted(set(attempts["system"].unique()) - set(calls["system"].unique()))
    reason = "a system whose files tell no single calls"
    entries = [LeftOut(source=system, place=None, reason=reason) for system in without]
    return add_left_out(calls, [*left_out_of(attempts), *entries])


def _without_copies(calls: pd.DataFrame, title: str, earlier: list[pd.DataFrame]) -> pd.DataFrame:
    """A plain table may be an export of calls that were read already. Those count once."""
    for other in filter(len, earlier):
        if "source_id" in other:
            key = ["system", "task_id"]
            is_copy = pd.MultiIndex.from_frame(calls[key]).isin(
                pd.MultiIndex.from_frame(other[key])
            )
        elif len(calls) == len(other) > 1:
            same = calls.reset_index(drop=True).equals(other.reset_index(drop=True))
            is_copy = np.full(len(calls), same)
        else:
            continue
        if is_copy.any():
            place = None if is_copy.all() else plural(int(is_copy.sum()), "row")
            entry = LeftOut(source=title, place=place, reason="another file holds these calls")
            calls = add_left_out(calls[~is_copy], [entry])
    return calls


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return as_calls(pd.DataFrame({"system": [], "task_id": []}, dtype="str"))
    calls = pd.concat(tables, ignore_index=True)
    calls.attrs = {NO_REPEATS: True} if all(NO_REPEATS in each.attrs for each in tables) else {}
    if calls["repeat"].dtype == object:  # Some tables number their tries, and some name them.
        calls["repeat"] = calls["repeat"].astype("str")
    return with_all_columns(calls)
