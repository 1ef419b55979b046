"""Read the spans of a file one at a time: OTLP JSON, Jaeger's, or the Python SDK's console."""

import base64
import io
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from swarmeval.loaders.files import head
from swarmeval.loaders.formats.spans.jaeger import otlp_export
from swarmeval.loaders.json_stream import Window

#: A longer line is not held whole, and is read span by span.
_LONGEST_LINE = 2**23
_LOOK_AHEAD = 2_000
_OTLP_START = re.compile(
    r'\{\s*"(resourceSpans"|resource_spans"'
    r'|batches":\s*\[\s*\{\s*"(resource|scopeSpans|instrumentationLibrarySpans)")'
)
_JAEGER_START = re.compile(r'\{\s*"data":\s*\[\s*\{\s*"traceID":\s*"\w+",\s*"spans"')
#: Grafana Tempo's exports have the names of an older OTLP.
_OLD_NAMES = {
    "batches": "resourceSpans",
    "instrumentationLibrarySpans": "scopeSpans",
    "instrumentationLibrary": "scope",
}
_CONSOLE_START = re.compile(r'\{\s*"name":\s*"([^"\\]|\\.)*",\s*"context":\s*\{\s*"trace_id"')
_PRINTED = re.compile(r'\{\r?\n {4}"name".*\n {4}"context": \{\r?\n {8}"')
_LIST_START = re.compile(r'\[\s*\{\s*"(name|resourceSpans|resource_spans)"')
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR")
#: The bit of a span's flags which says that its parent is in another process.
_REMOTE_PARENT = 0x200

#: The attributes to keep. Each name maps to a true value, and any other to a false one.
Wanted = Mapping[str, Any]


class RawSpan(NamedTuple):
    """A span in any encoding. Ids are in hex, and times in seconds since 1970."""

    trace: str
    id: str
    parent: str | None
    name: str
    start: float | None
    end: float | None
    #: The message of a span that failed, which may be empty. None if it did not fail.
    error: str | None
    attributes: dict[str, Any]
    #: The attributes of the process that made it.
    resource: Mapping[str, Any]
    #: The name of the instrumentation that made it. The console does not show that.
    scope: str | None = None
    has_remote_parent: bool = False


class _Value(msgspec.Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | str | None = None
    double_value: float | str | None = None
    bool_value: bool | None = None
    array_value: Any = None

    def plain(self) -> Any:
        if self.string_value is not None:
            return self.string_value
        if self.int_value is not None:
            return int(self.int_value)
        if self.double_value is not None:
            return float(self.double_value)
        return self.bool_value if self.array_value is None else self.array_value


class _Attribute(msgspec.Struct, gc=False):
    key: str
    value: _Value = msgspec.field(default_factory=_Value)


class _Status(msgspec.Struct, gc=False):
    code: int | str = 0
    message: str | None = None


class _Span(msgspec.Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int | float | str | None = None
    end_time_unix_nano: int | float | str | None = None
    attributes: list[_Attribute] | None = None
    status: _Status | None = None
    flags: int | float | str | None = None


class _Scope(msgspec.Struct):
    name: str | None = None


class _ScopeSpans(msgspec.Struct):
    scope: _Scope = msgspec.field(default_factory=_Scope)
    spans: list[_Span] = []


class _Resource(msgspec.Struct):
    attributes: list[_Attribute] = []

    def plain(self) -> dict[str, Any]:
        return {each.key: each.value.plain() for each in self.attributes}


class _ResourceSpans(msgspec.Struct, rename="camel"):
    scope_spans: list[_ScopeSpans]
    resource: _Resource = msgspec.field(default_factory=_Resource)


class _Export(msgspec.Struct, rename="camel"):
    resource_spans: list[_ResourceSpans]


_EXPORT = msgspec.json.Decoder(_Export)


def starts_with_spans(text: str) -> bool:
    """Whether the start of a file holds spans. A program's own output may come before them."""
    if _LIST_START.match(text):
        first = text.index("{")
        return bool(_OTLP_START.match(text, first) or _CONSOLE_START.match(text, first))
    starts = (found.start() for found in re.finditer(r"(?m)^\{", text))
    if any(_OTLP_START.match(text, start) for start in starts) or _JAEGER_START.match(text):
        return True
    if _CONSOLE_START.match(text):
        return True
    # A JSON table may hold spans in its cells, but those are indented further, or not at all.
    return any(_PRINTED.match(found[0]) for found in _CONSOLE_START.finditer(text))


class SpanFile:
    """A file of spans. After reading, two fields tell what else it held."""

    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path, self._wanted = path, wanted
        #: The lines that are no part of a span, such as a program's own output.
        self.other_lines = 0
        #: Whether the file ends within a span, as when its writer was killed.
        self.is_cut_short = False

    def __iter__(self) -> Iterator[RawSpan]:
        encoding = json.detect_encoding(head(self._path))
        with self._path.open("rb", buffering=2**20) as file:
            lines = 0
            if encoding == "utf-8":
                for export in _whole_lines(file):
                    lines += 1
                    yield from self._spans_of(export)
            with io.TextIOWrapper(file, encoding, errors="replace") as text:
                try:
                    yield from self._stream(Window(text, self._path))
                except json.JSONDecodeError as error:
                    self.is_cut_short = _is_at_the_end(error) and not text.read(1)
                    if not self.is_cut_short:
                        error.lineno += lines
                        raise

    def _spans_of(self, export: _Export) -> Iterator[RawSpan]:
        for process in export.resource_spans:
            resource = process.resource.plain()
            for group in process.scope_spans:
                for span in group.spans:
                    yield self._from_otlp(span, resource, group.scope.name)

    def _stream(self, text: Window) -> Iterator[RawSpan]:
        """Any series of exports and console spans, or lists of them, in bounded memory."""
        while text.peek():
            start = text.ahead(_LOOK_AHEAD)
            if _LIST_START.match(start):
                for _ in text.items("[", "]"):
                    yield from self._stream_object(text)
            elif _OTLP_START.match(start) or _CONSOLE_START.match(start):
                yield from self._stream_object(text)
            elif _JAEGER_START.match(start):
                for _ in _items_under(text, "data", {}):
                    yield from self._spans_of(msgspec.convert(otlp_export(text.value()), _Export))
            else:
                # A span may begin in the middle of a line, as after a progress bar.
                line = start.partition("\n")[0][: _LOOK_AHEAD // 2]
                found = _CONSOLE_START.search(start) or _OTLP_START.search(start)
                text.skip(min(found.start(), len(line)) if found else len(line))
                self.other_lines += 1

    def _stream_object(self, text: Window) -> Iterator[RawSpan]:
        if not _OTLP_START.match(text.ahead(200)):
            yield self._from_console(text.value())
            return
        for _ in _items_under(text, "resourceSpans", {}):
            process: dict[str, Any] = {}
            resource: dict[str, Any] = {}
            for _ in _items_under(text, "scopeSpans", process):
                resource.update(_resource_of(process))
                group: dict[str, Any] = {}
                for _ in _items_under(text, "spans", group):
                    scope = (group.get("scope") or {}).get("name")
                    yield self._from_otlp(_convert(text.value(), _Span), resource, scope)
            resource.update(_resource_of(process))  # It may come after the spans.

    def _from_otlp(self, span: _Span, resource: Mapping[str, Any], scope: str | None) -> RawSpan:
        wanted, status = self._wanted, span.status
        return RawSpan(
            as_hex(span.trace_id),
            as_hex(span.span_id),
            as_hex(span.parent_span_id) if span.parent_span_id else None,
            span.name or "",
            int(span.start_time_unix_nano or 0) / 1e9 or None,
            int(span.end_time_unix_nano or 0) / 1e9 or None,
            (status.message or "") if status and status.code in _ERROR_CODES else None,
            {each.key: each.value.plain() for each in span.attributes or () if wanted[each.key]},
            resource,
            scope,
            bool(int(span.flags or 0) & _REMOTE_PARENT),
        )

    def _from_console(self, span: Mapping[str, Any]) -> RawSpan:
        status, attributes = span.get("status") or {}, span.get("attributes") or {}
        resource = span.get("resource") or {}
        failed = status.get("status_code") in _ERROR_CODES
        return RawSpan(
            as_hex(span["context"]["trace_id"]),
            as_hex(span["context"]["span_id"]),
            as_hex(span["parent_id"]) if span.get("parent_id") else None,
            span["name"],
            _seconds(span.get("start_time")),
            _seconds(span.get("end_time")),
            (status.get("description") or "") if failed else None,
            {key: value for key, value in attributes.items() if self._wanted[key]},
            resource.get("attributes", resource),
        )


def _whole_lines(file: BinaryIO) -> Iterator[_Export]:
    """The first lines that are each one export. The file is left at the start of the next line."""
    while True:
        position = file.tell()
        try:
            export = _EXPORT.decode(file.readline(_LONGEST_LINE))
        except (msgspec.DecodeError, UnicodeDecodeError):
            file.seek(position)
            return
        yield export


def _items_under(text: Window, name: str, others: dict[str, Any]) -> Iterator[None]:
    """Stop before each item of one list in an object. Its other fields go to `others`."""
    for _ in text.items("{", "}"):
        key = _camel_case(text.value())
        key = _OLD_NAMES.get(key, key)
        text.take(":")
        if key == name:
            yield from text.items("[", "]")
        else:
            others[key] = text.value()


def _resource_of(process: Mapping[str, Any]) -> dict[str, Any]:
    resource: _Resource = _convert(process.get("resource") or {}, _Resource)
    return resource.plain()


def _convert(fields: dict[str, Any], kind: Any) -> Any:
    """Protobuf's own names, such as `span_id`, are as valid as OTLP's `spanId`."""
    return msgspec.convert(fields if "spanId" in fields else _camel_keys(fields), kind)


def _camel_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_camel_keys(each) for each in value]
    if isinstance(value, dict):
        return {_camel_case(key): _camel_keys(each) for key, each in value.items()}
    return value


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def as_hex(span_or_trace: str) -> str:
    """OTLP has ids in hex, protobuf's own JSON in base64, and the console in hex after `0x`."""
    if span_or_trace.endswith("="):
        return base64.urlsafe_b64decode(span_or_trace).hex()
    return span_or_trace.lower().removeprefix("0x")


def _seconds(timestamp: str | None) -> float | None:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else None


def _is_at_the_end(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or len(error.doc[error.pos :].strip()) < 8
