"""A study made ready to run, and the check that a resumed one is still the same study."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
from swarmeval.runner.attempt import Tasks
from swarmeval.runner.config import ModelSettings, Study, read_study
from swarmeval.runner.metering.billing import Billing, worst_attempt_usd
from swarmeval.runner.results.folder import Output, load_json
from swarmeval.runner.results.logs import finished, summaries
from swarmeval.runner.schedule import Key
from swarmeval.runner.systems.custom import system_files
from swarmeval.runner.tasks import TaskSet, load_task_set
from swarmeval.text import listing

MOST_ATTEMPTS = 50_000


@dataclass(frozen=True)
class Plan:
    study: Study
    #: The study file's folder.
    base: Path
    output: Output
    task_sets: list[TaskSet]

    @cached_property
    def tasks(self) -> Tasks:
        """Shuffled, so that a study that stops early has a fair sample of every set."""
        found = {f"{s.name}/{task.id}": (s, task) for s in self.task_sets for task in s.tasks}
        order = sorted(found, key=lambda id: _digest([self.study.seed, id]))
        return {id: found[id] for id in order}

    @cached_property
    def worst_usd(self) -> dict[str, float]:
        """The most that one attempt of each system can cost."""
        return {name: worst_attempt_usd(self.study, name) for name in self.study.names}

    def pending(self) -> dict[Key, set[str]]:
        """The systems that have yet to finish each round, in the order of the rounds."""
        done = finished(self.output.logs)
        keys = [(id, repeat) for repeat in range(1, self.study.repeats + 1) for id in self.tasks]
        left = {key: {s for s in self.study.names if (s, *key) not in done} for key in keys}
        return {key: systems for key, systems in left.items() if systems}

    def terms(self) -> dict[str, Any]:
        """All that must stay as it was for new attempts to be comparable with the earlier ones."""
        study = self.study
        terms: dict[str, Any] = {
            "tasks": sorted(task_set.id for task_set in self.task_sets),
            "mode": study.mode,
            "limits": study.limits.model_dump(),
            "sandbox": study.sandbox.model_dump(exclude={"provider"}),
            "model": _model_terms(study.model),
            "judge": study.judge and _model_terms(study.judge),
            "repeats": study.repeats,
            "systems": study.names,
        }
        if study.strong_model or study.own:  # An own system may call it.
            terms["strong_model"] = study.strong_model and _model_terms(study.strong_model)
        for name, own in study.own.items():
            files = system_files(name, own, self.base)
            terms[f"own.{name}"] = _digest([own.model_dump(), sorted(files.items())])
        return terms

    def check_terms(self) -> None:
        """A resumed study may gain systems and repeats, or mend an own system that never ran."""
        path, now = self.output.terms, self.terms()
        before = load_json(path)
        changed = {name for name, value in before.items() if now.get(name) != value}
        if "repeats" in changed and before["repeats"] < now["repeats"]:
            changed.remove("repeats")
        if "systems" in changed and {*before["systems"]} <= {*now["systems"]}:
            changed.remove("systems")
        if changed:
            tried = {system for system, _ in summaries(self.output.logs)}
            graded = {system for system, *_ in finished(self.output.logs)}
            changed -= {f"own.{system}" for system in tried - graded}
        if changed:
            raise InputError(
                f"The study in {self.output.folder} began with other {listing(sorted(changed))}, "
                "so new attempts could not be compared with its own. Undo the change "
                f"(see {path}), or start afresh with -o NEW_FOLDER."
            )


def make_plan(path: Path, folder: Path | None = None) -> Plan:
    """Read and check all that can be checked without a model or a sandbox."""
    study = read_study(path)
    task_sets = [
        load_task_set(each.source, base=path.parent, only=each.only, limit=each.limit)
        for each in study.tasks
    ]
    names = [task_set.name for task_set in task_sets]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path}: two task sets are named {twice[0]!r}. Keep or rename one.")
    for model in filter(None, [study.model, study.strong_model, study.judge]):
        Billing(model)
    plan = Plan(study, path.parent, Output.of(path, folder), task_sets)
    if (attempts := len(plan.tasks) * study.repeats * len(study.names)) > MOST_ATTEMPTS:
        raise InputError(f"{path} has {attempts:,} attempts; a study may have {MOST_ATTEMPTS:,}.")
    private = [plan.output.folder, *(task_set.folder for task_set in task_sets)]
    for name, own in study.own.items():
        for word in own.files:
            _check_private(f"{path}: own.{name}.files has {word!r}", path.parent, word, private)
    plan.output.check()
    plan.check_terms()
    return plan


def _check_private(where: str, base: Path, word: str, private: list[Path]) -> None:
    """A command's files go into the sandbox, where hidden tests and other solutions must not."""
    path = (base / word).resolve()
    for folder in map(Path.resolve, private):
        # A single task's folder may be the study's own, with the command's files in it.
        inside = path.is_relative_to(folder) and not base.resolve().is_relative_to(folder)
        if inside or folder.is_relative_to(path) or path.suffix.lower() == ".task":
            raise InputError(f"{where}, which holds the tasks or the results. Keep them apart.")


def _model_terms(model: ModelSettings) -> dict[str, Any]:
    return model.model_dump(exclude={"base_url"})


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
