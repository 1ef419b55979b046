"""Number the tries of a system that was run more than once."""

from collections import defaultdict
from collections.abc import Sequence

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.source import RunSource, Source, runs_among
from swarmeval.text import listing


def number_repeats(sources: Sequence[Source]) -> Reading:
    """A second run of a system at a task adds repeats, which are numbered after the first's."""
    runs = [run for run in runs_among(sources) if not run.keyed]
    last_repeat: dict[tuple[object, ...], int] = {}
    first_run: dict[tuple[object, ...], RunSource] = {}
    joined_titles: dict[str | None, dict[str, str]] = defaultdict(dict)
    numbered: dict[Source, Source] = {}
    for run in sorted(runs, key=_order):
        rows = dict(run.rows)
        for place, row in sorted(run.rows.items(), key=lambda item: item[1].get("repeat", 1)):
            task = run.name, run.path_labels, run.task_set, str(row["task_id"])
            repeat = max(row.get("repeat", 1), last_repeat.get(task, 0) + 1)
            last_repeat[task] = repeat
            if repeat != row.get("repeat"):
                rows[place] = row | {"repeat": repeat}
            earlier = first_run.setdefault(task, run)
            if earlier.run != run.run and earlier.path_tries == run.path_tries:
                joined_titles[run.name] |= {earlier.run: earlier.title, run.run: run.title}
        numbered[run] = run.but(rows=rows)
    notes = [
        f"The {len(titles)} runs of {name} count as repeats: {listing(titles.values(), most=3)}. "
        "If they are different systems, name each with NAME=PATH."
        for name, titles in joined_titles.items()
    ]
    return Reading([numbered.get(source, source) for source in sources], notes=notes)


def _order(run: RunSource) -> tuple[object, ...]:
    """By the try in the path, with 2 before 10, and then by time."""
    return [(len(value), value) for value in run.path_tries], run.started, run.title
