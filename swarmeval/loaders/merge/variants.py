"""Keep apart the systems that share a name, and differ only in the paths of their files.

`swarm_3agents.csv` and `swarm_5agents.csv` may both say `swarm` in their `system` column. They are
two systems, and not repeats of one.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge import path_words
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.settings import with_detail
from swarmeval.loaders.merge.tries import field_values, try_labels
from swarmeval.loaders.source import RunSource, Source, TableSource, tables_among
from swarmeval.text import listing

#: The words of a path that describe its system.
Words = tuple[str, ...]
_ENDS_IN_NUMBER = re.compile(r"\D*(\d+)")


def separate_variants(sources: Sequence[Source]) -> Reading:
    """Add to a system's name the size or model in which the paths of its files differ."""
    if len(sources) < 2:
        return Reading(sources)
    files_of = defaultdict(list)
    for source in sources:
        if source.path and not (isinstance(source, RunSource) and source.keyed):
            for system in [source.name] if source.name else source.systems:
                files_of[system].append(source)

    new_names: dict[Source, dict[str, str]] = defaultdict(dict)
    notes = []
    for system, files in sorted(files_of.items()):
        details = _details(system, files)
        names = {source: _name(system, words) for source, words in details.items()}
        for source, name in names.items():
            new_names[source][system] = name
        if names:
            notes.append(
                f"The paths of the files of {system} differ in a size or model, so they count as "
                f"different systems: {listing(sorted(set(names.values())))}. "
                "If they are repeats, name the files for their seed or run."
            )
    return Reading([_renamed(source, new_names.get(source)) for source in sources], notes=notes)


def _details(system: str, files: list[Source]) -> dict[Source, Words]:
    """The words that tell each file's variant from the others. It is empty if there is only one."""
    paths = _paths(files)
    distinct_paths = set(paths.values())
    if len(distinct_paths) < 2:
        return {}
    start = path_words.shared_start(distinct_paths)
    sizes = {parts: path_words.sizes(parts[start:]) for parts in distinct_paths}
    words = {source: sizes[parts] for source, parts in paths.items()}
    tables = tables_among(files)
    # A harness records its settings, and a `repeat` column says what is a repeat.
    if len(tables) == len(files) and not _numbers_repeats(tables):
        ends = {table: table.parts[start:] for table in tables}
        numbers = _size_numbers(system, ends)
        for table, parts in ends.items():
            words[table] += path_words.possible_settings(parts) + numbers.get(table, ())
    if len(set(words.values())) < 2:
        return {}
    in_all = set.intersection(*map(set, words.values()))
    words = {source: tuple(w for w in own if w not in in_all) for source, own in words.items()}
    variants = grouped(files, words.get)
    if _columns_tell_apart(variants) or not _share_a_task(variants):
        return {}
    return words


def _paths(files: list[Source]) -> dict[Source, tuple[str, ...]]:
    """Each file's path. A run in many files, such as one for each task, has their common folder."""
    paths = {}
    for same in grouped(files, lambda each: each.run if isinstance(each, RunSource) else each):
        parts = same[0].parts
        if any(source.parts != parts for source in same):
            parts = parts[: path_words.shared_start(source.parts for source in same)]
        paths |= dict.fromkeys(same, parts)
    return paths


def _numbers_repeats(tables: list[TableSource]) -> bool:
    """Whether each table has a `repeat` column, and no two have the same values in it."""
    if not all("repeat" in table.headers for table in tables):
        return False
    return len({frozenset(table.distinct("repeat")) for table in tables}) == len(tables)


def _size_numbers(system: str, ends: Mapping[TableSource, Words]) -> dict[TableSource, Words]:
    """The bare numbers in paths such as `swarm_3` and `swarm_5`, unless they count the tries."""
    numbered = {}
    for table, parts in ends.items():
        words = path_words.other_words(parts, [system])
        set_words = path_words.other_words([table.task_set or ""])
        ignored = {*path_words.benchmark_words(words), *set_words}
        numbered[table] = tuple(w for w in words if _is_numbered(w) and w not in ignored)
    in_all = set.intersection(*map(set, numbered.values()))
    numbers = {
        table: {_number(word) for word in words if word not in in_all}
        for table, words in numbered.items()
    }
    every = sorted(set().union(*numbers.values()))
    if len(every) < 2 or not all(numbers.values()):
        return {}
    # Where a path names its seed too, as in `swarm_2_seed0`, another number is no try.
    names_a_try = any(path_words.try_numbers([table.path.stem]) for table in ends if table.path)
    counts_up = every[0] <= 1 and every[-1] - every[0] == len(every) - 1
    if counts_up and not names_a_try:
        return {}
    if all(own <= _numbers_in_columns(table) for table, own in numbers.items()):
        return {}
    return numbered


def _is_numbered(word: str) -> bool:
    return _ENDS_IN_NUMBER.fullmatch(word) is not None


def _number(word: str) -> int:
    return int(re.sub(r"\D", "", word))


def _numbers_in_columns(table: TableSource) -> set[int]:
    """The numbers in a table's seeds and run ids."""
    labels = " ".join(try_labels(table, with_run_ids=True))
    return {int(digits) for digits in re.findall(r"\d{1,18}", labels)}


def _columns_tell_apart(variants: list[list[Source]]) -> bool:
    """Whether each variant has its own model or number of agents. The table is split on those."""
    settings = {
        (field_values(files, "model"), field_values(files, "n_agent")) for files in variants
    }
    return len(settings) == len(variants)


def _share_a_task(variants: list[list[Source]]) -> bool:
    """Whether two variants tried the same task, so that they would be taken for repeats."""
    seen: set[tuple[object, str]] = set()
    for files in variants:
        tasks = {(source.task_set, task) for source in files for task in source.task_ids()}
        if not seen.isdisjoint(tasks):
            return True
        seen |= tasks
    return False


def _name(system: str, words: Words) -> str:
    return with_detail(system, ", ".join(words)) if words else system


def _renamed(source: Source, names: Mapping[str, str] | None) -> Source:
    if not names:
        return source
    if isinstance(source, TableSource) and not source.name:
        return source.with_systems(source.text("system").replace(dict(names)))
    return replace(source, name=names[str(source.name)])
