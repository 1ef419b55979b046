"""A study's table of attempts, where a system was edited after they were made.

A study keeps a hash of each file of a user's own system, and of each setting in the study file that
makes a system what it is. If one now differs, that system's rows get the column `edited_since`, so
that old results cannot pass as those of the present code.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from swarmeval.contracts.attempts import EDITED_SINCE
from swarmeval.errors import InputError, newer_format
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.formats.recorder.folder import ATTEMPTS
from swarmeval.text import listing

if TYPE_CHECKING:
    from swarmeval.loaders.source import Options

OWN_FILES = "own_files.json"
_FORMAT = 1
#: Settings that say where something runs, and not what it is.
_PLACES = ("base_url", "venv")


class _Record(msgspec.Struct):
    format: int
    #: For each system, the hash of each file, by its path from the study's folder.
    own_files: dict[str, dict[str, str]] = {}
    #: The study file's path from the study's folder.
    study_file: str = ""
    #: For each system, the hash of each of its settings, by a name such as `own.crew`.
    settings: dict[str, dict[str, str]] = {}


def file_hash(path: Path) -> str | None:
    """A short hash of a file's content, or None if it cannot be read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


def setting_hash(study: Mapping[str, Any], name: str) -> str:
    """A short hash of a setting, such as `limits` or `models.gpt-4.1`, in a study file's TOML."""
    key, _, inner_key = name.partition(".")
    value = study.get(key)
    if inner_key and isinstance(value, dict):
        value = value.get(inner_key)
    if isinstance(value, dict):
        value = {each: value[each] for each in value if each not in _PLACES}
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def edited_files(folder: Path) -> dict[str, str]:
    """For each system of the study in `folder` that was edited since, what was edited.

    A missing file shows nothing, since results are often read far from the code that made them.
    """
    record = _read_record(folder / OWN_FILES)
    edits = _edited_settings(folder / record.study_file, record.settings)
    for system, hashes in record.own_files.items():
        for path, before in hashes.items():
            if file_hash(folder / path) not in (before, None):
                edits.setdefault(system, []).append(Path(path).name)
    return {system: listing(sorted(names)) for system, names in edits.items()}


def _edited_settings(file: Path, settings: dict[str, dict[str, str]]) -> dict[str, list[str]]:
    """For each system, those of its settings that the study file now gives another value."""
    if not file.is_file():
        return {}
    from swarmeval.settings import read_toml

    try:
        study = read_toml(file)
    except InputError:  # It could be read when the study ran.
        return {system: [file.name] for system in settings}
    edits: dict[str, list[str]] = {}
    for system, hashes in settings.items():
        for name, before in hashes.items():
            if setting_hash(study, name) != before:
                edits.setdefault(system, []).append(f"{name} in {file.name}")
    return edits


def edited_note(folder: Path, system: str, files: str) -> str:
    """The note on a system that was edited after its attempts."""
    return f"The results of {system} in {folder} are from before an edit of {files}."


def _read_record(path: Path) -> _Record:
    if not path.is_file():
        return _Record(_FORMAT)
    try:
        record = msgspec.json.decode(path.read_bytes(), type=_Record)
    except msgspec.DecodeError:
        raise InputError(f"{path} is damaged. Restore it from a copy.") from None
    if record.format > _FORMAT:
        raise newer_format(path)
    return record


def _recognise(file: File) -> bool:
    return file.path.name == ATTEMPTS and bool(edited_files(file.path.resolve().parent))


def _read(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.table.sources import read_file
    from swarmeval.loaders.source import tables_among

    folder = file.path.resolve().parent
    edited = edited_files(folder)
    found = read_file(file, options)
    sources = []
    for source in tables_among(found.sources):
        marks = source.cells["system"].map(edited)
        sources.append(source.but(table=source.cells.assign(**{EDITED_SINCE: marks})))
    notes = [edited_note(folder, system, files) for system, files in edited.items()]
    return Reading(sources, found.left_out, [*found.notes, *notes])


FORMAT = Format("study", _recognise, _read)
