"""Turns the solution's results into text, so that only plain data leaves its process.

Run as a script, it is the process in which `isolation` calls the solution's functions.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module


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


def serve() -> None:
    """Answer each line of input, a literal (module, function, args, kwargs), with one line."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.path.insert(0, "")
    for line in requests:
        # The tests' own line. Importing ast, for literal_eval, would double this process's start.
        module, name, args, kwargs = eval(line, {})
        try:
            reply = show(getattr(import_module(module), name)(*args, **kwargs))
        except Exception as error:
            reply = show_error(error)
        print(reply.replace("\n", " "), file=replies, flush=True)


if __name__ == "__main__":
    serve()
