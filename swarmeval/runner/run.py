"""Runs a study with Inspect's `eval_set`: one Inspect task, and so one log, for each system."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module

import inspect_ai
import pandas as pd
from dotenv import find_dotenv, load_dotenv
from inspect_ai.model import Model
from inspect_ai.util import SandboxEnvironmentSpec

from swarmeval.loaders.formats.inspect.log import STUDY_MARK, STUDY_VERSION
from swarmeval.runner.attempt import Announce, Attempts
from swarmeval.runner.early_stop import Stages
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.intercept import MeteredModels
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.export import write_results
from swarmeval.runner.results.late_reviews import catch_up
from swarmeval.runner.results.logs import finished, never_graded
from swarmeval.runner.results.own_files import OwnFilesRecord
from swarmeval.runner.sandbox import choose_sandbox
from swarmeval.runner.sandbox.mounts import with_venv
from swarmeval.runner.schedule import RoundGate, Rounds
from swarmeval.runner.systems.agent import Solve
from swarmeval.runner.systems.command.solve import Command
from swarmeval.runner.systems.own_files import system_files
from swarmeval.runner.systems.own_solver import load_solver
from swarmeval.runner.terms import save_terms

#: A log of up to this many attempts is saved after each. Saving copies all of it, so a longer one
#: is saved 20 times, and Inspect's journal of every event keeps the rest, which slows each call.
_REWRITTEN = 500


@dataclass(frozen=True)
class RunResult:
    #: None if nothing has been graded.
    attempts: pd.DataFrame | None
    ledger: Ledger
    #: Why the study stopped before its last task.
    stopped: str | None
    interrupted: bool


def run_study(prepared: PreparedStudy, announce: Announce = lambda row: None) -> RunResult:
    """Run what is not finished, and write the results. `announce` gets each attempt's row."""
    study = prepared.study
    folder = prepared.folder
    models: dict[str, Model] = {}  # Filled last, so that a mistake in a system is named first.
    solves = {name: _load_system(prepared, name, models) for name in study.names}
    own_files = OwnFilesRecord(prepared)
    sandbox = _sandbox_if_needed(prepared)
    load_dotenv(find_dotenv(usecwd=True))  # As Inspect does, but before the models are made.
    import_module("jsonschema")  # Or Inspect loads it in the first tool call, on an attempt's time.

    with folder.locked(), ExitStack() as mounted:
        sandboxes = _sandbox_of_each_system(prepared, sandbox, mounted)
        ledger = Ledger(folder.ledger)
        budget = Budget(study.budget_usd, ledger)
        metered = MeteredModels(study, budget)
        for name, settings in study.named_models.items():
            models[name] = metered.connect(settings)
        judge = metered.connect(study.judge) if study.judge else None
        _record_start(prepared, ledger)
        own_files.save()

        pending = prepared.pending()
        stages = Stages.of(prepared, ledger)
        # Twice the connections, since attempts also spend time in their sandboxes.
        width = 2 * study.requests.connections
        graded = {system for system, _, _ in finished(folder.logs)}
        rounds = Rounds(pending, prepared.worst_usd, budget.left_usd, width, stages, graded)
        needed = stages.needed(pending) if stages else pending
        systems = [
            Attempts(name, solve, prepared, ledger, rounds, judge, announce)
            for name, solve in solves.items()
        ]
        interrupted = False
        try:
            with metered.only_these():
                if study.judge:  # A client of its own, as this is another event loop.
                    asyncio.run(catch_up(prepared, ledger, metered.connect(study.judge)))
                if needed:
                    tasks = [_inspect_task(s, models, sandboxes[s.system]) for s in systems]
                    _evaluate(tasks, prepared)
        except KeyboardInterrupt:
            interrupted = True
        ledger.flush()
        own_files.save()  # A solver may have opened more.
        return RunResult(write_results(prepared, ledger), ledger, rounds.stopped, interrupted)


def _load_system(prepared: PreparedStudy, name: str, models: Mapping[str, Model]) -> Solve:
    own = prepared.study.own.get(name)
    if own is None:
        return prepared.study.builtin(name).solve
    if own.command:
        content = system_files(name, own, prepared.base)
        venv, menu = prepared.venvs.get(name), prepared.model_menus[name]
        return Command(own.command, content, venv, menu, models).solve
    files = prepared.solver_files[name]
    if name in never_graded(prepared.folder.logs):
        files.forget()
    return load_solver(name, own, prepared.base, files)


def _sandbox_if_needed(prepared: PreparedStudy) -> SandboxEnvironmentSpec | None:
    study = prepared.study
    for_tasks = any(task.needs_sandbox for _, task in prepared.tasks.values())
    for_systems = any(study.needs_sandbox(name) for name in study.names)
    if for_tasks or for_systems:
        return choose_sandbox(study.sandbox, prepared.task_sets, prepared.folder.path)
    return None


def _sandbox_of_each_system(
    prepared: PreparedStudy, sandbox: SandboxEnvironmentSpec | None, mounted: ExitStack
) -> dict[str, SandboxEnvironmentSpec | None]:
    """Only a command sees its own venv, which stays ready until `mounted` is closed."""
    sandboxes: dict[str, SandboxEnvironmentSpec | None]
    sandboxes = dict.fromkeys(prepared.study.names, sandbox)
    for name, venv in prepared.venvs.items():
        assert sandbox  # A command always has one.
        sandboxes[name] = mounted.enter_context(with_venv(sandbox, venv, f"own.{name}.venv"))
    return sandboxes


def _record_start(prepared: PreparedStudy, ledger: Ledger) -> None:
    """Write what a later run needs in order to resume, before any money is spent."""
    save_terms(prepared.terms, prepared.folder)
    for files in prepared.solver_files.values():
        files.save()
    ledger.flush()


def _inspect_task(
    attempts: Attempts, models: Mapping[str, Model], sandbox: SandboxEnvironmentSpec | None
) -> inspect_ai.Task:
    """All of one system's attempts.

    Inspect finds a log to resume by the task's name, solver, models and their config. A change to
    any of those would make it run stored studies again.
    """
    name = attempts.system
    study = attempts.prepared.study
    main_model, *other_models = study.model_names(name)
    if name in attempts.prepared.model_menus:  # A command gets these directly, and may gain more.
        other_models = [model for model in other_models if model not in study.models]

    samples = []
    for id, (_, task) in attempts.prepared.tasks.items():
        sample = task.sample(id)
        if sample.sandbox is None and (task.needs_sandbox or study.needs_sandbox(name)):
            sample.sandbox = sandbox
        samples.append(sample)

    return inspect_ai.Task(
        name=name,
        dataset=samples,
        solver=attempts.solver(),
        scorer=attempts.scorer(),
        model=models[main_model],
        model_roles={role: models[role] for role in other_models} or None,
        # Inspect gives the task's sandbox to every sample that has none.
        sandbox=sandbox if all(sample.sandbox for sample in samples) else None,
        epochs=study.repeats,
        early_stopping=RoundGate(attempts.rounds, name, attempts.saved),
        # The log then ends as an error, and only such a log is taken up again.
        fail_on_error=True,
        continue_on_fail=True,
        metadata={STUDY_MARK: STUDY_VERSION, "system": name},
    )


def _evaluate(tasks: list[inspect_ai.Task], prepared: PreparedStudy) -> None:
    samples = len(prepared.tasks) * prepared.study.repeats
    inspect_ai.eval_set(
        tasks,
        log_dir=str(prepared.folder.logs),
        log_format="eval",
        retry_attempts=1,
        retry_immediate=False,
        # The rounds decide what runs when.
        max_tasks=len(tasks),
        max_samples=samples,
        log_realtime=samples > _REWRITTEN,
        log_buffer=1 if samples <= _REWRITTEN else samples // 20,
        display="none",
        log_level="critical",
        ctl_server=False,
    )
