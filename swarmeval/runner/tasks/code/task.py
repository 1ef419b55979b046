"""A task whose solution is a change to a folder of files, graded by hidden tests."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from swarmeval.runner.excerpts import MOST_SHOWN, clip, fenced
from swarmeval.runner.grading.inside import PROGRAM
from swarmeval.runner.grading.inside.main import VISIBLE
from swarmeval.runner.grading.inside.transcript import Test
from swarmeval.runner.tasks.base import Task, Workspace
from swarmeval.text import listing

if TYPE_CHECKING:
    from inspect_ai.dataset import Sample

#: File contents, by relative path with forward slashes.
Files = dict[str, bytes]

_PROSE_IN_A_DIFF = re.compile(
    r"""
    ^\+\+\+\ b/[^\n]*\.(?:md|rst|txt)\n.*?(?=^---\ |\Z)  # A document.
    | \#[^\n]*                                           # A comment.
    | "{3}.*?"{3} | '{3}.*?'{3}                          # A docstring.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class CodeTask(Task):
    needs_sandbox = True
    score_name = "hidden_tests"
    prose = _PROSE_IN_A_DIFF

    #: What the agent starts with, the visible tests included.
    starter: Files = field(repr=False)
    hidden: tuple[Test, ...] = field(repr=False)
    #: The files that the reference solution adds or replaces.
    reference: Files = field(default_factory=dict, repr=False)
    #: For each hidden test.
    timeout_s: float = 10.0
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

    @property
    def given_text(self) -> str:
        starter = [data.decode(errors="replace") for data in self.starter.values()]
        return "\n".join([self.prompt, *starter])

    def content(self) -> object:
        tests = [(test.name, [step[:3] for step in test.steps]) for test in self.hidden]
        files = [sorted(self.starter.items()), sorted(self.reference.items())]
        settings = (self.difficulty, self.timeout_s, self.requires, self.visible_command)
        return (self.id, self.scenario, self.prompt, tests, files, settings)

    def for_review(self, submission: str) -> str:
        before = [fenced(p, self.starter[p].decode(errors="replace")) for p in self.editable]
        parts = [
            f"The task:\n\n{self.prompt}",
            "The files before the change:\n\n" + clip("\n\n".join(before), MOST_SHOWN),
            fenced("The change:", clip(submission, 2 * MOST_SHOWN)),
        ]
        return "\n\n".join(parts)

    # The two methods below import late, so that tasks can be loaded without Inspect.

    def sample(self, id: str) -> "Sample":
        from swarmeval.runner.grading import sample_for

        return sample_for(self, id=id)

    def workspace(self, timeout_s: int) -> Workspace:
        from swarmeval.runner.tasks.code.workspace import CodeWorkspace

        return CodeWorkspace(self, timeout_s)
