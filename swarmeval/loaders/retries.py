"""Count each attempt of a harness's run once, however many files hold it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from swarmeval.errors import listing
from swarmeval.loaders.source import Results


def drop_superseded(runs: Iterable[Results]) -> list[str]:
    """Leave each attempt in the last file of its run that graded it. Note the unfinished runs."""
    parts = defaultdict(list)
    for results in runs:
        parts[results.harness, results.run, results.given].append(results)
    notes = []
    for files in parts.values():
        places = [place for results in files for place in results.rows]
        if len(set(places)) < len(places):
            files.sort(key=_age)
        holders: dict[str, Results] = {}
        for results in files:
            for place, row in list(results.rows.items()):
                earlier = holders.setdefault(place, results)
                if earlier is results:
                    continue
                if row["status"] == "error" and earlier.rows[place]["status"] != "error":
                    del results.rows[place]
                else:
                    del earlier.rows[place]
                    holders[place] = results
        plan = max(files, key=lambda results: results.planned)
        if len(holders) < plan.planned:
            notes.append(
                f"{plan.title} is incomplete: it has {len(holders):,} of {plan.planned:,} "
                "planned attempts."
            )
    return notes


def number_repeats(runs: Sequence[Results]) -> list[str]:
    """A second run of a system at a task adds repeats, which are numbered after the first's."""
    last: dict[tuple[object, ...], int] = {}
    first: dict[tuple[object, ...], Results] = {}
    joined: dict[str | None, dict[str, str]] = defaultdict(dict)
    for results in sorted(runs, key=lambda results: (results.started, results.title)):
        if results.study:
            continue
        rows = sorted(results.rows.values(), key=lambda row: row.get("repeat", 1))
        for row in rows:
            task = results.name, results.task_set, str(row["task_id"])
            row["repeat"] = last[task] = max(row.get("repeat", 1), last.get(task, 0) + 1)
            if (earlier := first.setdefault(task, results)).run != results.run:
                joined[results.name] |= {earlier.run: earlier.title, results.run: results.title}
    return [
        f"The {len(titles)} runs of {name} count as repeats: {listing(titles.values(), most=3)}. "
        "If they are different systems, name each with NAME=PATH."
        for name, titles in joined.items()
    ]


def _age(results: Results) -> tuple[float, float]:
    """A log that was scored again has the start of its original, and is the newer file."""
    path = results.path
    return results.started, path.stat().st_mtime if path and path.exists() else 0
