"""Tries tasks without a model: a task is sound if its reference passes and its starter does not."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import inspect_ai
from inspect_ai.solver import Generate, TaskState, solver
from inspect_ai.util import sandbox

from swarmeval.errors import InputError
from swarmeval.runner.grading.hidden import HiddenResults, grade
from swarmeval.runner.grading.workspace import GradingError, sample_for
from swarmeval.runner.sandbox import SandboxSettings, choose_sandbox
from swarmeval.runner.tasks import TaskSet
from swarmeval.runner.tasks.code.task import CodeTask


@dataclass(frozen=True)
class Trial:
    task: CodeTask
    starter: HiddenResults
    #: None if the task has no reference solution.
    reference: HiddenResults | None = None
    #: What the visible tests printed, if the reference failed them.
    visible_failure: str | None = None

    @property
    def problems(self) -> list[str]:
        failures = self.reference.failures if self.reference else {}
        found = [f"The reference fails {name!r}:\n{why}" for name, why in failures.items()]
        if self.visible_failure is not None:
            found.append(f"The reference fails the visible tests:\n{self.visible_failure}")
        if self.starter.solved:
            found.append("The starter already passes every hidden test.")
        return found


def verify(task_set: TaskSet, settings: SandboxSettings) -> list[Trial]:
    """A trial for each task, made by the same steps as a study's attempts."""
    tasks = {task.id: task for task in task_set.tasks if isinstance(task, CodeTask)}
    if not tasks:
        raise InputError(f"{task_set.name} has no code tasks, so it has no hidden tests to try.")
    trials: dict[str, Trial] = {}

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        name = str(state.sample_id)
        trials[name] = await _try(tasks[name], settings.timeout_s)
        return state

    with TemporaryDirectory() as folder:
        work = inspect_ai.Task(
            dataset=[sample_for(task) for task in tasks.values()],
            solver=solver(name="reference")(lambda: solve)(),
            sandbox=choose_sandbox(settings, [task_set], Path(folder)),
        )
        [log] = inspect_ai.eval(
            work, model=None, display="none", log_dir=folder, log_samples=False, max_samples=4
        )
    if log.status == "cancelled":
        raise KeyboardInterrupt
    if log.error:
        raise GradingError(log.error.message)
    return [trials[name] for name in tasks]


async def _try(task: CodeTask, timeout_s: int) -> Trial:
    starter = await grade(task)
    if not task.reference:
        return Trial(task, starter)
    for path, data in task.reference.items():
        await sandbox().write_file(path, data)
    reference = await grade(task)
    if task.test_command:
        run = await sandbox().exec(["bash", "-c", task.test_command], timeout=timeout_s)
        if not run.success:
            return Trial(task, starter, reference, (run.stdout + run.stderr)[-2000:].strip())
    return Trial(task, starter, reference)
