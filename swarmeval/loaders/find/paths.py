"""The files and folders that the user's paths, globs, templates and NAME=PATH stand for."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from swarmeval.errors import InputError
from swarmeval.loaders.find.templates import is_template, match_template
from swarmeval.loaders.path_fields import PathFields


class Root(NamedTuple):
    """One file, folder or DataFrame that the user asked for."""

    #: A path as text, or a DataFrame.
    content: Any
    #: The name that the user gave to its system.
    name: str | None
    #: Whether it is one of several matches of a glob.
    by_glob: bool = False
    #: What a template tells of it. Its `{system}` is in `name`.
    fields: PathFields | None = None


def roots(paths: Any) -> Iterator[tuple[str | None, Any]]:
    """Each file, folder and DataFrame, after the name that the user gave it. Paths are text."""
    return ((root.name, root.content) for root in find_roots(paths))


def find_roots(paths: Any, name: str | None = None) -> Iterator[Root]:
    """Unpack lists and dicts of paths, to any depth, and expand each glob."""
    if isinstance(paths, str | os.PathLike):
        name, matches = _matches(os.fspath(paths), name)
        for match, fields in matches.items():
            names = [name, fields.columns.pop("system", None) if fields else None]
            yield Root(match, ": ".join(filter(None, names)) or None, len(matches) > 1, fields)
    elif hasattr(paths, "columns"):
        yield Root(paths, name)
    elif isinstance(paths, Mapping):
        for key, value in paths.items():
            yield from find_roots(value, str(key).strip() or None)
    elif hasattr(paths, "__iter__") and not isinstance(paths, bytes):
        for path in paths:
            yield from find_roots(path, name)
    else:
        raise InputError(f"Expected a path or a DataFrame, not {paths!r:.80}.")


def _matches(text: str, name: str | None) -> tuple[str | None, Mapping[str, PathFields | None]]:
    """The system's name, and each path with what a template tells of it.

    A path that exists is taken as it is. Otherwise it is a template or a glob, or else NAME=PATH.
    """
    readings = [(name, text)]
    if name is None:
        for sign in re.finditer("=", text):
            readings.append((text[: sign.start()].strip(), text[sign.end() :]))
    for label, pattern in readings:
        pattern = os.path.expanduser(pattern)  # noqa: PTH111  (it keeps an empty path empty)
        if os.path.exists(pattern):  # noqa: PTH110  (it never raises)
            return label or None, {pattern: None}
        matches: Mapping[str, PathFields | None]
        if is_template(pattern):
            matches = match_template(pattern)
        else:
            matches = dict.fromkeys(sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
        if matches:
            return label or None, matches
    searched = "" if os.path.isabs(pattern) else f" in {os.getcwd()}"  # noqa: PTH109, PTH117
    raise InputError(f"{text or repr(text)}: no such file or folder{searched}.")
