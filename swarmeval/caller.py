"""Who called us, and an option as they would type it: in Python, in a command or in TOML."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

Caller = Literal["python", "command", "toml"]

#: An environment variable reaches other threads, and the kernel that runs a report.
_VARIABLE = "SWARMEVAL_CALLER"
#: The environment variable that tells a report's kernel which notebook it runs.
RUNNING = "SWARMEVAL_NOTEBOOK"
#: Options whose flag is given once for each item, and so is singular.
_FLAGS = {"columns": "--column", "baselines": "--baseline"}
#: Parameters of a notebook that have no flag. A command sets them with `-p NAME VALUE`.
_WITHOUT_FLAG = ("by", "folders", "known_before", "systems")


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    """Within the block, messages spell options for this caller."""
    previous = os.environ.get(_VARIABLE, "python")
    os.environ[_VARIABLE] = caller
    try:
        yield
    finally:
        os.environ[_VARIABLE] = previous


def in_report() -> bool:
    """Whether this process is the kernel that runs a report's notebook."""
    return RUNNING in os.environ


def option(name: str, value: object = None) -> str:
    """An option for a message, with its value if one is given.

    That is `score_max=10` in Python, `--score-max 10` in a command, and `score_max = 10` in TOML.
    """
    caller = os.environ.get(_VARIABLE)
    if caller == "command":
        return _as_flag(name, value)
    if value is None:
        return name
    if caller == "toml":
        return f"{name} = {_as_toml(value)}"
    return f"{name}={value!r}"


def column_option(theirs: object, ours: str) -> str:
    """The option that reads one of the user's columns under one of our names."""
    return option("columns", {theirs: ours})


def how_to_read(kind: str) -> str:
    """A sentence on how to read files of this kind: attempts, calls, records or runs."""
    if is_python():
        return f"Read it with load_{kind}."
    if kind == "calls":
        return f"Give it to a report with {option('calls')}, beside the results."
    notebook = "comparison" if kind == "attempts" else kind
    return f"Give it a report of its own, with {option('notebook', notebook)}."


def is_python() -> bool:
    """Whether the user writes Python, and not a command or a TOML file."""
    return os.environ.get(_VARIABLE, "python") == "python"


def _as_flag(name: str, value: object) -> str:
    if name in _WITHOUT_FLAG:
        word = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return f"-p {name}" if value is None else f"-p {name} {shlex.quote(word)}"
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None or value is True:
        return flag
    words = [value]
    if isinstance(value, Mapping):
        words = [f"{key}={item}" for key, item in value.items()]
    return " ".join(f"{flag} {shlex.quote(str(word))}" for word in words)


def _as_toml(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = [f"{_as_toml(key)} = {_as_toml(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    return json.dumps(value, ensure_ascii=False)
