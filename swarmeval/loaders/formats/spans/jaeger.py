"""Jaeger's own JSON, as its pages download it, turned into the spans of OTLP."""

from collections.abc import Mapping
from typing import Any

#: Jaeger's types of tag, and OTLP's names for them. Any other is text.
_VALUES = {"int64": "intValue", "float64": "doubleValue", "bool": "boolValue"}


def otlp_export(trace: Mapping[str, Any]) -> dict[str, Any]:
    """One of the traces in the file's `data`, as an OTLP export."""
    resources = {}
    for name, process in trace["processes"].items():
        service = {"key": "service.name", "value": process["serviceName"]}
        resources[name] = {"attributes": _attributes([service, *(process.get("tags") or ())])}
    return {
        "resourceSpans": [
            {"resource": resources[span["processID"]], "scopeSpans": [_scope_spans(span)]}
            for span in trace["spans"]
        ]
    }


def _scope_spans(span: Mapping[str, Any]) -> dict[str, Any]:
    tags = span.get("tags") or ()
    facts = {tag["key"]: tag["value"] for tag in tags}
    parents = [
        link["spanID"]
        for link in span.get("references") or ()
        if link["refType"] == "CHILD_OF" and link["traceID"] == span["traceID"]
    ]
    fields = {
        "traceId": span["traceID"].zfill(32),  # Jaeger drops a first half that is all zeros.
        "spanId": span["spanID"],
        "parentSpanId": parents[0] if parents else None,
        "name": span["operationName"],
        "startTimeUnixNano": 1000 * span["startTime"],
        "endTimeUnixNano": 1000 * (span["startTime"] + span["duration"]),
        "attributes": _attributes(tags),
    }
    if facts.get("error") is True or facts.get("otel.status_code") == "ERROR":
        fields["status"] = {"code": 2, "message": facts.get("otel.status_description")}
    scope = facts.get("otel.scope.name") or facts.get("otel.library.name")
    return {"scope": {"name": scope}, "spans": [fields]}


def _attributes(tags: Any) -> list[dict[str, Any]]:
    return [
        {"key": tag["key"], "value": {_VALUES.get(tag.get("type"), "stringValue"): tag["value"]}}
        for tag in tags
    ]
