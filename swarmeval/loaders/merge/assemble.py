"""Join named sources into one checked table. Sources of one shape are checked in one pass."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.loaders.files import check_shape
from swarmeval.loaders.formats.table.read import typed
from swarmeval.loaders.merge.costing import price_row, price_table
from swarmeval.loaders.source import OldSource, Options, Results, Table, price_day
from swarmeval.pricing.prices import Prices
from swarmeval.tables.attempts import count_once, parse_attempts
from swarmeval.tables.cells import labels
from swarmeval.tables.columns import ATTEMPT_FIELDS
from swarmeval.tables.keys import row_codes
from swarmeval.tables.notes import add_notes

#: The table that a study writes beside its `logs` folder.
STUDY_TABLE = "attempts.jsonl"


class _Places:
    """Number all the rows in one series, and say where each came from."""

    def __init__(self, sources: Sequence[OldSource]) -> None:
        self.sources = sources
        self.sizes = [len(s.cells if isinstance(s, Table) else _results(s).rows) for s in sources]
        self.starts = list(accumulate(self.sizes, initial=0))

    def __call__(self, number: int) -> str:
        at = bisect_right(self.starts, number) - 1
        source, row = self.sources[at], number - self.starts[at]
        if not isinstance(source, Table):
            return f"{source.title}, {list(_results(source).rows)[row]}"
        label = source.cells.index[row]
        if isinstance(label, tuple) and len(label) == 2:
            return f"{source.title}, row {label[0]}, {label[1]}"
        return f"{source.title}, row {label}"


def assemble(sources: Sequence[OldSource], options: Options, prices: Prices) -> pd.DataFrame:
    """The attempts table."""
    batches = defaultdict(list)
    for source in sources:
        batches[_shape(source)].append(source)
    places = _Places(list(chain.from_iterable(batches.values())))
    tables, done = [], 0
    for batch in batches.values():
        first = batch[0]
        if isinstance(first, Table):
            cells, columns = _join_tables(batch, places.sizes[done : done + len(batch)], options)
            score_max = options.score_max
        else:
            cells = _join_results(batch, prices, options.reprice)
            columns = {theirs: ours for theirs, ours in options.columns.items() if theirs in cells}
            score_max = options.score_max if _results(first).own_scale else None
        cells.index = pd.RangeIndex(places.starts[done], places.starts[done := done + len(batch)])
        table = parse_attempts(cells, first.title, columns, score_max, places)
        if first.path:
            for name in table.columns.difference(list(ATTEMPT_FIELDS)):
                table[name] = typed(table[name])
        by_usage = isinstance(first, Results) and first.harness != "SWE-bench"
        table = price_table(table, prices, options.reprice and not by_usage)
        tables.append(table)

    table = tables[0]
    if len(tables) > 1:
        joined = pd.concat(tables)
        joined.attrs = {}
        if all(isinstance(s, Table) and "repeat" not in s.headers for s in sources):
            joined = joined.drop(columns="repeat", errors="ignore")  # Seeds count across all files.
        notes = [note for each in tables for note in each.attrs["notes"]]
        table = add_notes(parse_attempts(joined, place=places), notes)
        table = _one_per_study(table, places, logs_first=options.reprice)
    return count_once(table, places)


def _results(source: OldSource) -> Results:
    assert isinstance(source, Results)
    return source


def _shape(source: OldSource) -> Hashable:
    if not isinstance(source, Table):
        return _results(source).harness
    # Where the decimal mark may be a comma, each file's own numbers must show which it is.
    alone = source.path is None or "separator" in source.cells.attrs
    return source if alone else (*source.cells.columns, not source.name, not source.task_set)


def _join_tables(
    batch: Sequence[OldSource], sizes: list[int], options: Options
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The tables end to end, with the system and task set that were settled for each."""
    tables = [source for source in batch if isinstance(source, Table)]
    first = tables[0]
    frames = [table.cells for table in tables]
    cells = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0].copy(deep=False)
    columns = {str(header).strip(): field for field, header in first.headers.items()}
    owner = np.repeat(np.arange(len(tables)), sizes) if first.name or first.task_set else None
    if first.name:
        cells[first.headers.get("system", "system")] = labels(owner, [str(t.name) for t in tables])
    if first.task_set:
        names = [str(table.task_set) for table in tables]
        cells[first.headers.get("task_set_id", "task_set_id")] = labels(owner, names)
    renamed = {a: b for a, b in options.columns.items() if a in cells and b not in ATTEMPT_FIELDS}
    return cells, renamed | columns


def _join_results(batch: Sequence[OldSource], prices: Prices, reprice: bool) -> pd.DataFrame:
    rows = []
    for results in map(_results, batch):
        shared = {"system": results.name} | (
            {"task_set_id": results.task_set} if results.task_set else {}
        )
        day = price_day(results.started, reprice)
        rows += [price_row(row | shared, prices, reprice, day) for row in results.rows.values()]
    names = dict.fromkeys(chain.from_iterable(rows))
    check_shape(batch[0].title, len(rows), len(names))
    columns = {name: [row.get(name) for row in rows] for name in names}
    needed = ("task_id", "score", "passed")
    return pd.DataFrame(
        {n: cells for n, cells in columns.items() if n in needed or cells.count(None) < len(cells)},
        dtype=object,
    )


def _one_per_study(table: pd.DataFrame, places: _Places, logs_first: bool) -> pd.DataFrame:
    """A study's logs and its table hold the same attempts, but a killed study's table is stale."""
    studies = {s.study for s in places.sources if isinstance(s, Results)} - {None}
    if not studies:
        return table

    def study_of(source: OldSource) -> Path | None:
        if isinstance(source, Results):
            return source.study
        is_its_table = source.path and source.path.name == STUDY_TABLE
        return source.path.resolve().parent if source.path and is_its_table else None

    study = np.repeat(pd.factorize(pd.Series(map(study_of, places.sources)))[0], places.sizes)
    from_log = np.repeat([isinstance(s, Results) for s in places.sources], places.sizes)
    key = [name for name in ("system", *TASK_KEY, "repeat") if name in table]
    attempt = row_codes(table[key].assign(study=study))
    order = np.lexsort([from_log != logs_first, (table["status"] == "error").to_numpy()])
    second = np.empty(len(table), dtype=bool)
    second[order] = pd.Index(attempt[order]).duplicated()
    return table[~second | (study < 0)]
