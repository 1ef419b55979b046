"""Paths such as `runs/{system}/{task_set_id}.json`, in which each placeholder gives a column."""

import glob
import os
import re

from swarmeval.errors import InputError
from swarmeval.loaders.path_fields import MASK, PathFields
from swarmeval.tables.columns import describes

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
#: The parts of a template that are not plain text. `**/` is any number of folders, as in a glob.
_SPECIAL = re.compile(r"(\{\w+\}|\*\*/|\*|\?)")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}


def is_template(text: str) -> bool:
    """Whether the path has a placeholder."""
    return _PLACEHOLDER.search(text) is not None


def match_template(template: str) -> dict[str, PathFields]:
    """Each path that fits the template, with what the placeholders stand for in it."""
    template = template.replace(os.sep, "/")
    parts = _SPECIAL.split(template)
    pattern = "".join(map(_as_glob, parts))
    shortest, longest = _as_regex(parts, "+?"), _as_regex(parts, "+")
    names = _PLACEHOLDER.findall(template)
    masked_groups = [at for at, name in enumerate(names, 1) if describes(name) in ("task", "try")]

    matches = {}
    for path in sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
        text = path.replace(os.sep, "/")
        one_way, other_way = shortest.fullmatch(text), longest.fullmatch(text)
        if not (one_way and other_way):  # A placeholder that stands twice has two values.
            continue
        if one_way.groupdict() != other_way.groupdict():
            raise InputError(
                f"{path} fits {template} in two ways: {one_way.groupdict()} and "
                f"{other_way.groupdict()}. Write out one of the parts, with a path for each value."
            )
        matches[path] = PathFields(one_way.groupdict(), _masked(one_way, masked_groups))
    return matches


def _masked(match: re.Match[str], groups: list[int]) -> str:
    text = match.string
    for group in reversed(groups):
        text = text[: match.start(group)] + MASK + text[match.end(group) :]
    return text


def _as_glob(part: str) -> str:
    if _PLACEHOLDER.fullmatch(part):
        return "?*"
    return part if part in _WILDCARDS else glob.escape(part)


def _as_regex(parts: list[str], repeat: str) -> re.Pattern[str]:
    pieces = []
    names = set()
    for part in parts:
        placeholder = _PLACEHOLDER.fullmatch(part)
        if not placeholder:
            pieces.append(_WILDCARDS.get(part) or re.escape(part))
        elif not placeholder[1].isidentifier():
            raise InputError(f"{part} in a path must be the name of a column, such as {{system}}.")
        elif placeholder[1] in names:
            pieces.append(f"((?P={placeholder[1]}))")
        else:
            pieces.append(f"(?P<{placeholder[1]}>[^/]{repeat})")
            names.add(placeholder[1])
    return re.compile("".join(pieces))
