"""Tables as a format of attempts: CSV, TSV, Excel, Parquet, JSON and JSON Lines."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from swarmeval.errors import InputError
from swarmeval.loaders.files import head_text
from swarmeval.loaders.formats.base import File, Format, Kind, Reading
from swarmeval.tables.columns import TOP_ROWS, table_kind

if TYPE_CHECKING:
    from swarmeval.loaders.source import Options


def _read(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.table.sources import read_file

    return read_file(file, options)


def _holds(file: File) -> Kind | None:
    """Judge a text file by its start. Only a workbook or a Parquet file needs to be read."""
    if file.container == "json":
        return table_kind(file.keys)
    if file.container == "text":
        lines = head_text(file.start).splitlines()[:TOP_ROWS]
        kinds = (table_kind(re.split("[,;\t|]", line)) for line in lines)
        return next(filter(None, kinds), None)

    from swarmeval.loaders.formats.table.read import read_tables

    try:
        found = {table_kind(table.columns) for table in read_tables(file).values()}
    except InputError:
        return None
    if "attempts" in found:
        return "attempts"
    return "records" if "records" in found else None


FORMAT = Format("table", recognise=lambda file: True, read=_read, holds=_holds)
