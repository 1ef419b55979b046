"""Say which files are of one benchmark, since tasks pair on their set and their id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from swarmeval.loaders.merge.task_texts import Prompts, is_serial, renumbering, same_text
from swarmeval.loaders.source import OldSource, Results, Table
from swarmeval.text import listing, plural


@dataclass
class _TaskSet:
    name: str | None
    #: The name that its files have, which another set may have had first.
    called: str | None
    title: str
    prompts: dict[str, str | None] = field(default_factory=dict)
    reworded: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    scorers: set[str] = field(default_factory=set)
    checksums: bool = False

    def evidence(self, prompts: Prompts) -> int:
        """The shared tasks that are surely the same, less the serial ids of another text."""
        if moved := renumbering(prompts, self.prompts):
            return len(moved)
        weight = 0
        for task in prompts.keys() & self.prompts.keys():
            same = same_text(prompts[task], self.prompts[task])
            weight += 1 if same or not is_serial(task) else 0 if same is None else -1
        return weight

    def add(self, prompts: Prompts) -> None:
        for task, prompt in prompts.items():
            if same_text(prompt, self.prompts.get(task)) is False:
                self.reworded.add(task)
            self.prompts[task] = self.prompts.get(task) or prompt

    def join(self, run: Sequence[OldSource], prompts: Prompts) -> None:
        moved = renumbering(prompts, self.prompts)
        self.add({moved.get(task, task): prompt for task, prompt in prompts.items()})
        for source in run:
            source.task_set = self.name
            self.systems.add(source.given or source.name or source.title)
            if isinstance(source, Results):
                self.checksums |= source.checksums
                self.scorers.update(filter(None, [source.scorer]))
                for row in source.rows.values() if moved else ():
                    row["task_id"] = moved[str(row["task_id"])]


def settle_task_sets(sources: Sequence[OldSource], declared: str | None = None) -> list[str]:
    """Give each source's `task_set` its final name, and return notes on what does not pair.

    Files that state one name are one set, unless their serial ids stand for other texts. A file
    that states none joins the set with which it shares telling ids, or texts. The user may have
    `declared` that all are one set.
    """
    if declared is not None:
        whole = _TaskSet(str(declared), None, "")
        for run, prompts in _runs(sources, with_tables=False):
            whole.join(run, prompts)
        return list(_notes([whole]))
    labelled = [source for source in sources if _has_own_sets(source)]
    others = [source for source in sources if not _has_own_sets(source)]
    if len(sources) == 1 or not others or not (labelled or any(s.task_set for s in others)):
        return []
    sets = [each for table in labelled if isinstance(table, Table) for each in _own_sets(table)]
    sets = list(_merged(sets))
    for run, prompts in _runs(others, with_tables=True):
        first = run[0]
        home = _home(first, prompts, sets)
        if home is None:
            namesakes = sum(each.called == first.task_set for each in sets)
            name = f"{first.task_set} ({namesakes + 1})" if namesakes else first.task_set
            sets.append(home := _TaskSet(name, first.task_set, first.title))
        home.join(run, prompts)
    return list(_notes(sets))


def _runs(sources: Sequence[OldSource], with_tables: bool) -> list[tuple[list[OldSource], Prompts]]:
    """The files that go together, as a job's trials do, with their tasks. The surest come first."""
    runs: dict[object, tuple[list[OldSource], dict[str, str | None]]] = {}
    for source in sources:
        # Inspect may shuffle again when it retries, so each of its logs stands alone.
        together = isinstance(source, Results) and source.harness != "Inspect" and source.run
        files, prompts = runs.setdefault((together or source, source.task_set), ([], {}))
        files.append(source)
        if with_tables or isinstance(source, Results):
            prompts.update(_prompts(source))
    return sorted(
        runs.values(),
        key=lambda run: (
            not run[0][0].task_set,
            not run[0][0].stated,
            -len(run[1]),
            run[0][0].title,
        ),
    )


def _home(source: OldSource, prompts: Prompts, sets: list[_TaskSet]) -> _TaskSet | None:
    if not (source.stated and source.task_set):
        # Harbor's benchmarks rework older ones under the same ids, and no text can show it.
        texts = isinstance(source, Results) and source.prompts and not source.checksums
        weights = [
            each.evidence(prompts) if each.name and not (texts and each.checksums) else 0
            for each in sets
        ]
        best = max(weights, default=0)
        if best > 0 and weights.count(best) == 1:
            return sets[weights.index(best)]
    namesakes = (each for each in sets if each.called == source.task_set)
    homes = [each for each in namesakes if not each.name or each.evidence(prompts) >= 0]
    if not homes and isinstance(source, Results) and source.checksums:
        # A copy of a dataset has its folder's name, and the checksums of the original.
        known = {(task, checksum) for task, checksum in prompts.items() if checksum}
        homes = [each for each in sets if 2 * len(known & each.prompts.items()) > len(prompts)]
    return next(iter(homes), None)


def _has_own_sets(source: OldSource) -> bool:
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


def _prompts(source: OldSource) -> Prompts:
    if isinstance(source, Table):
        return dict.fromkeys(source.text("task_id").dropna().unique())
    assert isinstance(source, Results)
    tasks = (str(row["task_id"]) for row in source.rows.values())
    return {task: source.prompts.get(task) for task in tasks}


def _notes(sets: list[_TaskSet]) -> Iterator[str]:
    owners: dict[str, int] = {}
    alike: set[int] = set()
    for number, each in enumerate(sets):
        for task in each.prompts:
            other = sets[first := owners.setdefault(task, number)]
            # Where the same systems meet in both sets, nothing lacks a pair.
            met = len(each.systems) > 1 and other.systems == each.systems
            if other.title != each.title and not met:
                alike |= {first, number}
        if len(each.scorers) > 1:
            yield (
                f"The logs of {each.name} were graded by different scorers: "
                f"{listing(sorted(each.scorers))}."
            )
        if each.reworded:
            yield (
                f"The files differ in the content of {plural(len(each.reworded), 'task')} that "
                f"pair by id: {listing(sorted(each.reworded), most=3)}."
            )
    if alike:
        names = listing(f"{sets[n].name or 'no name'} in {sets[n].title}" for n in sorted(alike))
        yield (
            f"Tasks with the same id do not pair across task sets ({names}). "
            "If they are one benchmark, name it with the task_set option."
        )
