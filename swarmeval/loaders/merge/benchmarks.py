"""Keep apart the benchmarks that only the names of files or folders tell apart.

Benchmarks often share task ids. If no file states its benchmark, `swarm/gsm8k.csv` and
`swarm/math.csv` would otherwise look like two tries at the same tasks.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.path_words import benchmark_words, other_words, shared_start
from swarmeval.loaders.merge.tries import numbered_apart, same_settings
from swarmeval.loaders.source import RunSource, Source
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


def separate_benchmarks(sources: Sequence[Source]) -> Reading:
    """If files share task ids and their paths show different benchmarks, name a set for each."""
    files = [source for source in sources if _set_is_open(source)]
    labels = _labels(files) if len(files) > 1 else {}
    if len(set(labels.values())) < 2:
        return Reading(sources)
    parts = _parts(labels)
    names = _set_names(_benchmark_labels(parts))
    task_sets = {source: _best_name(label, names) for source, label in labels.items()}
    used = sorted({name for name in task_sets.values() if name})
    if len(used) < 2:
        return Reading(sources)
    named = []
    for source in sources:
        if task_sets.get(source):
            source = replace(source, task_set=task_sets[source], stated=True)
        named.append(source)
    note = (
        f"Some files share task ids, and their paths name different benchmarks: {listing(used)}. "
        "Each is a task set of its own. If they are one benchmark, use the task_set option."
    )
    return Reading(named, notes=[note])


def _set_is_open(source: Source) -> bool:
    """Whether nothing but its path can show a file's benchmark."""
    if source.path is None or source.has_own_sets or (source.task_set and source.stated):
        return False
    return not (isinstance(source, RunSource) and source.texts)


def _labels(files: list[Source]) -> dict[Source, Label]:
    """Each file's label: the words of its path, without those that belong to its system."""
    start = shared_start(source.parts for source in files)
    words = {source: other_words(source.parts[start:], source.systems) for source in files}
    if len(set(words.values())) < 2:
        return words
    groups = grouped(files, lambda source: source.systems)
    vocabularies = [{word for source in group for word in words[source]} for group in groups]
    users = Counter(word for vocabulary in vocabularies for word in vocabulary)
    labels = {}
    for group in groups:
        # A word that is in all the paths of one system, and in no other's, is that system's name.
        in_all = set.intersection(*(set(words[source]) for source in group))
        own = {word for word in in_all if users[word] == 1}
        for source in group:
            known = benchmark_words(words[source])
            if source.systems:
                labels[source] = tuple(w for w in words[source] if w in known or w not in own)
            else:  # The system will be named after the path, so any other word may be its name.
                labels[source] = known
    return labels


def _parts(labels: dict[Source, Label]) -> list[_Part]:
    members: dict[tuple[Hashable, Label], list[Source]] = defaultdict(list)
    for source, label in labels.items():
        for system in source.systems or [source.parts]:
            members[system, label].append(source)
    return [_Part(system, label, files) for (system, label), files in members.items()]


def _benchmark_labels(parts: list[_Part]) -> set[Label]:
    """The labels that are benchmarks. There are none unless two benchmarks share a task id."""
    by_label = {same[0].label: same for same in grouped(parts, lambda part: part.label)}
    found = set()
    for own in grouped(parts, lambda part: part.system):
        if len(own) > _MOST_LABELS:
            continue
        if any(_are_two_benchmarks(one, other, by_label) for one, other in combinations(own, 2)):
            found |= {part.label for part in own}
    if not found and _systems_ran_other_benchmarks(parts):
        found = {benchmark_words(part.label) for part in parts}
    return found - {()}


def _are_two_benchmarks(one: _Part, other: _Part, by_label: dict[Label, list[_Part]]) -> bool:
    """Whether two parts of one system share task ids without being tries at the same tasks."""
    if not one.label or not other.label or one.tasks.isdisjoint(other.tasks):
        return False
    if one.benchmark != other.benchmark:
        return True
    if all(word.isdecimal() or len(word) == 1 for word in set(one.label) ^ set(other.label)):
        return False
    if not same_settings(one.sources, other.sources):
        return False
    same_tasks = one.tasks == other.tasks
    each_has_own_tasks = not (one.tasks <= other.tasks or other.tasks <= one.tasks)
    if _recurs(one, by_label) and _recurs(other, by_label):
        return not (same_tasks and numbered_apart(one.sources, other.sources))
    return each_has_own_tasks and not numbered_apart(one.sources, other.sources)


def _recurs(part: _Part, by_label: dict[Label, list[_Part]]) -> bool:
    """Whether another system has its own file with the same label."""
    return any(other.sources[0] is not part.sources[0] for other in by_label[part.label])


def _systems_ran_other_benchmarks(parts: list[_Part]) -> bool:
    """Whether files that are named for two well-known benchmarks share task ids."""
    groups = grouped((part for part in parts if part.benchmark), lambda part: part.benchmark)
    if len(groups) < 2:
        return False
    tasks = {same[0].benchmark: frozenset().union(*(p.tasks for p in same)) for same in groups}
    for one, other in combinations(tasks, 2):
        # One system's `swe-bench` may be another's `swe-bench-verified`, if the ids are the same.
        may_be_short_form = (one in other or other in one) and tasks[one] == tasks[other]
        both_ran = {p.system for p in parts if p.benchmark == one}
        if may_be_short_form and len(both_ran) == 1:
            continue
        if not tasks[one].isdisjoint(tasks[other]):
            return True
    return False


def _set_names(labels: set[Label]) -> dict[Label, str]:
    """A name for each label. `SWE-bench` and `swebench` get the same one."""
    names = {}
    for same in grouped(sorted(labels), _spelling):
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
