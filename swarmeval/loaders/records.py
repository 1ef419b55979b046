"""`load_records`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.contracts.record import BenchmarkRunRecord
from swarmeval.loaders.files import UnrelatedError, reading
from swarmeval.loaders.find.detect import sniff
from swarmeval.loaders.find.gather import distinct_inputs, gather
from swarmeval.loaders.find.paths import Input
from swarmeval.loaders.formats.table.read import read_tables, typed
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.columns import checked_columns, table_kind
from swarmeval.tables.notes import add_notes
from swarmeval.tables.records import as_records

_OTHER_LOADERS = {"attempts": "load_attempts, then to_records", "runs": "load_runs"}


def load_records(*paths: Any, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read `BenchmarkRunRecord`s from CSV, TSV, Excel, Parquet, JSON, JSON Lines or DataFrames.

    `paths` are files, folders and globs; `NAME=PATH` or a dict names their system.
    `columns` maps your headers to the contract's fields, as in `{"agents": "n_agent"}`.
    """
    items, renames = distinct_inputs(paths), checked_columns(columns)

    def read(item: Input) -> list[pd.DataFrame]:
        with reading(item.content if isinstance(item.content, Path) else THE_TABLE):
            return list(_read(item, renames))

    tables, notes = gather(items, read, "records", renames)
    notes += [note for table in tables for note in table.attrs["notes"]]
    return add_notes(as_records(pd.concat(tables, ignore_index=True)), notes)


def _read(item: Input, columns: Mapping[str, str]) -> Iterator[pd.DataFrame]:
    known = [*columns, *columns.values()]
    if isinstance(item.content, Path):
        if not columns and (other := _OTHER_LOADERS.get(kind := sniff(item.content) or "")):
            raise UnrelatedError(f"{item.content} holds no records. Read it with {other}.", kind)
        tables = read_tables(item.content, known)
    else:
        tables = {THE_TABLE: item.content}
    fitting = {
        source: table
        for source, table in tables.items()
        if table_kind([columns.get(name, name) for name in table.columns]) == "records"
    }
    for source, table in (fitting or tables).items():
        if item.name is not None and "system" not in [columns.get(n, n) for n in table.columns]:
            table = table.assign(system=item.name)
        records = as_records(table, source, columns)
        if item.name is not None:
            several = records["system"].nunique() > 1
            records["system"] = f"{item.name}: " + records["system"] if several else item.name
        if isinstance(item.content, Path):
            for name in records.columns.difference(list(BenchmarkRunRecord.model_fields)):
                records[name] = typed(records[name])
        yield records
