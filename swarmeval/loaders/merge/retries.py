"""Count each attempt once, however many files hold it, and list the other copies."""

import filecmp
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.merge.path_words import try_numbers
from swarmeval.loaders.source import RunSource, Source, runs_among
from swarmeval.tables.left_out import LeftOut

#: One row of a run: its file, and its place there.
Copy = tuple[RunSource, str]


def drop_replaced(sources: Sequence[Source], replaced: Mapping[Path, str]) -> Reading:
    """Leave out the files of which a format has read a newer copy. `replaced` gives the reasons."""
    if not replaced:
        return Reading(sources)
    reasons = {path.resolve(): reason for path, reason in replaced.items()}
    kept, left_out = [], []
    for source in sources:
        reason = reasons.get(source.path.resolve()) if source.path else None
        if reason is None:
            kept.append(source)
        else:
            left_out.append(LeftOut(source=source.title, place=None, reason=reason))
    return Reading(kept, left_out)


def drop_superseded(sources: Sequence[Source]) -> Reading:
    """Keep the best copy of each attempt of a run, and say which runs are incomplete.

    A source that has no rows left is dropped.
    """
    sources = _with_one_id_per_run(sources)
    runs = runs_among(sources)
    losers: dict[Copy, str] = {}
    left_out, notes = [], []
    for files in grouped(runs, lambda run: (run.format, run.run, run.given)):
        places = [place for run in files for place in run.rows]
        held = set(places)
        if len(held) < len(places):
            reason = "another file of the same run holds this attempt"
            losers |= dict.fromkeys(_earlier_copies(files), reason)
        left_out += _never_finished(files, held)
        notes += _incomplete_note(files, len(held))
    for copy in _earlier_gradings(runs, losers):
        losers[copy] = "the same attempt is graded in another file"

    touched = {run for run, _ in losers}
    kept: list[Source] = []
    for source in sources:
        if isinstance(source, RunSource) and source in touched:
            rows = {at: row for at, row in source.rows.items() if (source, at) not in losers}
            source = source.but(rows=rows)
        if not isinstance(source, RunSource) or source.rows:
            kept.append(source)
    for (run, place), reason in losers.items():
        left_out.append(LeftOut(source=run.title, place=place, reason=reason))
    return Reading(kept, left_out, notes)


def drop_copied_files(sources: Sequence[Source]) -> Reading:
    """Leave out a run's file that is a byte-for-byte copy of another of the same system.

    Some files record no id of their run, so a copy in another folder would pass for a repeat. Files
    that are numbered as tries, such as `run1` and `run2`, may agree by chance, and both stay.
    """
    runs = runs_among(sources)
    files_of_run = Counter(run.run for run in runs)
    whole_runs = [run for run in runs if files_of_run[run.run] == 1 and len(run.rows) > 1]
    copies: dict[Source, LeftOut] = {}
    for alike in grouped(whole_runs, _likeness):
        originals: list[RunSource] = []
        for run in sorted(alike, key=lambda run: (len(run.title), run.title)):
            if any(_same_bytes(run, original) for original in originals):
                reason = "an exact copy of another file"
                copies[run] = LeftOut(source=run.title, place=None, reason=reason)
            else:
                originals.append(run)
    return Reading([source for source in sources if source not in copies], list(copies.values()))


def _likeness(run: RunSource) -> tuple[object, ...]:
    from_path = run.path_tries, run.path_labels, try_numbers(run.parts)
    return run.name, run.task_set, len(run.rows), from_path


def _same_bytes(one: RunSource, other: RunSource) -> bool:
    if one.path is None or other.path is None:
        return False
    return filecmp.cmp(one.path, other.path, shallow=False)


def _with_one_id_per_run(sources: Sequence[Source]) -> list[Source]:
    """Give the same `run` to all the files that `same_runs` links, directly or through others."""
    linked: dict[str, set[str]] = {}
    for run in runs_among(sources):
        if run.same_runs:
            ids = {run.run, *run.same_runs}
            ids = ids.union(*(linked.get(each, ()) for each in ids))
            linked |= dict.fromkeys(ids, ids)
    renamed = []
    for source in sources:
        if isinstance(source, RunSource) and source.run in linked:
            source = source.but(run=min(linked[source.run]))
        renamed.append(source)
    return renamed


def _earlier_copies(files: list[RunSource]) -> Iterator[Copy]:
    """The rows of one run that another of its files has too, in a better or later copy."""
    copies = [(run, place) for run in files for place in run.rows]
    ages = {run: _age(run) for run in files}
    for same in grouped(copies, lambda copy: copy[1]):
        same.sort(key=lambda copy: (_is_graded(copy), ages[copy[0]]))
        yield from same[:-1]


def _earlier_gradings(runs: list[RunSource], losers: Mapping[Copy, str]) -> list[Copy]:
    """The attempts that a later run graded again."""
    copies = [(run, place) for run in runs if run.origin for place in run.rows]
    remaining = [copy for copy in copies if copy not in losers]
    earlier: list[Copy] = []
    for same in grouped(remaining, lambda copy: (copy[0].origin, copy[0].given)):
        if len(same) > 1:
            best = max(same, key=lambda copy: (_is_graded(copy), _age(copy[0])))
            earlier += [copy for copy in same if copy[0] is not best[0]]
    return earlier


def _is_graded(copy: Copy) -> bool:
    run, place = copy
    return bool(run.rows[place]["status"] != "error")


def _age(run: RunSource) -> tuple[int, float, float, int, str]:
    """Sorts the file to trust last. A log that was scored again has its original's start time."""
    saved = run.path.stat().st_mtime if run.path and run.path.exists() else 0
    return run.priority, run.started, saved, len(run.rows), run.title


def _never_finished(files: list[RunSource], held: set[str]) -> list[LeftOut]:
    """The planned attempts that no file of one run has a row for, each once."""
    entries = {}
    with_gaps = [run for run in files if run.unfinished]
    for run in sorted(with_gaps, key=lambda run: (run.started, run.title)):
        for place, reason in run.unfinished.items():
            entries[place] = LeftOut(source=run.title, place=place, reason=reason)
    return [entry for place, entry in entries.items() if place not in held]


def _incomplete_note(files: list[RunSource], held: int) -> list[str]:
    plan = max(files, key=lambda run: run.planned)
    if held >= plan.planned:
        return []
    return [f"{plan.title} is incomplete: it has {held:,} of {plan.planned:,} planned attempts."]
