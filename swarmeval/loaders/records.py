"""`load_records`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.caller import how_to_read, is_python
from swarmeval.contracts.record import BenchmarkRunRecord
from swarmeval.loaders.files import UnrelatedError, reading
from swarmeval.loaders.find.gather import Reader, gather
from swarmeval.loaders.formats.base import File, Format
from swarmeval.loaders.formats.recorder.current import current_records
from swarmeval.loaders.formats.table.other_columns import typed
from swarmeval.loaders.formats.table.read import read_tables
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.columns import checked_columns, table_kind
from swarmeval.tables.left_out import LeftOut, add_left_out, left_out_of
from swarmeval.tables.notes import add_notes
from swarmeval.tables.records import as_records


def load_records(*paths: Any, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read the contract's records: one row for each run of a system on a whole task set.

    Args:
        *paths: Files, folders, globs and DataFrames. `NAME=PATH` or a dict names their system.
            A file may be CSV, TSV, Excel, Parquet, JSON or JSON Lines.
        columns: Your headers mapped to the contract's fields, as in `{"agents": "n_agent"}`.

    Returns:
        A checked table with every field of `BenchmarkRunRecord`, and then your other columns.
        `attrs["left_out"]` lists each row, sheet or file that was not loaded, with the reason.

    Example:
        >>> import pandas as pd
        >>> import swarmeval as se
        >>> run = {"system": "swarm", "task_set_id": "quiz", "scenario": "coding", "n_agent": 3}
        >>> counts = {"total_tasks": 50, "completed_tasks": 41, "test_pass_rate": 82}
        >>> pd.DataFrame([run | counts]).to_csv("records.csv", index=False)
        >>> se.load_records("records.csv")["completed_tasks"].tolist()
        [41]
    """
    renames = checked_columns(columns)

    def read_file(file: File, file_format: Format, name: str | None) -> pd.DataFrame:
        kind = file_format.holds(file)
        if kind in ("attempts", "runs") and not renames:
            advice = how_to_read(kind)
            if kind == "attempts" and is_python():
                advice += " Then call to_records."
            raise UnrelatedError(f"{file.path} holds no records. {advice}", kind)
        from_journal = current_records(file.path)
        if from_journal is not None:
            return _named_records(from_journal, str(file.path), renames, name)
        return _read_file(file.path, renames, name)

    def read_frame(frame: pd.DataFrame, name: str | None) -> pd.DataFrame:
        with reading(THE_TABLE):
            return _named_records(frame, THE_TABLE, renames, name)

    gathered = gather(paths, Reader("records", read_file, read_frame, renames))
    records = as_records(_concat(gathered.results))
    add_left_out(records, gathered.left_out)
    return add_notes(records, gathered.notes)


def _read_file(path: Path, columns: Mapping[str, str], name: str | None) -> pd.DataFrame:
    """The records of every sheet that has some."""
    sheets = read_tables(path, [*columns, *columns.values()])
    titles = [title for title in sheets if table_kind(_fields(sheets[title], columns)) == "records"]
    titles = titles or list(sheets)  # If none fits, the error says what is missing.
    tables = []
    for title in titles:
        records = _named_records(sheets[title], title, columns, name)
        for extra in records.columns.difference(list(BenchmarkRunRecord.model_fields)):
            records[extra] = typed(records[extra])
        tables.append(records)
    others = [title for title in sheets if title not in titles]
    left_out = [LeftOut(source=title, place=None, reason="holds no records") for title in others]
    return add_left_out(_concat(tables), left_out)


def _named_records(
    table: pd.DataFrame, title: str, columns: Mapping[str, str], name: str | None
) -> pd.DataFrame:
    """A checked table, in which the user's name replaces one system or goes before several."""
    if name is None:
        return as_records(table, title, columns)
    if "system" not in _fields(table, columns):
        table = table.assign(system=name)
    records = as_records(table, title, columns)
    if records["system"].nunique() > 1:
        return records.assign(system=f"{name}: " + records["system"])
    return records.assign(system=name)


def _fields(table: pd.DataFrame, columns: Mapping[str, str]) -> list[str]:
    return [columns.get(header, header) for header in table.columns]


def _concat(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables end to end, with the notes and the left-out entries of them all."""
    joined = pd.concat(tables, ignore_index=True)
    joined.attrs = {}
    add_left_out(joined, [entry for table in tables for entry in left_out_of(table)])
    return add_notes(joined, [note for table in tables for note in table.attrs["notes"]])
