"""From traces and their grades to attempts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from swarmeval.caller import column_option, option
from swarmeval.errors import InputError
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.formats.spans.source import SpanSource
from swarmeval.loaders.merge.path_columns import name_from_settings, names_with_settings
from swarmeval.loaders.merge.system_names import names_after_files
from swarmeval.loaders.merge.traces.grades import (
    ANY_SYSTEM,
    TRACE_ID,
    Grades,
    checked_grades,
    read_grade_tables,
    tables_of_systems,
)
from swarmeval.loaders.merge.traces.pairing import Attempt, pair
from swarmeval.loaders.merge.traces.pieces import KEY, NO_TASK, Piece, find_pieces
from swarmeval.loaders.source import Options, Row, RunSource, Source
from swarmeval.pricing.prices import DATED, Prices
from swarmeval.tables.columns import GRADES
from swarmeval.tables.left_out import LeftOut
from swarmeval.text import listing, plural

#: A file's name without these still names its system.
_FILE_WORDS = re.compile(r"(?i)[._-](otlp|otel|console|spans|traces?)$")


def join_traces(sources: Sequence[Source], options: Options) -> Reading:
    """The sources, with attempts in place of the spans and of the tables that grade them."""
    files: list[SpanSource] = []
    others: list[Source] = []
    for source in sources:
        if isinstance(source, SpanSource):
            files.append(source)
        else:
            others.append(source)
    grades = Grades()
    if options.grades is not None:
        grades = checked_grades(read_grade_tables(options), options)
    pieces, left_out = find_pieces(files, options.columns, _labels_by_trace(grades))
    if not pieces and (options.grades is not None or not others):
        titles = listing([file.title for file in files], most=3)
        raise InputError(f"No span in {titles} names its task. {_how_to_name_tasks()}")
    _name_systems(pieces)
    _unify_models(pieces, options.prices)
    notes = list(_notes_on_spans(pieces, left_out))

    if options.grades is None:
        tables = tables_of_systems(others, {piece.labels["system"] for piece in pieces})
        others = [source for source in others if source not in tables]
        grades = checked_grades(Reading(tables), options)
        if tables:
            notes.append(f"The traces take their grades from {listing(t.title for t in tables)}.")
    if not (grades.rows or options.calls or _spans_have_grades(pieces)):
        notes.append(
            f"The traces have no grades. Give a table of them with the {option('grades')} option."
        )
        if others:
            reason = "traces with no grades"
            left_out = [LeftOut(source=file.title, place=None, reason=reason) for file in files]
            return Reading(others, left_out, notes[-1:])

    attempts, pairing = pair(pieces, _with_systems(grades, pieces))
    runs = _runs(attempts, files, grades.title)
    return Reading.join([Reading([*others, *runs], left_out, notes), grades.report, pairing])


def _spans_have_grades(pieces: list[Piece]) -> bool:
    return any(piece.labels.keys() & GRADES for piece in pieces)


def _labels_by_trace(grades: Grades) -> dict[str, dict[str, Any]]:
    """Where the grades have a `trace_id`, they tell each trace's task."""
    labels = {}
    uses = Counter(row.get(TRACE_ID) for row in grades.rows)
    for row in grades.rows:
        if TRACE_ID in row and uses[row[TRACE_ID]] == 1:
            key = {name: row[name] for name in KEY if row.get(name, ANY_SYSTEM) != ANY_SYSTEM}
            labels[row[TRACE_ID]] = key
    return labels


def _name_systems(pieces: list[Piece]) -> None:
    """The user's name for a file comes first, then that in the spans, and then the file's own."""
    in_spans = defaultdict(set)
    for piece in pieces:
        in_spans[piece.source].add(piece.labels.get("system"))
    unnamed = {}
    for source, names in in_spans.items():
        if None in names and not source.given:
            others = set(source.path_columns.values())  # A task set does not name a system.
            *folders, stem = [part for part in source.parts if part not in others] or ["traces"]
            unnamed[source] = source.but(name_parts=(*folders, _FILE_WORDS.sub("", stem)))
    file_names = names_after_files(list(unnamed.values()))

    for piece in pieces:
        given, stated = piece.source.given, piece.labels.get("system")
        if given and stated and len(in_spans[piece.source]) > 1:
            piece.labels["system"] = f"{given}: {stated}"
        else:
            name = given or stated or name_from_settings(piece.source)
            piece.labels["system"] = name or file_names[unnamed[piece.source]]

    full_names = names_with_settings((piece.labels["system"], piece.source) for piece in pieces)
    for piece in pieces:
        piece.labels["system"] = full_names[piece.labels["system"], piece.source]


def _unify_models(pieces: list[Piece], prices: Prices) -> None:
    """Drop the date that a reply adds to a model's name, if it has one date and the same price."""
    dated = defaultdict(set)
    for model in {call.model for piece in pieces for call in piece.calls}:
        if model and DATED.search(model):
            dated[DATED.sub("", model)].add(model)
    short: dict[str | None, str] = {}
    for name, versions in dated.items():
        if len(versions) == 1 and prices.tariff(name) == prices.tariff(min(versions)):
            short[min(versions)] = name
    for piece in pieces:
        for at, call in enumerate(piece.calls):
            if call.model in short:
                piece.calls[at] = call.but(model=short[call.model])


def _notes_on_spans(pieces: list[Piece], left_out: list[LeftOut]) -> Iterator[str]:
    strays = sum(entry["reason"] == NO_TASK for entry in left_out)
    if strays:
        yield f"Spans in {plural(strays, 'trace')} name no task. {_how_to_name_tasks()}"
    partial = {piece.trace for piece in pieces if piece.is_partial}
    if partial:
        yield (
            f"Spans are missing from {plural(len(partial), 'trace')}, so those costs are lower "
            "bounds. Shut the tracer provider down before the program ends."
        )


def _with_systems(grades: Grades, pieces: list[Piece]) -> Grades:
    """Grades that name no system can only be those of the traces' one system."""
    if all(row["system"] != ANY_SYSTEM for row in grades.rows):
        return grades
    systems = {piece.labels["system"] for piece in pieces}
    system_of_trace = {piece.trace: piece.labels["system"] for piece in pieces}
    rows = []
    for row in grades.rows:
        if row["system"] == ANY_SYSTEM:
            if len(systems) > 1 and row.get(TRACE_ID) not in system_of_trace:
                raise InputError(
                    f"{grades.title} has no system column, and the traces are of several systems: "
                    f"{listing(sorted(systems))}."
                )
            row = row | {"system": system_of_trace.get(row.get(TRACE_ID, ""), min(systems))}
        rows.append(row)
    return replace(grades, rows=rows)


def _runs(attempts: list[Attempt], files: list[SpanSource], grades_title: str) -> list[RunSource]:
    """A source for each system's attempts, and for each day, whose list prices then apply."""
    groups: dict[tuple[str, int], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        day = int(attempt.pieces[0].start // 86_400) if attempt.pieces else 0
        groups[attempt.columns["system"], day].append(attempt)
    runs = []
    for (system, day), group in groups.items():
        first = group[0].pieces[0] if group[0].pieces else None
        runs.append(
            RunSource(
                path=first.source.path if first else None,
                title=first.source.title if first else grades_title,
                name=system,
                format=files[0].format,
                rows={_place(attempt.columns): _row(attempt) for attempt in group},
                run=f"{system}, day {day}",
                started=first.start if first else 0,
                keyed=True,
                has_calls=True,
                own_scale=not grades_title,
            )
        )
    return runs


def _place(row: Row) -> str:
    return ", ".join(f"{name.removesuffix('_id')} {row[name]}" for name in KEY[1:] if name in row)


def _row(attempt: Attempt) -> Row:
    """A trace with no grade is an error, and a grade with no trace has no calls."""
    row = _stated_columns(attempt)
    if row.keys().isdisjoint(GRADES):
        row |= {"score": None, "status": "error"}
    row.setdefault("status", "ok")
    if not attempt.pieces:
        return row
    if row.get("cost_basis") == "unknown":
        del row["cost_basis"]

    calls, times = [], []
    problem, is_partial = None, False
    for piece in attempt.pieces:
        calls += piece.calls
        times += piece.times
        problem = piece.problem or problem
        is_partial = is_partial or piece.is_partial
    row["usage"] = calls
    if problem and row["status"] == "error":
        row.setdefault("problem", problem)
    row["cut_short"] = is_partial
    row.setdefault("time_s", _seconds(times))
    return row


def _stated_columns(attempt: Attempt) -> Row:
    """What the spans and the table of grades say of an attempt. The table comes first."""
    skipped = set(KEY)
    if "status" in attempt.columns:  # The table's grade stands, whichever column holds it.
        skipped.update(GRADES)
    row: Row = {}
    for piece in attempt.pieces:
        for name, cell in piece.labels.items():
            if name not in skipped:
                row[name] = cell
    row |= attempt.columns
    return row


def _seconds(times: list[tuple[float, float]]) -> float | None:
    """The time during which any of these spans was under way."""
    total, reached = 0.0, 0.0
    for start, end in sorted(times):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total if times else None


def _how_to_name_tasks() -> str:
    return (
        "Set the attribute task_id on the span around each attempt, or name yours with "
        f"{column_option('session.id', 'task_id')}. For traces that you already have, give the "
        "grades a column trace_id, or put {task_id} in the path."
    )
