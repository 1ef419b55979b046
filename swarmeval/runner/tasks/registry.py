"""The list of kinds of task. To add one, write its module and add a line to `KINDS`."""

from swarmeval.runner.tasks.base import TaskChoice, TaskKind
from swarmeval.runner.tasks.code.load import CODE
from swarmeval.runner.tasks.inspect.load import INSPECT
from swarmeval.runner.tasks.questions.load import QUESTIONS
from swarmeval.settings import check_settings

#: The first kind that recognises a source gets it. `CODE` takes any, so it stays last.
KINDS: list[TaskKind] = [
    INSPECT,
    QUESTIONS,
    CODE,
]


def kind_of(source: str) -> TaskKind:
    return next(kind for kind in KINDS if kind.recognises(source))


def parse_choice(entry: object) -> TaskChoice:
    """Check one entry of a study's `tasks` against the settings of its kind."""
    if isinstance(entry, str):
        entry = {"source": entry}
    if not isinstance(entry, dict):
        raise ValueError('write a name, a path, or settings such as { source = "coding" }')
    kind = kind_of(str(entry.get("source", "")))
    return check_settings(kind.settings, entry)
