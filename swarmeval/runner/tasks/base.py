"""What a kind of task provides: a `TaskKind` to load it, a `Task`, and a `Workspace`.

The defaults suit a task that is answered in words, with no tools and no sandbox.
"""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from swarmeval.runner.config.fields import Positive
from swarmeval.runner.systems.orders import IN_WORDS
from swarmeval.settings import Settings

if TYPE_CHECKING:  # Tasks can be loaded without Inspect.
    from inspect_ai.dataset import Sample
    from inspect_ai.model import Model
    from inspect_ai.solver import TaskState
    from inspect_ai.tool import ToolDef

    from swarmeval.runner.systems.agent import Agent


@dataclass(frozen=True)
class Task(ABC):
    """One task, however it was stored. A kind adds its own fields, such as the right answer."""

    needs_sandbox: ClassVar[bool] = False
    #: What Inspect's logs call the grade.
    score_name: ClassVar[str] = "grade"
    #: Matches the parts of a submission that are words for people, and not code.
    prose: ClassVar[re.Pattern[str]] = re.compile(r".+", re.DOTALL)

    id: str
    scenario: str
    prompt: str = field(repr=False)
    difficulty: int | None = field(default=None, kw_only=True)
    #: Programs that the sandbox must have, besides Python.
    requires: tuple[str, ...] = field(default=(), kw_only=True)
    #: More columns for the task's rows, to slice the results by. No system sees them.
    labels: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False, compare=False)

    @abstractmethod
    def workspace(self, timeout_s: int) -> "Workspace":
        """A fresh workspace for one attempt. `timeout_s` is the limit for one command."""

    @property
    def shares_files(self) -> bool:
        """Whether a system's agents change one folder, so that their tries are not independent."""
        return self.needs_sandbox

    @property
    def needs_judge(self) -> bool:
        """Whether the task cannot be graded without the study's `judge`."""
        return False

    @property
    def instructions(self) -> str:
        """All that a system is told."""
        return self.prompt

    @property
    def given_text(self) -> str:
        """All the text that a system starts with. A name in it is not an agent's signature."""
        return self.prompt

    def sample(self, id: str) -> "Sample":
        """The Inspect sample. A user's solver can read it, so it should not hold the answer."""
        from inspect_ai.dataset import Sample

        return Sample(id=id, input=self.instructions)

    def content(self) -> object:
        """All that could change a grade. Its `repr` is hashed, so it must be the same each time."""
        return [getattr(self, each.name) for each in fields(self) if each.compare]

    def for_review(self, submission: str) -> str | None:
        """What the judge reads to give `code_review_score`. None if this kind has no review."""
        return None


@dataclass(frozen=True)
class Grade:
    #: From 0 to 1.
    score: float
    #: What goes into the attempts table, such as `passed`, `score` or `answer`.
    columns: Mapping[str, Any]
    #: These two go into Inspect's log only.
    explanation: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)


class Workspace(ABC):
    """One attempt at one task: what its agents are told and can do, and what is graded."""

    #: Every agent's system message.
    persona = "You solve problems carefully. Be brief."
    orders = IN_WORDS
    how_to_use_tools = "Use the tools as you need. Then give your answer and call no tool."
    #: The study's judge, which is set only for `grade`.
    judge: "Model | None" = None

    def __init__(self, task: Task) -> None:
        self.task = task

    @property
    def instructions(self) -> str:
        """What a user's command reads on its standard input."""
        return self.task.instructions

    async def run(self, system: Callable[[], Awaitable[None]], state: "TaskState") -> None:
        """Let the system work. A kind can do its own steps before and after."""
        await system()

    async def briefing(self, agent: "Agent") -> str:
        """The start of an agent's first message."""
        return f"The task:\n\n{self.instructions}"

    async def progress(self) -> str:
        """How the work stands, for an agent that leads others."""
        return ""

    def tools(self, agent: "Agent") -> list["ToolDef"]:
        return []

    async def work_without_tools(self, agent: "Agent", orders: str, may_leave: bool) -> str:
        """What `Agent.work` does in text mode, or if there are no tools. Returns its report."""
        answer = await agent.ask(orders)
        await agent.post(answer)
        return answer

    def reply_in(self, printed: str) -> str:
        """The reply of a command that printed this."""
        return printed

    def answer_in(self, reply: str) -> str | None:
        """A reply's answer, in a form that is equal for equal answers. Votes count these."""
        return reply.strip() or None

    async def submission(self, state: "TaskState") -> str:
        """What the system hands in, as raters see it. If it is empty, the attempt has `failed`."""
        return state.output.completion.strip()

    @abstractmethod
    async def grade(self, submission: str, state: "TaskState") -> Grade:
        """Grade what `submission` gave, even if empty. An exception makes the attempt an `error`.

        A model call made here is entered in the ledger as the judge's.
        """


@dataclass(frozen=True)
class TaskSet:
    name: str
    tasks: tuple[Task, ...]
    #: The folder or file with its answers or hidden tests, which a sandbox must not show.
    folder: Path
    #: What the user should know about how it was read.
    notes: tuple[str, ...] = ()
    #: Other places with its answers.
    also_private: tuple[Path, ...] = ()

    @property
    def private(self) -> list[Path]:
        return [self.folder, *self.also_private]

    @cached_property
    def id(self) -> str:
        """The `task_set_id`: the name, and a hash of all that could change a grade."""
        digest = hashlib.sha256()
        for task in sorted(self.tasks, key=lambda task: task.id):
            digest.update(ascii(task.content()).encode())
        return f"{self.name}-{digest.hexdigest()[:12]}"


class TaskChoice(Settings):
    """One entry of a study's `tasks`. A kind that needs more settings subclasses this."""

    source: str
    only: tuple[str, ...] = ()
    limit: Positive | None = None


@dataclass(frozen=True)
class TaskKind:
    #: Whether a `source` is of this kind, by its name alone.
    recognises: Callable[[str], bool]
    #: Reads the whole set, given its `settings` and the folder that paths start from.
    load: Callable[[Any, Path], TaskSet]
    settings: type[TaskChoice] = TaskChoice
