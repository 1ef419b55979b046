"""`load_calls`: a row for each model call."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from swarmeval.loaders.find.gather import Reader, gather
from swarmeval.loaders.formats.base import File, Format
from swarmeval.loaders.formats.table.calls import calls_in_file, calls_in_frame
from swarmeval.loaders.price_files import load_prices
from swarmeval.loaders.source import Options
from swarmeval.pricing.prices import PriceTable
from swarmeval.tables.columns import checked_columns
from swarmeval.tables.left_out import add_left_out, left_out_of
from swarmeval.tables.notes import add_notes


def load_calls(
    *paths: Any,
    columns: Mapping[str, str] | None = None,
    prices: PriceTable | None = None,
    free: str | Iterable[str] | None = None,
    reprice: bool | None = False,
) -> pd.DataFrame:
    """Read a table with a row for each model call.

    Args:
        *paths: Files, folders, globs and DataFrames.
        columns: Your headers mapped to ours.
        prices: Your own prices.
        free: The models that cost nothing.
        reprice: Price every call that has tokens, even if it has dollars.

    Returns:
        The calls.

    Example:
        >>> import pandas as pd
        >>> import swarmeval as se
        >>> table = pd.DataFrame({"system": ["swarm"], "task": ["a"], "cost": [0.5]})
        >>> se.load_calls(table)["cost_usd"].tolist()
        [0.5]
    """
    options = Options(
        checked_columns(columns), None, (), False, bool(reprice), load_prices(prices, free)
    )

    def read_file(file: File, file_format: Format, name: str | None) -> list[pd.DataFrame]:
        return calls_in_file(file, name, options)

    def read_frame(frame: pd.DataFrame, name: str | None) -> list[pd.DataFrame]:
        return [calls_in_frame(frame, name, options)]

    gathered = gather(paths, Reader("attempts", read_file, read_frame, options.columns))
    tables = [table for found in gathered.results for table in found]
    calls = pd.concat(tables, ignore_index=True)
    calls.attrs = {}
    add_left_out(calls, [entry for table in tables for entry in left_out_of(table)])
    return add_notes(calls, options.prices.notes())
