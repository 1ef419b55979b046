"""Loads a task set of any kind, and keeps the tasks that were asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.tasks.base import TaskChoice, TaskSet
from swarmeval.runner.tasks.registry import kind_of, parse_choice


def load_task_set(
    source: str | Path, *, base: Path = Path(), only: Sequence[str] = (), limit: int | None = None
) -> TaskSet:
    """Load a task set, easiest task first.

    Args:
        source: A bundled set, "humaneval", or a path. A folder with a bundled set's name is
            written `./coding`.
        base: The folder that a relative path starts from.
        only: Keep the tasks with these ids.
        limit: Keep the first so many.

    Returns:
        The set, with its `name`, `id` and `tasks`.

    >>> from swarmeval.runner.tasks import load_task_set
    >>> [task.id for task in load_task_set("coding", only=["clamp"]).tasks]
    ['clamp']
    """
    if isinstance(source, Path):  # As text, it could be taken for a bundled set's name.
        source = (base / source.expanduser()).absolute()
    choice = parse_choice({"source": str(source), "only": only, "limit": limit})
    return load_choice(choice, base)


def load_choice(choice: TaskChoice, base: Path) -> TaskSet:
    """Load one entry of a study's `tasks`."""
    whole = kind_of(choice.source).load(choice, base)
    counts = Counter(task.id for task in whole.tasks)
    if not counts:
        raise InputError(f"{choice.source} has no tasks.")
    for id, count in counts.items():
        if count > 1:
            raise InputError(f"{choice.source} has {count} tasks named {id!r}. Rename all but one.")
    for id in choice.only:
        if id not in counts:
            raise unknown_choice(f"task in {whole.name}:", id, counts)
    tasks = whole.tasks
    if choice.only:
        tasks = tuple(task for task in tasks if task.id in choice.only)
    return replace(whole, tasks=tasks[: choice.limit])
