"""Tell from their ids and texts whether two files mean the same task."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping

#: The start of each task's text, where it is known, by the task's id.
Prompts = Mapping[str, str | None]

#: Two texts that begin with so many of the same characters may be one, cut short.
_TELLING = 300
_SERIAL = re.compile(
    r"(?i)(task|sample|item|question|problem|case|test|example|id|[a-z])?[\W_]*\d+"
)


def is_serial(task_id: str) -> bool:
    """Whether any benchmark might have this id, as with `7` or `task-7`."""
    return _SERIAL.fullmatch(task_id) is not None


def fingerprint(text: str) -> str:
    """A short code for a task's text, whatever its spacing."""
    start = " ".join(text.split())[:200]
    return hashlib.sha256(start.encode(errors="replace")).hexdigest()[:8]


def same_text(one: str | None, other: str | None) -> bool | None:
    """None if either is unknown. Inspect's summaries shorten a text and close up its spaces."""
    if not (one and other):
        return None
    if one == other:
        return True
    one, other = ("".join(text.split()).removesuffix("...") for text in (one, other))
    shorter = min(len(one), len(other))
    return one[:shorter] == other[:shorter] and (shorter > _TELLING or len(one) == len(other))


def renumbering(prompts: Prompts, known: Prompts) -> dict[str, str]:
    """New ids for tasks that were shuffled before they were numbered: those of their known texts.

    It is empty unless half of the tasks, on the side with fewer, are found under another id.
    """
    shared = prompts.keys() & known.keys()
    if not any(same_text(prompts[t], known[t]) is False and is_serial(t) for t in shared):
        return {}
    ids = _by_text(known)
    found = {task: ids[text] for text, task in _by_text(prompts).items() if text in ids}
    if 2 * sum(old != new for old, new in found.items()) < min(len(known), len(prompts)):
        return {}
    return {
        task: found.get(task) or f"{task}-{fingerprint(prompt or '')}"
        for task, prompt in prompts.items()
    }


def _by_text(prompts: Prompts) -> dict[str, str]:
    """The tasks that the start of their text tells from all the others."""
    starts = {task: "".join(text.split())[:_TELLING] for task, text in prompts.items() if text}
    uses = Counter(starts.values())
    return {start: task for task, start in starts.items() if uses[start] == 1}
