"""Made-up spans, and the ways in which exporters write them. `house` costs $1 for each token."""

import base64
import itertools
import json
from datetime import UTC, datetime

from tests.loaders.builders import write

PRICES = {"house": {"input": 1e6, "output": 1e6, "cache_read": 1e6, "cache_write": 1e6}}
_IDS = itertools.count(1)


def span(attributes, *children, name="span", at=(0, 9), error=None, scope="mine"):
    return locals()


def chat(prompt=100, output=10, *children, extra=None, **options):
    """A call in the GenAI convention. With `prompt` None, it has no usage."""
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "house"}
    if prompt is not None:
        attributes |= {"gen_ai.usage.input_tokens": prompt, "gen_ai.usage.output_tokens": output}
    return span(attributes | (extra or {}), *children, **{"name": "chat house"} | options)


def agent(name, *children, **extra):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(attributes | extra, *children)


def task(task_id, *children, at=(0, 9), **labels):
    return span({"task_id": task_id} | labels, *children, at=at)


def flat(*roots, service="crew"):
    """The spans of a trace for each root, children first, as an exporter gets them."""

    def walk(node, trace, parent):
        own = f"{next(_IDS) * 0xFB3F:016x}"
        for child in node["children"]:
            yield from walk(child, trace, own)
        yield node | {"trace": trace, "id": own, "parent": parent, "service": service}

    return [each for root in roots for each in walk(root, f"{next(_IDS):032x}", None)]


def _values(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return [
        {"key": key, "value": {kinds[type(value)]: str(value) if type(value) is int else value}}
        for key, value in attributes.items()
    ]


def otlp(spans, encode=str):
    processes = []
    for each in spans:
        start, end = (str(int((1_800_000_000 + at) * 1e9)) for at in each["at"])
        fields = {"traceId": encode(each["trace"]), "spanId": encode(each["id"])}
        fields |= {"name": each["name"], "startTimeUnixNano": start, "endTimeUnixNano": end}
        fields["attributes"] = _values(each["attributes"])
        if each["parent"]:
            fields["parentSpanId"] = encode(each["parent"])
        if each["error"] is not None:
            fields["status"] = {"code": 2, "message": each["error"]}
        resource = {"attributes": _values({"service.name": each["service"]})}
        groups = [{"scope": {"name": each["scope"]}, "spans": [fields]}]
        processes.append({"resource": resource, "scopeSpans": groups})
    return {"resourceSpans": processes}


def console(each):
    start, end = (datetime.fromtimestamp(1_800_000_000 + at, UTC).isoformat() for at in each["at"])
    return {
        "name": each["name"],
        "context": {"trace_id": "0x" + each["trace"], "span_id": "0x" + each["id"]},
        "parent_id": each["parent"] and "0x" + each["parent"],
        "start_time": start,
        "end_time": end,
        "status": {"status_code": "ERROR", "description": each["error"]} if each["error"] else {},
        "attributes": each["attributes"],
        "resource": {"attributes": {"service.name": each["service"]}},
    }


def lines(spans):
    return "".join(json.dumps(otlp([each])) + "\n" for each in spans)


def _in_base64(text):
    return base64.b64encode(bytes.fromhex(text)).decode()


def _snake_case(spans):
    text = json.dumps(otlp(spans))
    names = "resourceSpans scopeSpans traceId parentSpanId spanId startTimeUnixNano endTimeUnixNano"
    for name in [*names.split(), "stringValue", "intValue"]:
        text = text.replace(name, "".join(f"_{c.lower()}" if c.isupper() else c for c in name))
    return text


def _printed(spans):
    return "".join(f"[step] {{'done': 1}}\n50% {json.dumps(console(s), indent=4)}\n" for s in spans)


def _tempo(spans):
    text = json.dumps(otlp(spans), indent=2).replace('"resourceSpans"', '"batches"')
    text = text.replace('"scopeSpans"', '"instrumentationLibrarySpans"')
    return text.replace('"scope"', '"instrumentationLibrary"')


def _jaeger(spans):
    kinds = {str: "string", int: "int64", float: "float64", bool: "bool"}
    traces = {}
    for each in spans:
        tags = each["attributes"] | {"otel.scope.name": each["scope"]}
        if each["error"] is not None:
            tags |= {"error": True, "otel.status_description": each["error"]}
        start, end = (int((1_800_000_000 + at) * 1e6) for at in each["at"])
        link = {"refType": "CHILD_OF", "traceID": each["trace"], "spanID": each["parent"]}
        trace = traces.setdefault(each["trace"], {"traceID": each["trace"], "spans": []})
        trace["processes"] = {"p1": {"serviceName": each["service"], "tags": []}}
        trace["spans"].append(
            {
                "traceID": each["trace"],
                "spanID": each["id"],
                "operationName": each["name"],
                "references": [link] if each["parent"] else [],
                "startTime": start,
                "duration": end - start,
                "tags": [{"key": k, "type": kinds[type(v)], "value": v} for k, v in tags.items()],
                "processID": "p1",
            }
        )
    return json.dumps({"data": list(traces.values()), "total": 0, "errors": None})


ENCODINGS = {
    "Tempo": _tempo,
    "Jaeger": _jaeger,
    "JSON Lines": lines,
    "one line": lambda spans: json.dumps(otlp(spans)),
    "indented": lambda spans: json.dumps(otlp(spans), indent=2),
    "sorted keys": lambda spans: json.dumps(otlp(spans), indent=2, sort_keys=True),
    "a list of exports": lambda spans: json.dumps([otlp([each]) for each in spans]),
    "base64": lambda spans: json.dumps(otlp(spans, _in_base64)),
    "capitals": lambda spans: json.dumps(otlp(spans, str.upper)),
    "snake case": _snake_case,
    "blank lines": lambda spans: lines(spans).replace("\n", "\r\n\r\n"),
    "console": lambda spans: "\n".join(json.dumps(console(each), indent=4) for each in spans),
    "console lines": lambda spans: "\n".join(json.dumps(console(each)) for each in spans),
    "console list": lambda spans: json.dumps([console(each) for each in spans], indent=1),
    "console among prints": _printed,
}


def write_traces(path, *roots, service="crew"):
    return write(path, lines(flat(*roots, service=service)))
