"""Find the separator and the header in the first lines of a CSV or TSV file."""

import csv
import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.table.header import Header, find_header, whole_header
from swarmeval.tables.columns import TOP_ROWS, table_kind

_SEPARATORS = ",;\t|"
#: The lines that show a file's layout. A row may take several lines.
TOP_LINES = 4 * TOP_ROWS


class Layout(NamedTuple):
    """What a file's first lines show."""

    separator: str
    header: Header
    #: The rows above the header.
    titles: list[list[str]]
    #: The lines down to the end of the header, and the first lines under it.
    head: list[str]
    sample: list[str]

    def may_have_decimal_commas(self) -> bool:
        """Whether the separator or the first rows leave room for numbers such as `0,25`."""
        if self.separator == ";":
            return True
        # Between commas, such a number needs quotes.
        pattern = r'"[^",\n]*\d,\d' if self.separator == "," else r",(?<=\d,)\d"
        return re.search(pattern, "".join(self.sample)) is not None


def rows_of(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """A reader of the rows in these lines."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(lines: list[str], separator: str, count: int) -> list[list[str]]:
    return list(islice(rows_of(lines, separator), count))


def find_layout(path: Path, lines: list[str], known: Collection[str]) -> Layout:
    """The layout that a file's first lines show. `known` are headers to look for."""
    separator, position = _find_separator(path, lines, known)
    header = whole_header(_first_rows(lines, separator, position + 3), position)
    reader = rows_of(lines, separator)
    rows = list(islice(reader, header.last + 1))
    end = reader.line_num
    return Layout(separator, header, rows[: header.first], lines[:end], lines[end:])


def _find_separator(path: Path, lines: list[str], known: Collection[str]) -> tuple[str, int]:
    """The separator, and the position of the header among the rows."""
    for separator in _SEPARATORS:  # Most files start with a header that we know.
        rows = _first_rows(lines, separator, 2)
        if rows and table_kind(rows[0]) and len(rows[-1]) == len(rows[0]):
            return separator, 0
    positions, fits = {}, {}
    for separator in _SEPARATORS:
        if any(separator in line for line in lines):
            rows = _first_rows(lines, separator, TOP_ROWS)
            positions[separator], fits[separator] = find_header(rows, known)
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or not fits[best].cells or "\0" in lines[0]:
        raise UnrelatedError(f"{path} is not a table: it has no row of column names.")
    return best, positions[best]
