"""`load_attempts`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.gather import distinct_inputs, gather
from swarmeval.loaders.formats.old import read_sources
from swarmeval.loaders.merge.assemble import assemble
from swarmeval.loaders.merge.retries import drop_superseded, number_repeats
from swarmeval.loaders.merge.shards import join_pieces
from swarmeval.loaders.merge.system_names import settle_names
from swarmeval.loaders.merge.task_sets import settle_task_sets
from swarmeval.loaders.price_files import load_prices
from swarmeval.loaders.source import OldSource, Options, Results, Table
from swarmeval.pricing.prices import PriceTable
from swarmeval.tables.columns import checked_columns
from swarmeval.tables.notes import add_notes
from swarmeval.text import listing


def load_attempts(
    *paths: Any,
    columns: Mapping[str, str] | None = None,
    score_max: float | None = None,
    scorer: str | Sequence[str] | None = None,
    wide: bool | Sequence[str] | None = False,
    task_set: str | None = None,
    prices: PriceTable | None = None,
    free: str | Iterable[str] | None = None,
    reprice: bool | None = False,
) -> pd.DataFrame:
    """Read results as one checked table, with a row for each try of one system at one task.

    `paths` are files, folders, globs and DataFrames; `NAME=PATH` or a dict names their system.
    Tables, Inspect logs, and Harbor, Terminal-Bench, SWE-bench and tau-bench results are each
    recognised by their content. What the reader should know of them is in `attrs["notes"]`.

    - `columns` maps your headers to ours, as in `{"verdict": "passed"}`.
    - `score_max` is the top of the scores' scale, if that is not 1.
    - `scorer` chooses among a log's scorers; with a list, each log takes the one that it has.
    - `wide` reads a column for each system: True, or a list of those columns.
    - `task_set` declares that all the files are of one benchmark, and names it.
    - `prices` is your own price table, and `free` names the models that cost nothing. They apply
      where a file has no dollars, or with `reprice` wherever it has tokens.
    """
    options = Options(
        checked_columns(columns),
        score_max,
        [scorer] if isinstance(scorer, str) else scorer or (),
        [wide] if isinstance(wide, str) else wide or False,
        bool(reprice),
        load_prices(prices, free),
    )
    rates = options.prices
    items = distinct_inputs(paths)
    sources, notes = gather(
        items, lambda item: read_sources(item, options, rates), "attempts", options.columns
    )
    with reading(listing(dict.fromkeys(source.title for source in sources), most=3)):
        notes = drop_superseded(_runs(sources)) + notes
        tables = [source for source in sources if isinstance(source, Table)]
        notes += [note for table in tables for note in table.notes] + join_pieces(tables)
        filled = [source for source in sources if not isinstance(source, Results) or source.rows]
        if not filled:
            raise InputError(f"{sources[0].title} has no finished attempts.")
        notes += settle_task_sets(filled, task_set)
        settle_names(filled)
        notes += number_repeats(_runs(filled))
        attempts = assemble(filled, options, rates)
    return add_notes(attempts, [*notes, *rates.notes()])


def _runs(sources: Iterable[OldSource]) -> list[Results]:
    return [source for source in sources if isinstance(source, Results)]
