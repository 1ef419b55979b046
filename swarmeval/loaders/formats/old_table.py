"""Tables of attempts."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.base import File, Reading
from swarmeval.loaders.formats.table.json_rows import flat_lines, object_table
from swarmeval.loaders.formats.table.read import read_tables, without_version
from swarmeval.loaders.formats.table.summary_rows import rough_numbers
from swarmeval.loaders.formats.table.wide import lengthen
from swarmeval.loaders.source import Options, TableSource
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.cells import as_text, with_index_columns
from swarmeval.tables.columns import (
    SAVED_INDEX,
    attempt_fields,
    attempt_headers,
    missing_fields,
    table_kind,
)

_OTHER_KINDS = {
    "records": "records, one for each task set, and not attempts. Read it with load_records",
}


def read_frame(given: pd.DataFrame, options: Options) -> Reading:
    frame = without_version(with_index_columns(given), THE_TABLE)
    if frame.index.dtype.kind == "O" and frame.index.nlevels == 1:
        unnamed = "task_id" not in attempt_fields([*frame.columns, *options.columns.values()])
        frame = frame.reset_index(allow_duplicates=True) if unnamed else frame
    return _tables(None, {THE_TABLE: frame}, options)


def read(file: File, options: Options) -> Reading:
    path, known = file.path, [*options.columns, *options.columns.values()]
    if file.container != "json":
        return _tables(path, read_tables(path, known, file.start), options)
    table = flat_lines(path, file.start)
    if table is None:
        table = object_table(path, *file.parsed, known)
    return _tables(path, {str(path): without_version(table, str(path))}, options)


def _tables(path: Path | None, tables: dict[str, pd.DataFrame], options: Options) -> Reading:
    found, refusals = [], []
    for title, cells in tables.items():
        sheet = title.removeprefix(f"{path}, sheet ") if len(tables) > 1 else None
        try:
            cells, headers = _as_attempts(title, cells, options)
        except UnrelatedError as error:
            refusals.append(error)
        else:
            found.append(
                TableSource(path=path, title=title, cells=cells, headers=headers, sheet=sheet)
            )
    if not found:
        raise refusals[0]
    return Reading(found, notes=[f"Left out: {error}" for error in refusals if not error.holds])


def _as_attempts(
    title: str, cells: pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, dict[str, Any]]:
    if table_kind(cells.columns) == "records":
        raise UnrelatedError(f"{title} holds {_OTHER_KINDS['records']}.", "records")
    columns = options.columns
    if options.wide and (long := lengthen(title, cells, options)) is not None:
        cells, columns = long, {}
    headers = attempt_headers(cells.columns, columns, title)
    if "task_id" not in headers and _is_indexed_by_task(cells, headers):
        headers["task_id"] = cells.columns[0]
    if message := missing_fields({"system": "", **headers}, cells.columns, title):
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
