"""Keep apart the benchmarks that only the names of files, folders or sheets tell apart.

Benchmarks often share task ids. If no file states its benchmark, `swarm/gsm8k.csv` and
`swarm/math.csv` would otherwise look like two tries at the same tasks.

Two such files are different benchmarks if they name two well-known or numbered ones. We also guess
so for one system's files if another system has files of the same names, or if each file has tasks
that the other lacks. We do not guess where the names differ only in a number, a letter or a word
such as `retry`, or where one file copies the other. Nor do we where their `seed` or `repeat`
differs, unless the names recur for other systems and the tasks differ.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

from swarmeval.caller import option
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.path_words import benchmark_words, other_words, shared_start
from swarmeval.loaders.merge.tries import are_copies, numbered_apart, same_settings
from swarmeval.loaders.source import RunSource, Source, TableSource
from swarmeval.text import listing

#: The words of a path that may name its benchmark, such as ("swe", "bench").
Label = tuple[str, ...]
#: With more labels than this, a system's files are named for something else, such as their task.
_MOST_LABELS = 300


@dataclass(eq=False)
class _Part:
    """The files of one system that have the same label."""

    system: Hashable
    label: Label
    sources: list[Source]

    @cached_property
    def tasks(self) -> frozenset[str]:
        return frozenset(task for source in self.sources for task in source.task_ids())

    @cached_property
    def benchmark(self) -> str:
        """The well-known benchmark that the label names, or an empty text."""
        return _spelling(benchmark_words(self.label))

    @cached_property
    def stem(self) -> Label:
        """The label without what may only count the runs, as in `exp1`, `exp2` or `a`, `b`."""
        words = (re.sub(r"[\d.]", "", word) for word in self.label)
        return tuple(word for word in words if len(word) > 1 or not word.isascii())


def separate_benchmarks(sources: Sequence[Source]) -> Reading:
    """If files share task ids and their paths show different benchmarks, name a set for each."""
    files = [source for source in sources if _set_is_open(source)]
    if len(files) < 2:
        return Reading(sources)
    labels = _labels(files)
    if len(set(labels.values())) < 2:
        return Reading(sources)

    parts = _parts(labels)
    pairs = list(_benchmark_pairs(parts))
    if pairs:
        systems = {one.system for one, _ in pairs}
        names = _set_names(part.label for part in parts if part.system in systems)
    elif _systems_ran_other_benchmarks(parts):
        names = _set_names(benchmark_words(part.label) for part in parts)
    else:
        return Reading(sources)
    task_sets = {source: _best_name(label, names) for source, label in labels.items()}

    # Files under names that we do not know as benchmarks may be repeats after all.
    in_doubt = any(not _name_two_benchmarks(one, other) for one, other in pairs)
    named = []
    for source in sources:
        if task_sets.get(source):
            source = source.but(task_set=task_sets[source], stated=True)
            if in_doubt:
                source = _grouped_by_id(source)
        named.append(source)
    return Reading(named, notes=[_note(task_sets.values(), in_doubt)])


def _note(task_sets: Iterable[str | None], in_doubt: bool) -> str:
    names = listing(sorted({name for name in task_sets if name}))
    note = f"These task sets are named after the paths of their files: {names}."
    note += " A task id that is in two of them counts as two tasks."
    if in_doubt:
        note += " They are resampled together, in case they are one."
        note += " If they are settings of a system, name each file with NAME=PATH."
    return f"{note} If they are one benchmark, name it with the {option('task_set')} option."


def _grouped_by_id(source: Source) -> Source:
    """Make each task id a `group`, so that repeats that were kept apart add no false certainty."""
    if isinstance(source, RunSource):
        rows = {place: {"group": row["task_id"]} | row for place, row in source.rows.items()}
        return source.but(rows=rows)
    if isinstance(source, TableSource) and "group" not in source.headers:
        cells = source.cells.assign(group=source.text("task_id").array)
        return source.but(table=cells, headers={**source.headers, "group": "group"})
    return source


def _set_is_open(source: Source) -> bool:
    """Whether nothing but its path can show a file's benchmark."""
    if source.path is None or source.has_own_sets or (source.task_set and source.stated):
        return False
    return not (isinstance(source, RunSource) and source.texts)


def _labels(files: list[Source]) -> dict[Source, Label]:
    """Each file's label: the words of its path, without those that belong to its system."""
    start = shared_start(source.location for source in files)
    words_of = cache(other_words)  # The files of single tasks have the same location.
    words = {source: words_of(source.location[start:], source.systems) for source in files}
    if len(set(words.values())) < 2:
        return words
    groups = grouped(files, lambda source: source.systems)
    groups_with: Counter[str] = Counter()
    for group in groups:
        groups_with.update({word for source in group for word in words[source]})

    labels: dict[Source, Label] = {}
    for group in groups:
        labels |= _labels_of_system(group, words, groups_with)
    return labels


def _labels_of_system(
    files: list[Source], words: dict[Source, Label], groups_with: Counter[str]
) -> dict[Source, Label]:
    """The labels of one system's files. `groups_with` counts the systems that have each word."""
    # A word that is in all the paths of one system, and in no other's, is that system's name.
    in_all = set(words[files[0]])
    for source in files:
        in_all.intersection_update(words[source])
    own = {word for word in in_all if groups_with[word] == 1}

    labels = {}
    for source in files:
        known = benchmark_words(words[source])
        if source.systems:
            of_system = own.difference(known)
            labels[source] = tuple(word for word in words[source] if word not in of_system)
        else:  # The system will be named after the path, so any other word may be its name.
            labels[source] = known
    return labels


def _parts(labels: dict[Source, Label]) -> list[_Part]:
    members: dict[tuple[Hashable, Label], list[Source]] = defaultdict(list)
    for source, label in labels.items():
        systems: Sequence[Hashable] = source.systems or [source.location]
        for system in systems:
            members[system, label].append(source)
    return [_Part(system, label, files) for (system, label), files in members.items()]


def _benchmark_pairs(parts: list[_Part]) -> Iterator[tuple[_Part, _Part]]:
    """The pairs of one system's parts that share task ids, and are not tries at the same tasks."""
    labelled = [part for part in parts if part.label]
    # A label recurs if several systems each have a file of their own with it.
    recurring = set()
    for same in grouped(labelled, lambda part: part.label):
        if len({part.sources[0] for part in same}) > 1:
            recurring.add(same[0].label)
    for own in grouped(labelled, lambda part: part.system):
        kinds = {(part.stem, part.benchmark) for part in own}
        if len(kinds) < 2 or len(own) > _MOST_LABELS:
            continue
        for one, other in combinations(own, 2):
            if _are_two_benchmarks(one, other, {one.label, other.label} <= recurring):
                yield one, other


def _name_two_benchmarks(one: _Part, other: _Part) -> bool:
    return bool(one.benchmark and other.benchmark) and one.benchmark != other.benchmark


def _are_two_benchmarks(one: _Part, other: _Part, recur: bool) -> bool:
    """`recur` is whether other systems have files with both labels too."""
    if _name_two_benchmarks(one, other):
        return not one.tasks.isdisjoint(other.tasks)
    if one.stem == other.stem or one.tasks.isdisjoint(other.tasks):
        return False
    if not same_settings(one.sources, other.sources) or are_copies(one.sources, other.sources):
        return False
    if recur and one.tasks != other.tasks:
        return True
    if numbered_apart(one.sources, other.sources):
        return False
    each_has_own_tasks = not (one.tasks <= other.tasks or other.tasks <= one.tasks)
    return recur or each_has_own_tasks or one.benchmark != other.benchmark


def _systems_ran_other_benchmarks(parts: list[_Part]) -> bool:
    """Whether files of different systems share task ids, and name two well-known benchmarks."""
    groups = grouped((part for part in parts if part.benchmark), lambda part: part.benchmark)
    if len(groups) < 2:
        return False
    tasks = [frozenset().union(*(part.tasks for part in group)) for group in groups]
    for (one, our_tasks), (other, their_tasks) in combinations(zip(groups, tasks, strict=True), 2):
        if our_tasks.isdisjoint(their_tasks):
            continue
        # One system's `swe-bench` may be short for another's `swe-bench-verified`.
        shorter, longer = sorted([one[0].benchmark, other[0].benchmark], key=len)
        nested = our_tasks <= their_tasks or their_tasks <= our_tasks
        if not (shorter in longer and nested and min(len(one), len(other)) == 1):
            return True
    return False


def _set_names(labels: Iterable[Label]) -> dict[Label, str]:
    """A name for each label. `SWE-bench` and `swebench` get the same one."""
    names: dict[Label, str] = {}
    for same in grouped(sorted(set(labels) - {()}), _spelling):
        names |= dict.fromkeys(same, "-".join(same[0]))
    return names


def _best_name(label: Label, names: dict[Label, str]) -> str | None:
    """The set that a file's label names, alone or among other words."""
    if label in names:
        return names[label]
    spellings = {_spelling(label), _spelling(benchmark_words(label))}
    fitting = [each for each in names if set(each) <= set(label) or _spelling(each) in spellings]
    if not fitting:
        return None
    return names[max(fitting, key=lambda each: (len(_spelling(each)), each))]


def _spelling(words: Iterable[str]) -> str:
    return "".join(words)
