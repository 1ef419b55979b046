"""Reads the value of an Inspect score. Inspect's own reader takes what it does not know as 0."""

from collections.abc import Mapping

from swarmeval.text import listing

_WORDS = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "true": 1, "no": 0, "false": 0}


def as_number(value: object, key: str | None) -> float:
    """The score from 0 to 1. Any other raises `ValueError`, which makes the attempt an error."""
    if isinstance(value, Mapping):
        if key not in value:
            raise ValueError(f"The score has parts. Set score_key to one of: {listing(value)}.")
        value = value[key]
    if isinstance(value, str):
        value = _WORDS.get(value.lower(), value)
    if not isinstance(value, str | int | float) or not 0 <= float(value) <= 1:
        raise ValueError(f"The task's scorer gave {value!r}, which is no score from 0 to 1.")
    return float(value)
