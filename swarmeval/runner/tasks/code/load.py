"""Finds a set of code tasks by name or path."""

from pathlib import Path

from swarmeval.bundled import DATA
from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.tasks.base import TaskChoice, TaskKind, TaskSet
from swarmeval.runner.tasks.code.files import PROMPT, read_task
from swarmeval.runner.tasks.code.humaneval import load_humaneval

#: The bundled task sets, one for each scenario of the record contract.
SCENARIOS = ("coding", "refactoring", "architecture", "devops", "bugfix")


def _load(choice: TaskChoice, base: Path) -> TaskSet:
    if choice.source == "humaneval":
        return load_humaneval()
    if choice.source in SCENARIOS:
        return _read(DATA / "tasks" / choice.source)
    path = base / Path(choice.source).expanduser()
    if not path.exists():
        error = unknown_choice("task set", choice.source, [*SCENARIOS, "humaneval"])
        raise InputError(f"{error} Nor is there a file or folder at {path}.")
    return _read(path.resolve())


def _read(path: Path) -> TaskSet:
    if path.is_file() or (path / PROMPT).exists():
        folder, paths = path.parent, [path]
    else:
        folder, paths = path, [p for p in sorted(path.iterdir()) if _is_task(p)]
    if not paths:
        raise InputError(f"{path} has no tasks: neither .task files nor folders with a {PROMPT}.")
    tasks = [read_task(each, scenario=folder.name) for each in paths]
    tasks.sort(key=lambda task: task.difficulty or 0)
    return TaskSet(path.stem if path.is_file() else path.name, tuple(tasks), folder)


def _is_task(path: Path) -> bool:
    """A folder with any main part counts, so that a broken task is reported and not skipped."""
    parts = (PROMPT, "task.toml", "starter", "hidden.txt", "hidden.py")
    is_task = path.suffix.lower() == ".task" or any((path / part).exists() for part in parts)
    return is_task and not path.name.startswith(".")


#: A folder of tasks can have any name, so this kind takes every source that no other has taken.
CODE = TaskKind(recognises=lambda source: True, load=_load)
