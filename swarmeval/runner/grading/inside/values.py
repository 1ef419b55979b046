"""Turns the solution's results into text, so that only plain data leaves its process."""

from __future__ import annotations


def show(value: object) -> str:
    """A Python literal for plain data and its subclasses, and `repr` for anything else."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(show, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(show, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, (set, frozenset)):
        return "{" + ", ".join(sorted(map(show, value))) + "}" if value else "set()"
    if isinstance(value, float):
        return float.__repr__(value).replace("inf", "1e999")
    for kind in (bool, int, str, bytes):
        if isinstance(value, kind):
            return kind.__repr__(value)
    return repr(value)


def show_error(error: BaseException) -> str:
    classes = [kind.__name__ for kind in type(error).__mro__[:-1]]
    return f"raises {' '.join(classes)}: {error}"
