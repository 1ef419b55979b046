"""One quick pass over a text file, which counts its lines and quotes."""

import codecs
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from swarmeval.loaders.files import HEAD_BYTES, MOST_BYTES, read_utf8

#: Below this size, Arrow takes longer to start than it saves.
LARGE = 2**15
#: A larger file in UTF-8 is read piece by piece, and never held whole.
_MOST_HELD = 2**21
#: So many bytes stay in the processor's cache between one count and the next.
_BLOCK = 2**18


class Text(NamedTuple):
    """A file in UTF-8, and what one pass over it shows."""

    #: The path of a large file, or else the content.
    source: Path | bytes
    #: The length of the byte-order mark that the source starts with.
    mark_bytes: int = 0
    size: int = 0
    lines: int = 0
    quotes: int = 0
    has_spaces: bool = False

    def open(self, start: int = 0) -> Any:
        """The text as a binary file, from so many bytes into it."""
        file: Any
        if isinstance(self.source, Path):
            file = pa.OSFile(bytes(self.source))
        elif len(self.source) > LARGE:
            file = pa.BufferReader(self.source)
        else:
            file = io.BytesIO(self.source)
        file.seek(self.mark_bytes + start)
        return file


def survey(path: Path, start: bytes) -> Text:
    """Count a file's lines and quotes. `start` is its first bytes."""
    is_long = len(start) >= HEAD_BYTES and _MOST_HELD < path.stat().st_size <= MOST_BYTES
    if is_long and b"\0" not in start[:4]:  # UTF-16 would have a zero there.
        mark_bytes = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
        try:
            return _counted(Text(path, mark_bytes))
        except UnicodeDecodeError:
            pass
    return _counted(Text(read_utf8(path, start)))


def _counted(text: Text) -> Text:
    """The text with its counts. It raises `UnicodeDecodeError` if a file is not in UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-8")() if isinstance(text.source, Path) else None
    size = lines = quotes = 0
    last_line_is_open = was_ascii = has_spaces = False
    with text.open() as file:
        while block := file.read(_BLOCK):
            codes = np.frombuffer(block, np.int8)
            if decoder:
                is_ascii = codes.min() >= 0
                if not (is_ascii and was_ascii):  # A letter may span two blocks.
                    decoder.decode(block)
                was_ascii = is_ascii
            size += len(block)
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            if b'"' in block:
                quotes += int(np.count_nonzero(codes == ord('"')))
            has_spaces = has_spaces or b" " in block
            last_line_is_open = block[-1] not in b"\r\n"
    if decoder:
        decoder.decode(b"", final=True)
    lines += int(last_line_is_open)
    return text._replace(size=size, lines=lines, quotes=quotes, has_spaces=has_spaces)
