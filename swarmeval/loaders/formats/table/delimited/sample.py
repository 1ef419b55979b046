"""What the first rows of a table of attempts show of its numbers."""

from collections.abc import Mapping
from typing import NamedTuple

from swarmeval.errors import InputError
from swarmeval.loaders.formats.table.delimited.layout import Layout, rows_of
from swarmeval.tables.columns import ATTEMPT_FIELDS, NUMERIC, match_headers, table_kind
from swarmeval.tables.numbers import USUAL_BLANKS, shows_its_decimal_mark


class Column(NamedTuple):
    """One column's header, the name that it will take, and its first cells that are not blank."""

    header: str
    field: str
    cells: list[str]


class Sample(NamedTuple):
    """The columns, and the decimal mark of ours."""

    columns: list[Column]
    #: It is empty if the first numbers are all whole, in a file where either mark may follow.
    decimal_mark: str


def sample_of(layout: Layout, renames: Mapping[str, str]) -> Sample | None:
    """It is None unless this is a table of attempts, and its decimal mark is in no doubt."""
    headers = [name or f"column_{at}" for at, name in enumerate(layout.header.names, 1)]
    try:
        fields = match_headers(headers, ATTEMPT_FIELDS, renames, "")
    except InputError:  # It is raised again when the table is checked.
        return None
    if table_kind(fields) != "attempts":
        return None

    rows = [row for row in rows_of(layout.sample, layout.separator) if len(row) == len(headers)]
    columns, numbers = [], []
    for at, field in enumerate(fields):
        cells = [row[at] for row in rows if row[at] not in USUAL_BLANKS]
        columns.append(Column(headers[at], field, cells))
        if field in NUMERIC:
            numbers += cells
    mark = _decimal_mark(numbers, layout.separator)
    return None if mark is None else Sample(columns, mark)


def _decimal_mark(numbers: list[str], separator: str) -> str | None:
    characters = "".join(numbers)
    if "," not in characters and separator != ";":
        return "."
    marks = {",", "."}.intersection(characters)
    if not marks:
        return ""
    if len(marks) == 1 and any(map(shows_its_decimal_mark, numbers)):
        return marks.pop()
    return None


def others_with_decimal_commas(sample: Sample) -> list[str]:
    """The headers of the columns that are not ours, if ours show that a comma marks decimals.

    A semicolon alone is no proof: `1,2` may then be a list.
    """
    if sample.decimal_mark != ",":
        return []
    return [column.header for column in sample.columns if column.field not in ATTEMPT_FIELDS]
