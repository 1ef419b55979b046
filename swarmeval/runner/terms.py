"""A study's terms: all that must stay as it was for new attempts to be comparable with old ones."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
from swarmeval.loaders.formats.study import edited_files
from swarmeval.runner.config.own import OwnSystem
from swarmeval.runner.config.study import Study
from swarmeval.runner.results.folder import StudyFolder, load_json, save_json
from swarmeval.runner.results.logs import finished, never_graded
from swarmeval.runner.systems.own_files import system_files
from swarmeval.runner.systems.registry import SYSTEMS
from swarmeval.runner.systems.solver_files import SolverFiles
from swarmeval.runner.tasks import TaskSet
from swarmeval.settings import Settings
from swarmeval.text import listing

#: Settings that say where something runs, and not what it is.
_MAY_CHANGE = {"base_url", "provider"}
#: Stored hashes of own systems cover these settings, in this order, even at their defaults.
_ALWAYS_HASHED = ("n_agent", "solver", "args", "command", "files")


class ModelNames(dict[str, str]):
    """The term that says which model each name of a command means. It may gain names."""


def model_names_term(system: str) -> str:
    return f"own.{system}.models"


def began_swapped(system: str, folder: StudyFolder) -> bool:
    """Whether a command has grades from the first release, which swapped the models it asked for.

    It must go on in the same way, or its attempts could not be compared with each other.
    """
    stored = load_json(folder.terms)
    if f"own.{system}" not in stored or model_names_term(system) in stored:
        return False
    return any(name == system for name, _, _ in finished(folder.logs))


def terms_of(study: Study, task_sets: Sequence[TaskSet], base: Path) -> dict[str, Any]:
    """Each term by name: a plain value, or a group of `Settings`."""
    terms: dict[str, Any] = {
        "tasks": sorted(task_set.id for task_set in task_sets),
        "mode": study.mode,
        "limits": study.limits,
        "sandbox": study.sandbox,
        "model": study.model,
        "judge": study.judge,
        "repeats": study.repeats,
        "systems": study.names,
    }
    if study.strong_model or study.own:  # An own system may call it.
        terms["strong_model"] = study.strong_model
    for name, model in study.models.items():
        terms[f"models.{name}"] = model
    if any(own.solver for own in study.own.values()):
        terms["models"] = sorted(study.models)  # Inspect finds a solver's log by its models.
    for name in study.names:
        if name in study.own:
            terms[f"own.{name}"] = _own_system_hash(name, study.own[name], base)
        else:
            terms[f"system.{name}"] = study.builtin(name).settings
        if name in study.variants and name not in SYSTEMS:
            terms[f"variants.{name}.kind"] = study.builtin(name).kind
    return terms


def save_terms(terms: Mapping[str, Any], folder: StudyFolder) -> None:
    save_json(folder.terms, {name: _stored(value) for name, value in terms.items()})


def check_terms(
    terms: Mapping[str, Any], solver_files: Mapping[str, SolverFiles], folder: StudyFolder
) -> None:
    """Refuse to go on with a study that began with other terms.

    It may gain systems and repeats, and an own system whose attempts were all errors may be mended.
    """
    # How the message names each term that has changed.
    changed = {}
    for name, before in load_json(folder.terms).items():
        if not _is_allowed(name, before, terms.get(name)):
            changed[name] = name
    for system, files in solver_files.items():
        edited = files.changed()
        if edited:
            changed[f"own.{system}"] = f"own.{system} (changed: {listing(edited)})"
    if not changed:
        return

    for system, edits in edited_files(folder.path).items():
        term = f"own.{system}"
        if changed.get(term) == term:
            changed[term] = f"{term} (changed: {edits})"

    for system in never_graded(folder.logs):
        for term in (f"own.{system}", f"own.{system}.venv", model_names_term(system)):
            changed.pop(term, None)
    if "systems" in changed:  # The settings of a system that was removed need no mention.
        changed = {name: text for name, text in changed.items() if name in terms}
    if changed:
        raise InputError(
            f"The study in {folder.path} began with other {listing(sorted(changed.values()))}, "
            "so new attempts could not be compared with its own. Undo the change "
            f"(see {folder.terms}), or start afresh with -o NEW_FOLDER."
        )


def _is_allowed(name: str, before: Any, now: Any) -> bool:
    if name == "repeats":
        return bool(before <= now)
    if name == "systems":
        return set(before) <= set(now)
    if isinstance(now, ModelNames):
        return all(now.get(asked, model) == model for asked, model in before.items())
    if isinstance(now, Settings) and isinstance(before, dict):
        try:  # A setting that did not exist when the study began gets its default.
            before = type(now).model_validate(before)
        except ValueError:
            return False
    return bool(_stored(before) == _stored(now))


def _stored(term: Any) -> Any:
    if isinstance(term, Settings):
        return term.model_dump(mode="json", exclude=_MAY_CHANGE)
    return term


def _own_system_hash(name: str, system: OwnSystem, base: Path) -> str:
    settings = {field: getattr(system, field) for field in _ALWAYS_HASHED}
    settings |= system.model_dump(exclude_defaults=True)
    if system.venv:
        settings["venv"] = True  # Its content is a term of its own, so it may be moved.
    files = system_files(name, system, base)
    return short_hash([settings, sorted(files.items())])


def short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
