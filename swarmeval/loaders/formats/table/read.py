"""Read a table from any kind of file that can hold one."""

from collections.abc import Collection
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from swarmeval.errors import newer_format
from swarmeval.loaders.files import (
    UnrelatedError,
    check_shape,
    check_size,
    container,
    head,
    head_text,
    reading,
)
from swarmeval.loaders.formats.table.delimited import read_delimited
from swarmeval.loaders.formats.table.json_rows import object_table, read_values
from swarmeval.tables.cells import with_index_columns
from swarmeval.tables.spreadsheet import spreadsheet_original

#: The column in which the tables that we write state their version.
VERSION_COLUMN, VERSION = "swarmeval_format", 1
#: A number, but not one with leading zeros or more digits than a float keeps: those are names.
_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+(?:e[+-]\d+)?|e-\d\d)?"
_BATCH = 2**11
#: How gzip, bzip2, xz and zstd files start.
_PACKED = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def read_tables(
    path: Path, known: Collection[str] = (), start: bytes = b""
) -> dict[str, pd.DataFrame]:
    """A file's table, or one for each sheet, by its title in errors. `start` is its `head`."""
    with reading(path):
        start = start or head(path)
        stored = container(start)
        if stored == "text" and not head_text(start):
            raise UnrelatedError(f"{path} is empty.")
        if start.startswith(_PACKED):
            raise UnrelatedError(f"{path} is compressed. Unpack it first.")
        if stored == "xls" or b"opendocument" in start[:100]:
            raise UnrelatedError(f"{path} is in a format that we do not read. Save it as .xlsx.")
        if stored == "zip":
            from swarmeval.loaders.formats.table.excel import read_sheets

            sheets = read_sheets(path, known)
            tables = {
                f"{path}, sheet {name}" if len(sheets) > 1 else str(path): table
                for name, table in sheets.items()
            }
        elif stored == "parquet":
            tables = {str(path): _read_parquet(path)}
        elif stored == "json":
            tables = {str(path): object_table(path, *read_values(path, start), known)}
        else:
            tables = {str(path): read_delimited(path, start, known)}
        if not tables:
            raise UnrelatedError(f"{path} has no sheet with a table.")
        escaped = stored in ("text", "zip")
        return {name: without_version(table, name, escaped) for name, table in tables.items()}


def without_version(table: pd.DataFrame, source: str, escaped: bool = False) -> pd.DataFrame:
    """A table that we wrote, as it was before writing. Any other table stays as it is."""
    if VERSION_COLUMN not in table:
        return table
    if (pd.to_numeric(table[VERSION_COLUMN].drop_duplicates(), errors="coerce") > VERSION).any():
        raise newer_format(source)
    table = table.drop(columns=VERSION_COLUMN)
    return spreadsheet_original(table) if escaped else table


def typed(column: pd.Series) -> pd.Series:
    """A column that is not ours as numbers or flags, where that merges no two of its values."""
    column = column.infer_objects()
    if column.dtype == object and pd.api.types.infer_dtype(column) in (
        "integer",
        "floating",
        "mixed-integer-float",
        "empty",
    ):
        return column.astype(float)
    if column.dtype != "str":
        return column
    column = column.str.strip()
    if column.head(100).dropna().str.fullmatch(f"{_NUMBER}|(?i:true|false)").all():
        distinct = column.dropna().drop_duplicates()
        if distinct.str.fullmatch(_NUMBER).all() and distinct.astype(float).is_unique:
            whole = not column.hasnans and distinct.str.fullmatch(r"-?\d+").all()
            return column.astype("int64" if whole else "float64")
        if distinct.str.lower().isin(["true", "false"]).all():
            return column.str.lower().map({"true": True, "false": False})
    return column


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        about = file.metadata
        check_shape(path, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(f"{path}, unpacked,", sum(group.total_byte_size for group in groups))
        batches, size = [], 0
        for batch in file.iter_batches(_BATCH):  # A text that is stored once may fill every row.
            batches.append(batch)
            check_size(f"{path}, unpacked,", size := size + batch.nbytes)
        frame = pd.DataFrame(pa.Table.from_batches(batches, file.schema_arrow).to_pandas())
    frame = with_index_columns(frame)
    # A partitioned table keeps some columns only in its folders' names, as in `system=swarm`.
    for folder in takewhile(lambda part: "=" in part, reversed(path.absolute().parent.parts)):
        name, _, value = map(unquote, folder.partition("="))
        if name not in frame:
            frame[name] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
