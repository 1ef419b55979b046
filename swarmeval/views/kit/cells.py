"""A cell of a table that needs more than plain text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """A value that may be bold, followed by a `detail` in small type, such as its interval."""

    text: str
    detail: str = ""
    bold: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.detail}" if self.detail else self.text
