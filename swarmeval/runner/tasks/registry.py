"""The list of kinds of task. To add one, write its module and add a line to `_NAMES`."""

from pkgutil import resolve_name

from swarmeval.runner.tasks.base import TaskChoice, TaskKind
from swarmeval.settings import check_settings

#: Each `TaskKind` of this package, as `module:name`. The first that recognises a source gets it.
_NAMES = (
    "inspect.load:INSPECT",
    "questions.load:QUESTIONS",
    "code.load:CODE",  # It takes any source, so it stays last.
)

KINDS: list[TaskKind] = [resolve_name(f"{__package__}.{name}") for name in _NAMES]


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
