"""Keep apart the systems that share a name, and differ only in the paths of their files.

`swarm_3agents.csv` and `swarm_5agents.csv` may both say `swarm` in their `system` column. They are
two systems, and not repeats of one.

A size always makes another system, unless each size is on its own benchmark. So does a model or a
short setting (`gpt-4o`, `k=5`), a number that does not count the tries, or a word beside the same
seed. Those three apply only to tables that share tasks, are not copies, and have no `repeat`
columns that tell them apart.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge import path_words
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.tries import are_copies, field_values, try_labels
from swarmeval.loaders.source import RunSource, Source, TableSource, tables_among
from swarmeval.tables.names import with_detail
from swarmeval.text import listing

Words = tuple[str, ...]
#: A word with one number in it. A long number, or one with a leading zero, is a date or an id.
_NUMBERED = re.compile(r"\D*(0|[1-9]\d{0,2}(?:000)?)(?:\.\d+)?\D*")


@dataclass(eq=False)
class _Run:
    """One table, or all the files of one run of a harness."""

    system: str
    sources: list[Source]
    #: The end of its path, from where the paths of this system's runs start to differ.
    path: Words

    @cached_property
    def tasks(self) -> frozenset[tuple[str | None, str]]:
        return frozenset(task for source in self.sources for task in _tasks(source))

    @cached_property
    def words(self) -> Words:
        """The words of the path that are not known to name its system, benchmark or try."""
        return path_words.unexplained_words(self.path, [self.system], self.sources[0].task_set)


#: Finds in each run's path the words of one kind that may describe a system.
Describer = Callable[[list[_Run]], dict[_Run, Words]]


def separate_variants(sources: Sequence[Source]) -> Reading:
    """Add to a system's name the size or setting in which the paths of its files differ."""
    if len(sources) < 2:
        return Reading(sources)
    new_names: dict[Source, dict[str, str]] = defaultdict(dict)
    notes = []
    for system, files in sorted(_files_by_system(sources).items()):
        runs = _runs(system, files)
        variants = dict(_variants(system, runs, _describers(runs)))
        if len(variants) < 2:
            continue
        notes.append(
            f"The paths of the files of {system} differ in a size or setting, so these count as "
            f"different systems: {listing(sorted(variants))}. "
            "If they are repeats, name the files for their seed or run alone."
        )
        for name, own_runs in variants.items():
            for source in _sources(own_runs):
                new_names[source][system] = name
    return Reading([_renamed(source, new_names.get(source)) for source in sources], notes=notes)


def _files_by_system(sources: Sequence[Source]) -> dict[str, list[Source]]:
    files = defaultdict(list)
    for source in sources:
        if source.path and not (isinstance(source, RunSource) and source.keyed):
            for system in [source.name] if source.name else source.systems:
                files[system].append(source)
    return files


def _runs(system: str, files: list[Source]) -> list[_Run]:
    """A system's runs, if it has several. The path of a run in many files is their folder."""
    groups = grouped(files, lambda each: each.run if isinstance(each, RunSource) else each)
    if len(groups) < 2:
        return []
    paths = []
    for group in groups:
        own = {source.location for source in group}
        first = group[0].location
        paths.append(first if len(own) == 1 else first[: path_words.shared_start(own)])
    start = path_words.shared_start(paths)
    return [_Run(system, group, path[start:]) for group, path in zip(groups, paths, strict=True)]


def _describers(runs: list[_Run]) -> list[Describer]:
    """The kinds of words to look for, the surest first."""
    if len({run.path for run in runs}) < 2:
        return []
    if not _are_tables(runs):  # A harness records its own settings.
        return [_sizes]
    return [_sizes, _possible_settings, _numbers, _words_beside_a_seed]


def _variants(
    name: str, runs: list[_Run], describers: list[Describer]
) -> Iterator[tuple[str, list[_Run]]]:
    """Split the runs by one kind of words after another, and name each group that is left."""
    if len(runs) < 2 or not describers:
        yield name, runs
        return
    describe, *others = describers
    words = _differences(describe(runs))
    groups = grouped(runs, words.get)
    should_split = _are_other_sizes if describe is _sizes else _are_other_systems
    if len(groups) < 2 or not should_split(groups):
        yield from _variants(name, runs, others)
        return
    for group in groups:
        detail = ", ".join(words[group[0]])
        yield from _variants(with_detail(name, detail) if detail else name, group, others)


def _differences(words: dict[_Run, Words]) -> dict[_Run, Words]:
    """Each run's words, without those that all the runs have."""
    in_all = set.intersection(*map(set, words.values())) if words else set()
    return {run: tuple(word for word in own if word not in in_all) for run, own in words.items()}


def _are_other_sizes(groups: list[list[_Run]]) -> bool:
    """Whether runs whose paths state different sizes are different systems."""
    if _columns_tell_apart(groups):
        return False
    # A system may have one size on one benchmark, and another size on another.
    places = []
    for group in groups:
        places.append({(run.sources[0].task_set, run.words) for run in group})
    return _overlap(list(map(_tasks_of, groups))) or _overlap(places)


def _are_other_systems(groups: list[list[_Run]]) -> bool:
    """The same for other words, which may only name a try, a task or a shard."""
    if _number_their_repeats(list(chain.from_iterable(groups))):
        return False
    first, *others = map(_sources, groups)
    if all(are_copies(first, files) for files in others) or _columns_tell_apart(groups):
        return False
    # Files that are named for their task or shard do not all share tasks.
    tasks = list(map(_tasks_of, groups))
    largest = max(tasks, key=len)
    return not any(map(largest.isdisjoint, tasks))


def _columns_tell_apart(groups: list[list[_Run]]) -> bool:
    """Whether each group has its own `model` or `n_agent`. The table is then split on those."""
    values = set()
    for files in map(_sources, groups):
        values.add((field_values(files, "model"), field_values(files, "n_agent")))
    return len(values) == len(groups)


def _tasks_of(runs: list[_Run]) -> set[object]:
    tasks: set[object] = set()
    for run in runs:
        tasks.update(run.tasks)
    return tasks


def _sizes(runs: list[_Run]) -> dict[_Run, Words]:
    return {run: path_words.sizes(run.path, run.system) for run in runs}


def _possible_settings(runs: list[_Run]) -> dict[_Run, Words]:
    return {run: path_words.possible_settings(run.path, run.system) for run in runs}


def _numbers(runs: list[_Run]) -> dict[_Run, Words]:
    """The numbers in paths such as `swarm_3` and `swarm_5`, unless they count the tries."""
    words = _differences({run: tuple(filter(_NUMBERED.fullmatch, run.words)) for run in runs})
    if not all(words.values()):
        return {}
    numbers = {run: _numbers_in(" ".join(own)) for run, own in words.items()}
    every = sorted(set().union(*numbers.values()))
    counts_up = every[0] <= 1 and every[-1] - every[0] == len(every) - 1
    # Where a path names its seed too, as in `swarm_2_seed0`, another number is no try.
    if counts_up and not all(_try_in_path(run) for run in runs):
        return {}
    for run, own in numbers.items():
        (table,) = tables_among(run.sources)
        if not own <= _numbers_in(" ".join(try_labels(table, with_run_ids=True))):
            return words
    return {}


def _words_beside_a_seed(runs: list[_Run]) -> dict[_Run, Words]:
    """`debate_seed0` and `vote_seed0` are not two tries, so their other words name two systems."""
    tries = [_try_in_path(run) for run in runs]
    if not all(tries) or len(set(tries)) == len(tries):
        return {}
    return {run: run.words for run in runs}


def _try_in_path(run: _Run) -> Words:
    """Such as `seed0`. It is read from the real path, since `name_parts` no longer has it."""
    path = run.sources[0].path
    return path_words.try_numbers([path.parent.name, path.stem]) if path else ()


def _numbers_in(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\d{1,18}", text)}


def _are_tables(runs: list[_Run]) -> bool:
    return all(isinstance(run.sources[0], TableSource) for run in runs)


def _number_their_repeats(runs: list[_Run]) -> bool:
    """Whether each table has a `repeat` column, and no two of one set have the same values."""
    tables = tables_among(_sources(runs))
    if not all("repeat" in table.headers for table in tables):
        return False
    repeats = {(table.task_set, frozenset(table.distinct("repeat"))) for table in tables}
    return len(repeats) == len(tables)


def _sources(runs: list[_Run]) -> list[Source]:
    return [source for run in runs for source in run.sources]


def _tasks(source: Source) -> Iterator[tuple[str | None, str]]:
    if isinstance(source, TableSource) and source.has_own_sets and not source.task_set:
        sets, tasks = source.text("task_set_id").tolist(), source.text("task_id").tolist()
        return zip(sets, tasks, strict=True)
    return ((source.task_set, task) for task in source.task_ids())


def _overlap(sets: Sequence[AbstractSet[object]]) -> bool:
    return sum(map(len, sets)) > len(set().union(*sets))


def _renamed(source: Source, names: Mapping[str, str] | None) -> Source:
    if not names:
        return source
    if isinstance(source, TableSource) and not source.name:
        return source.with_systems(source.text("system").replace(dict(names)))
    return source.but(name=names[str(source.name)])
