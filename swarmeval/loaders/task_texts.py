"""What a file tells of a task's content, so that we can see whether two files mean one task."""

import hashlib
import re
from typing import NamedTuple

#: The characters of a text that are kept, not counting spaces.
_KEPT = 1_000
_SERIAL = re.compile(
    r"(?i)(task|sample|item|question|problem|case|test|example|instance|prompt|query|row|doc"
    r"|index|idx|id|[a-z])?[\W_]*\d+"
)


class TaskText(NamedTuple):
    """A task's content in a small, fixed size. Make one with `task_text` or `task_checksum`."""

    #: The start of the text, without its spaces. It is empty for a harness's own checksum.
    start: str
    #: A hash of the whole content. It is None if the file holds only the start.
    digest: str | None

    @property
    def is_checksum(self) -> bool:
        """Whether it is a harness's own checksum, and not a text."""
        return not self.start

    @property
    def code(self) -> str:
        """Eight characters that stand for the content in a name."""
        return _hash(self.digest or self.start)[:8]


def task_text(text: str, whole: bool = True) -> TaskText:
    """A task's text, whatever its spacing. Pass `whole=False` if the file has shortened it."""
    packed = "".join(text.split())
    if whole:
        return TaskText(packed[:_KEPT], _hash(packed))
    return TaskText(packed.removesuffix("...")[:_KEPT], None)


def task_checksum(checksum: str) -> TaskText:
    """A harness's own checksum of a task. It can be compared only with another checksum."""
    return TaskText("", checksum)


def is_serial(task_id: str) -> bool:
    """Whether any benchmark might have this id, as with `7` or `task-7`."""
    return _SERIAL.fullmatch(task_id) is not None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
