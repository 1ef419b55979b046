"""Give a file's attempts the columns that the user's path template found in its path."""

from collections.abc import Mapping
from dataclasses import replace

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.source import RunSource, Source
from swarmeval.tables.columns import attempt_fields, describes


def with_path_columns(found: Reading, columns: Mapping[str, str]) -> Reading:
    """The same reading, with the columns in each source. A table got its own when it was read."""
    if not columns:
        return found
    return replace(found, sources=[_with_columns(source, columns) for source in found.sources])


def _with_columns(source: Source, columns: Mapping[str, str]) -> Source:
    settings = {name: value for name, value in columns.items() if describes(name) == "system"}
    if settings and not source.systems:
        first, *others = settings.values()
        source = source.but(given=f"{first} ({', '.join(others)})" if others else first)
    if not isinstance(source, RunSource):
        return source

    row_columns = {}
    for name, value in columns.items():
        if attempt_fields([name]) == {"task_set_id"}:
            source = source.but(task_set=value, stated=True)
        else:
            row_columns[name] = value
    rows = {place: row | row_columns for place, row in source.rows.items()}
    return source.but(rows=rows, traits={**source.traits, **settings})
