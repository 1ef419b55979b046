"""A study made ready to run: its file and tasks read, and checked against its folder."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from swarmeval.contracts.attempts import PLANNED_TASKS, STOP_RULES, TASK_ORDER
from swarmeval.errors import InputError
from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.config.study import Study, read_study
from swarmeval.runner.metering.abilities import unusable_setting
from swarmeval.runner.metering.billing import Billing, worst_attempt_usd
from swarmeval.runner.results.folder import StudyFolder, load_json
from swarmeval.runner.results.logs import finished
from swarmeval.runner.sandbox.mounts import ONLY_BUBBLEWRAP
from swarmeval.runner.sandbox.venv import Venv, read_venv
from swarmeval.runner.schedule import Key
from swarmeval.runner.systems.command.models import ModelMenu
from swarmeval.runner.systems.own_files import exposes, system_paths
from swarmeval.runner.systems.solver_files import SolverFiles
from swarmeval.runner.tasks import Task, TaskSet
from swarmeval.runner.tasks.load import load_choice
from swarmeval.runner.terms import (
    ModelNames,
    began_swapped,
    check_terms,
    model_names_term,
    short_hash,
    terms_of,
)
from swarmeval.stats.core.intervals import boundary

MOST_ATTEMPTS = 50_000


@dataclass(frozen=True)
class PreparedStudy:
    study: Study
    file: Path
    folder: StudyFolder
    task_sets: list[TaskSet]

    @property
    def base(self) -> Path:
        """The folder that the study file's paths start from."""
        return self.file.parent

    @cached_property
    def tasks(self) -> dict[str, tuple[TaskSet, Task]]:
        """By sample id. Shuffled, so that a study that stops early has a fair part of every set."""
        found = {}
        for task_set in self.task_sets:
            for task in task_set.tasks:
                found[f"{task_set.name}/{task.id}"] = (task_set, task)
        order = sorted(found, key=lambda id: short_hash([self.study.seed, id]))
        return {id: found[id] for id in order}

    @property
    def n_attempts(self) -> int:
        return len(self.tasks) * self.study.repeats * len(self.study.names)

    @cached_property
    def worst_usd(self) -> dict[str, float]:
        """The most that one attempt of each system can cost."""
        return {name: worst_attempt_usd(self.study, name) for name in self.study.names}

    @cached_property
    def terms(self) -> dict[str, Any]:
        terms = terms_of(self.study, self.task_sets, self.base) | self._command_terms()
        if self.has_plan:  # Another order would let the user choose the tasks that come next.
            terms |= {STOP_RULES: boundary.VERSION, "seed": self.study.seed}
        return terms

    @cached_property
    def has_plan(self) -> bool:
        """Whether the study may stop early, or ever could. Its looks cannot be taken back."""
        return self.study.stop == "early" or STOP_RULES in load_json(self.folder.terms)

    def plan_columns(self, id: str) -> dict[str, int]:
        """What each attempt at this task stores of the plan, so that readers need not be told."""
        if not self.has_plan:
            return {}
        return {
            PLANNED_TASKS: len(self.tasks),
            TASK_ORDER: self.places[id],
            STOP_RULES: boundary.VERSION,
        }

    @cached_property
    def places(self) -> dict[str, int]:
        """Each task's place in the shuffled order, from 1."""
        return {id: place for place, id in enumerate(self.tasks, start=1)}

    def _command_terms(self) -> dict[str, Any]:
        terms: dict[str, Any] = {}
        for name, venv in self.venvs.items():
            terms[f"own.{name}.venv"] = venv.fingerprint
        for name, menu in self.model_menus.items():
            if not menu.swapped:
                terms[model_names_term(name)] = ModelNames(menu.names)
        return terms

    @cached_property
    def venvs(self) -> dict[str, Venv]:
        """The Python environment of each command that has one."""
        venvs = {}
        for name, own in self.study.own.items():
            if not own.venv:
                continue
            setting = f"{self.file}: own.{name}.venv"
            if self.study.sandbox.provider in ("docker", "k8s") or sys.platform != "linux":
                raise InputError(f"{setting} {ONLY_BUBBLEWRAP}")
            venvs[name] = read_venv(self.base / Path(own.venv).expanduser(), setting)
        return venvs

    @cached_property
    def model_menus(self) -> dict[str, ModelMenu]:
        """The models that each command can ask for."""
        return {
            name: ModelMenu.of(self.study.named_models, swapped=began_swapped(name, self.folder))
            for name, own in self.study.own.items()
            if own.command
        }

    @cached_property
    def solver_files(self) -> dict[str, SolverFiles]:
        """The files that each own solver depends on."""
        return {
            name: SolverFiles(name, self.base / own.solver_file, self.file, self.folder)
            for name, own in self.study.own.items()
            if own.solver
        }

    def pending(self) -> dict[Key, set[str]]:
        """The systems that have yet to finish each round, in the order of the rounds."""
        done = finished(self.folder.logs)
        rounds = [(id, repeat) for repeat in range(1, self.study.repeats + 1) for id in self.tasks]
        if self.has_plan:  # A look needs all the repeats of the tasks so far.
            rounds.sort(key=lambda key: self.places[key[0]])
        pending = {}
        for id, repeat in rounds:
            systems = {name for name in self.study.names if (name, id, repeat) not in done}
            if systems:
                pending[id, repeat] = systems
        return pending


def prepare_study(file: Path, folder: Path | None = None) -> PreparedStudy:
    """Read and check all that can be checked without a model or a sandbox."""
    study = _suit_models(read_study(file), file, StudyFolder.of(file, folder))
    task_sets = [load_choice(choice, file.parent) for choice in study.tasks]
    name, count = Counter(task_set.name for task_set in task_sets).most_common(1)[0]
    if count > 1:
        raise InputError(f"{file}: two task sets are named {name!r}. Keep or rename one.")
    for model in study.all_models:
        Billing(model)  # Refuses a model that has no price.

    prepared = PreparedStudy(study, file, StudyFolder.of(file, folder), task_sets)
    if prepared.n_attempts > MOST_ATTEMPTS:
        raise InputError(
            f"{file} has {prepared.n_attempts:,} attempts; a study may have {MOST_ATTEMPTS:,}."
        )
    _check_tasks_suit_the_study(prepared)
    _check_own_files(prepared)
    check_terms(prepared.terms, prepared.solver_files, prepared.folder)
    return prepared


def _check_tasks_suit_the_study(prepared: PreparedStudy) -> None:
    study = prepared.study
    builtin = [name for name in study.names if name not in study.own]
    voting = [name for name in builtin if study.builtin(name).settings.takes_a_vote]
    for task_set in prepared.task_sets:
        if voting and any(task.shares_files for task in task_set.tasks):
            raise InputError(
                f"{prepared.file}: {voting[0]} counts equal answers from independent tries. On "
                f"{task_set.name}, agents change one shared folder, and no two changes are equal. "
                "Use refine or repeats there, or keep the questions in a study of their own."
            )
        if prepared.venvs and any(task.sample(task.id).sandbox for task in task_set.tasks):
            raise InputError(
                f"{prepared.file}: {task_set.name} brings its own sandbox, where a venv cannot be "
                "mounted. Install the packages in the task's image, and leave venv out."
            )
        if not study.judge and any(task.needs_judge for task in task_set.tasks):
            raise InputError(
                f'{prepared.file}: {task_set.name} is graded by a judge. Add judge = "MODEL".'
            )


def _suit_models(study: Study, file: Path, folder: StudyFolder) -> Study:
    """Refuse settings that a model cannot use. A study that has begun goes on as it began."""
    folder.check()
    began_with = load_json(folder.terms).get("limits")
    if not isinstance(began_with, dict):
        for model in [*study.all_models, *_models_of_variants(study)]:
            problem = unusable_setting(model, study.limits)
            if problem:
                raise InputError(f"{file}: {problem}")
        return study
    reply_tokens = study.limits.reply_tokens or began_with.get("reply_tokens")
    limits = study.limits.model_copy(update={"reply_tokens": reply_tokens})
    return study.model_copy(update={"limits": limits})


def _models_of_variants(study: Study) -> list[ModelSettings]:
    """The models of the systems that set a temperature, each with that temperature."""
    models = []
    for system in study.names:
        if system in study.own:
            continue
        temperature = study.builtin(system).settings.temperature
        if temperature is None:
            continue
        for name in study.model_names(system):
            models.append(study.named_models[name].model_copy(update={"temperature": temperature}))
    return models


def _check_own_files(prepared: PreparedStudy) -> None:
    """A command's files go into the sandbox, where hidden tests and other solutions must not."""
    private = [prepared.folder.path]
    for task_set in prepared.task_sets:
        private += task_set.private
    for name, own in prepared.study.own.items():
        paths = system_paths(name, own, prepared.base).values()
        links = [str(path) for path in paths if path.is_symlink()]
        for entry in [*own.files, *links]:
            if exposes(prepared.base / entry, private, prepared.base):
                raise InputError(
                    f"{prepared.file}: own.{name}.files has {entry!r}, which holds the tasks or "
                    "the results. Keep them apart."
                )
