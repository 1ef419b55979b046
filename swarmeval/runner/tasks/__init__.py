"""Tasks and task sets. `base` says what a kind of task provides, and `registry` lists the kinds."""

from .base import Task, TaskSet
from .code.load import SCENARIOS
from .load import load_task_set

__all__ = ["SCENARIOS", "Task", "TaskSet", "load_task_set"]
