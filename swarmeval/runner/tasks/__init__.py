"""Tasks and task sets. `base` says what a kind of task provides, and `registry` lists the kinds."""

from swarmeval.runner.tasks.base import Task, TaskSet
from swarmeval.runner.tasks.code.load import SCENARIOS
from swarmeval.runner.tasks.load import load_task_set

__all__ = ["SCENARIOS", "Task", "TaskSet", "load_task_set"]
