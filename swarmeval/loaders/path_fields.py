"""What the user's path template tells of a file."""

from typing import NamedTuple

#: No path has this character.
MASK = "\0"


class PathFields(NamedTuple):
    """The placeholders of a template, as one path fills them."""

    columns: dict[str, str]
    #: The path, with a `MASK` for each placeholder that tells the task or the try.
    masked: str
