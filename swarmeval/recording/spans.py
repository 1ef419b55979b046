"""An OpenTelemetry span processor that records the model calls made inside attempts.

It does not import OpenTelemetry, whose SDK only calls these methods.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from swarmeval.loaders.formats.spans.conventions import Conventions, Span
from swarmeval.loaders.formats.spans.files import RawSpan
from swarmeval.loaders.formats.spans.trace import Trace
from swarmeval.recording.faults import Faults, guarded
from swarmeval.recording.live import CURRENT, LiveAttempt


@dataclass
class _AttemptSpans:
    """The spans that began in an attempt since it last had none open."""

    #: The SDK's own objects, by id.
    open: dict[str, Any] = field(default_factory=dict)
    ended: dict[str, Span] = field(default_factory=dict)


class SpanProcessor:
    """From `Recorder.span_processor`.

    A span's agent may be known only when the spans around it end. So an attempt's calls are saved
    whenever none of its spans is open, and when its block ends.
    """

    def __init__(
        self,
        columns: Mapping[str, str],
        is_ours: Callable[[LiveAttempt], bool],
        outside: LiveAttempt,
        faults: Faults,
    ) -> None:
        self.faults = faults
        self._conventions = Conventions(columns, hashes=True)
        self._is_ours, self._outside = is_ours, outside
        self._lock = threading.RLock()
        self._spans: dict[LiveAttempt, _AttemptSpans] = {}
        #: The attempt of each open span, by the span's id.
        self._attempts: dict[str, LiveAttempt] = {}

    @guarded
    def on_start(self, span: Any, parent_context: object = None) -> None:
        """Note the span's attempt. In a new thread, that is its parent's."""
        with self._lock:
            attempt = CURRENT.get() or self._attempts.get(_parent_id(span) or "")
            if attempt is None:
                return
            self._attempts[_id(span)] = attempt
            if self._is_ours(attempt):
                self._spans.setdefault(attempt, _AttemptSpans()).open[_id(span)] = span
                attempt.before_end.add(self._save)

    def _on_ending(self, span: Any) -> None:
        """The SDK calls this while the span can still be changed."""

    @guarded
    def on_end(self, span: Any) -> None:
        """Keep what the span says of its call, and none of its messages."""
        with self._lock:
            attempt = self._attempts.pop(_id(span), None)
            if attempt is None:
                self._note_stray(self._read(span))
            elif attempt in self._spans:
                spans = self._spans[attempt]
                spans.ended[_id(span)] = self._read(span)
                del spans.open[_id(span)]
                if not spans.open:
                    self._save(attempt)
                    del self._spans[attempt]

    def shutdown(self) -> None:
        """Save what is known."""
        self.force_flush()

    def force_flush(self, timeout_millis: int = 0) -> bool:
        """Save what is known. A request that is under way counts as unfinished until it ends."""
        with self._lock:
            for attempt in self._spans:
                self._save(attempt)
        return True

    @guarded
    def _save(self, attempt: LiveAttempt) -> None:
        with self._lock:
            spans = self._spans.get(attempt)
            if spans is None:
                return
            so_far = {span_id: self._read(span) for span_id, span in spans.open.items()}
            so_far.update(spans.ended)
            for span in so_far.values():
                self._conventions.settle_cache(span)
            for span, call in Trace(so_far).calls():
                attempt.save_call(span.id, call.but(source_id=None))

    def _note_stray(self, span: Span) -> None:
        if span.kind == "model" and span.purpose is None:
            self._outside.call()

    def _read(self, span: Any) -> Span:
        failed = span.status.status_code.name == "ERROR"
        scope = span.instrumentation_scope
        raw = RawSpan(
            trace=f"{span.context.trace_id:032x}",
            id=_id(span),
            parent=_parent_id(span),
            name=span.name,
            start=span.start_time and span.start_time / 1e9,
            end=span.end_time and span.end_time / 1e9,
            error=(span.status.description or "") if failed else None,
            attributes=dict(span.attributes or {}),
            resource={},
            scope=scope and scope.name,
        )
        return self._conventions.read(raw)


def _id(span: Any) -> str:
    return f"{span.context.span_id:016x}"


def _parent_id(span: Any) -> str | None:
    return f"{span.parent.span_id:016x}" if span.parent else None
