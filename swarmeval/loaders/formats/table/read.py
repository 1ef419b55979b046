"""Read a table from any kind of file that can hold one."""

import codecs
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from swarmeval.errors import InputError, newer_format
from swarmeval.loaders.files import UnrelatedError, head_text, reading
from swarmeval.loaders.formats.base import File, open_file
from swarmeval.loaders.formats.table.delimited.read import read_delimited
from swarmeval.loaders.formats.table.json_rows import json_table, read_flat_lines
from swarmeval.loaders.grid import Table, as_frame, with_constants
from swarmeval.tables.left_out import add_left_out
from swarmeval.tables.numbers import rough_numbers
from swarmeval.tables.spreadsheet import spreadsheet_original

#: The column in which the tables that we write state their version.
VERSION_COLUMN, VERSION = "swarmeval_format", 1
#: How gzip, bzip2, xz and zstd files start.
_COMPRESSED = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08]")


def read_tables(
    file: Path | File, known: Collection[str] = (), rows: str | None = None
) -> dict[str, pd.DataFrame]:
    """A file's table, or one for each sheet, by what messages call it.

    `known` are headers to look for, beside the usual ones, and `rows` is the path of the rows in
    nested JSON. Each table's index holds its row numbers,
    and its `attrs["left_out"]` lists what the file holds besides.
    """
    if isinstance(file, Path):
        with reading(file):
            file = open_file(file)
    tables = read_raw_tables(file, known, rows)
    return {title: as_frame(table) for title, table in tables.items()}


def read_raw_tables(
    file: File, known: Collection[str], rows: str | None, renames: Mapping[str, str] | None = None
) -> dict[str, Table]:
    """The same as `read_tables`, but a table may be a `Grid`. `renames` is the `columns` option."""
    with reading(file.path):
        _refuse_other_files(file)
        tables: dict[str, Table] = {}
        if file.container == "zip":
            tables |= _read_workbook(file.path, known)
        else:
            tables[str(file.path)] = _read_one(file, known, rows, renames)
        for title, table in tables.items():
            if VERSION_COLUMN in table.columns:
                escaped = file.container in ("text", "zip")
                table = without_version(as_frame(table), title, escaped)
            if file.path_fields:
                table = with_constants(table, file.path_fields.columns)
            tables[title] = table
        return tables


def _refuse_other_files(file: File) -> None:
    if file.container in ("text", "xls") and _is_damaged(file):
        raise InputError(
            f"{file.path} is damaged or has a password: it does not start as a "
            f"{file.path.suffix} file does. Copy or export it again, with no password."
        )
    if file.container == "text" and not head_text(file.start):
        raise UnrelatedError(f"{file.path} is empty.")
    if file.start.startswith(_COMPRESSED):
        raise UnrelatedError(f"{file.path} is compressed. Unpack it first.")
    if file.container == "xls" or b"opendocument" in file.start[:100]:
        raise UnrelatedError(f"{file.path} is in a format that we do not read. Save it as .xlsx.")


def _is_damaged(file: File) -> bool:
    """Whether it is named as a workbook or a Parquet file, and is not text under a wrong name."""
    if not file.path.name.lower().endswith((".xlsx", ".xlsm", ".parquet")):
        return False
    is_utf16 = file.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not is_utf16 and _CONTROL_CHARACTER.search(file.start) is not None


def _read_one(
    file: File, known: Collection[str], rows: str | None, renames: Mapping[str, str] | None
) -> Table:
    if file.container == "parquet":
        from swarmeval.loaders.formats.table.parquet import read_parquet

        return read_parquet(file.path)
    if file.container == "json":
        flat = read_flat_lines(file.path, file.start)
        return json_table(file.path, file.parsed, known, rows) if flat is None else flat
    return read_delimited(file.path, file.start, known, renames)


def _read_workbook(path: Path, known: Collection[str]) -> dict[str, pd.DataFrame]:
    from swarmeval.loaders.formats.table.excel import read_sheets, sheet_title

    sheets, other_sheets = read_sheets(path, known)
    if not sheets:
        raise UnrelatedError(f"{path} has no sheet with a table.")
    first = add_left_out(next(iter(sheets.values())), other_sheets)
    if len(sheets) == 1:
        return {str(path): first}
    return {sheet_title(path, name): table for name, table in sheets.items()}


def without_version(table: pd.DataFrame, source: str, escaped: bool = False) -> pd.DataFrame:
    """A table that we wrote, as it was before writing. Any other table stays as it is."""
    if VERSION_COLUMN not in table:
        return table
    versions = pd.to_numeric(table[VERSION_COLUMN].drop_duplicates(), errors="coerce")
    if (versions > VERSION).any():
        raise newer_format(source)
    table = _without_unmetered_zeros(table.drop(columns=VERSION_COLUMN))
    return spreadsheet_original(table) if escaped else table


def _without_unmetered_zeros(table: pd.DataFrame) -> pd.DataFrame:
    """The first release's runner wrote an exact $0 for work with no metered call. It is unknown."""
    is_a_study = "solution_id" in table or "problem" in table
    if not (is_a_study and {"calls", "cost_usd", "cost_basis"} <= set(table.columns)):
        return table
    unmetered = (rough_numbers(table["calls"]) == 0) & (rough_numbers(table["cost_usd"]) == 0)
    return table.assign(cost_basis=table["cost_basis"].mask(unmetered, "unknown"))
