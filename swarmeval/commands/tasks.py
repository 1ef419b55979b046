"""`swarmeval tasks`: check a task set, before a study spends money on it."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from textwrap import indent
from typing import TYPE_CHECKING

from swarmeval.errors import InputError
from swarmeval.text import plural
from swarmeval.views.blocks import plain

if TYPE_CHECKING:
    from swarmeval.runner.tasks import TaskSet


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SET", help="a bundled set, humaneval, or a path")
    add("only", nargs="*", metavar="TASK", help="default: every task")
    add("--provider", choices=["auto", "bubblewrap", "docker", "k8s"], default="auto")
    add("--image", help="for Docker and Kubernetes")


def run(args: Namespace) -> int:
    """Exit 0 when every reference passes and every starter fails, and 1 when not."""
    if not find_spec("inspect_ai"):
        raise InputError("Tasks run on Inspect AI. Install it: pip install 'swarmeval[run]'")
    from swarmeval.runner.grading import GradingError, verify
    from swarmeval.runner.sandbox import SandboxSettings
    from swarmeval.runner.tasks import load_task_set
    from swarmeval.runner.tasks.code.task import CodeTask

    task_set = load_task_set(args.source, only=args.only)
    if not isinstance(task_set.tasks[0], CodeTask):
        return _preview(task_set)
    image = {"image": args.image} if args.image else {}
    try:
        trials = verify(task_set, SandboxSettings(provider=args.provider, **image))
    except GradingError as error:
        raise InputError(str(error)) from None
    width = max(len(trial.task.id) for trial in trials)
    for trial in trials:
        reference = f"reference {trial.reference.passed}" if trial.reference else "no reference"
        counts = f"of {trial.starter.total} hidden tests: starter {trial.starter.passed}"
        print(plain(f"{trial.task.id:<{width}}  {counts}, {reference}"))
        for line in indent("\n".join(trial.problems), "    ").splitlines():
            print(plain(line))
    unsound = sum(bool(trial.problems) for trial in trials)
    print(plain(f"{task_set.id}: {unsound} of {len(trials)} tasks have a problem."))
    return 1 if unsound else 0


def _preview(task_set: "TaskSet") -> int:
    """Questions have nothing to run, so show how they were read."""
    first = task_set.tasks[0]
    lines = [f"{task_set.id}: {plural(len(task_set.tasks), 'task')}.", *task_set.notes]
    lines += [f"The first, {first.id}:", *indent(first.instructions, "    ").splitlines()]
    for line in lines:
        print(plain(line))
    return 0
