"""Tell an Inspect log from other files."""

import re
from pathlib import Path
from zipfile import ZipFile

from swarmeval.loaders.files import head_text
from swarmeval.loaders.formats.base import File
from swarmeval.loaders.json_values import dig

#: The members of an `.eval` file that hold its header. A killed run has only the second.
HEADERS = ("header.json", "_journal/start.json")
_LOG_START = re.compile(r'\{[^{\[]*"eval"\s*:\s*\{')


def recognise(file: File) -> bool:
    """Whether the file is an `.eval` or `.json` log."""
    if file.container == "zip":
        # A log is known by its name, so that a damaged one stops the load.
        return file.path.suffix == ".eval" or _has_header(file.path)
    if "eval" not in file.keys and file.keys.isdisjoint({"epoch", "plan", "samples"}):
        return False
    if starts_as_log(file) and {"task", "model"} <= file.keys:
        return True
    return all(dig(file.json, "eval", key) is not None for key in ("task", "model"))


def starts_as_log(file: File) -> bool:
    """Whether a JSON file has its keys in Inspect's order, so that it can be read as a stream."""
    return _LOG_START.match(head_text(file.start[:4096])) is not None


def _has_header(path: Path) -> bool:
    with ZipFile(path) as archive:
        return not set(HEADERS).isdisjoint(archive.namelist())
