"""Recognise a file by its content, and hand it to the reader of its format."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.loaders.files import UnrelatedError, reading
from swarmeval.loaders.find.detect import container, sniff
from swarmeval.loaders.find.paths import Input
from swarmeval.loaders.formats.base import File, Reading
from swarmeval.loaders.formats.registry import FORMATS
from swarmeval.loaders.formats.table.json_rows import flat_lines, object_table, read_values
from swarmeval.loaders.formats.table.read import read_tables, without_version
from swarmeval.loaders.formats.table.summary_rows import rough_numbers
from swarmeval.loaders.formats.table.wide import lengthen
from swarmeval.loaders.source import OldSource, Options, Results, RunSource, Table, TableSource
from swarmeval.pricing.prices import Prices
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
    "runs": "single runs, and not attempts. Read it with load_runs",
}


def read_sources(item: Input, options: Options, prices: Prices) -> list[OldSource]:
    """The attempts of one file or DataFrame."""
    if isinstance(item.content, Path):
        with reading(item.content):
            sources = _read_file(item.content, options, prices)
    else:
        frame = without_version(with_index_columns(item.content), THE_TABLE)
        if frame.index.dtype.kind == "O" and frame.index.nlevels == 1:
            unnamed = "task_id" not in attempt_fields([*frame.columns, *options.columns.values()])
            frame = frame.reset_index(allow_duplicates=True) if unnamed else frame
        sources = _tables(None, {THE_TABLE: frame}, options)
    for source in sources:
        source.given = item.name
    return sources


def _read_file(path: Path, options: Options, prices: Prices) -> list[OldSource]:
    file = File(path)
    for each in FORMATS:
        if each.recognise(file):
            return _as_old(each.read(file, options), each.name)
    start = file.start
    stored = container(start)
    known = [*options.columns, *options.columns.values()]
    if stored != "json":
        return _tables(path, read_tables(path, known, start), options)
    if path.name.endswith((".jsonl", "metrics.json")) and sniff(path) == "runs":
        raise UnrelatedError(f"{path} holds {_OTHER_KINDS['runs']}.", "runs")
    if (flat := flat_lines(path, start)) is not None:
        return _tables(path, {str(path): without_version(flat, str(path))}, options)
    value, lines = read_values(path, start)
    table = without_version(object_table(path, value, lines, known), str(path))
    return _tables(path, {str(path): table}, options)


def _tables(
    path: Path | None, tables: dict[str, pd.DataFrame], options: Options
) -> list[OldSource]:
    """The tables that hold attempts. A workbook may have other sheets beside them."""
    found, refusals = [], []
    for title, cells in tables.items():
        sheet = title.removeprefix(f"{path}, sheet ") if len(tables) > 1 else None
        try:
            cells, headers = _as_attempts(title, cells, options)
        except UnrelatedError as error:
            refusals.append(error)
        else:
            found.append(Table(path, title, cells=cells, headers=headers, sheet=sheet))
    if not found:
        raise refusals[0]
    found[0].notes = [f"Left out: {error}" for error in refusals if not error.holds]
    return list(found)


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


def _as_old(found: Reading, name: str) -> list[OldSource]:
    old: list[OldSource] = []
    for s in found.sources:
        path = Path("/" + "/".join(s.name_parts) + ".json") if s.name_parts else s.path
        common = (path, s.title, None, s.name, s.task_set, s.stated)
        if isinstance(s, TableSource):
            old.append(
                Table(*common, cells=s.cells, headers=s.headers, sheet=s.sheet, notes=found.notes)
            )
        elif isinstance(s, RunSource):
            same = ("run", "started", "planned", "traits", "task_traits", "selectors", "scorer")
            old.append(
                Results(
                    *common,
                    rows=dict(s.rows),
                    harness=name,
                    prompts={k: t.start or t.digest or "" for k, t in s.texts.items()},
                    checksums=any(not t.start for t in s.texts.values()),
                    study=s.exported_to and s.exported_to.parent,
                    **{key: getattr(s, key) for key in (*same, "origin", "own_scale")},
                )
            )
    return old
