"""Give a file's attempts the columns that the user's path template found in its path."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.formats.spans.source import SpanSource
from swarmeval.loaders.merge.path_words import TRY_WORDS
from swarmeval.loaders.path_fields import MASK, PathFields
from swarmeval.loaders.source import CallTable, RunSource, Source
from swarmeval.tables.columns import attempt_fields, describes, is_repeat_hint
from swarmeval.tables.names import setting_order, with_setting

#: A masked value, with the word and the signs that lead up to it, as in `_seed=`.
_MASKED = re.compile(rf"(?i)[-_ .]*(?:(?<![a-z])(?:{TRY_WORDS}|task|[rs])[-_= ]?)?{MASK}")


def with_path_columns(
    found: Reading, fields: PathFields | None, renames: Mapping[str, str]
) -> Reading:
    """The same reading, with the columns in each source. A table got its own when it was read.

    `renames` is the `columns` option, which may say what a placeholder means.
    """
    if not (fields and fields.columns):
        return found
    sources = [_with_columns(source, fields, renames) for source in found.sources]
    return found.with_sources(sources)


def _with_columns(source: Source, fields: PathFields, renames: Mapping[str, str]) -> Source:
    source = source.but(path_columns=fields.columns)
    if isinstance(source, SpanSource):
        return source.with_path_labels()
    if isinstance(source, CallTable):
        return source
    if not (source.given or source.systems):
        source = _named(source, fields.masked)
    return _with_row_columns(source, renames) if isinstance(source, RunSource) else source


def _named(source: Source, masked: str) -> Source:
    """A system with no name is called after its settings, and never after a task or a try."""
    if _settings(source):
        return source.but(given=name_from_settings(source))
    if source.path is None or MASK not in masked:
        return source
    parts = list(source.parts)
    real_names, masked_names = source.path.absolute().parts[1:], Path(masked).absolute().parts[1:]
    names = zip(real_names, masked_names, source.parts, strict=False)
    for position, (name, masked_name, part) in enumerate(names):
        if MASK in masked_name and part in (name, source.path.stem):
            suffix = name.removeprefix(part)
            parts[position] = _MASKED.sub("", masked_name.removesuffix(suffix)).strip("-_ .")
    return source.but(name_parts=tuple(filter(None, parts)))


def _with_row_columns(run: RunSource, renames: Mapping[str, str]) -> RunSource:
    row_columns, tries, labels = {}, [], []
    for name, value in run.path_columns.items():
        meaning = renames.get(name, name)
        if attempt_fields([meaning]) == {"task_set_id"}:
            run = run.but(task_set=value, stated=True)
        elif attempt_fields([meaning]) == {"repeat"}:
            # A run may have several tries of its own, so `merge.repeats` numbers them all.
            row_columns["run"] = value
            tries.append(value)
        else:
            row_columns[name] = value
            if is_repeat_hint(meaning):
                tries.append(value)
            elif describes(meaning) is None:
                labels.append(value)
    rows = {place: row | row_columns for place, row in run.rows.items()}
    if run.keyed and tries:  # Its own numbers are final, so they get the path's as a prefix.
        for row in rows.values():
            row["repeat"] = "-".join([*tries, str(row.get("repeat", 1))])
    traits = {**run.traits, **_settings(run)}
    return run.but(rows=rows, traits=traits, path_tries=tuple(tries), path_labels=tuple(labels))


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
