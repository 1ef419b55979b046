"""What a reader is asked for, and what it hands back."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct, structs

from swarmeval.caller import option
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.find.paths import Root, find_roots
from swarmeval.loaders.task_texts import TaskText
from swarmeval.text import listing

if TYPE_CHECKING:
    import pandas as pd

    from swarmeval.contracts.calls import Call
    from swarmeval.loaders.grid import Table
    from swarmeval.pricing.prices import Prices

Row = dict[str, Any]
#: Below this many rows, plain Python is faster than a call to pandas.
_FEW_ROWS = 200
_EMPTY: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Options:
    """The options of `load_attempts` that say how to read a file."""

    columns: Mapping[str, str]
    score_max: float | None
    scorers: Sequence[str]
    wide: bool | Sequence[str]
    reprice: bool
    prices: Prices
    #: The name of the benchmark, if the user declared that all the files are of one.
    task_set: str | None = None
    #: The tables that grade the traces.
    grades: Any = None
    #: The dotted path of the rows inside a JSON file.
    rows: str | None = None
    #: Whether the file is such a table. `columns` may then name attributes of the spans.
    reads_grades: bool = False
    #: Whether each model call is wanted, with its agent and its times, and not only the totals.
    calls: bool = False

    def grade_tables(self) -> list[Root]:
        """Each file or DataFrame of `grades`, which may be written as any paths are."""
        try:
            return [] if self.grades is None else list(find_roots(self.grades))
        except InputError as error:
            raise InputError(f"{option('grades')}: {error}") from None

    def grade_files(self) -> list[Path]:
        """The files among `grades`."""
        tables = [root.content for root in self.grade_tables()]
        return [Path(table) for table in tables if isinstance(table, str)]

    def scorer(self, path: Path, names: Collection[str]) -> str:
        """The one of a file's scorers to read."""
        chosen = [name for name in self.scorers if name in names] if self.scorers else list(names)
        if not chosen:
            raise InputError(f"{path}: {unknown_choice('scorer', self.scorers[0], names)}")
        if len(chosen) > 1:
            raise InputError(
                f"{path} has several scorers: {listing(map(repr, chosen), most=20)}. "
                f"Choose one, as in {option('scorer', chosen[0])}."
            )
        return chosen[0]


class Source(Struct, frozen=True, kw_only=True, eq=False, dict=True):
    """The attempts of one file, sheet or DataFrame, and what it tells of the system that ran.

    A format makes a `TableSource` or a `RunSource`. The steps that merge sources make changed
    copies, and never change a source or its rows. A load may have thousands of sources, and a
    `Struct` is made and copied ten times as fast as a dataclass.
    """

    #: The file or folder that was read. It is None for a DataFrame.
    path: Path | None
    #: What messages call it, such as "results.xlsx, sheet swarm".
    title: str
    #: The system's name, if the file states one outside its rows.
    name: str | None = None
    #: What to call a system with no name, if not after `path`. Make it with `name_parts`.
    #: The last part is the name. Earlier parts are added only to tell two systems apart.
    name_parts: tuple[str, ...] = ()
    #: The benchmark, and whether the file states it or it is only the format's best guess.
    task_set: str | None = None
    stated: bool = True
    #: The name that the user gave to the system. The loader fills it in.
    given: str | None = None
    #: The columns that the user's path template gives it. The loader fills them in.
    path_columns: Mapping[str, str] = _EMPTY
    #: The system's name before a model or a setting was added to it.
    method: str | None = None
    #: The name of the format. The loader fills it in.
    format: str = ""
    #: Whether it can tell each model call. With `Options.calls`, a row's `usage` then lists them.
    has_calls: bool = False
    #: With `Options.calls`, the calls of the rows that hold only their totals. They are priced, and
    #: are found by the row's place in a run, or by its `attempt_id` in a table. With `reprice`, a
    #: table's rows are priced by them.
    stored_calls: Mapping[str, Sequence[Call]] = _EMPTY

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return structs.replace(self, **changes)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of rows."""

    @property
    @abstractmethod
    def has_own_sets(self) -> bool:
        """Whether each row states its own task set."""

    @abstractmethod
    def task_ids(self) -> list[str]:
        """The ids of its tasks, each once."""

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The `name_parts`, or else the folders of the path and the file's name with no suffix."""
        if self.name_parts or self.path is None:
            return self.name_parts
        return (*self.path.absolute().parts[1:-1], self.path.stem)

    @property
    def location(self) -> tuple[str, ...]:
        """The `parts`, and then the name of the sheet if there is one."""
        return self.parts

    @property
    def systems(self) -> tuple[str, ...]:
        """The names that the user or the file gives to its systems. There may be none."""
        name = self.given or self.name
        return (name,) if name else ()


class TableSource(Source, frozen=True, kw_only=True):
    """A table as it was saved, with its row numbers as the index."""

    table: Table
    #: The header of each of our fields that it has.
    headers: Mapping[str, str]
    #: The sheet's name, if the workbook has several.
    sheet: str | None = None

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The table as a DataFrame. For its headers, `columns` is much quicker."""
        from swarmeval.loaders.grid import as_frame  # It imports pandas.

        return as_frame(self.table)

    @property
    def columns(self) -> tuple[str, ...]:
        """All its headers."""
        return tuple(self.table.columns)

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def has_own_sets(self) -> bool:
        return "task_set_id" in self.headers

    def task_ids(self) -> list[str]:
        return self.distinct("task_id")

    @property
    def location(self) -> tuple[str, ...]:
        return (*self.parts, self.sheet) if self.sheet else self.parts

    @cached_property
    def systems(self) -> tuple[str, ...]:
        names = sorted(self.distinct("system"))
        if not self.given:
            return tuple(names)
        if len(names) < 2:
            return (self.given,)
        return tuple(f"{self.given}: {name}" for name in names)

    def text(self, name: str) -> pd.Series:
        """A field's column as text."""
        from swarmeval.tables.cells import as_text  # It imports pandas.

        return as_text(self.cells[self.headers[name]]).str.strip()

    def distinct(self, name: str) -> list[str]:
        """A field's values as text, each once. There are none if the table lacks the field."""
        if name not in self.headers:
            return []
        if self._few_rows is None:
            values = _distinct_texts(self.cells[self.headers[name]])
        else:
            values = _as_texts(self._few_rows[:, self.columns.index(self.headers[name])].tolist())
        texts = dict.fromkeys(map(str.strip, values))
        texts.pop("", None)
        return list(texts)

    @cached_property
    def _few_rows(self) -> Any:
        """A short table as an array, which is much faster to look into than a DataFrame."""
        return self.table.to_numpy(dtype=object) if self.size < _FEW_ROWS else None

    def with_systems(self, names: pd.Series) -> TableSource:
        """A copy with these names in its `system` column."""
        cells = self.cells.copy(deep=False)
        cells[self.headers["system"]] = names.array
        return self.but(table=cells, given=None)


class CallTable(TableSource, frozen=True, kw_only=True):
    """A table with a row for each model call. It is set aside before the attempts are merged."""


class RunSource(Source, frozen=True, kw_only=True):
    """The attempts of one system, from one run of a harness."""

    #: Rows of our columns, by their place in the run, such as "sample 7, epoch 1".
    #: Every row has a `task_id` and a `status`. `merge.costing` turns its `usage` into dollars.
    rows: Mapping[str, Row]
    #: Files with the same `run` are parts, copies or retries of it. Where two of them have a row
    #: at the same place, it counts once: a graded row beats an error, and then the later one wins.
    run: str
    #: Other values of `run` that mean this same run, such as those of the parts it was merged from.
    same_runs: Collection[str] = ()
    #: Where two files of one run both grade an attempt, the higher priority wins, whatever its age.
    priority: int = 0
    #: When the run started, in seconds since 1970.
    started: float = 0
    #: The attempts that the whole run was to make.
    planned: int = 0
    #: Attempts that were planned and have no row, by their place, each with the reason. They are
    #: listed as left out unless another file of the same run has a row there.
    unfinished: Mapping[str, str] = _EMPTY
    #: For a file of one attempt: the id of that attempt, which a later run may grade again.
    origin: str | None = None

    #: Settings that tell it from another system of the same name. `...` is an unknown value.
    traits: Mapping[str, Any] = _EMPTY
    #: Settings that do so only within a benchmark, since each benchmark brings its own.
    task_traits: Mapping[str, Any] = _EMPTY
    #: The `task_traits` that may only choose a part of the benchmark, such as a level.
    selectors: Collection[str] = ()

    #: The content of each task, by its id as text.
    texts: Mapping[str, TaskText] = _EMPTY
    #: Whether another file of the same run may have numbered the tasks in another order.
    may_reshuffle: bool = False
    #: What graded the attempts.
    scorer: str | None = None
    #: Whether the scores are on the user's own scale, which `score_max` gives.
    own_scale: bool = False
    #: The values in the user's path template that tell which try this run is, such as its seed.
    path_tries: tuple[str, ...] = ()
    #: The other values there, of columns that we do not know or that the user calls settings.
    #: Runs that differ in one are not taken for repeats.
    path_labels: tuple[str, ...] = ()
    #: Whether the rows have their final `task_set_id` and `repeat`, which must not be changed.
    keyed: bool = False
    #: A table that was exported from these rows. If it is loaded too, each attempt counts once.
    exported_to: Path | None = None

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def has_own_sets(self) -> bool:
        return self.keyed

    def task_ids(self) -> list[str]:
        return list({str(row["task_id"]): None for row in self.rows.values()})


def _distinct_texts(column: pd.Series) -> list[str]:
    from swarmeval.tables.cells import as_text  # It imports pandas.

    return as_text(column).drop_duplicates().dropna().tolist()


def _as_texts(cells: list[Any]) -> list[str]:
    if set(map(type, cells)) == {str}:
        return cells
    from swarmeval.tables.cells import cell_text  # It imports pandas.

    return [cell_text(cell) or "" for cell in cells]


def runs_among(sources: Iterable[Source]) -> list[RunSource]:
    """The sources that are runs of a harness."""
    return [source for source in sources if isinstance(source, RunSource)]


def tables_among(sources: Iterable[Source]) -> list[TableSource]:
    """The sources that are tables."""
    return [source for source in sources if isinstance(source, TableSource)]


def name_parts(folder: Path, *names: str) -> tuple[str, ...]:
    """The `name_parts` of a system that is called `names`, and whose results are in `folder`."""
    return (*folder.absolute().parts[1:], *names)


def price_day(started: float, reprice: bool) -> date | None:
    """The day whose list prices apply: that of the run. None is today."""
    return datetime.fromtimestamp(started, UTC).date() if started and not reprice else None


def agent_name(agent: str | None, model: str | None) -> str | None:
    """`react (gpt-4o)`, or whichever half is known."""
    short = model and model.rpartition("/")[2]
    return f"{agent} ({short})" if agent and short else agent or short


def moment(timestamp: str | None) -> float:
    """An ISO timestamp as a number to sort by."""
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


def seconds_between(start: str | None, end: str | None) -> float | None:
    """The time between two ISO timestamps, if both are known."""
    if not (start and end):
        return None
    elapsed = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return elapsed if elapsed >= 0 else None
