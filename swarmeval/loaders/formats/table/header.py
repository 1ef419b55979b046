"""Find a table's header in a grid of cells. It may stand under a title, or take two rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import RECORD_MARKS, attempt_fields, holds_numbers, plain
from swarmeval.tables.numbers import BLANKS, FLAGS

_LONGEST_NAME = 100

Grid = Sequence[Sequence[Any]]


class Fit(NamedTuple):
    """How much a row looks like a header. More is better, and the first field counts most."""

    known_names: int = 0
    spans_the_table: bool = False
    cells: int = 0


class Header(NamedTuple):
    """The names of the columns, and the positions of the first and last row that they take."""

    names: list[str]
    first: int
    last: int


def find_header(rows: Grid, known: Iterable[str] = ()) -> tuple[int, Fit]:
    """The first of the rows with the most known names, or else the first that spans the table.

    Returns its position and its fit. The fit has 0 cells if no row could be a header.
    """
    wanted = {plain(name) for name in (*known, *RECORD_MARKS)}
    filled = [list(filter(None, texts_of(row))) for row in rows]
    widest = max(map(len, filled), default=0)
    position, best = 0, Fit()
    for at, texts in enumerate(filled):
        if len(texts) < 2:
            continue
        fit = Fit(_count_known(texts, wanted), len(texts) >= widest - 1, len(texts))
        if not best.cells or fit[:2] > best[:2]:
            position, best = at, fit
    return position, best


def _count_known(texts: list[str], wanted: set[str]) -> int:
    names = {plain(text) for text in set(texts) if len(text) < _LONGEST_NAME}
    fields = attempt_fields(names - wanted) | (names & wanted)
    # One name alone may be a value, such as `pass`, unless it names the tasks.
    if len(fields) > 1 or "task_id" in fields or fields & wanted:
        return len(fields)
    return 0


def whole_header(rows: Grid, position: int) -> Header:
    """The header that includes the row at `position`."""
    names = texts_of(rows[position])
    if not all(names) or len(set(names)) < len(names):
        for upper in (position - 1, position):
            if 0 <= upper < len(rows) - 1 and (header := _pivot_header(rows, upper)):
                return header
    return Header(names, position, position)


def _pivot_header(rows: Grid, first: int) -> Header | None:
    """A header with the systems in one row and their fields in another, if one starts here.

    `swarm` and `cost` then make `swarm_cost`.
    """
    width = max(len(rows[first]), len(rows[first + 1]))
    upper, lower = (_padded(texts_of(row), width) for row in rows[first : first + 2])
    spread = _filled_to_the_right(upper)
    joined = _joined(spread, lower) or _joined(lower, spread)
    if not joined:
        return None
    names = [joined.get(at) or lower[at] or upper[at] for at in range(width)]

    # pandas gives the names of the index a third row.
    index_width = min(joined)
    third = _padded(texts_of(rows[first + 2]), width) if first + 2 < len(rows) else []
    if any(third) and not any(third[index_width:]):
        return Header(third[:index_width] + names[index_width:], first, first + 2)
    return Header(names, first, first + 1)


def _joined(systems: list[str], fields: list[str]) -> dict[int, str]:
    """The names of the columns that have a system and a field, if several systems share a field."""
    numeric = [at for at, field in enumerate(fields) if holds_numbers(field)]
    if len({fields[at] for at in numeric}) == len(numeric):
        return {}
    owners = {systems[at] for at in numeric}
    if not all(map(_could_name_a_system, owners)):
        return {}
    return {
        at: f"{system}_{field}"
        for at, (system, field) in enumerate(zip(systems, fields, strict=True))
        if system in owners and field
    }


def _could_name_a_system(text: str) -> bool:
    word = text.lower()
    return word not in FLAGS and word not in BLANKS and any(map(str.isalpha, word))


def _filled_to_the_right(texts: list[str]) -> list[str]:
    """A cell that is merged across several columns names each of them."""
    filled = list(texts)
    for at in range(1, len(filled)):
        filled[at] = filled[at] or filled[at - 1]
    return filled


def _padded(texts: list[str], width: int) -> list[str]:
    return texts + [""] * (width - len(texts))


def texts_of(row: Sequence[Any]) -> list[str]:
    """A row's cells as text, without the spaces around them."""
    return [(cell_text(cell) or "").strip() for cell in row]
