"""One question: how it is asked, and how a reply to it is read and graded."""

from dataclasses import dataclass, field
from typing import Literal

from swarmeval.runner.tasks.base import Task, Workspace
from swarmeval.runner.tasks.questions.choices import LETTERS, read_choice
from swarmeval.runner.tasks.questions.numbers import read_number, same_number
from swarmeval.runner.tasks.questions.replies import read_text

Grading = Literal["exact", "number", "choice", "judge"]

_WHAT_TO_GIVE = {
    "exact": "the answer alone",
    "number": "the number alone",
    "choice": "the letter of your choice",
    "judge": "your answer",
}


@dataclass(frozen=True)
class Question(Task):
    grading: Grading
    #: The right answers. For the judge they are as written, and otherwise as `read` spells them.
    keys: tuple[str, ...] = field(repr=False)
    choices: tuple[str, ...] = ()
    #: For numbers, as a share of the key.
    tolerance: float = 0

    @property
    def needs_judge(self) -> bool:
        return self.grading == "judge"

    @property
    def question(self) -> str:
        """The question with its choices."""
        lines = [f"{LETTERS[index]}) {choice}" for index, choice in enumerate(self.choices)]
        return "\n\n".join([self.prompt, "\n".join(lines)]).strip()

    @property
    def answer_form(self) -> str:
        return f'End with a line that has "ANSWER:" and then {_WHAT_TO_GIVE[self.grading]}.'

    @property
    def instructions(self) -> str:
        return f"{self.question}\n\n{self.answer_form}"

    @property
    def given_text(self) -> str:
        return "\n".join([self.question, *self.keys])

    def content(self) -> object:
        return [self.id, self.prompt, self.grading, self.keys, self.choices, self.tolerance]

    def workspace(self, timeout_s: int) -> Workspace:
        from swarmeval.runner.tasks.questions.workspace import QuestionWorkspace

        return QuestionWorkspace(self)

    def read(self, reply: str) -> str | None:
        """The reply's answer, spelt alike however it was written. None if it gives none."""
        if self.grading == "number":
            return read_number(reply)
        if self.grading == "choice":
            return read_choice(reply, self.choices)
        return read_text(reply)

    def matches(self, answer: str | None) -> bool:
        """Whether a result of `read` is one of the keys."""
        if answer is not None and self.grading == "number":
            return any(same_number(answer, key, self.tolerance) for key in self.keys)
        return answer in self.keys
