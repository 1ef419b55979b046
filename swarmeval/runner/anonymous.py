"""Takes agents' names out of a submission, since they would tell a judge or rater its system."""

import re
from collections.abc import Iterable

from swarmeval.runner.tasks import Task

#: Always hidden, because we cannot see the names of the agents inside a user's command.
_USUAL_NAMES = ("peer-1", "worker-1")
_NUMBER = re.compile(r"[-_ ]?\d+$")


def unsigned(submission: str, task: Task, agents: Iterable[str] = ()) -> str:
    """The submission with `author` in place of each agent's name, unless the name is the task's.

    A numbered name stands for its whole family: `voter-1` also hides `voter-12`.
    """
    for name in dict.fromkeys([*_USUAL_NAMES, *agents]):
        submission = _hide(name, submission, task)
    return submission


def _hide(name: str, submission: str, task: Task) -> str:
    pattern = re.sub(r"\d+$", r"\\d+", re.escape(name))
    mention = re.compile(rf"\b{pattern}\b", re.IGNORECASE)
    if not mention.search(submission):
        return submission

    given = task.given_text.lower()
    if name.isidentifier() and mention.search(task.prose.sub("", submission)):
        return submission  # A variable, such as `writer`, which the comments may well explain.
    prose = [match.span() for match in task.prose.finditer(submission)]

    def replacement(match: re.Match[str]) -> str:
        in_prose = any(start <= match.start() < end for start, end in prose)
        # Where the task itself has workers, `worker-1` in code may be a subtraction.
        word = match[0] if in_prose else _NUMBER.sub("", match[0])
        return match[0] if word.lower() in given else "author"

    return mention.sub(replacement, submission)
