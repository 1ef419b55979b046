"""Give a file's attempts the columns that the user's path template found in its path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.formats.spans.source import SpanSource
from swarmeval.loaders.source import CallTable, RunSource, Source
from swarmeval.tables.columns import attempt_fields, describes
from swarmeval.tables.names import setting_order, with_setting


def with_path_columns(found: Reading, columns: Mapping[str, str]) -> Reading:
    """The same reading, with the columns in each source. A table got its own when it was read."""
    if not columns:
        return found
    return replace(found, sources=[_with_columns(source, columns) for source in found.sources])


def _with_columns(source: Source, columns: Mapping[str, str]) -> Source:
    source = source.but(path_columns=columns)
    if isinstance(source, SpanSource):
        return source.with_path_labels()
    if isinstance(source, CallTable):
        return source
    settings = _settings(source)
    if settings and not source.systems:
        source = source.but(given=name_from_settings(source))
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


def _settings(source: Source) -> dict[str, str]:
    columns = source.path_columns
    return {name: value for name, value in columns.items() if describes(name) == "system"}


def name_from_settings(source: Source) -> str | None:
    """What to call a system with no name, if its path has settings such as `{model}`."""
    if not _settings(source):
        return None
    first, *others = _settings(source).values()
    return f"{first} ({', '.join(others)})" if others else first


def names_with_settings(named: Iterable[tuple[str, Source]]) -> dict[tuple[str, Source], str]:
    """Each system's name in each source, with the settings in which that system's paths differ.

    The names are those that a table of attempts gets from such columns, so the two can be joined.
    """
    pairs = set(named)
    values = defaultdict(set)
    for system, source in pairs:
        for setting, value in _settings(source).items():
            values[system, setting].add(value)
    names = {}
    for system, source in pairs:
        name = system
        for setting in sorted(_settings(source), key=setting_order):
            # Beside a system's name, `{agent}` is one of its agents.
            if setting != "agent" and len(values[system, setting]) > 1:
                name = with_setting(name, setting, source.path_columns[setting])
        names[system, source] = name
    return names
