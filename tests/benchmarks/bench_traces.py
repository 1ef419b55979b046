"""Loading simulated OpenTelemetry spans. The two cases differ only in the length of the prompts."""

import json

import pandas as pd
from harness import case

import swarmeval as se

AGENTS = ("planner", "solver", "checker")


def span(trace, number, parent, name, attributes):
    start = 1_800_000_000 * 10**9 + trace * 10**10 + number * 10**8
    values = []
    for key, value in attributes.items():
        kind = "intValue" if isinstance(value, int) else "stringValue"
        values.append({"key": key, "value": {kind: str(value)}})
    return {
        "traceId": f"{trace + 1:032x}",
        "spanId": f"{trace * 16 + number + 1:016x}",
        "parentSpanId": "" if parent is None else f"{trace * 16 + parent + 1:016x}",
        "name": name,
        "kind": 1,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 10**8),
        "attributes": values,
        "status": {"code": 1},
    }


def spans_of_attempt(trace, letters):
    """Ten spans: the attempt, and three agents that each make two calls."""
    for position, agent in enumerate(AGENTS):
        first = 1 + 3 * position
        for number in (first + 1, first + 2):
            text = f"Task {trace}, step {number}. " + "word " * (letters // 5)
            attributes = {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": "openai",
                "gen_ai.request.model": "gpt-4.1",
                "gen_ai.response.model": "gpt-4.1-2025-04-14",
                "gen_ai.response.id": f"reply-{trace}-{number}",
                "server.address": "localhost",
                "gen_ai.input.messages": json.dumps([{"role": "user", "content": text}]),
                "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": "42"}]),
                "gen_ai.usage.input_tokens": 900 + trace % 1_000,
                "gen_ai.usage.output_tokens": 50 + number,
                "gen_ai.usage.cache_read.input_tokens": 128,
            }
            yield span(trace, number, first, "chat gpt-4.1", attributes)
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
        yield span(trace, first, 0, f"invoke_agent {agent}", attributes)
    yield span(trace, 0, None, "attempt", {"task_id": f"task-{trace}"})


def write_spans(path, n_spans, letters):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "swarm"}}]}
    with path.open("w") as file:
        for first in range(0, n_spans // 10, 20):
            traces = range(first, first + 20)
            spans = [each for trace in traces for each in spans_of_attempt(trace, letters)]
            export = {"resource": resource, "scopeSpans": [{"spans": spans}]}
            file.write(json.dumps({"resourceSpans": [export]}) + "\n")


def sides(folder, letters):
    write_spans(path := folder / "spans.jsonl", 200_000, letters)

    def ours():
        assert len(se.load_calls(path)) == 120_000

    def theirs():
        with path.open() as file:
            exports = [json.loads(line) for line in file]
        assert len(pd.json_normalize(exports, ["resourceSpans", "scopeSpans", "spans"])) == 200_000

    return ours, theirs


@case("load_calls, 200,000 spans", beside="`json.loads`, `json_normalize`", target=2, rounds=1)
def _(folder):
    return sides(folder, 400)


@case("The same, with prompts 10 times as long", beside="The same", target=2, rounds=1)
def _(folder):
    return sides(folder, 4_000)
