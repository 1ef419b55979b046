"""See a client library's objects as plain data, without importing the library."""

from collections.abc import Mapping
from enum import Enum
from numbers import Number
from typing import Any, Protocol

from pydantic import BaseModel

from swarmeval.pricing.spellings import FIELD_NAMES

_PLAIN = frozenset({int, float, str, bool})
_MOST_DEPTH = 4


class Fields(Protocol):
    """The fields of a reply, or of a part of one."""

    def get(self, name: str, /) -> Any:
        """The field's value, or None if there is no such field."""


class _Attributes:
    def __init__(self, holder: object) -> None:
        self._holder = holder

    def get(self, name: str, /) -> Any:
        return getattr(self._holder, name, None)


def fields_of(holder: object) -> Fields:
    """The keys of a dict, or the attributes of anything else."""
    if type(holder) is dict:
        return holder
    if holder is None:
        return {}
    if isinstance(holder, BaseModel):  # It is slow to say that it lacks an attribute.
        return _model_fields(holder)
    return holder if isinstance(holder, Mapping) else _Attributes(holder)


def first_of(fields: Fields, names: tuple[str, ...]) -> Any:
    """The value of the first of these fields that has one."""
    for name in names:
        value = fields.get(name)
        if value is not None:
            return value
    return None


def as_data(value: Any, depth: int = 0) -> Any:
    """A usage object as dicts, lists and plain values, without the fields that are None."""
    fields: Mapping[Any, Any]
    if depth > _MOST_DEPTH:
        return None
    if type(value) is dict:
        fields = value
    elif isinstance(value, BaseModel):
        fields = _model_fields(value)
    elif isinstance(value, Enum):
        return value.value
    elif value is None or isinstance(value, str | bytes | Number):
        return value
    elif isinstance(value, list):
        return [as_data(each, depth + 1) for each in value]
    elif isinstance(value, Mapping):
        fields = value
    else:
        fields = _public_attributes(value)

    data = {}
    for name, each in fields.items():
        if type(each) in _PLAIN:
            data[name] = each
        elif each is not None:
            data[name] = as_data(each, depth + 1)
    return data


def _model_fields(model: BaseModel) -> dict[str, Any]:
    extra = model.__pydantic_extra__
    return model.__dict__ | extra if extra else model.__dict__


def _public_attributes(holder: object) -> dict[str, Any]:
    """Its own attributes, and the usual counts, which may be properties or class defaults."""
    attributes = {name: getattr(holder, name, None) for name in (*FIELD_NAMES, "cached_tokens")}
    for name, value in getattr(holder, "__dict__", {}).items():
        if not name.startswith("_"):
            attributes[name] = value
    return attributes
