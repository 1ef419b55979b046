"""The settings of a set of questions in a study file."""

from typing import Literal

from pydantic import Field

from swarmeval.runner.tasks.base import TaskChoice
from swarmeval.runner.tasks.questions.task import Grading

#: How a key names a choice.
KeyForm = Literal["letter", "text", "from 0", "from 1"]


class QuestionSettings(TaskChoice):
    #: By default `choice` if there are choices, `number` if the key is one, and else `exact`.
    grade: Grading | None = None
    #: These four name columns. A question may be in several, and so may the choices.
    question: str | tuple[str, ...] | None = None
    answer: str | None = None
    id: str | None = None
    choices: str | tuple[str, ...] | None = None
    key: KeyForm | None = None
    tolerance: float = Field(default=0, ge=0, lt=1)
    #: The set's name. By default the file's.
    name: str | None = Field(default=None, min_length=1)
