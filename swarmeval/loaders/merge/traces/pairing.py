"""Decide which traces are one attempt, and which grade is theirs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from swarmeval.caller import column_option
from swarmeval.errors import InputError
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.merge.traces.grades import Grades
from swarmeval.loaders.merge.traces.pieces import KEY, Piece
from swarmeval.loaders.source import Row
from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import is_repeat_hint
from swarmeval.tables.left_out import LeftOut
from swarmeval.text import listing, plural

#: The columns that keep apart two tasks with one id.
_GROUPS = ("task_set_id", "scenario")
_SET_REPEAT = "To settle it, give the spans an attribute repeat, or the grades a column trace_id."


class Attempt(NamedTuple):
    """An attempt's key with any grade, and its traces. It may lack either of the two."""

    columns: Row
    pieces: Sequence[Piece]


def pair(pieces: list[Piece], grades: Grades) -> tuple[list[Attempt], Reading]:
    """The attempts, and a report of what was guessed or could not be paired."""
    names = _columns_to_pair_on(pieces, grades)
    tasks: dict[tuple[Any, ...], tuple[list[Piece], list[Row]]] = defaultdict(lambda: ([], []))
    for row in grades.rows:
        tasks[_cells(row, names)][1].append(row)
    for piece in sorted(pieces, key=lambda piece: (piece.start, piece.trace)):
        tasks[_cells(piece.labels, names)][0].append(piece)

    pairing = _Pairing()
    attempts = []
    for traces, rows in tasks.values():
        _check_one_task(traces, rows, grades.title)
        attempts += pairing.of_task(traces, rows)
    _check_some_pair(attempts, grades)
    for name in _GROUPS:
        if name not in names:
            attempts = _with_group(attempts, name)
    if any("repeat" in attempt.columns for attempt in attempts):
        attempts = _with_repeats(attempts)
    notes = [*pairing.notes(), *_notes_on_gaps(attempts, grades)]
    return attempts, Reading((), pairing.left_out, notes)


def _columns_to_pair_on(pieces: list[Piece], grades: Grades) -> list[str]:
    """The system and the task, and any column that tells tasks or tries apart on both sides."""
    in_spans: set[str] = set()
    for piece in pieces:
        in_spans.update(piece.labels)
    in_both = in_spans & set().union(*grades.rows)

    names = ["system", "task_id"]
    names += sorted(filter(is_repeat_hint, in_both - set(KEY)))  # Such as `seed`.
    for name in _GROUPS:
        if name in in_both or (name in in_spans and not grades.rows):
            names.append(name)
    return names


def _cells(row: Row, names: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(cell_text(row.get(name)) for name in names)


def _with_group(attempts: list[Attempt], name: str) -> list[Attempt]:
    """Only one side states this column. An attempt without that side gets it from the others."""
    by_task = defaultdict(set)
    for columns, _ in attempts:
        if name in columns:
            by_task[columns["task_id"]].add(columns[name])
    every = set().union(*by_task.values())
    filled = []
    for columns, traces in attempts:
        values = by_task.get(columns["task_id"], every)
        is_one_sided = not traces or "status" not in columns
        if is_one_sided and len(values) == 1:
            columns = {name: min(values)} | columns
        filled.append(Attempt(columns, traces))
    return filled


def _with_repeats(attempts: list[Attempt]) -> list[Attempt]:
    """An attempt with no number gets the first that is free in its task."""
    taken = {_cells(columns, KEY) for columns, _ in attempts}
    numbered = []
    for columns, traces in attempts:
        row = {"repeat": 1} | columns
        while "repeat" not in columns and _cells(row, KEY) in taken:
            row["repeat"] += 1
        taken.add(_cells(row, KEY))
        numbered.append(Attempt(row, traces))
    return numbered


class _Pairing:
    """Pairs one task at a time, and counts the tasks for which it had to guess."""

    def __init__(self) -> None:
        self.left_out: list[LeftOut] = []
        self._guesses = Counter[str]()

    def of_task(self, traces: list[Piece], rows: list[Row]) -> list[Attempt]:
        """The attempts of one system at one task. The traces are in order of time."""
        if not traces:
            return [Attempt(row, ()) for row in rows]
        key = _key(traces[0].labels)
        if any("repeat" in trace.labels for trace in traces):
            return self._by_repeat(key, traces, rows)
        if len(rows) == 1:
            self._guesses["joined"] += len(traces) > 1
            return [Attempt(key | rows[0], traces)]
        if not rows and len(traces) == 1:
            return [Attempt(key, traces)]
        return self._in_order(key, traces, rows)

    def _in_order(self, key: Row, traces: list[Piece], rows: list[Row]) -> list[Attempt]:
        """Take the first trace for the first try, and so on, if they are as many."""
        if not rows:
            rows = [{"repeat": number} for number in range(1, len(traces) + 1)]
        if len(rows) == len(traces):
            self._guesses["in order"] += 1
            rows = sorted(rows, key=lambda row: row["repeat"])
            return [Attempt(key | row, [trace]) for row, trace in zip(rows, traces, strict=True)]
        self._guesses["unpaired"] += 1
        self._leave_out(traces)
        return [Attempt(key | row, ()) for row in rows]

    def _by_repeat(self, key: Row, traces: list[Piece], rows: list[Row]) -> list[Attempt]:
        """Pair by the repeat that the traces state."""
        tries: dict[str, list[Piece]] = defaultdict(list)
        for trace in traces:
            if "repeat" in trace.labels:
                tries[trace.labels["repeat"]].append(trace)
            else:
                self._leave_out([trace])
        if len(rows) == len(tries) == 1 and "repeat" not in rows[0]:
            rows = [rows[0] | {"repeat": next(iter(tries))}]
        if any("repeat" not in row for row in rows):
            raise InputError(
                f"The traces of {key['system']!r} have {len(tries)} repeats of task "
                f"{key['task_id']!r}, so the grades need a repeat column."
            )
        attempts = []
        for row in rows:
            attempts.append(Attempt(key | row, tries.pop(str(row["repeat"]), ())))
        for repeat, ungraded in tries.items():
            attempts.append(Attempt(key | {"repeat": repeat}, ungraded))
        return attempts

    def _leave_out(self, traces: list[Piece]) -> None:
        reason = "a trace that could belong to several tries of its task"
        for each in traces:
            place = f"trace {each.trace}"
            self.left_out.append(LeftOut(source=each.source.title, place=place, reason=reason))

    def notes(self) -> Iterator[str]:
        sentences = {
            "joined": "several traces share one grade, and count as one attempt",
            "in order": "the traces count as repeats, in the order in which they began",
            "unpaired": "the traces are more or fewer than the grades, so the costs are unknown",
        }
        for guess, count in self._guesses.items():
            if count:
                yield f"In {plural(count, 'task')}, {sentences[guess]}. {_SET_REPEAT}"


def _key(labels: Mapping[str, Any]) -> Row:
    return {name: labels[name] for name in KEY if name in labels and name != "repeat"}


def _check_one_task(traces: list[Piece], rows: list[Row], title: str) -> None:
    """Two task sets may share an id. Then both the traces and the grades must name the set."""
    if not (traces and rows):
        return
    for name in _GROUPS:
        sides = {"the traces": [trace.labels for trace in traces], title: rows}
        for side, members in sides.items():
            if len({member.get(name) for member in members}) > 1:
                raise InputError(
                    f"In {side}, task {rows[0]['task_id']!r} has more than one {name}. "
                    f"Both the spans and the grades must then state the {name}."
                )


def _check_some_pair(attempts: list[Attempt], grades: Grades) -> None:
    traced = [attempt.columns for attempt in attempts if attempt.pieces]
    if not (grades.rows and traced) or any("status" in columns for columns in traced):
        return

    def examples(rows: Sequence[Row]) -> str:
        systems = listing(dict.fromkeys(repr(row["system"]) for row in rows), most=5)
        return f"{systems} at tasks such as {rows[0]['task_id']!r}"

    raise InputError(
        f"No row of {grades.title} matches a trace. It grades {examples(grades.rows)}, and the "
        f"traces are of {examples(traced)}. A trace's system is its service.name, unless you name "
        f"it with NAME=PATH or with {column_option('your.attribute', 'system')}."
    )


def _notes_on_gaps(attempts: list[Attempt], grades: Grades) -> Iterator[str]:
    if not grades.rows:
        return
    ungraded = sum("status" not in attempt.columns for attempt in attempts)
    if ungraded:
        yield f"Traces with no grade count as errors: {plural(ungraded, 'attempt')}."
    untraced = sum(not each.pieces and "cost_usd" not in each.columns for each in attempts)
    if untraced:
        yield f"Grades with no trace have an unknown cost: {plural(untraced, 'attempt')}."
