"""Finds a task set by name or path."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from swarmeval.bundled import DATA
from swarmeval.errors import InputError, unknown_choice

from .files import PROMPT, read_task
from .humaneval import load_humaneval
from .model import TaskSet

#: The bundled task sets, one for each scenario of the record contract.
SCENARIOS = ("coding", "refactoring", "architecture", "devops", "bugfix")


def load_task_set(
    source: str | Path, *, base: Path = Path(), only: Sequence[str] = (), limit: int | None = None
) -> TaskSet:
    """Load a bundled set, "humaneval", or a path relative to `base`, easiest task first.

    `only` keeps the tasks with these ids, and `limit` the first so many. A folder with a bundled
    set's name is written `./coding`.
    """
    if source == "humaneval":
        found = load_humaneval()
    elif source in SCENARIOS:
        found = _read(DATA / "tasks" / source)
    elif (path := base / Path(source).expanduser()).exists():
        found = _read(path.resolve())
    else:
        error = unknown_choice("task set", str(source), [*SCENARIOS, "humaneval"])
        raise InputError(f"{error} Nor is there a file or folder at {path}.")
    ids = [task.id for task in found.tasks]
    for name in only:
        if name not in ids:
            raise unknown_choice(f"task in {found.name}:", name, ids)
    if limit is not None and limit < 1:
        raise InputError(f"limit is {limit}, which leaves no task to run.")
    tasks = [task for task in found.tasks if not only or task.id in only]
    return replace(found, tasks=tuple(tasks[:limit]))


def _read(path: Path) -> TaskSet:
    if path.is_file() or (path / PROMPT).exists():
        folder, paths = path.parent, [path]
    else:
        folder, paths = path, [p for p in sorted(path.iterdir()) if _is_task(p)]
    if not paths:
        raise InputError(f"{path} has no tasks: neither .task files nor folders with a {PROMPT}.")
    tasks = [read_task(each, scenario=folder.name) for each in paths]
    name, count = Counter(task.id for task in tasks).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path} has {count} tasks named {name!r}. Rename all but one.")
    tasks.sort(key=lambda task: task.difficulty or 0)
    return TaskSet(path.stem if path.is_file() else path.name, tuple(tasks), folder)


def _is_task(path: Path) -> bool:
    """A folder with any main part counts, so that a broken task is reported and not skipped."""
    parts = (PROMPT, "task.toml", "starter", "hidden.txt", "hidden.py")
    is_task = path.suffix.lower() == ".task" or any((path / part).exists() for part in parts)
    return is_task and not path.name.startswith(".")
