"""What a task is, however it was stored."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from swarmeval.runner.grading.inside import PROGRAM
from swarmeval.runner.grading.inside.main import VISIBLE
from swarmeval.runner.grading.inside.transcript import Test
from swarmeval.text import listing

#: File contents, by relative path with forward slashes.
Files = dict[str, bytes]


@dataclass(frozen=True)
class Task:
    id: str
    scenario: str
    prompt: str = field(repr=False)
    #: What the agent starts with, the visible tests included.
    starter: Files = field(repr=False)
    hidden: tuple[Test, ...] = field(repr=False)
    #: The files that the reference solution adds or replaces.
    reference: Files = field(default_factory=dict, repr=False)
    difficulty: int | None = None
    #: For each hidden test.
    timeout_s: float = 10.0
    #: Programs that the sandbox must have, besides Python.
    requires: tuple[str, ...] = ()
    #: Runs visible tests that are not a transcript.
    visible_command: str | None = None

    @property
    def solution(self) -> Files:
        return {**self.starter, **self.reference}

    @property
    def has_transcript(self) -> bool:
        return VISIBLE in self.starter and not self.visible_command

    @property
    def test_command(self) -> str | None:
        """The shell command that runs the visible tests, if there are any."""
        return f"python3 {PROGRAM}" if self.has_transcript else self.visible_command

    @property
    def editable(self) -> list[str]:
        """The starter's paths, without the visible transcript."""
        return [path for path in self.starter if path != VISIBLE or not self.has_transcript]

    @property
    def instructions(self) -> str:
        """All that an agent is told."""
        lines = [self.prompt, ""]
        if self.starter:
            lines.append(f"Files in the working folder: {listing(self.starter, most=40)}.")
        if self.test_command:
            lines.append(f"`{self.test_command}` runs the visible tests.")
        lines.append("Hidden tests check the statement above. There is no network.")
        return "\n".join(lines)


@dataclass(frozen=True)
class TaskSet:
    name: str
    tasks: tuple[Task, ...]
    #: Where its hidden tests lie, which a sandbox must not show.
    folder: Path

    @cached_property
    def id(self) -> str:
        """The `task_set_id`: the name, and a hash of all that could change a grade."""
        digest = hashlib.sha256()
        for task in sorted(self.tasks, key=lambda task: task.id):
            tests = [(test.name, [step[:3] for step in test.steps]) for test in task.hidden]
            files = [sorted(each.items()) for each in (task.starter, task.reference)]
            settings = (task.difficulty, task.timeout_s, task.requires, task.visible_command)
            content = (task.id, task.scenario, task.prompt, tests, files, settings)
            digest.update(ascii(content).encode())
        return f"{self.name}-{digest.hexdigest()[:12]}"
