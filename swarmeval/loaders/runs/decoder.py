"""Validate a run's JSON at the speed of reading it.

The msgspec types here are derived from `RunMetrics`, so each field is still declared once. They
only ever say yes: whatever they refuse goes to pydantic, which has the last word and gives the
reason.
"""

import json
import re
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, TypedDict, Union, get_args, get_origin

import msgspec
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from swarmeval.contracts.metrics import RunMetrics
from swarmeval.errors import InputError
from swarmeval.text import listing

#: An instance of the derived type. It has the attributes of a `RunMetrics`.
Run = Any

_LIMITS = ("ge", "le", "min_length")
#: Python writes an unknown number as NaN. The first group is a string, which must stay.
_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|NaN')


@cache
def struct(model: type[BaseModel]) -> Any:
    """The msgspec twin of a pydantic model."""
    fields = [
        (name, _mirror(Annotated[field.annotation, field]), _field(field))
        for name, field in model.model_fields.items()
    ]
    return msgspec.defstruct(model.__name__, fields, kw_only=True, gc=False)


def _field(field: FieldInfo) -> Any:
    default = msgspec.NODEFAULT if field.is_required() else field.default
    return msgspec.field(default=default, name=field.alias)


def _mirror(annotation: Any, in_cell: bool = False) -> Any:
    """The same type for msgspec. A model inside a dict becomes a dict, as it ends up in a cell."""
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        rules = [rule for note in args[1:] for rule in getattr(note, "metadata", [note])]
        limits = {key: getattr(r, key) for r in rules for key in _LIMITS if hasattr(r, key)}
        inner = _mirror(args[0], in_cell)
        return Annotated[inner, msgspec.Meta(**limits)] if limits else inner
    if origin in (Union, UnionType):
        return reduce(or_, (_mirror(arg, in_cell) for arg in args))
    if origin is dict:
        return origin[args[0], _mirror(args[1], in_cell=True)]
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return annotation
    if not in_cell:
        return struct(annotation)
    fields = {field.name: field.type for field in msgspec.structs.fields(struct(annotation))}
    return TypedDict(annotation.__name__, fields, total=False)  # type: ignore[operator]


decode_fast = msgspec.json.Decoder(struct(RunMetrics)).decode
REFUSALS = (msgspec.DecodeError, UnicodeError, RecursionError)


def decode(data: bytes) -> Run:
    """The run that `data` holds, or an `InputError` that says why it holds none."""
    try:
        return decode_fast(data)
    except REFUSALS:
        pass
    try:
        model = RunMetrics.model_validate_json(nan_as_null(as_utf8(data)))
    except ValidationError as error:
        raise InputError(_reason(error, data)) from None
    return msgspec.convert(model.model_dump(exclude_unset=True), struct(RunMetrics))


def as_utf8(data: bytes) -> bytes:
    """JSON in UTF-8 with no byte order mark, from any of JSON's encodings."""
    encoding = json.detect_encoding(data)
    try:
        return data if encoding == "utf-8" else data.decode(encoding).encode()
    except UnicodeError:
        raise InputError(f"is half-written, or is not {encoding.upper()} text") from None


def nan_as_null(data: bytes) -> bytes:
    """JSON in which each NaN is null."""
    return _NAN.sub(lambda found: found[1] or b"null", data) if b"NaN" in data else data


def _reason(error: ValidationError, data: bytes) -> str:
    faults = error.errors()
    first = faults[0]
    if not data.strip():
        return "is empty"
    if first["type"] == "json_invalid":
        cause = first["ctx"]["error"]
        cause = cause if b"\n" in data else cause.replace("line 1 column", "column")
        return "is half-written" if cause.startswith("EOF") else f"is not valid JSON: {cause}"
    if first["loc"] == ("schema",) and first["type"] != "missing":
        return f"has schema {first['input']!r:.40}, and only the number 1 can be read"
    if first["loc"] in ((), ("schema",)):
        return "is not a run: it has no schema field"
    return "is invalid: " + listing(map(field_fault, faults), most=3)


def field_fault(fault: Any) -> str:
    """One of pydantic's errors, as the field, its value and the rule that it breaks."""
    field = f"{'.'.join(map(str, fault['loc'])):.80}"
    if fault["type"] == "missing":
        return f"{field} is missing"
    return f"{field} is {fault['input']!r:.40} ({fault['msg'].removeprefix('Input ')})"
