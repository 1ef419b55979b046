"""Decide which files are of one benchmark. Tasks pair only if their set and their id are equal."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmeval.caller import option
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.same_tasks import Texts, evidence, own_id, renumbering, reworded
from swarmeval.loaders.source import RunSource, Source, TableSource, runs_among, tables_among
from swarmeval.loaders.task_texts import TaskText, is_serial
from swarmeval.text import listing, plural


class _Batch(NamedTuple):
    """Files that surely are of one benchmark, such as the trials of one job, and their tasks."""

    sources: list[Source]
    texts: Texts


@dataclass
class _TaskSet:
    """A benchmark, with what the files that have joined it so far tell of it."""

    name: str | None
    #: The name in its files. It differs from `name` if another set had that name first.
    name_in_files: str | None
    #: The title of its first file.
    title: str
    texts: dict[str, TaskText | None] = field(default_factory=dict)
    #: Ids that pair although their texts differ, and ids that were kept apart for that reason.
    reworded: set[str] = field(default_factory=set)
    kept_apart: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    scorers: set[str] = field(default_factory=set)

    def add(self, batch: _Batch, trust_ids: bool) -> dict[Source, Source]:
        """Take in a batch, and return a copy of each of its sources that belongs to this set."""
        new_ids = renumbering(batch.texts, self.texts)
        changed = [] if new_ids else reworded(batch.texts, self.texts)
        for task in changed:
            if is_serial(task) and not trust_ids:
                new_ids[task] = own_id(task, batch.texts[task])
                self.kept_apart.add(task)
            else:
                self.reworded.add(task)
        for task, text in batch.texts.items():
            task = new_ids.get(task, task)
            self.texts[task] = self.texts.get(task) or text
        for source in batch.sources:
            self.systems.update(source.systems or [source.title])
        self.scorers.update(run.scorer for run in runs_among(batch.sources) if run.scorer)
        return {source: _moved(source, self.name, new_ids) for source in batch.sources}


def match_task_sets(sources: Sequence[Source], declared: str | None = None) -> Reading:
    """Give each source its final `task_set`, and say which tasks look alike and do not pair.

    Files that name the same benchmark are one set, unless their serial ids stand for other texts.
    If a file does not name its benchmark, we match it to one that has the same task ids or texts.
    The user may have `declared` that all the files are of one benchmark.
    """
    moved: dict[Source, Source] = {}
    if declared is not None:
        sets = [_TaskSet(str(declared), None, "")]
        for batch in _batches(sources, with_tables=False):
            moved |= sets[0].add(batch, trust_ids=True)
    elif _needs_matching(sources):
        sets = _sets_in_columns(tables_among(sources))
        others = [source for source in sources if not source.has_own_sets]
        for batch in _batches(others, with_tables=True):
            home = _home(batch, sets)
            if home is None:
                home = _new_set(batch.sources[0], sets)
                sets.append(home)
            moved |= home.add(batch, trust_ids=False)
    else:
        sets = []
    notes = [*_notes_within(sets), *_notes_between(sets)]
    return Reading([moved.get(source, source) for source in sources], notes=notes)


def _needs_matching(sources: Sequence[Source]) -> bool:
    if len(sources) < 2 or all(source.has_own_sets for source in sources):
        return False
    if any(run.texts for run in runs_among(sources)):
        return True
    return any(source.has_own_sets or source.task_set for source in sources)


def _moved(source: Source, task_set: str | None, new_ids: Mapping[str, str]) -> Source:
    if new_ids and isinstance(source, RunSource):
        rows = {}
        for place, row in source.rows.items():
            task = str(row["task_id"])
            rows[place] = row | {"task_id": new_ids.get(task, task)}
        source = source.but(rows=rows)
    return source if source.task_set == task_set else source.but(task_set=task_set)


def _sets_in_columns(tables: list[TableSource]) -> list[_TaskSet]:
    """The sets that tables name in a column of their own."""
    sets: dict[str, _TaskSet] = {}
    for table in tables:
        if not table.has_own_sets:
            continue
        for value, tasks in table.text("task_id").groupby(table.text("task_set_id").array):
            name = str(value)
            task_set = sets.setdefault(name, _TaskSet(name, name, table.title))
            task_set.texts |= dict.fromkeys(tasks.dropna().unique())
    return list(sets.values())


def _batches(sources: Sequence[Source], with_tables: bool) -> list[_Batch]:
    """The sources in batches. Those that state their set come first, and then the largest."""
    batches = []
    for files in grouped(sources, _batch_key):
        texts: dict[str, TaskText | None] = {}
        for source in files:
            if isinstance(source, RunSource):
                for task in source.task_ids():
                    texts[task] = source.texts.get(task)
            elif with_tables:
                texts |= dict.fromkeys(source.task_ids())
        batches.append(_Batch(files, _without_shared_starts(texts)))
    return sorted(batches, key=_certainty)


def _batch_key(source: Source) -> Hashable:
    if isinstance(source, RunSource) and not source.may_reshuffle:
        return source.format, source.run, source.task_set
    return source


def _certainty(batch: _Batch) -> tuple[bool, bool, int, str]:
    first = batch.sources[0]
    return not first.task_set, not first.stated, -len(batch.texts), first.title


def _without_shared_starts(texts: dict[str, TaskText | None]) -> Texts:
    """A shortened text that several tasks have is only their preamble, and proves nothing."""
    uses = Counter(text for text in texts.values() if text and not text.digest)
    return {task: None if text and uses[text] > 1 else text for task, text in texts.items()}


def _home(batch: _Batch, sets: list[_TaskSet]) -> _TaskSet | None:
    """The set that a batch belongs to, if there is one yet."""
    first = batch.sources[0]
    if not (first.stated and first.task_set):
        best = _best_match(batch.texts, sets)
        if best:
            return best
    for each in sets:
        if each.name_in_files == first.task_set and evidence(batch.texts, each.texts) >= 0:
            return each
    # A copy of a dataset may have another name, but it has the checksums of the original.
    checksums = {(task, text) for task, text in batch.texts.items() if text and text.is_checksum}
    for each in sets:
        if checksums and 2 * len(checksums & each.texts.items()) > len(batch.texts):
            return each
    return None


def _best_match(texts: Texts, sets: list[_TaskSet]) -> _TaskSet | None:
    """The named set that shares the most tasks, if there is no tie."""
    candidates = [each for each in sets if each.name]
    if any(text and not text.is_checksum for text in texts.values()):
        # A benchmark may rework an older one under the same ids, and a checksum cannot show it.
        candidates = [each for each in candidates if not _has_checksums(each.texts)]
    weights = [evidence(texts, each.texts) for each in candidates]
    best = max(weights, default=0)
    if best > 0 and weights.count(best) == 1:
        return candidates[weights.index(best)]
    return None


def _has_checksums(texts: Texts) -> bool:
    return any(text and text.is_checksum for text in texts.values())


def _new_set(source: Source, sets: list[_TaskSet]) -> _TaskSet:
    namesakes = sum(each.name_in_files == source.task_set for each in sets)
    name = f"{source.task_set or 'tasks'} ({namesakes + 1})" if namesakes else source.task_set
    return _TaskSet(name, source.task_set, source.title)


def _notes_within(sets: list[_TaskSet]) -> Iterator[str]:
    for each in sets:
        if len(each.scorers) > 1:
            scorers = listing(sorted(each.scorers))
            yield f"The logs of {each.name} were graded by different scorers: {scorers}."
        if each.reworded:
            yield (
                f"The files differ in the content of {plural(len(each.reworded), 'task')} that "
                f"pair by id: {listing(sorted(each.reworded), most=3)}."
            )
        if each.kept_apart:
            yield (
                f"The files have different questions under {plural(len(each.kept_apart), 'id')}, "
                f"so those do not pair: {listing(sorted(each.kept_apart), most=3)}. "
                f"To pair them by id, use the {option('task_set')} option."
            )


def _notes_between(sets: list[_TaskSet]) -> Iterator[str]:
    """A note on the sets that share ids, unless the same systems meet in both."""
    first_set_of: dict[str, int] = {}
    alike: set[int] = set()
    for number, each in enumerate(sets):
        for earlier in {first_set_of.setdefault(task, number) for task in each.texts}:
            all_pair = len(each.systems) > 1 and sets[earlier].systems == each.systems
            if sets[earlier].title != each.title and not all_pair:
                alike |= {earlier, number}
    if alike:
        names = listing(f"{sets[n].name or 'no name'} in {sets[n].title}" for n in sorted(alike))
        yield (
            f"Tasks with the same id do not pair across task sets ({names}). "
            f"If they are one benchmark, name it with the {option('task_set')} option."
        )
