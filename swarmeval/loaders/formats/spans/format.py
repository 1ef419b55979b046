"""OpenTelemetry spans as a format. `merge.traces` joins them, since a trace may span files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from swarmeval.loaders.files import head_text
from swarmeval.loaders.formats.base import File, Format, Message, Reading
from swarmeval.loaders.formats.spans.files import starts_with_spans

if TYPE_CHECKING:
    from swarmeval.loaders.source import Options

_MARKS = ("resourceSpans", "resource_spans", "trace_id", "traceID", "batches")


def _recognise(file: File) -> bool:
    if file.container == "json":
        has_marks = not file.keys.isdisjoint(_MARKS)
    else:  # A program's output may have other lines before its first span.
        has_marks = file.container == "text" and _has_marks(file.start)
    return has_marks and starts_with_spans(head_text(file.start))


def _has_marks(start: bytes) -> bool:
    start = start.replace(b"\0", b"")
    return b"{" in start and any(f'"{mark}"'.encode() in start for mark in _MARKS)


def _read(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.spans.source import read_spans

    return read_spans(file.path, options)


def _messages(file: File, ids: Sequence[str]) -> dict[str, list[list[Message]]]:
    from swarmeval.loaders.formats.spans.messages import messages_of_spans

    return messages_of_spans(file.path, ids)


FORMAT = Format("OpenTelemetry", _recognise, _read, messages=_messages)
