"""Tell from their ids and texts whether two files mean the same tasks."""

from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum

from swarmeval.loaders.task_texts import TaskText, is_serial

#: The content of each task, where it is known, by the task's id.
Texts = Mapping[str, TaskText | None]

#: The characters by which a shortened text is looked up.
_LOOKUP_LENGTH = 300


class Match(Enum):
    """What the texts of two tasks show."""

    SAME = "The whole texts are equal."
    LIKELY = "They start alike, and one was shortened."
    DIFFERENT = "They differ."
    UNKNOWN = "One is missing, or only one is a checksum."


def compare(one: TaskText | None, other: TaskText | None) -> Match:
    """Compare two tasks' content."""
    if one is None or other is None or one.is_checksum != other.is_checksum:
        return Match.UNKNOWN
    if one.digest and other.digest:
        return Match.SAME if one.digest == other.digest else Match.DIFFERENT
    if one.start.startswith(other.start) or other.start.startswith(one.start):
        return Match.LIKELY
    return Match.DIFFERENT


def evidence(texts: Texts, known: Texts) -> int:
    """Above 0 if two files are of one benchmark, below 0 if they are not, and 0 if nothing shows.

    A shared id counts for it, unless it is serial, like `7`. Then the texts decide.
    """
    new_ids = renumbering(texts, known)
    if new_ids:
        return len(new_ids)
    shared = texts.keys() & known.keys()
    serial = [task for task in shared if is_serial(task)]
    matches = Counter(compare(texts[task], known[task]) for task in serial)
    sure = len(shared) - len(serial) + matches[Match.SAME] - matches[Match.DIFFERENT]
    # Questions may start alike, as with a long preamble, and still differ. So where whole texts
    # were compared and mostly differ, starts that agree count for nothing.
    has_whole_texts = any(_both_whole(texts[task], known[task]) for task in serial)
    if sure < 0 and has_whole_texts:
        return sure
    return sure + matches[Match.LIKELY]


def reworded(texts: Texts, known: Texts) -> list[str]:
    """The ids that stand for one text here and for another there."""
    shared = texts.keys() & known.keys()
    return [task for task in shared if compare(texts[task], known[task]) is Match.DIFFERENT]


def renumbering(texts: Texts, known: Texts) -> dict[str, str]:
    """New ids for tasks that were shuffled before they were numbered: those of their known texts.

    It is empty unless half of the tasks, on the side with fewer, are found under another id.
    """
    if not any(map(is_serial, reworded(texts, known))):
        return {}
    found = _pair_by(_lookup_start, texts, known) | _pair_by(lambda text: text.digest, texts, known)
    moved = sum(old != new for old, new in found.items())
    if 2 * moved < min(len(known), len(texts)):
        return {}
    return {task: found.get(task) or own_id(task, text) for task, text in texts.items()}


def own_id(task: str, text: TaskText | None) -> str:
    """An id that no task with another text has."""
    return f"{task}-{text.code if text else 'unknown'}"


def _both_whole(one: TaskText | None, other: TaskText | None) -> bool:
    return bool(one and one.digest and other and other.digest)


def _lookup_start(text: TaskText) -> str:
    return text.start[:_LOOKUP_LENGTH]


def _pair_by(key: Callable[[TaskText], str | None], texts: Texts, known: Texts) -> dict[str, str]:
    """The known id of each task whose key is unique on both sides."""
    known_ids = _unique(key, known)
    pairs = {}
    for value, task in _unique(key, texts).items():
        other = known_ids.get(value)
        if other is not None and compare(texts[task], known[other]) is not Match.DIFFERENT:
            pairs[task] = other
    return pairs


def _unique(key: Callable[[TaskText], str | None], texts: Texts) -> dict[str, str]:
    """Each task by its key, for the keys that only one task has."""
    keys = {task: key(text) for task, text in texts.items() if text}
    uses = Counter(keys.values())
    return {value: task for task, value in keys.items() if value and uses[value] == 1}
