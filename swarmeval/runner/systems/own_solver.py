"""A user's Inspect solver or agent, which runs on the host."""

import runpy
import sys
from pathlib import Path

from inspect_ai.agent import as_solver, is_agent
from inspect_ai.solver import Generate, Solver, TaskState, chain

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.config.own import OwnSystem
from swarmeval.runner.metering.own_clients import notice_own_clients
from swarmeval.runner.systems.agent import Job, Solve
from swarmeval.runner.systems.solver_files import SolverFiles


def load_solver(name: str, system: OwnSystem, base: Path, files: SolverFiles) -> Solve:
    """`base` is the study file's folder. `files` learns which files the solver depends on."""
    with files.watching():
        solver = _make_solver(name, system, base)
    files.add_imports()

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        notice_own_clients()
        try:
            with files.watching():
                result = await solver(state, generate)
        finally:
            files.save()  # Before the attempt is, so that no grade lacks its record.
        state.messages = result.messages
        state.output = result.output

    return solve


def _make_solver(name: str, system: OwnSystem, base: Path) -> Solver:
    file, _, function = (system.solver or "").partition("@")
    path = base / file
    if not function or not path.is_file():
        raise InputError(f'own.{name}: write solver = "FILE.py@FUNCTION", with a file that exists.')
    sys.path.append(str(path.resolve().parent))  # So that it can import its neighbours.
    try:
        names = runpy.run_path(str(path))
        made = names[function](**system.args) if function in names else None
    except Exception as error:
        raise InputError(f"own.{name}: {path}: {type(error).__name__}: {error}") from error
    if function not in names:
        found = [each for each, value in names.items() if callable(value)]
        raise unknown_choice(f"function in {path}:", function, found)
    if not callable(made) and not isinstance(made, list):
        raise InputError(f"own.{name}: {function}() returns no Inspect solver or agent.")
    return as_solver(made) if is_agent(made) else chain(made)
