"""Loads an Inspect task from a file or a package. Inspect is imported only when needed."""

import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field, JsonValue

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.tasks.base import TaskChoice, TaskKind, TaskSet
from swarmeval.runner.tasks.labels import labels_for_slicing
from swarmeval.text import listing

if TYPE_CHECKING:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Scorer

_FILE = re.compile(r"(?P<file>.+\.py)(?P<function>@.+)?")


class InspectSettings(TaskChoice):
    #: For the task's function.
    args: dict[str, JsonValue] = Field(default_factory=dict)
    #: Which of several scorers counts, and which key of a score that is a dict.
    scorer: str | None = None
    score_key: str | None = None
    #: The set's name. By default the task's.
    name: str | None = Field(default=None, min_length=1)


def _load(settings: InspectSettings, base: Path) -> TaskSet:
    from swarmeval.runner.tasks.inspect.task import InspectTask, Original, own_sandbox

    task = _create(settings, base)
    if task.approval:
        raise InputError(f"{settings.source} has approval rules, which a study would not apply.")
    file = _file_of(task)
    code = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
    version = [code, task.version, settings.args, settings.scorer, settings.score_key]
    original = Original(task, _scorer(task, settings), settings.score_key, version, file.parent)
    name = settings.name or task.name.rpartition("/")[2]

    samples = list(task.dataset)
    metadata = pd.DataFrame([sample.metadata or {} for sample in samples], dtype=object)
    tasks = []
    for id, sample, labels in zip(
        _ids(samples), samples, labels_for_slicing(metadata), strict=True
    ):
        each = InspectTask(
            id=id,
            scenario=labels.pop("scenario", name),
            prompt=_prompt(sample, f"{settings.source}, sample {id}"),
            original=original,
            given=sample,
            sandbox=own_sandbox(task, sample),
            labels=labels,
        )
        tasks.append(each)
    dataset = file.parent / (task.dataset.location or file)
    return TaskSet(name, tuple(tasks), file, also_private=(dataset,) if dataset.exists() else ())


def _create(settings: InspectSettings, base: Path) -> "inspect_ai.Task":
    from inspect_ai._eval.loader import load_tasks  # Inspect has no public way to load a task.

    source = settings.source.removeprefix("inspect:")
    match = _FILE.fullmatch(source)
    if match:
        path = (base / Path(match["file"]).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"There is no Inspect task file at {path}.")
    try:
        if match:
            tasks = _tasks_in_file(path, match["function"], settings)
        else:
            tasks = load_tasks([source], settings.args)
    except Exception as error:
        raise InputError(f"{source} did not load: {type(error).__name__}: {error}") from error
    if not tasks:
        raise InputError(f"{source} has no Inspect @task, or its package is not installed.")
    if len(tasks) > 1:
        names = listing(task.name for task in tasks)
        raise InputError(f'{source} has several tasks: {names}. Write "{source}@NAME".')
    return tasks[0]


def _tasks_in_file(
    path: Path, function: str | None, settings: InspectSettings
) -> list["inspect_ai.Task"]:
    from inspect_ai._eval.loader import create_file_tasks, load_file_tasks

    if not function:
        return create_file_tasks(path, None, settings.args)
    load_file_tasks(path)
    return create_file_tasks(path, [function.removeprefix("@")], settings.args)


def _file_of(task: "inspect_ai.Task") -> Path:
    """The file that defines the task."""
    import inspect

    from inspect_ai._eval.task.util import task_file
    from inspect_ai._util.registry import registry_lookup, registry_unqualified_name

    file = task_file(task)
    if file is None:
        function = registry_lookup("task", task.registry_name or registry_unqualified_name(task))
        file = inspect.getfile(inspect.unwrap(function))  # type: ignore[arg-type]
    return Path(file).resolve()


def _scorer(task: "inspect_ai.Task", settings: InspectSettings) -> "Scorer":
    from swarmeval.runner.tasks.inspect.task import name_of

    scorers = {name_of(scorer): scorer for scorer in reversed(task.scorer or [])}
    if not task.scorer:
        raise InputError(f"{settings.source} has no scorer.")
    if settings.scorer is None:
        return task.scorer[0]
    if settings.scorer not in scorers:
        raise unknown_choice(f"scorer of {settings.source}:", settings.scorer, scorers)
    return scorers[settings.scorer]


def _ids(samples: list["Sample"]) -> list[str]:
    """A sample with no id is named by its text, since a dataset may be shuffled at each load."""
    ids = []
    seen: Counter[str] = Counter()
    for sample in samples:
        if sample.id is not None:
            ids.append(str(sample.id))
            continue
        text = json.dumps([_prompt(sample, "A sample"), sorted(sample.choices or [])])
        digest = hashlib.sha256(text.encode()).hexdigest()[:10]
        seen[digest] += 1
        ids.append(digest if seen[digest] == 1 else f"{digest}-{seen[digest]}")
    return ids


def _prompt(sample: "Sample", place: str) -> str:
    from swarmeval.runner.tasks.inspect.task import as_prompt

    if isinstance(sample.input, str):
        return sample.input
    for message in sample.input:
        if not isinstance(message.content, str) and any(p.type != "text" for p in message.content):
            raise InputError(f"{place} has an image or other media. A study takes only text.")
    return as_prompt(sample.input)


def _is_inspect_task(source: str) -> bool:
    return bool(_FILE.fullmatch(source)) or source.startswith(("inspect_evals/", "inspect:"))


INSPECT = TaskKind(recognises=_is_inspect_task, load=_load, settings=InspectSettings)
