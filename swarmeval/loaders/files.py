"""What every reader shares: the limits, decoding, and errors that name the file."""

import json
import os
import re
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from swarmeval.errors import InputError

#: The most bytes held at once: a table or JSON file, a sheet, or one sample of a harness's log.
MOST_BYTES = 2**30
MOST_RATIO, _ANY_RATIO_BYTES = 500, 2**27
MOST_COLUMNS = 2_000
MOST_CELLS = 200_000_000
#: Enough of a file's start to recognise it.
HEAD_BYTES = 2**16
#: The flags with which `os.open` reads a file's bytes on any system.
READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_CODE_PAGES = ("gb18030", "cp1252")
#: Encodings that a short table cannot prove, and that would pass for those two if left unnamed.
_LOOKALIKES = ("utf-8", "big5", "cp932", "cp949", "cp1250", "cp1251", "mac-roman")

Container = Literal["zip", "parquet", "xls", "json", "text"]
_MAGIC: dict[bytes, Container] = {
    b"PK\x03\x04": "zip",
    b"PAR1": "parquet",
    b"\xd0\xcf\x11\xe0": "xls",
}
#: Under a comment or a code fence it is still meant as JSON, and should be refused as that.
_JSON = re.compile(r'((//|```).*\s+)?(\{\s*(["}]|$)|\[\s*([\[\]{]|$))')


class UnrelatedError(InputError):
    """The file holds something else. In a folder it is passed over; given by name, it stops us."""

    def __init__(self, message: str, holds: str | None = None) -> None:
        super().__init__(message)
        #: The other kind of results that it holds, if any.
        self.holds = holds


class NoResultsError(UnrelatedError):
    """A harness's file with nothing to grade. In a folder, a note says why it was passed over."""


class reading:
    """Turn whatever a damaged file makes a parser raise into one line that names the file."""

    def __init__(self, path: object) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, InputError):
            raise InputError(_damage(self.path, error)) from error


def _damage(path: object, error: Exception) -> str:
    """What to tell the user of an error that came up while a file was read."""
    if isinstance(error, json.JSONDecodeError):
        where, rest = f"{path}, line {error.lineno}: not valid JSON", error.doc[error.pos :]
        if error.msg.startswith("Unterminated") or not re.search(r"[]}]", rest):
            return f"{where}. The file may be cut short."
        found = rest[:30].splitlines()[0]
        return f"{where} ({error.msg.removesuffix(' at')} at {found!r})."
    if isinstance(error, RecursionError):
        return f"{path} is nested too deeply: the limit is about 900 levels."
    if isinstance(error, MemoryError):
        return f"{path} does not fit in the memory that is free."
    cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
    cause = " ".join(cause.split())[:200]
    return f"{path} cannot be read, and may be damaged ({cause})."


def check_size(what: object, size: int) -> None:
    """Refuse a file, or a packed part of one, that is too large to hold."""
    if size > MOST_BYTES:
        raise InputError(
            f"{what} holds {size / 2**30:,.1f} GiB, and the limit is {MOST_BYTES / 2**30:g} GiB. "
            "Split it into several files."
        )


def check_packed(what: object, size: int, packed: int) -> None:
    """Refuse what would unpack to too much, or to far more than any real results do."""
    check_size(f"{what}, unpacked,", size)
    if size > max(_ANY_RATIO_BYTES, MOST_RATIO * packed):
        raise InputError(
            f"{what} unpacks from {packed:,} to {size:,} bytes. Past {_ANY_RATIO_BYTES // 2**20} "
            f"MiB, the limit is {MOST_RATIO} times the packed size."
        )


def check_shape(what: object, rows: int, columns: int) -> None:
    """Refuse a table that is too wide, or has too many cells."""
    if columns > MOST_COLUMNS:
        raise InputError(f"{what} has {columns:,} columns. The limit is {MOST_COLUMNS:,} columns.")
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows of {columns:,} columns. The limit is {MOST_CELLS:,} cells."
        )


def head(path: Path) -> bytes:
    """The start of a file."""
    start = b""
    descriptor = os.open(path, READ_BYTES)  # For a small file, `open` takes twice as long.
    try:
        while more := os.read(descriptor, HEAD_BYTES - len(start)):
            start += more
    finally:
        os.close(descriptor)
    return start


def head_text(start: bytes) -> str:
    """The start of a file as text good enough to find ASCII names in, whatever its encoding."""
    return start.replace(b"\0", b"").decode("ascii", "ignore").lstrip()


def container(start: bytes) -> Container:
    """How a file is stored, from its first bytes."""
    if start[:4] in _MAGIC:
        return _MAGIC[start[:4]]
    return "json" if _JSON.match(head_text(start[:4096])) else "text"


def read_utf8(path: Path, start: bytes = b"") -> bytes:
    """A text file's content in UTF-8, with no byte-order mark. Its `head` may be all of it."""
    data = start
    if not 0 < len(start) < HEAD_BYTES:
        check_size(path, path.stat().st_size)
        data = path.read_bytes()
    if data.isascii() and b"\0" not in data[:2]:  # Most files. UTF-16 would have a zero there.
        return data
    unicode = json.detect_encoding(data)
    with suppress(UnicodeDecodeError):
        text = data.decode(unicode)
        return data if unicode == "utf-8" else text.encode()
    with suppress(UnicodeDecodeError):
        if code_page := _code_page(data):
            return data.decode(code_page).encode()
    raise InputError(
        f"{path} is not text in UTF-8 or UTF-16, nor clearly in GBK or Windows-1252. "
        "Save it as UTF-8."
    )


def _code_page(data: bytes) -> str | None:
    """GBK or Windows-1252, unless chardet finds another encoding three times as likely.

    It is shown only the cells that are not ASCII. Shown a whole table, it misreads short GBK names.
    """
    import chardet

    lines = islice((line for line in BytesIO(data) if not line.isascii()), 10_000)
    cells = dict.fromkeys(re.split(rb'[,;\t\r\n"]', b"".join(lines)))
    guesses = chardet.detect_all(
        b"".join(cell + b" " for cell in cells if not cell.isascii()),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=(*_CODE_PAGES, *_LOOKALIKES),
        no_match_encoding=None,
    )
    likely = (g["encoding"] for g in guesses if 3 * g["confidence"] >= guesses[0]["confidence"])
    return next((name for name in likely if name in _CODE_PAGES), None)


def read_json(path: Path) -> Any:
    """A file of one JSON value."""
    return json.loads(read_utf8(path))
