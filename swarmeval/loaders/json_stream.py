"""Read a JSON object of any size, holding one item of its long lists at a time."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from swarmeval.loaders.files import check_size, head

_CHUNK = 2**20
_SPACE = re.compile(r"\s*")


def read_slimmed(path: Path, slim: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """The file's object, in which each item of a list named in `slim` has gone through it.

    We cannot use ijson, because it refuses the NaN with which Inspect marks an unscored sample.
    """
    whole = {}
    with path.open(encoding=json.detect_encoding(head(path))) as file:
        text = Window(file, path)
        for _ in text.items("{", "}"):
            key = text.value()
            text.take(":")
            if key in slim and text.peek() == "[":
                whole[key] = [slim[key](text.value()) for _ in text.items("[", "]")]
            else:
                whole[key] = text.value()
        text.take("")
    return whole


class Window:
    """The part of a JSON text that is being read."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text = ""
        #: The position in `_text` up to which it has been read.
        self._at = 0
        #: The lines of the file that came before `_text`, for the line number of an error.
        self._lines_before = 0
        self._decode = json.JSONDecoder().raw_decode

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each item of a list or object."""
        self.take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self.take(",")
                yield
        self.take(closing)

    def peek(self) -> str:
        """The next mark, or nothing at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        """Move past a mark, such as a colon, that must come next."""
        if self.peek() != mark:
            raise self._error(f"Expecting {mark or 'the end'}", self._at)
        self._at += len(mark)

    def ahead(self, size: int) -> str:
        """So many letters from the next mark on, without moving past them."""
        self.peek()
        if len(self._text) - self._at < size:
            self._extend()
        return self._text[self._at : self._at + size]

    def skip(self, size: int) -> None:
        """Move past so many of the letters that `ahead` gave."""
        self._at += size

    def value(self) -> Any:
        """Decode the next value, with as much more of the file as it needs."""
        self.peek()
        # With a chunk ahead, no number is cut in two and few values are decoded twice.
        if len(self._text) - self._at < _CHUNK:
            self._extend()
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                # An error well before the window's end is not for want of more text.
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                if not (cut and self._extend()):
                    raise self._error(error.msg, error.pos) from None

    def _extend(self) -> bool:
        """Drop what has been read, and add more of the file. It is False at the file's end."""
        held = len(self._text) - self._at
        check_size(f"One value of {self._path}", held)
        more = self._file.read(max(2 * _CHUNK, held))
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _error(self, message: str, position: int) -> json.JSONDecodeError:
        error = json.JSONDecodeError(message, self._text, position)
        error.lineno += self._lines_before
        return error
