"""The messages of the requests in an Inspect sample."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from swarmeval.contracts.calls import hash_of
from swarmeval.loaders.formats.base import Message
from swarmeval.loaders.formats.inspect.transcript import events_of, model_events
from swarmeval.loaders.json_values import dig

#: A long text is stored once, under this prefix and the hash of its content.
_ATTACHMENT = "attachment://"

Json = Mapping[str, Any]


def request_hashes(sample: Json) -> Iterator[str | None]:
    """A hash for each model event. It leaves out the ids that Inspect gives to messages."""
    hashes: dict[int, str] = {}
    for _, sent in _requests(sample):
        for message in sent:
            if id(message) not in hashes:
                calls = [(call.get("function"), call.get("arguments")) for call in _calls(message)]
                content = json.dumps([message.get("role"), message.get("content"), calls])
                hashes[id(message)] = hash_of(content.encode())
        yield hash_of("".join(hashes[id(message)] for message in sent).encode()) if sent else None


def conversations(sample: Json) -> list[list[Message]]:
    """For each of the system's own calls, the messages that it sent and then the reply."""
    attachments = sample.get("attachments") or dig(sample, "transcript", "content") or {}
    found = []
    for request, (event, sent) in zip(
        model_events(events_of(sample)), _requests(sample), strict=True
    ):
        if request.purpose != "system":
            continue
        replies = [choice["message"] for choice in dig(event, "output", "choices") or ()]
        messages = [*sent, *replies[:1]]
        found.append([Message(request.agent, m["role"], _text(m, attachments)) for m in messages])
    return found


def _requests(sample: Json) -> Iterator[tuple[Json, list[Json]]]:
    """Each model event and its messages. Newer logs keep each message once, in a pool."""
    pool = dig(sample, "events_data", "messages") or []
    for each in events_of(sample):
        event: Json = each
        if event["event"] == "model":
            pooled = [pool[start:end] for start, end in event.get("input_refs") or ()]
            yield (
                event,
                [message for part in pooled for message in part] or event.get("input") or [],
            )


def _calls(message: Json) -> list[Json]:
    return message.get("tool_calls") or []


def _text(message: Json, attachments: Json) -> str:
    def whole(text: Any) -> Any:
        if isinstance(text, str) and text.startswith(_ATTACHMENT):
            return attachments.get(text.removeprefix(_ATTACHMENT), "")
        return text

    content = message.get("content") or ""
    if isinstance(content, str):
        lines = [whole(content)]
    else:
        lines = [whole(part.get("text", f"[{part.get('type')}]")) for part in content]
    for call in _calls(message):
        arguments = {name: whole(value) for name, value in (call.get("arguments") or {}).items()}
        lines.append(f"{call.get('function')}({json.dumps(arguments, ensure_ascii=False)})")
    return "\n".join(filter(None, lines))
