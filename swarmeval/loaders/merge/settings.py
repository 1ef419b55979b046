"""Tell apart runs that share a name, by adding to it the settings in which they differ.

A setting that may only choose a part of a benchmark, such as an Inspect task's arguments, counts
only where two runs share a task.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

from swarmeval.credentials import is_credential
from swarmeval.loaders.merge.grouping import grouped
from swarmeval.loaders.source import RunSource
from swarmeval.tables.names import short_value, with_detail

_SETTINGS = attrgetter("name", "given", "task_set", "traits", "task_traits")


class _Setup:
    """The files that have the same settings, such as the thousands of trials of one job."""

    def __init__(self, files: list[RunSource]) -> None:
        self.files = files
        self.first = first = files[0]
        settings = {"agent": first.name, **first.task_traits, **first.traits}
        self.settings = _without_credentials(settings)


def names_by_settings(runs: list[RunSource]) -> dict[RunSource, str]:
    """The final name of each of these runs, which all start from the same name."""
    name = str(runs[0].given or runs[0].name)
    setups = [_Setup(files) for files in _with_same_settings(runs)]
    setups.sort(key=lambda setup: setup.first.title)  # So that the order of paths changes no name.
    names: dict[RunSource, str] = {}
    for final_name, setup in _tell_apart(setups, name):
        names |= dict.fromkeys(setup.files, final_name)
    return names


def _with_same_settings(runs: list[RunSource]) -> list[list[RunSource]]:
    """Group the runs. Settings may hold lists, so their text is the key, made once for a streak."""
    groups: dict[str, list[RunSource]] = defaultdict(list)
    for settings, streak in groupby(runs, _SETTINGS):
        groups[repr(settings)].extend(streak)
    return list(groups.values())


def _tell_apart(setups: list[_Setup], name: str) -> Iterator[tuple[str, _Setup]]:
    """Add to the name the first setting that makes different systems, until none is left."""
    for key in _differing_keys(setups):
        values = {setup: _shown(key, setup.settings.get(key)) for setup in setups}
        if _splits_rivals(_rivals(setups, key), values):
            for same in grouped(setups, values.get):
                yield from _tell_apart(same, _qualified(name, key, values[same[0]] or "unknown"))
            return
    for setup in setups:
        yield name, setup


def _differing_keys(setups: list[_Setup]) -> list[str]:
    """The settings that are not the same for all, with those that make the clearest name first."""
    keys = ["agent", "task"]
    for setup in setups:
        keys.extend(setup.first.traits)
    for setup in setups:
        keys.extend(setup.settings)
    simple, nested = [], []
    for key in dict.fromkeys(keys):
        values = [setup.settings.get(key) for setup in setups]
        if all(value == values[0] for value in values):
            continue
        if any(isinstance(value, dict | list) for value in values):
            nested.append(key)
        else:
            simple.append(key)
    return simple + nested


def _rivals(setups: list[_Setup], key: str) -> list[list[_Setup]]:
    """The groups within which a difference in this setting means different systems."""
    describes_system = any(key in setup.first.traits for setup in setups)
    if not describes_system and any(key in setup.first.selectors for setup in setups):
        return _by_task(setups)
    # The user's name joins runs on different benchmarks, whatever their settings.
    if describes_system and not any(setup.first.given for setup in setups):
        return [setups]
    return grouped(setups, lambda setup: setup.first.task_set)


def _by_task(setups: list[_Setup]) -> list[list[_Setup]]:
    """For each task, the setups that tried it."""
    tried = defaultdict(list)
    for setup in setups:
        for run in setup.files:
            for task in run.task_ids():
                tried[run.task_set, task].append(setup)
    return list(tried.values())


def _splits_rivals(groups: list[list[_Setup]], values: Mapping[_Setup, str | None]) -> bool:
    for rivals in groups:
        known_values = {values[setup] for setup in rivals} - {None}
        if len(known_values) > 1:
            return True
    return False


def _without_credentials(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A credential is no setting of a system, and a name must never show one."""
    kept = {}
    for key, value in settings.items():
        if not is_credential(key):
            kept[key] = _without_credentials(value) if isinstance(value, dict) else value
    return kept


def _shown(key: str, value: Any) -> str | None:
    """A setting's value in a few characters, or None if the file does not know it."""
    if value is ...:
        return None
    if value is None:
        return "default"
    if isinstance(value, bool | int | float):  # A number is no secret, whatever its setting's name.
        return json.dumps(value)
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    return short_value(key, text) or "''"


def _qualified(name: str, key: str, value: str) -> str:
    if key == "agent":
        return f"{name}: {value}"
    return with_detail(name, value if key in ("model", "task") else f"{key}={value}")
