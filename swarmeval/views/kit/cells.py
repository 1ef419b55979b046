"""A cell of a table that needs more than plain text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """A value that may be bold, followed by a `detail` in small type, such as its interval.

    A `mark` refers to the caption. It hangs in the margin, so that the numbers stay in line.
    """

    text: str
    detail: str = ""
    bold: bool = False
    mark: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.text, self.detail, self.mark]))
