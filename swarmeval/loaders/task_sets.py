"""Say which files are of one benchmark, since tasks pair on their set and their id."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from swarmeval.errors import listing
from swarmeval.loaders.source import Results, Source, Table
from swarmeval.tables.notes import count

Prompts = Mapping[str, str | None]

_SERIAL = re.compile(
    r"(?i)(task|sample|item|question|problem|case|test|example|id|[a-z])?[\W_]*\d+"
)


def is_serial(task_id: str) -> bool:
    """Whether any benchmark might have this id, as with `7` or `task-7`."""
    return _SERIAL.fullmatch(task_id) is not None


@dataclass
class _TaskSet:
    name: str | None
    #: The name that its files have, which another set may have had first.
    called: str | None
    title: str
    prompts: dict[str, str | None] = field(default_factory=dict)
    reworded: set[str] = field(default_factory=set)

    def evidence(self, prompts: Prompts) -> int:
        """The shared tasks that are surely the same, less the serial ids of another text."""
        weight = 0
        for task in prompts.keys() & self.prompts.keys():
            same = _same_text(prompts[task], self.prompts[task])
            weight += 1 if same or not is_serial(task) else 0 if same is None else -1
        return weight

    def add(self, prompts: Prompts) -> None:
        for task, prompt in prompts.items():
            if _same_text(prompt, self.prompts.get(task)) is False:
                self.reworded.add(task)
            self.prompts[task] = self.prompts.get(task) or prompt


def settle_task_sets(sources: Sequence[Source]) -> list[str]:
    """Give each source's `task_set` its final name, and return notes on what does not pair.

    Files that state one name are one set, unless their serial ids stand for other texts. A file
    that states none joins the set with which it shares telling ids, or texts.
    """
    labelled = [source for source in sources if _has_own_sets(source)]
    others = [source for source in sources if not _has_own_sets(source)]
    if len(sources) == 1 or not others or not (labelled or any(s.task_set for s in others)):
        return []
    sets = [each for table in labelled if isinstance(table, Table) for each in _own_sets(table)]
    sets = list(_merged(sets))
    others.sort(key=lambda source: (not source.task_set, not source.stated, source.title))
    for source in others:
        prompts = _prompts(source)
        home = _home(source, prompts, sets)
        if home is None:
            namesakes = sum(each.called == source.task_set for each in sets)
            name = f"{source.task_set} ({namesakes + 1})" if namesakes else source.task_set
            sets.append(home := _TaskSet(name, source.task_set, source.title))
        home.add(prompts)
        source.task_set = home.name
    return list(_notes(sets))


def _home(source: Source, prompts: Prompts, sets: list[_TaskSet]) -> _TaskSet | None:
    if not (source.stated and source.task_set):
        weights = [each.evidence(prompts) if each.name else 0 for each in sets]
        best = max(weights, default=0)
        if best > 0 and weights.count(best) == 1:
            return sets[weights.index(best)]
    namesakes = (each for each in sets if each.called == source.task_set)
    return next((each for each in namesakes if not each.name or each.evidence(prompts) >= 0), None)


def _has_own_sets(source: Source) -> bool:
    if isinstance(source, Table):
        return "task_set_id" in source.headers
    return isinstance(source, Results) and source.study is not None


def _own_sets(table: Table) -> Iterator[_TaskSet]:
    for name, tasks in table.text("task_id").groupby(table.text("task_set_id").array):
        yield _TaskSet(str(name), str(name), table.title, dict.fromkeys(tasks.dropna().unique()))


def _merged(sets: list[_TaskSet]) -> Iterator[_TaskSet]:
    first: dict[str | None, _TaskSet] = {}
    for each in sets:
        if first.setdefault(each.name, each) is each:
            yield each
        else:
            first[each.name].add(each.prompts)


def _prompts(source: Source) -> Prompts:
    if isinstance(source, Table):
        return dict.fromkeys(source.text("task_id").dropna().unique())
    assert isinstance(source, Results)
    tasks = (str(row["task_id"]) for row in source.rows.values())
    return {task: source.prompts.get(task) for task in tasks}


def _same_text(one: str | None, other: str | None) -> bool | None:
    """Inspect's summaries shorten a text and close up its spaces."""
    if not (one and other):
        return None
    if one == other:
        return True
    one, other = ("".join(text.split()).removesuffix("...") for text in (one, other))
    shorter = min(len(one), len(other))
    return one[:shorter] == other[:shorter] and (shorter > 300 or len(one) == len(other))


def _notes(sets: list[_TaskSet]) -> Iterator[str]:
    owners: dict[str, int] = {}
    alike: set[int] = set()
    for number, each in enumerate(sets):
        for task in each.prompts:
            if sets[first := owners.setdefault(task, number)].title != each.title:
                alike |= {first, number}
        if each.reworded:
            yield (
                f"The files differ in the content of {count(len(each.reworded), 'task')} that "
                f"pair by id: {listing(sorted(each.reworded), most=3)}."
            )
    if alike:
        names = listing(f"{sets[n].name or 'no name'} in {sets[n].title}" for n in sorted(alike))
        yield (
            f"Tasks with the same id do not pair across task sets ({names}). "
            "If they are one benchmark, name it with the task_set option."
        )
