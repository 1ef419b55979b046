"""Count each attempt of a harness's run once, however many files hold it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from swarmeval.loaders.source import Results
from swarmeval.text import listing


def drop_superseded(runs: Iterable[Results]) -> list[str]:
    """Leave each attempt in the last file that graded it. Note the unfinished runs."""
    parts, gradings = defaultdict(list), defaultdict(list)
    for results in runs:
        parts[results.harness, results.run, results.given].append(results)
        if results.origin:
            gradings[results.origin, results.given].append(results)
    notes = []
    for files in parts.values():
        held, plan = _keep_last(files), max(files, key=lambda results: results.planned)
        if held < plan.planned:
            notes.append(
                f"{plan.title} is incomplete: it has {held:,} of {plan.planned:,} planned attempts."
            )
    for files in gradings.values():
        if len(files) > 1:
            filled = sorted((results for results in files if results.rows), key=_age)
            filled.sort(key=lambda each: all(r["status"] != "error" for r in each.rows.values()))
            for results in filled[:-1]:
                results.rows = {}
    return notes


def _keep_last(files: list[Results]) -> int:
    """Drop the earlier copies of one run's attempts, and count what is left."""
    places = [place for results in files for place in results.rows]
    if len(set(places)) == len(places):
        return len(places)
    holders: dict[str, Results] = {}
    for results in sorted(files, key=_age):
        for place, row in list(results.rows.items()):
            earlier = holders.setdefault(place, results)
            if earlier is results:
                continue
            if row["status"] == "error" and earlier.rows[place]["status"] != "error":
                del results.rows[place]
            else:
                del earlier.rows[place]
                holders[place] = results
    return len(holders)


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
    notes = [
        f"The {len(titles)} runs of {name} count as repeats: {listing(titles.values(), most=3)}. "
        "If they are different systems, name each with NAME=PATH."
        for name, titles in joined.items()
    ]
    if reducers := sorted({name for results in runs for name in results.reducers} - {"mean"}):
        notes.append(f"Epochs are averaged here. Inspect's own summary uses {listing(reducers)}.")
    return notes


def _age(results: Results) -> tuple[float, float, int]:
    """A log that was scored again has the start of its original, and is the newer file.

    A whole run's file has the path of its parts, and knows more than they do.
    """
    path = results.path
    saved = path.stat().st_mtime if path and path.exists() else 0
    return results.started, saved, len(results.rows)
