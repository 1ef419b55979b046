"""The input that was not loaded. It travels with a table in `attrs["left_out"]`."""

from collections.abc import Hashable, Iterable
from typing import Any, Protocol, Self, TypedDict, TypeVar


class _Table(Protocol):
    """A DataFrame, or any other table with `attrs`."""

    @property
    def attrs(self) -> dict[Hashable, Any]: ...


T = TypeVar("T", bound=_Table)
Entry = TypeVar("Entry")


class LeftOut(TypedDict):
    """One row, sample, instance or whole file that is not in the table."""

    #: The file, the sheet, or "The table" for a DataFrame.
    source: str
    #: Where in it, such as "row 14" or "sample 7, epoch 1". It is None for the whole file.
    place: str | None
    #: Why, as a phrase that many entries can share, such as "a total of other rows".
    reason: str


class SharedList(list[Entry]):
    """pandas deep-copies `attrs` at every step, which is slow for a long list. This is shared."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def left_out_of(table: _Table) -> list[LeftOut]:
    """What was left out of a table."""
    return list(table.attrs.get("left_out", ()))


def add_left_out(table: T, entries: Iterable[LeftOut]) -> T:
    """Add entries to the table's list, and return the table."""
    table.attrs["left_out"] = SharedList([*left_out_of(table), *entries])
    return table
