"""From the tables of a file, or from a DataFrame, to sources of attempts."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.caller import how_to_read, option
from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.base import File, Reading
from swarmeval.loaders.formats.table.nested import suggest_paths
from swarmeval.loaders.formats.table.read import read_raw_tables, without_version
from swarmeval.loaders.formats.table.wide import is_long, wide_to_long
from swarmeval.loaders.grid import Grid, Table, as_frame
from swarmeval.loaders.source import CallTable, Options, TableSource
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.calls import call_fields
from swarmeval.tables.cells import as_text, with_index_columns
from swarmeval.tables.columns import (
    GRADES,
    SAVED_INDEX,
    attempt_fields,
    attempt_headers,
    missing_fields,
    plain,
    table_kind,
)
from swarmeval.tables.left_out import LeftOut, left_out_of
from swarmeval.tables.numbers import rough_numbers


def read_file(file: File, options: Options) -> Reading:
    """The attempts in a file's table, or in each sheet of a workbook."""
    known = [*options.columns, *options.columns.values()]
    try:
        tables = read_raw_tables(file, known, options.rows, options.columns)
        return _reading(file.path, tables, options, file.is_named)
    except UnrelatedError as error:
        paths = [] if error.holds else suggest_paths(file.json)
        if not paths or options.rows in paths:
            raise
        where = "its top" if options.rows is None else repr(options.rows)
        choices = " or ".join(f"{option('rows', path)}" for path in paths[:3])
        raise UnrelatedError(f"{file.path} has no attempts at {where}. Pass {choices}.") from None


def read_frame(frame: pd.DataFrame, options: Options) -> Reading:
    """The attempts in a DataFrame. An index of text may hold its tasks."""
    frame = without_version(with_index_columns(frame), THE_TABLE)
    if frame.index.dtype.kind == "O" and frame.index.nlevels == 1:
        fields = attempt_fields([*frame.columns, *options.columns.values()])
        if "task_id" not in fields:
            frame = frame.reset_index(allow_duplicates=True)
    return _reading(None, {THE_TABLE: frame}, options)


def _reading(
    path: Path | None, tables: dict[str, Table], options: Options, is_named: bool = False
) -> Reading:
    """The tables that hold attempts. A workbook may have other sheets beside them."""
    sources: list[TableSource] = []
    left_out, notes, refusals = [], [], []
    for title, table in tables.items():
        if _is_of_calls(path, table, options, is_named):
            sources.append(CallTable(path=path, title=title, table=table, headers={}))
            continue
        try:
            cells, headers = _as_attempts(title, table, options)
        except UnrelatedError as error:
            refusals.append(error)
            left_out += [entry for entry in left_out_of(table) if entry["source"] != title]
            left_out.append(LeftOut(source=title, place=None, reason="a sheet with no attempts"))
            if not error.holds:
                notes.append(f"Left out: {error}")
            continue
        left_out += left_out_of(cells)
        notes += cells.attrs.get("notes", [])
        sheet = title.removeprefix(f"{path}, sheet ") if len(tables) > 1 else None
        cells = _without_reports(cells)
        sources.append(
            TableSource(path=path, title=title, table=cells, headers=headers, sheet=sheet)
        )
    if not sources:
        raise refusals[0]
    return Reading(sources, left_out, notes)


def _is_of_calls(path: Path | None, table: Table, options: Options, is_named: bool) -> bool:
    """Whether it has a row for each model call. Attempts have a grade, and no agents or times."""
    has_grade = not attempt_fields([*table.columns, *options.columns.values()]).isdisjoint(GRADES)
    if options.reads_grades or options.wide or (has_grade and not options.calls):
        return False
    fields = call_fields(table.columns, options.columns)
    if "task_id" not in fields or fields.isdisjoint(["start", "input_tokens", "cost_usd"]):
        return False
    if has_grade:
        return fields >= {"system", "agent", "start"}
    if options.calls or ("agent" in fields and (is_named or "system" in fields)):
        return True
    return path is not None and "calls" in path.stem.lower()


def _without_reports(cells: Table) -> Table:
    """The table without its notes and its list of what was left out, which the reading now has."""
    kept = {key: value for key, value in cells.attrs.items() if key not in ("notes", "left_out")}
    if len(kept) < len(cells.attrs):
        cells = copy(cells) if isinstance(cells, Grid) else cells.copy(deep=False)
        cells.attrs = kept
    return cells


def _as_attempts(title: str, cells: Table, options: Options) -> tuple[Table, dict[str, Any]]:
    """The table with a row for each attempt, and the header of each of our fields in it."""
    if table_kind(cells.columns) == "records":
        raise UnrelatedError(
            f"{title} holds records, one for each task set, and not attempts. "
            f"{how_to_read('records')}",
            "records",
        )
    columns = options.columns
    if options.reads_grades:
        present = set(map(plain, cells.columns))
        columns = {a: b for a, b in columns.items() if not present.isdisjoint([plain(a), plain(b)])}
    if options.wide and not is_long(as_frame(cells)):
        cells, columns = wide_to_long(title, as_frame(cells), options), {}
    headers = attempt_headers(cells.columns, columns, title)
    if "task_id" not in headers and _is_indexed_by_task(as_frame(cells), headers):
        headers["task_id"] = cells.columns[0]
    # A table with no system column gets its name later.
    if message := missing_fields({"system", *headers}, cells.columns, title):
        raise UnrelatedError(message)
    if not len(cells):
        raise UnrelatedError(f"{title} has no rows.")
    return cells, headers


def _is_indexed_by_task(cells: pd.DataFrame, headers: dict[str, Any]) -> bool:
    """Whether a saved index holds names, beside passes and fails. A summary has means instead."""
    grade = headers.get("passed", headers.get("score"))
    if grade is None or cells.columns[0] not in SAVED_INDEX or len(cells) < 2:
        return False
    labels = as_text(cells.iloc[:, 0])
    # Numbers may only count the rows, and a tuple holds more than a task.
    if labels.str.isdecimal().all() or labels.str.startswith(("(", "[")).any():
        return False
    return bool(np.isin(np.nan_to_num(rough_numbers(cells[grade])), (0, 1)).all())
