"""The messages in some spans, in whichever convention they were recorded."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmeval.loaders.formats.base import Message
from swarmeval.loaders.formats.spans.files import SpanFile

#: OpenInference and older OpenLLMetry give each field of each message an attribute of its own.
_FLATTENED = re.compile(
    r"(?:llm\.(input|output)_messages|gen_ai\.(prompt|completion))\.(\d+)\.(?:message\.)?(.+)"
)
_TEXT_FIELDS = ("content", "text", "name", "arguments")


def messages_of_spans(path: Path, ids: Sequence[str]) -> dict[str, list[list[Message]]]:
    """The messages of each of these spans."""
    wanted, found = set(ids), {}
    for span in SpanFile(path, defaultdict(lambda: True)):
        if span.id in wanted:
            found[span.id] = [_structured(span.attributes) or _flattened(span.attributes)]
            if len(found) == len(wanted):
                break
    return found


def _structured(attributes: Mapping[str, Any]) -> list[Message]:
    """The GenAI convention holds lists of messages as JSON text."""
    messages = []
    if "gen_ai.system_instructions" in attributes:
        instructions = _parsed(attributes["gen_ai.system_instructions"])
        messages.append(Message(None, "system", _text(instructions)))
    for name, role in (("gen_ai.input.messages", "user"), ("gen_ai.output.messages", "assistant")):
        value = _parsed(attributes.get(name, []))
        if not isinstance(value, list):  # An exporter cut it short.
            value = [{"content": str(value)}]
        for each in value:
            text = _text(each.get("parts") or each.get("content") or "")
            messages.append(Message(None, each.get("role") or role, text))
    return messages


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError):
        return value


def _text(parts: Any) -> str:
    if not isinstance(parts, list):
        return str(parts)
    lines = []
    for part in parts:
        if not isinstance(part, dict):
            lines.append(str(part))
        elif part.get("type") == "tool_call":
            lines.append(f"{part.get('name')}({part.get('arguments') or ''})")
        elif part.get("type") in ("blob", "file", "uri", "binary"):
            lines.append(f"[{part['type']}]")
        else:
            names = ("content", "text", "response", "result")
            lines += [str(part[name]) for name in names if name in part]
    return "\n".join(lines)


def _flattened(attributes: Mapping[str, Any]) -> list[Message]:
    fields: dict[tuple[bool, int], dict[str, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        found = _FLATTENED.fullmatch(name)
        if found:
            is_reply = (found[1] or found[2]) in ("output", "completion")
            fields[is_reply, int(found[3])][found[4]] = value
    messages = []
    for (is_reply, _), message in sorted(fields.items()):
        texts = [str(text) for name, text in message.items() if name.endswith(_TEXT_FIELDS)]
        role = message.get("role") or ("assistant" if is_reply else "user")
        messages.append(Message(None, role, "\n".join(dict.fromkeys(texts))))
    return messages
