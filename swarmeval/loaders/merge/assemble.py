"""Join the merged sources into one table, validate it, and price it.

Of a study's `attempts.jsonl` and its logs, the table's row is kept, or with `reprice` the log's.
"""

from bisect import bisect_right
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import METHOD, TASK_KEY
from swarmeval.contracts.calls import Call
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.files import check_shape
from swarmeval.loaders.formats.table.other_columns import typed
from swarmeval.loaders.grid import end_to_end
from swarmeval.loaders.merge.costing import price_row, price_table, with_stored_calls
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.unlike_files import refuse_unlike_files
from swarmeval.loaders.source import (
    Options,
    Row,
    RunSource,
    Source,
    TableSource,
    price_day,
    runs_among,
    tables_among,
)
from swarmeval.tables.attempts import count_once, parse_attempts
from swarmeval.tables.cells import labels
from swarmeval.tables.columns import ATTEMPT_FIELDS, ROW_ORDER, SETTING, declared_settings
from swarmeval.tables.keys import row_codes
from swarmeval.tables.left_out import LeftOut, add_left_out, left_out_of
from swarmeval.tables.notes import add_notes


class RowNumbers:
    """Number the rows of all the sources in one series, so that a message can find each again."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.sizes = [source.size for source in sources]
        self._starts = list(accumulate(self.sizes, initial=0))
        self._positions = {source: at for at, source in enumerate(sources)}
        self._places: dict[Source, Sequence[Any]] = {}

    def index(self, batch: Sequence[Source]) -> pd.RangeIndex:
        """The numbers of the rows of some sources that follow one another."""
        first = self._positions[batch[0]]
        return pd.RangeIndex(self._starts[first], self._starts[first + len(batch)])

    def find(self, number: int) -> tuple[Source, str]:
        """A row's source, and its place there."""
        at = bisect_right(self._starts, number) - 1
        source, row = self.sources[at], number - self._starts[at]
        if isinstance(source, RunSource):
            if source not in self._places:
                self._places[source] = list(source.rows)
            return source, self._places[source][row]
        assert isinstance(source, TableSource)
        label = source.cells.index[row]
        if isinstance(label, tuple) and len(label) == 2:  # A wide table's row and column.
            return source, f"row {label[0]}, {label[1]}"
        return source, f"row {label}"

    def describe(self, number: int) -> str:
        """A row as an error names it: `results.csv, row 14`."""
        source, place = self.find(number)
        return f"{source.title}, {place}"


def assemble(sources: Sequence[Source], options: Options) -> pd.DataFrame:
    """The attempts table."""
    return assemble_numbered(sources, options)[0].reset_index(drop=True)


def assemble_numbered(
    sources: Sequence[Source], options: Options
) -> tuple[pd.DataFrame, RowNumbers]:
    """The attempts table, with an index by which each row can be found in its source.

    Sources of one shape are checked together, which is much faster.
    """
    batches = grouped(sources, _shape)
    numbers = RowNumbers(list(chain.from_iterable(batches)))
    is_part = len(batches) > 1
    tables = [_checked_and_priced(batch, numbers, options, is_part) for batch in batches]
    table = tables[0]
    if is_part:
        table = _concat(tables, numbers, options)
        table = _without_exported_copies(
            table, numbers, prefer_runs=options.reprice or options.calls
        )
    _check_settings(table, options.columns)
    if ROW_ORDER not in options.columns:
        refuse_unlike_files(table, numbers.sources)
    return count_once(table, numbers.describe), numbers


def _declarations(columns: Mapping[str, str]) -> dict[str, str]:
    """The entries of the `columns` option that say how to read a table, and rename nothing."""
    return {name: ours for name, ours in columns.items() if ours == SETTING or name == ROW_ORDER}


def _check_settings(table: pd.DataFrame, columns: Mapping[str, str]) -> None:
    """Some files may lack a setting, but one that they all lack is mistyped."""
    for name, ours in columns.items():
        if ours == SETTING and not declared_settings(table.columns, {name: ours}):
            raise InputError(unknown_choice("column", name, table.columns))


def _shape(source: Source) -> Hashable:
    if isinstance(source, RunSource):
        return source.format, source.own_scale, source.keyed
    assert isinstance(source, TableSource)
    # Where the decimal mark may be a comma, each file's own numbers must show which it is.
    if source.path is None or "separator" in source.table.attrs:
        return source
    return source.columns, bool(source.name), bool(source.task_set)


def _checked_and_priced(
    batch: list[Source], numbers: RowNumbers, options: Options, is_part: bool
) -> pd.DataFrame:
    first = batch[0]
    score_max, reprice = options.score_max, options.reprice
    if isinstance(first, RunSource):
        runs = runs_among(batch)
        cells = _join_runs(runs, options)
        columns = {theirs: ours for theirs, ours in options.columns.items() if theirs in cells}
        if not first.own_scale:
            score_max = None
        # Rows that list their calls were priced call by call, which is more exact than by totals.
        if any("usage" in row for run in runs for row in run.rows.values()):
            reprice = False
    else:
        tables = tables_among(batch)
        cells = _join_tables(tables)
        columns = _column_names(tables[0], options.columns)
    cells.index = numbers.index(batch)
    table = parse_attempts(
        cells, first.title, columns, score_max, numbers.describe, is_part=is_part
    )
    if reprice:
        stored: dict[str, Sequence[Call]] = {}
        for source in tables_among(batch):
            stored.update(source.stored_calls)
        table = with_stored_calls(table, stored)
    if first.path:  # A DataFrame's columns have their types already.
        for name in table.columns.tolist():
            if name not in ATTEMPT_FIELDS:
                table[name] = typed(table[name])
    if options.reads_grades:  # They are priced with their traces.
        return table
    return price_table(table, options.prices, reprice)


def _join_tables(tables: list[TableSource]) -> pd.DataFrame:
    """The tables end to end, with the system and the task set that were settled for each."""
    first = tables[0]
    cells = end_to_end([each.table for each in tables])
    # Each file's own left-out rows were collected when it was read.
    cells.attrs = {key: value for key, value in cells.attrs.items() if key != "left_out"}
    if not (first.name or first.task_set):
        return cells
    owners = np.repeat(np.arange(len(tables)), [table.size for table in tables])
    if first.name:
        names = [str(table.name) for table in tables]
        cells[first.headers.get("system", "system")] = labels(owners, names)
    if first.task_set:
        names = [str(table.task_set) for table in tables]
        cells[first.headers.get("task_set_id", "task_set_id")] = labels(owners, names)
    return cells


def _column_names(table: TableSource, renames: Mapping[str, str]) -> dict[str, str]:
    """The name that each header takes: one of our fields, or another that the user chose."""
    names = _declarations(renames)
    for theirs, ours in renames.items():
        if theirs in table.columns and ours not in ATTEMPT_FIELDS:
            names[theirs] = ours
    for field, header in table.headers.items():
        names[str(header).strip()] = field
    return names


def _join_runs(runs: list[RunSource], options: Options) -> pd.DataFrame:
    """The runs' rows, with their calls turned into tokens and dollars."""
    rows = []
    for run in runs:
        shared = {"system": run.name} if run.name else {}
        if run.task_set:
            shared["task_set_id"] = run.task_set
        defaults: Row = {} if run.keyed else {"repeat": 1}
        if run.method not in (None, run.name):
            defaults[METHOD] = run.method
        day = price_day(run.started, options.reprice)
        for row in run.rows.values():
            whole = {**defaults, **row, **shared}
            rows.append(price_row(whole, options.prices, options.reprice, day))
    names = dict.fromkeys(chain.from_iterable(rows))
    check_shape(runs[0].title, len(rows), len(names))
    columns = {}
    for name in names:
        cells = [row.get(name) for row in rows]
        if name in ("task_id", "score", "passed") or cells.count(None) < len(cells):
            columns[name] = cells
    return pd.DataFrame(columns, dtype=object)


def _concat(tables: list[pd.DataFrame], numbers: RowNumbers, options: Options) -> pd.DataFrame:
    """Checked tables of different shapes as one, which is checked again as a whole."""
    splits = [split for table in tables for split in table.attrs["splits"]]
    joined = pd.concat(tables)
    joined.attrs = {}
    sources = numbers.sources
    if all(isinstance(each, TableSource) and "repeat" not in each.headers for each in sources):
        joined = joined.drop(columns="repeat", errors="ignore")  # Seeds count across all the files.
    checked = parse_attempts(
        joined, columns=_declarations(options.columns), place=numbers.describe, splits=splits
    )
    add_left_out(checked, [entry for table in tables for entry in left_out_of(table)])
    return add_notes(checked, [note for table in tables for note in table.attrs["notes"]])


def _without_exported_copies(
    table: pd.DataFrame, numbers: RowNumbers, prefer_runs: bool
) -> pd.DataFrame:
    """Keep one row for each attempt that is both in a run's files and in a table made from them.

    The table may be older than the run's files, so a graded row beats an error on either side.
    A copy is listed as left out only if its grade differs from that of the row that is kept.
    """
    exports = {run.exported_to.resolve() for run in runs_among(numbers.sources) if run.exported_to}
    if not exports:
        return table
    export_of = []
    for source in numbers.sources:
        path = source.exported_to if isinstance(source, RunSource) else source.path
        export_of.append(path.resolve() if path and path.resolve() in exports else None)
    export = np.repeat(pd.factorize(pd.Series(export_of))[0], numbers.sizes)[table.index]
    is_run = [isinstance(source, RunSource) for source in numbers.sources]
    is_preferred = np.repeat(is_run, numbers.sizes)[table.index] == prefer_runs

    key = [name for name in ("system", *TASK_KEY, "repeat") if name in table]
    attempts = row_codes(table[key].assign(export=export))
    best_first = np.lexsort([~is_preferred, (table["status"] == "error").to_numpy()])
    is_copy = np.empty(len(table), dtype=bool)
    is_copy[best_first] = pd.Index(attempts[best_first]).duplicated()
    is_copy &= export >= 0

    # A late review or a rating changes the score in the table alone, so tests are what must agree.
    grade = table.get("test_pass_rate", table["score"]).fillna(table["score"])
    results = row_codes(pd.DataFrame({"at": attempts, "status": table["status"], "grade": grade}))
    differs = is_copy & ~np.isin(results, results[~is_copy])
    return add_left_out(table[~is_copy], _copy_entries(table.index[differs], numbers))


def _copy_entries(rows: pd.Index, numbers: RowNumbers) -> list[LeftOut]:
    """An entry for each of these rows, or one for the file if they are all of its rows."""
    reason = "a log and the table made from it give this attempt two results, and it counts once"
    entries = []
    for same in grouped(map(numbers.find, rows), lambda found: found[0]):
        source = same[0][0]
        places = [None] if len(same) == source.size else [place for _, place in same]
        entries += [LeftOut(source=source.title, place=place, reason=reason) for place in places]
    return entries
