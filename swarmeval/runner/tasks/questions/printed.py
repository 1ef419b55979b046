"""Finds the reply in what a program prints, which is often a framework's object or a drawn box."""

import ast
import json
import re
import warnings
from contextlib import suppress

#: The first line of a printed object: `{`, `[`, `Result(`, or pydantic's `name=value`.
_OBJECT_START = re.compile(r"[\[{]|[\w.]+[(=]")
#: Its later lines are indented, or close it.
_OBJECT_GOES_ON = re.compile(r"[\s)\]}]")
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
#: A field with a string or a number. Other strings match too, so that their text is passed over.
_FIELD = re.compile(
    r"""(?:['"](?P<key>\w+)['"]: ?|\b(?P<name>\w++)=)"""
    rf"(?P<value>{_STRING}|-?\d++(?:\.\d++)?(?:e[-+]\d+)?|[Tt]rue|[Ff]alse)"
    rf"""(?=,[\s'"]|\s*[)\]}}]| \w+=|$)|{_STRING}"""
)
_ANSWER_FIELDS = ("answer", "final_answer")
_REPLY_FIELDS = ("content", "text", "output", "final_output", "result", "response", "raw")
_BOX_EDGE = re.compile(r"^ *[─-╿]+ ?|(?<![─-╿])[─-╿]++ *$", re.MULTILINE)
#: Only the end of a longer output is searched.
_MOST_CHARACTERS = 200_000


def reply_in_output(printed: str) -> str:
    """The output without drawn boxes. An object at its end gives way to the reply that it holds."""
    text = _BOX_EDGE.sub("", printed[-_MOST_CHARACTERS:])
    lines = text.rstrip().split("\n")
    start = len(lines) - 1
    while start > 0 and _OBJECT_GOES_ON.match(lines[start]):
        start -= 1
    if not _OBJECT_START.match(lines[start]):
        return text
    reply = _reply_in_object("\n".join(lines[start:]))
    if reply is None:
        return text
    return "\n".join([*lines[:start], reply])


def _reply_in_object(text: str) -> str | None:
    """The last field that is named as an answer, or else the last that is named as a reply."""
    answer = reply = None
    for field in _FIELD.finditer(text):
        name = (field["key"] or field["name"] or "").lower()
        if name in _ANSWER_FIELDS:
            answer = _value(field["value"]) or answer
        elif name in _REPLY_FIELDS:
            reply = _value(field["value"]) or reply
    if answer and "\n" not in answer:
        return f"ANSWER: {answer}"
    return answer or reply


def _value(literal: str) -> str:
    """The text of a JSON or Python string. A number stays as it is written."""
    if literal.startswith(("'", '"')):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                return str(parse(literal)).encode(errors="replace").decode().strip()
    return literal
