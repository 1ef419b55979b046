"""Number the tries of a system that was run more than once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.source import Row, RunSource, Source, runs_among
from swarmeval.text import listing


def number_repeats(sources: Sequence[Source]) -> Reading:
    """A second run of a system at a task adds repeats, which are numbered after the first's."""
    runs = [run for run in runs_among(sources) if not run.keyed]
    # For each system and task: the first run that tried it, and its last repeat so far.
    tried: dict[tuple[object, ...], tuple[RunSource, int]] = {}
    joined_titles: dict[str | None, dict[str, str]] = defaultdict(dict)
    numbered: dict[Source, Source] = {}
    for run in sorted(runs, key=_order):
        renumbered = {}
        for place, row in _in_order(run.rows):
            task = run.name, run.path_labels, run.task_set, str(row["task_id"])
            earlier, last_repeat = tried.get(task) or (run, 0)
            repeat = max(row.get("repeat", 1), last_repeat + 1)
            tried[task] = earlier, repeat
            if repeat != row.get("repeat", 1):
                renumbered[place] = row | {"repeat": repeat}
            if earlier.run != run.run and earlier.path_tries == run.path_tries:
                joined_titles[run.name] |= {earlier.run: earlier.title, run.run: run.title}
        if renumbered:
            numbered[run] = run.but(rows={**run.rows, **renumbered})
    notes = [
        f"The {len(titles)} runs of {name} count as repeats: {listing(titles.values(), most=3)}. "
        "If they are different systems, name each with NAME=PATH."
        for name, titles in joined_titles.items()
    ]
    return Reading([numbered.get(source, source) for source in sources], notes=notes)


def _in_order(rows: Mapping[str, Row]) -> Iterable[tuple[str, Row]]:
    if len(rows) == 1:  # As in each of a job's thousands of trials.
        return rows.items()
    return sorted(rows.items(), key=lambda item: item[1].get("repeat", 1))


def _order(run: RunSource) -> tuple[object, ...]:
    """By the try in the path, with 2 before 10, and then by time."""
    return [(len(value), value) for value in run.path_tries], run.started, run.title
