"""Put the files' spans together as traces, and find the task of each call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from swarmeval.contracts.calls import Call
from swarmeval.loaders.formats.spans.conventions import Conventions, Span, prefer_chosen
from swarmeval.loaders.formats.spans.source import SpanSource
from swarmeval.loaders.formats.spans.trace import Trace, lone_twins
from swarmeval.tables.cells import cell_text
from swarmeval.tables.left_out import LeftOut
from swarmeval.text import plural

#: The labels that tell one attempt from another.
KEY = ("system", "task_set_id", "scenario", "task_id", "repeat")
NO_TASK = "spans that belong to no task"

#: The values of the labels in `KEY`.
_Key = tuple[str | None, ...]


@dataclass(slots=True, eq=False)
class Piece:
    """What one trace holds of one task. It is an attempt, or a part of one."""

    trace: str
    source: SpanSource
    #: The columns that its spans state. Those of `KEY` are text.
    labels: dict[str, Any]
    calls: list[Call] = field(default_factory=list)
    #: The start and the end of each of its outermost spans.
    times: list[tuple[float, float]] = field(default_factory=list)
    #: Whether some span's parent is missing, as when a process ends before its export.
    is_partial: bool = False
    #: The kind of error in which one of its outermost spans ended.
    problem: str | None = None

    @property
    def start(self) -> float:
        return min(self.times)[0] if self.times else 0

    def add_time(self, span: Span) -> None:
        """Note the start and the end of an outermost span, if it has both."""
        if span.start and span.end:
            self.times.append((span.start, span.end))


def find_pieces(
    sources: Sequence[SpanSource], columns: Mapping[str, str], known: Mapping[str, dict[str, Any]]
) -> tuple[list[Piece], list[LeftOut]]:
    """The pieces, and the spans that are in none. `known` has more labels, by the trace's id."""
    traces: dict[tuple[str | None, str], dict[str, Span]] = defaultdict(dict)
    first_source: dict[tuple[str | None, str], SpanSource] = {}
    left_out = []
    for source in sources:
        copies = 0
        for span in source.spans:
            key = source.given, span.trace
            if key not in traces:
                first_source[key] = source
            copies += traces[key].setdefault(span.id, span) is not span
        if copies:
            place = None if copies == source.size else plural(copies, "span")
            left_out.append(
                LeftOut(source=source.title, place=place, reason="copies of other spans")
            )

    for lone, host in list(lone_twins(traces)):
        if lone[0] == host[0]:  # The user did not name them as two systems.
            traces[host].update(traces.pop(lone))

    conventions = Conventions(columns, hashes=False)
    pieces = []
    for (given, trace_id), spans in traces.items():
        trace, source = Trace(spans), first_source[given, trace_id]
        resource = min(trace.roots, key=_root_first).resource
        shared = _service(resource) | conventions.labels_in(resource)
        prefer_chosen([shared])
        shared.pop("agent", None)
        found, strays = _split(trace, source, shared, known.get(trace_id, {}))
        pieces += found
        if strays:
            place = f"trace {trace_id}: {strays}"
            left_out.append(LeftOut(source=source.title, place=place, reason=NO_TASK))
    if all(piece.is_partial for piece in pieces):  # The export keeps only some kinds of span.
        for piece in pieces:
            piece.is_partial = False
    return pieces, left_out


def _root_first(span: Span) -> tuple[bool, float]:
    return span.parent is not None, span.start or 0


def _service(resource: Mapping[str, Any]) -> dict[str, Any]:
    name = str(resource.get("service.name") or "unknown_service")
    return {} if name.startswith("unknown_service") else {"system": name}


def _split(
    trace: Trace, source: SpanSource, shared: dict[str, Any], known: dict[str, Any]
) -> tuple[list[Piece], str | None]:
    """A trace's pieces, and a phrase for what is left over. One trace may cover many tasks."""
    pieces, piece_of = _pieces_by_key(trace, source, shared, known)
    found = list(_most_specific(pieces))
    if len(found) == 1:  # The whole trace is of this task.
        for root in trace.roots:
            found[0].add_time(root)
    if _lacks_a_parent(trace):
        for piece in found:
            piece.is_partial = True

    stray_calls = _hand_out_calls(trace, found, piece_of)
    if not found:
        return [], f"{plural(len(trace.spans), 'span')}, {plural(stray_calls, 'model call')}"
    if stray_calls:
        return found, plural(stray_calls, "model call")
    return found, None


def _pieces_by_key(
    trace: Trace, source: SpanSource, shared: dict[str, Any], known: dict[str, Any]
) -> tuple[dict[_Key, Piece], dict[str | None, Piece]]:
    """A piece for each key that the spans state, and the piece of each span, by its id."""
    pieces: dict[_Key, Piece] = {}
    piece_of: dict[str | None, Piece] = {}
    for span_id, context in trace.contexts.items():
        span = trace.spans[span_id]
        outer = piece_of.get(span.parent)
        if outer and context.labels is trace.contexts[str(span.parent)].labels:
            piece_of[span_id] = outer
            continue
        labels = {**shared, **context.labels, **known}
        if "task_id" not in labels:
            continue
        for name in labels.keys() & KEY:
            labels[name] = str(cell_text(labels[name])).strip()
        key = tuple(map(labels.get, KEY))
        if key not in pieces:
            pieces[key] = Piece(span.trace, source, labels)
        piece = piece_of[span_id] = pieces[key]
        piece.labels = labels | piece.labels
        if piece is not outer:
            piece.add_time(span)
            piece.problem = span.problem or piece.problem
    return pieces, piece_of


def _lacks_a_parent(trace: Trace) -> bool:
    """Whether a span names a parent in its own process that was not exported."""
    return any(root.parent and not root.has_remote_parent for root in trace.roots)


def _hand_out_calls(trace: Trace, pieces: list[Piece], piece_of: Mapping[str | None, Piece]) -> int:
    """Add each call to its piece, and count the calls that have none. A lone piece gets all."""
    if len(pieces) == 1:
        for _, call in trace.calls():
            pieces[0].calls.append(call)
        return 0
    strays, kept = 0, set(pieces)
    for span, call in trace.calls():
        if piece_of.get(span.id) in kept:
            piece_of[span.id].calls.append(call)
        else:
            strays += 1
    return strays


def _most_specific(pieces: Mapping[_Key, Piece]) -> Iterator[Piece]:
    """Without the span of a task that only holds the spans of its repeats, or of its systems."""
    stated = {key: sum(part is not None for part in key) for key in pieces}
    most = Counter[str | None]()
    for key, piece in pieces.items():
        most[piece.labels["task_id"]] = max(most[piece.labels["task_id"]], stated[key])
    for key, piece in pieces.items():
        if stated[key] == most[piece.labels["task_id"]]:
            yield piece
