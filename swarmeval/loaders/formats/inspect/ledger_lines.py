"""Reads the lines of a study's ledger, for the runner and for `load_calls`."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from swarmeval.errors import InputError, newer_format

FORMAT = 1
_LINE_START = b'{"format":'
_BEFORE_LINE_START = re.compile(b"(?=" + re.escape(_LINE_START) + b")")

Parsed = TypeVar("Parsed")


def latest_entries(
    content: bytes, path: Path, parse: Callable[[dict[str, Any]], Parsed]
) -> dict[int, Parsed]:
    """What `parse` makes of the last entry for each request, by the request's number."""
    latest = {}
    for number, line in enumerate(content.splitlines(), 1):
        try:
            for fields in _entries_in(line, path):
                latest[fields["request"]] = parse(fields)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError):
            problem = f"{path}, line {number}: not a ledger entry of format {FORMAT}"
            raise spending_unknown(problem) from None
    return latest


def spending_unknown(problem: str) -> InputError:
    """The error for a ledger that cannot be trusted."""
    return InputError(
        f"{problem}, so the study's spending is unknown. "
        "Restore the file, or run the study in a new folder."
    )


def _entries_in(line: bytes, path: Path) -> Iterator[dict[str, Any]]:
    """After a full disk, the first release wrote its next entry behind the part of the last."""
    for piece in _BEFORE_LINE_START.split(line.strip()):
        if not piece:
            continue
        try:
            fields = json.loads(piece)
        except ValueError:
            if _is_torn(piece):
                continue
            raise
        if fields["format"] > FORMAT:
            raise newer_format(path)
        yield fields


def _is_torn(piece: bytes) -> bool:
    """Whether this is the start of a line, or several starts that are only a few bytes long."""
    if piece.startswith(_LINE_START):
        return True
    before, *starts = piece.split(b"{")
    return not before and all(_LINE_START.startswith(b"{" + start) for start in starts)
