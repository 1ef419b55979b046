"""A plain table with a row for each model call."""

import pandas as pd

from swarmeval.loaders.formats.base import File
from swarmeval.loaders.formats.table.read import read_tables, without_version
from swarmeval.loaders.merge.costing import price_table
from swarmeval.loaders.source import Options
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.calls import parse_calls


def calls_in_file(file: File, name: str | None, options: Options) -> list[pd.DataFrame]:
    """The priced calls in each of a file's tables."""
    tables = read_tables(file, [*options.columns, *options.columns.values()])
    return [_priced(table, title, name, options) for title, table in tables.items()]


def calls_in_frame(frame: pd.DataFrame, name: str | None, options: Options) -> pd.DataFrame:
    """The priced calls in a DataFrame."""
    return _priced(without_version(frame, THE_TABLE), THE_TABLE, name, options)


def _priced(table: pd.DataFrame, title: str, name: str | None, options: Options) -> pd.DataFrame:
    if name:
        table = table.assign(system=name)
    return price_table(parse_calls(table, title, options.columns), options.prices, options.reprice)
