"""Recognise a file's format, and tell which loader fits it. This does not import pandas."""

from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.search import Input, search
from swarmeval.loaders.formats.base import File, Format, Kind, open_file
from swarmeval.loaders.formats.registry import FORMATS
from swarmeval.tables.columns import table_kind


def recognise(item: Input) -> tuple[File, Format]:
    """A file or claimed folder, and its format. The last format in the registry takes any file."""
    is_named = item.name is not None
    if item.format:
        return File(item.content, item.path_fields, is_named), item.format
    file = open_file(item.content, item.path_fields, is_named)
    for each in FORMATS:
        if each.recognise(file):
            break
    return file, each


def detect_kind(paths: Any) -> Kind:
    """Which loader fits these files. Attempts come first: records and runs are made from them."""
    kinds = set()
    names_of_runs = set()  # A folder may hold thousands of runs, in files of one name.
    for item in search(paths):
        name = item.content.name if item.found else None
        if name in names_of_runs:
            continue
        kind = None if item.left_out else _kind_of(item)
        if kind == "attempts":
            return "attempts"
        if kind == "runs" and name:
            names_of_runs.add(name)
        kinds.add(kind)
    if not kinds:
        raise InputError(f"Found no result files in {paths}.")
    if "records" in kinds:
        return "records"
    if "runs" in kinds:
        return "runs"
    return "attempts"  # Its loader says what is wrong with files that fit no kind.


def _kind_of(item: Input) -> str | None:
    if not isinstance(item.content, Path):
        return table_kind(item.content.columns)
    try:
        with reading(item.content):
            file, file_format = recognise(item)
            return file_format.holds(file)
    except InputError:  # The loader decides whether a damaged file stops it.
        return None
