"""What the columns of a system's files say about whether they are tries of the same thing."""

from collections.abc import Iterable, Sequence

from swarmeval.loaders.source import Source, TableSource, runs_among, tables_among
from swarmeval.tables.columns import is_repeat_hint, plain

#: The columns whose values make another system.
_SETTINGS = ("model", "n_agent")


def same_settings(one: Sequence[Source], other: Sequence[Source]) -> bool:
    """Whether two groups of files agree on the model and on the number of agents."""
    return all(field_values(one, name) == field_values(other, name) for name in _SETTINGS)


def numbered_apart(one: Sequence[Source], other: Sequence[Source]) -> bool:
    """Whether both groups number their tries, and no number is in both.

    A run's id does not count: each run has its own, whatever it ran.
    """
    ours, theirs = _try_numbers(one), _try_numbers(other)
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def are_copies(one: Sequence[Source], other: Sequence[Source]) -> bool:
    """Whether one group only repeats what the other holds, as an export or a checkpoint does."""
    tables = tables_among([*one, *other])
    if len(tables) < len(one) + len(other):
        return _run_rows(one) == _run_rows(other)
    fields = sorted(set.intersection(*(set(table.headers) for table in tables)))
    ours, theirs = _table_rows(one, fields), _table_rows(other, fields)
    return ours <= theirs or theirs <= ours


def field_values(sources: Iterable[Source], name: str) -> frozenset[str]:
    """The values that tables have in one of our columns."""
    return frozenset(value for table in tables_among(sources) for value in table.distinct(name))


def try_labels(table: TableSource, with_run_ids: bool) -> set[str]:
    """The values in a table's columns for the repeat, the seed and the like."""
    values = set(table.distinct("repeat"))
    for header in filter(is_repeat_hint, table.columns):
        if with_run_ids or plain(header) not in ("run", "runid"):
            values.update(map(str, table.cells[header].dropna().unique()))
    return values


def _run_rows(sources: Sequence[Source]) -> list[object]:
    return [run.rows for run in runs_among(sources)]


def _table_rows(sources: Sequence[Source], fields: list[str]) -> set[tuple[object, ...]]:
    """Each row as text, with its table's seeds and run ids."""
    rows: set[tuple[object, ...]] = set()
    for table in tables_among(sources):
        tries = frozenset(try_labels(table, with_run_ids=True))
        columns = [table.text(name).fillna("").tolist() for name in fields]
        rows.update((tries, *row) for row in zip(*columns, strict=True))
    return rows


def _try_numbers(sources: Sequence[Source]) -> set[str]:
    tables = tables_among(sources)
    return {value for table in tables for value in try_labels(table, with_run_ids=False)}
