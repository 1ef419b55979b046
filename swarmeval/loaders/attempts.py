"""`load_attempts`: find the files, recognise and read each, merge, validate, and price."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from swarmeval.caller import column_option, how_to_read, option
from swarmeval.errors import InputError
from swarmeval.garbage import fewer_collections
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.gather import Reader, gather
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.formats.spans.source import SpanSource
from swarmeval.loaders.formats.table.sources import read_frame
from swarmeval.loaders.merge.assemble import assemble
from swarmeval.loaders.merge.benchmarks import separate_benchmarks
from swarmeval.loaders.merge.path_columns import with_path_columns
from swarmeval.loaders.merge.repeats import number_repeats
from swarmeval.loaders.merge.retries import drop_copied_files, drop_replaced, drop_superseded
from swarmeval.loaders.merge.shards import join_shards
from swarmeval.loaders.merge.system_names import models_as_systems, name_systems
from swarmeval.loaders.merge.task_sets import match_task_sets
from swarmeval.loaders.merge.traces.attempts import join_traces
from swarmeval.loaders.merge.variants import separate_variants
from swarmeval.loaders.price_files import load_prices
from swarmeval.loaders.source import CallTable, Options, Source, tables_among
from swarmeval.pricing.prices import PriceTable
from swarmeval.tables.columns import checked_columns, unused_columns
from swarmeval.tables.left_out import LeftOut, add_left_out
from swarmeval.tables.notes import add_notes
from swarmeval.text import listing


@fewer_collections()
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
    grades: Any = None,
    rows: str | None = None,
) -> pd.DataFrame:
    """Read results as one checked table, with a row for each try of one system at one task.

    Tables and the files of evaluation harnesses are recognised by their content.

    Args:
        *paths: Files, folders, globs and DataFrames. `NAME=PATH` or a dict names their system.
            A template such as `runs/{system}/{task_set_id}.json` takes columns from the path.
        rows: Where the rows are in nested JSON, as a dotted path such as "run.cases".
        columns: Your headers mapped to ours, as in `{"verdict": "passed"}`.
        score_max: The top of the scores' scale, if that is not 1.
        scorer: Which of a log's scorers to read. With a list, each log takes the one that it has.
        wide: Read a column for each system: True, or a list of those columns.
        task_set: Declare that all the files are of one benchmark, and name it.
        prices: Your own prices, for rows that have tokens and no dollars.
        free: The models that cost nothing.
        reprice: Price every row that has tokens, even if it has dollars.
        grades: A table that grades OpenTelemetry traces, as a file or a DataFrame.

    Returns:
        The attempts. `attrs["left_out"]` lists each row or file that was not loaded, with the
        reason. `attrs["notes"]` has sentences on what was joined, renamed or priced.
        `attrs["has_calls"]` is set if `load_calls` finds model calls at the same paths.

    Example:
        >>> from pathlib import Path
        >>> import swarmeval as se
        >>> _ = Path("team.csv").write_text("task,passed\\na,yes\\nb,yes\\n")
        >>> _ = Path("single.csv").write_text("task,passed\\na,yes\\nb,no\\n")
        >>> attempts = se.load_attempts("swarm=team.csv", "single.csv")
        >>> attempts.groupby("system")["score"].mean().to_dict()
        {'single': 0.5, 'swarm': 1.0}
    """
    options = loading_options(
        columns=columns,
        score_max=score_max,
        scorer=scorer,
        wide=wide,
        task_set=task_set,
        prices=prices,
        free=free,
        reprice=reprice,
        grades=grades,
        rows=rows,
    )
    found, call_tables = read_sources(paths, options)
    if call_tables and not found.sources:
        raise InputError(
            f"{call_tables[0].title} has a row for each model call, and no passed or score column. "
            f"{how_to_read('calls')} Or name its grade with {column_option('yours', 'passed')}."
        )
    unused = [] if call_tables else _unused_columns(found.sources, options)
    titles = titles_of(found)
    with reading(titles):
        merged = merge_sources(found, options)
        if not merged.sources:
            raise InputError(f"{titles or listing(paths)} has no finished attempts.")
        attempts = assemble(merged.sources, options)
    if call_tables or any(source.has_calls for source in merged.sources):
        attempts.attrs["has_calls"] = True
    add_left_out(attempts, merged.left_out)
    return add_notes(attempts, [*unused, *merged.notes, *options.prices.notes()])


def _unused_columns(sources: Sequence[Source], options: Options) -> list[str]:
    """Check `columns` against plain tables. Elsewhere it may name what is no longer a header."""
    tables = tables_among(sources)
    if not options.columns or options.wide or not tables or len(tables) < len(sources):
        return []
    headers = dict.fromkeys(str(header) for table in tables for header in table.columns)
    return unused_columns(options.columns, headers)


def loading_options(
    *,
    columns: Mapping[str, str] | None = None,
    score_max: float | None = None,
    scorer: str | Sequence[str] | None = None,
    wide: bool | Sequence[str] | None = False,
    task_set: str | None = None,
    prices: PriceTable | None = None,
    free: str | Iterable[str] | None = None,
    reprice: bool | None = False,
    grades: Any = None,
    rows: str | None = None,
) -> Options:
    """The options that `load_attempts` and `load_calls` share, checked."""
    return Options(
        columns=checked_columns(columns),
        score_max=score_max,
        scorers=[scorer] if isinstance(scorer, str) else scorer or (),
        wide=[wide] if isinstance(wide, str) else wide or False,
        reprice=bool(reprice),
        prices=load_prices(prices, free),
        task_set=task_set,
        grades=grades,
        rows=rows,
    )


def read_sources(paths: Any, options: Options) -> tuple[Reading, list[CallTable]]:
    """The sources of attempts behind the paths, and the tables of calls.

    Each is marked with its format and with the user's name for it.
    """
    grade_files = {path.resolve() for path in options.grade_files()}

    def read_file(file: File, file_format: Format, name: str | None) -> Reading:
        if grade_files and file.path.resolve() in grade_files:
            return Reading()
        found = _marked(file_format.read(file, options), file_format.name, name)
        return with_path_columns(found, file.path_fields, options.columns)

    def read_dataframe(frame: pd.DataFrame, name: str | None) -> Reading:
        return _marked(read_frame(frame, options), "DataFrame", name)

    gathered = gather(paths, Reader("attempts", read_file, read_dataframe, options.columns))
    passed_over = Reading(left_out=gathered.left_out, notes=gathered.notes)
    found = Reading.join([passed_over, *gathered.results])

    call_tables = [source for source in found.sources if isinstance(source, CallTable)]
    if call_tables:
        found = found.then(_set_aside, call_tables, options)
    if any(isinstance(source, SpanSource) for source in found.sources):
        with reading(titles_of(found)):
            found = found.then(join_traces, options)
    elif options.grades is not None and not options.calls:
        raise InputError(
            f"The {option('grades')} option is for OpenTelemetry traces, and the files hold none."
        )
    return found, call_tables


def titles_of(found: Reading) -> str:
    """What an error calls these sources."""
    return listing(dict.fromkeys(source.title for source in found.sources), most=3)


def _set_aside(sources: Sequence[Source], tables: list[CallTable], options: Options) -> Reading:
    reason = "a table of model calls, and not of attempts"
    left_out = [LeftOut(source=table.title, place=None, reason=reason) for table in tables]
    others = [source for source in sources if not isinstance(source, CallTable)]
    return Reading(others, [] if options.calls else left_out)


def _marked(found: Reading, format_name: str, given: str | None) -> Reading:
    sources = [source.but(format=format_name, given=given) for source in found.sources]
    return found.with_sources(sources)


def merge_sources(found: Reading, options: Options) -> Reading:
    """Decide what is one attempt, one benchmark and one system."""
    merged = found.then(drop_replaced, found.replaces).then(drop_superseded)
    merged = merged.then(join_shards).then(models_as_systems)
    if options.task_set is None:
        merged = merged.then(separate_benchmarks)
    return (
        merged.then(match_task_sets, options.task_set)
        .then(name_systems)
        .then(separate_variants)
        .then(drop_copied_files)
        .then(number_repeats)
    )
