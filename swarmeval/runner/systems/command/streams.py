"""A whole reply as a stream of server-sent events, in the form that each API's clients expect."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]
#: An event's data. Its `type`, if it has one, is also its name.
Event = Json | str


def as_event_stream(events: Iterable[Event]) -> str:
    lines = []
    for event in events:
        if isinstance(event, str):
            lines.append(f"data: {event}\n\n")
            continue
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {json.dumps(event)}\n\n")
    return "".join(lines)


def chat_completion_events(reply: Json) -> Iterator[Event]:
    """The content in one chunk, and then the reason for stopping and the usage in another."""
    contents: list[Json] = []
    ends: list[Json] = []
    for choice in reply["choices"]:
        delta = choice["message"]
        for index, call in enumerate(delta.get("tool_calls") or []):
            call["index"] = index
        start = {"index": choice["index"], "delta": delta, "finish_reason": None}
        contents.append(start | {"logprobs": choice["logprobs"]})
        ends.append(start | {"delta": {}, "finish_reason": choice["finish_reason"]})
    chunk = reply | {"object": "chat.completion.chunk"}
    yield chunk | {"choices": contents, "usage": None}
    yield chunk | {"choices": ends}
    yield "[DONE]"


def response_events(reply: Json) -> Iterator[Event]:
    begun: Json = reply | {"status": "in_progress", "output": [], "usage": None}
    events: list[Json] = [
        {"type": "response.created", "response": begun},
        {"type": "response.in_progress", "response": begun},
    ]
    for index, item in enumerate(reply["output"]):
        for event in _item_events(item):
            events.append(event | {"output_index": index, "item_id": item.get("id")})
    events.append({"type": f"response.{reply['status']}", "response": reply})
    for number, event in enumerate(events):
        yield event | {"sequence_number": number}


def _item_events(item: Json) -> Iterator[Json]:
    """One item of a response's output: it starts empty, is filled, and is done."""
    added = {"type": "response.output_item.added"}
    if item["type"] == "message":
        yield added | {"item": item | {"content": []}}
        for index, part in enumerate(item["content"]):
            for event in _part_events(part):
                yield event | {"content_index": index}
    elif item["type"] == "function_call":
        name, text = item["name"], item["arguments"]
        yield added | {"item": item | {"arguments": ""}}
        yield {"type": "response.function_call_arguments.delta", "delta": text}
        yield {
            "type": "response.function_call_arguments.done",
            "name": name,
            "arguments": text,
        }
    else:
        yield added | {"item": item}
    yield {"type": "response.output_item.done", "item": item}


def _part_events(part: Json) -> Iterator[Json]:
    kind = part["type"]
    field = "refusal" if kind == "refusal" else "text"
    yield {"type": "response.content_part.added", "part": part | {field: ""}}
    yield {"type": f"response.{kind}.delta", "delta": part[field], "logprobs": []}
    yield {"type": f"response.{kind}.done", field: part[field], "logprobs": []}
    yield {"type": "response.content_part.done", "part": part}


def message_events(reply: Json) -> Iterator[Event]:
    usage = reply["usage"]
    nothing_yet: Json = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    begun = reply | nothing_yet
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(reply["content"]):
        empty, deltas = _split_block(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": reply["stop_reason"], "stop_sequence": reply.get("stop_sequence")}
    yield {"type": "message_delta", "delta": end, "usage": usage}
    yield {"type": "message_stop"}


def _split_block(block: Json) -> tuple[Json, list[Json]]:
    """A block of an Anthropic message as it starts, and the deltas that fill it."""
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return block | {"input": {}}, [delta]
    fields = [field for field in ("text", "thinking", "signature") if field in block]
    deltas = [{"type": f"{field}_delta", field: block[field]} for field in fields]
    return block | dict.fromkeys(fields, ""), deltas
