"""Name each source's system, so that two different systems never share a name."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.path_words import BLAND
from swarmeval.loaders.merge.settings import names_by_settings
from swarmeval.loaders.source import RunSource, Source, TableSource, runs_among, tables_among
from swarmeval.tables.columns import is_repeat_hint


class _FileName(NamedTuple):
    """All that a system with no name can be named after."""

    parts: tuple[str, ...]
    suffix: str
    sheet: str | None

    def words(self) -> list[str]:
        """The folders, file and sheet, without last names that say nothing, such as `results`."""
        words = [*self.parts, self.sheet] if self.sheet else list(self.parts)
        while len(words) > 1 and BLAND.fullmatch(words[-1]):
            words.pop()
        return words

    def in_full(self) -> str:
        path = "/" + "/".join(self.parts) + self.suffix
        return f"{path}, {self.sheet}" if self.sheet else path


def name_systems(sources: Sequence[Source]) -> Reading:
    """Give each source its final `name`. It stays None where the rows name their own systems."""
    names: dict[Source, str] = {}
    named_runs = [run for run in runs_among(sources) if run.given or run.name]
    for runs in grouped(named_runs, lambda run: run.given or run.name):
        for run, name in names_by_settings(runs).items():
            names[run] = name
    named = []
    for source in sources:
        if isinstance(source, TableSource):
            source = _with_given_name(source)
        elif source in names and names[source] != source.name:
            method = source.given or source.method or source.name
            source = source.but(name=names[source], method=method)
        named.append(source)
    return _name_after_files(named)


def models_as_systems(sources: Sequence[Source]) -> Reading:
    """In a table with no system column, models that each try the same task are the systems."""
    changed: dict[Source, Source] = {
        table: _with_models_as_systems(table) for table in tables_among(sources)
    }
    return Reading([changed.get(source, source) for source in sources])


def _with_models_as_systems(table: TableSource) -> TableSource:
    if "system" in table.headers or len(table.distinct("model")) < 2:
        return table
    models = table.text("model")
    if models.hasnans or models.groupby(table.text("task_id").array).nunique().max() < 2:
        return table
    if table.given and _chooses_its_model(table):
        return table
    cells = table.cells.assign(system=models.array)
    return table.but(table=cells, headers={**table.headers, "system": "system"})


def _chooses_its_model(table: TableSource) -> bool:
    """Whether the model changes within a run, and each attempt has one, as with a router."""
    if "repeat" in table.headers:
        run = [table.headers["repeat"]]
    else:
        run = list(filter(is_repeat_hint, table.columns))
    task = [table.headers[name] for name in ("task_set_id", "task_id") if name in table.headers]
    if not run or table.cells.duplicated([*task, *run]).any():
        return False
    return bool(table.cells.groupby(run)[table.headers["model"]].nunique().max() > 1)


def _with_given_name(table: TableSource) -> TableSource:
    """The user's name replaces that of a table's one system, or goes before those of several."""
    if not table.given:
        return table
    if len(table.distinct("system")) > 1:
        return table.with_systems(f"{table.given}: " + table.text("system"))
    return table.but(name=table.given)


def _name_after_files(sources: list[Source]) -> Reading:
    unnamed = [source for source in sources if _needs_a_name(source)]
    names = names_after_files(unnamed, taken={source.name for source in sources})
    named = [source.but(name=names[source]) if source in names else source for source in sources]
    return Reading(named, notes=_template_advice(names))


def _template_advice(names: dict[Source, str]) -> list[str]:
    """A note for folders that each hold several files of the same names, one system per file."""
    templates = {}
    for source, name in names.items():
        folder, *inner = name.split("/")
        if folder and inner and source.path and inner[-1] == source.path.stem:
            parts = [*source.path.parts[: -len(inner) - 1], "{system}", *inner[:-1]]
            templates[name] = Path(*parts, "{task_set_id}" + source.path.suffix)
    folders = {name.split("/")[0] for name in templates}
    if len(set(templates.values())) != 1 or len(folders) == len(templates):
        return []
    example = min(templates)
    return [
        f"Each of {len(templates):,} files counts as a system, such as {example}. If the folders "
        f"are the systems and the files are benchmarks, load '{templates[example]}'."
    ]


def names_after_files(
    sources: Sequence[Source], taken: Collection[str | None] = ()
) -> dict[Source, str]:
    """A name for each source's system, from its path. None of them is one of the names `taken`."""
    file_names = {source: _file_name(source) for source in sources}
    names = _shortest_names(set(file_names.values()), taken)
    return {source: names[file_name] for source, file_name in file_names.items()}


def _needs_a_name(source: Source) -> bool:
    if source.name or source.path is None:
        return False
    if isinstance(source, TableSource):
        return "system" not in source.headers
    return not (isinstance(source, RunSource) and source.keyed)


def _file_name(source: Source) -> _FileName:
    if isinstance(source, TableSource) and source.path:
        return _FileName(source.parts, source.path.suffix, source.sheet)
    return _FileName(source.parts, "", None)


def _shortest_names(files: set[_FileName], taken: Collection[str | None]) -> dict[_FileName, str]:
    """Each file's own name, behind as many of its folders as it takes to tell it from the rest."""
    unnamed = {file: file.words() for file in files}
    names = {}
    depth = 1
    while unnamed:
        labels = {file: "/".join(words[-depth:]) for file, words in unnamed.items()}
        for same in grouped(labels, labels.get):
            if len(same) == 1 and labels[same[0]] not in taken:
                names[same[0]] = labels[same[0]]
            elif all(depth >= len(unnamed[file]) for file in same):
                names |= {file: file.in_full() for file in same}
        unnamed = {file: words for file, words in unnamed.items() if file not in names}
        depth += 1
    return names
