"""Parse JSON and JSON Lines, and reach into nested values."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from swarmeval.loaders.files import read_utf8

#: Half of a surrogate pair, which no table can hold. The first group is what must stay.
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class Parsed(NamedTuple):
    """The content of a JSON or JSON Lines file."""

    #: The file's one value. For JSON Lines, a list with the value of each line.
    value: Any
    #: For JSON Lines, the line number of each value.
    lines: list[int] | None = None


def read_values(path: Path, start: bytes = b"") -> Parsed:
    """Parse a JSON or JSON Lines file. `start` is its first bytes, if they were read already."""
    data = read_utf8(path, start)
    # msgspec is several times as fast, but json reads NaN, and says on which line a fault is.
    with suppress(msgspec.DecodeError):
        return Parsed(msgspec.json.decode(data))
    with suppress(msgspec.DecodeError):
        values = msgspec.json.Decoder().decode_lines(data)
        numbers = [number for number, line in enumerate(data.splitlines(), 1) if line.strip()]
        if len(values) == len(numbers):
            return Parsed(values, numbers)
    text = _ESCAPE.sub(lambda found: found[1] or "?", data.decode())
    try:
        return Parsed(json.loads(text))
    except json.JSONDecodeError as error:
        first_line_is_whole = error.msg == "Extra data" and "\n" not in text[: error.pos].strip()
        if not first_line_is_whole:
            raise
    return _parse_lines(text)


def _parse_lines(text: str) -> Parsed:
    values, numbers = [], []
    decode = json.JSONDecoder().decode
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            values.append(decode(line))
        except json.JSONDecodeError as error:
            error.lineno = number
            raise
        numbers.append(number)
    return Parsed(values, numbers)


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None if any is absent."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
