"""Recognise tables."""

import re
from typing import Any

from swarmeval.errors import InputError
from swarmeval.loaders.files import head_text
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.source import Options
from swarmeval.tables.columns import table_kind


def _holds(file: File) -> Any:
    if file.container == "json":
        return table_kind(file.keys)
    if file.container == "text":
        lines = head_text(file.start).splitlines()[:50]
        return next(filter(None, (table_kind(re.split("[,;\t|]", row)) for row in lines)), None)
    from swarmeval.loaders.formats.table.read import read_tables

    try:
        kinds = {table_kind(table.columns) for table in read_tables(file.path).values()}
    except InputError:
        return None
    return next((kind for kind in ("attempts", "records") if kind in kinds), None)


def _read(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.old_table import read

    return read(file, options)


FORMAT = Format("table", lambda file: True, _read, holds=_holds)
