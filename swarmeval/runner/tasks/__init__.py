"""Tasks and task sets: the bundled ones, a user's own, and HumanEval."""

from .load import SCENARIOS, load_task_set
from .model import Files, Task, TaskSet

__all__ = ["SCENARIOS", "Files", "Task", "TaskSet", "load_task_set"]
