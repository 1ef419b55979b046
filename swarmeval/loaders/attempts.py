"""`load_attempts`: find the files, recognise and read each, merge, validate, and price."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.gather import Reader, gather
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.formats.table.sources import read_frame
from swarmeval.loaders.merge.assemble import assemble
from swarmeval.loaders.merge.benchmarks import separate_benchmarks
from swarmeval.loaders.merge.repeats import number_repeats
from swarmeval.loaders.merge.retries import drop_copied_files, drop_replaced, drop_superseded
from swarmeval.loaders.merge.shards import join_shards
from swarmeval.loaders.merge.system_names import models_as_systems, name_systems
from swarmeval.loaders.merge.task_sets import match_task_sets
from swarmeval.loaders.merge.variants import separate_variants
from swarmeval.loaders.price_files import load_prices
from swarmeval.loaders.source import Options
from swarmeval.pricing.prices import PriceTable
from swarmeval.tables.columns import checked_columns
from swarmeval.tables.left_out import add_left_out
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

    Tables and the files of evaluation harnesses are recognised by their content.

    Args:
        *paths: Files, folders, globs and DataFrames. `NAME=PATH` or a dict names their system.
        columns: Your headers mapped to ours, as in `{"verdict": "passed"}`.
        score_max: The top of the scores' scale, if that is not 1.
        scorer: Which of a log's scorers to read. With a list, each log takes the one that it has.
        wide: Read a column for each system: True, or a list of those columns.
        task_set: Declare that all the files are of one benchmark, and name it.
        prices: Your own prices, for rows that have tokens and no dollars.
        free: The models that cost nothing.
        reprice: Price every row that has tokens, even if it has dollars.

    Returns:
        The attempts. `attrs["left_out"]` lists each row or file that was not loaded, with the
        reason. `attrs["notes"]` has sentences on what was joined, renamed or priced.

    Example:
        >>> from pathlib import Path
        >>> import swarmeval as se
        >>> _ = Path("team.csv").write_text("task,passed\\na,yes\\nb,yes\\n")
        >>> _ = Path("single.csv").write_text("task,passed\\na,yes\\nb,no\\n")
        >>> attempts = se.load_attempts("swarm=team.csv", "single.csv")
        >>> attempts.groupby("system")["score"].mean().to_dict()
        {'single': 0.5, 'swarm': 1.0}
    """
    options = Options(
        columns=checked_columns(columns),
        score_max=score_max,
        scorers=[scorer] if isinstance(scorer, str) else scorer or (),
        wide=[wide] if isinstance(wide, str) else wide or False,
        reprice=bool(reprice),
        prices=load_prices(prices, free),
    )
    found = _read(paths, options)
    titles = listing(dict.fromkeys(source.title for source in found.sources), most=3)
    with reading(titles):
        merged = _merge(found, task_set)
        if not merged.sources:
            raise InputError(f"{titles or listing(paths)} has no finished attempts.")
        attempts = assemble(merged.sources, options)
    add_left_out(attempts, merged.left_out)
    return add_notes(attempts, [*merged.notes, *options.prices.notes()])


def _read(paths: Any, options: Options) -> Reading:
    """All the sources behind the paths, each marked with its format and the user's name for it."""

    def read_file(file: File, file_format: Format, name: str | None) -> Reading:
        return _marked(file_format.read(file, options), file_format.name, name)

    def read_dataframe(frame: pd.DataFrame, name: str | None) -> Reading:
        return _marked(read_frame(frame, options), "DataFrame", name)

    gathered = gather(paths, Reader("attempts", read_file, read_dataframe, options.columns))
    passed_over = Reading(left_out=gathered.left_out, notes=gathered.notes)
    return Reading.join([passed_over, *gathered.results])


def _marked(found: Reading, format_name: str, given: str | None) -> Reading:
    sources = [source.but(format=format_name, given=given) for source in found.sources]
    return Reading(sources, found.left_out, found.notes, found.replaces)


def _merge(found: Reading, task_set: str | None) -> Reading:
    """Decide what is one attempt, one benchmark and one system."""
    merged = found.then(drop_replaced, found.replaces).then(drop_superseded)
    merged = merged.then(join_shards).then(models_as_systems)
    if task_set is None:
        merged = merged.then(separate_benchmarks)
    return (
        merged.then(match_task_sets, task_set)
        .then(name_systems)
        .then(separate_variants)
        .then(drop_copied_files)
        .then(number_repeats)
    )
