"""What every reader shares: the limits, decoding, and errors that name the file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
from swarmeval.loaders.encoding import decode

#: The most bytes held at once: a table or JSON file, a sheet, or one sample of an Inspect log.
MOST_BYTES = 2**30
MOST_RATIO, _ANY_RATIO_BYTES = 500, 2**27
MOST_COLUMNS = 2_000
MOST_CELLS = 200_000_000
#: Enough of a file's start to recognise it.
HEAD_BYTES = 2**16


class UnrelatedError(InputError):
    """The file holds something else. In a folder it is passed over; given by name, it stops us."""

    def __init__(self, message: str, holds: str | None = None) -> None:
        super().__init__(message)
        #: The other kind of results that it holds, if any.
        self.holds = holds


class NoResultsError(UnrelatedError):
    """A harness's file with nothing to grade. In a folder, a note says why it was passed over."""


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn whatever a damaged file makes a parser raise into one line that names the file."""
    try:
        yield
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg.removesuffix(' at')}). "
            "The file may be cut short."
        ) from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply: the limit is about 900 levels.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in the memory that is free.") from None
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        cause = " ".join(cause.split())[:200]
        raise InputError(f"{path} cannot be read, and may be damaged ({cause}).") from error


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
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows of {columns:,} columns. "
            f"The limits are {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
        )


def head(path: Path) -> bytes:
    """The start of a file."""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def head_text(start: bytes) -> str:
    """The start of a file as text good enough to find ASCII names in, whatever its encoding."""
    return start.replace(b"\0", b"").decode("ascii", "ignore").lstrip()


def read_utf8(path: Path) -> bytes:
    """A text file's content in UTF-8, with no byte-order mark."""
    check_size(path, path.stat().st_size)
    data = path.read_bytes()
    if data.isascii() and b"\0" not in data[:HEAD_BYTES]:  # Most files, at no cost.
        return data
    readings = decode(data)
    if not readings:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as UTF-8."
        )
    if len(readings) > 1:
        words = (re.findall(r"\w*[^\0-\x7f]+\w*", text[:HEAD_BYTES]) for text in readings)
        gbk, western = (repr(next(iter(found), "")[:30]) for found in words)
        raise InputError(
            f"{path} could be in GBK ({gbk}) or in Windows-1252 ({western}). Save it as UTF-8."
        )
    return readings[0].encode()


def read_json(path: Path) -> Any:
    """A file of one JSON value."""
    return json.loads(read_utf8(path))
