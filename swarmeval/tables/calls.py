"""The calls table: one row is one request to a model, keyed like the attempt that made it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.caller import column_option
from swarmeval.contracts.attempts import COLUMNS, TASK_KEY, TOKEN_COLUMNS
from swarmeval.contracts.calls import CALL_COLUMN, CALL_STATUSES
from swarmeval.errors import InputError
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.cells import Cells, as_text, labels
from swarmeval.tables.columns import Aliases, plain
from swarmeval.tables.costs import read_costs
from swarmeval.tables.keys import row_codes
from swarmeval.tables.notes import add_notes
from swarmeval.tables.numbers import plain_numbers
from swarmeval.tables.repeats import implied_repeats, stated_repeats
from swarmeval.tables.tokens import read_tokens
from swarmeval.text import listing

#: The columns that tell which attempt made a call.
ATTEMPT_KEY = ("system", *TASK_KEY, "repeat")
#: Every calls table has these, in this order. `scenario` is added if the attempts have one.
CALL_COLUMNS = (
    *("system", "task_set_id", "task_id", "repeat", "agent", "model", "start", "end"),
    *TOKEN_COLUMNS,
    *("cost_usd", "cost_basis", "status", "request", "is_total"),
)
#: Where a call's messages can be read: the file, and the sample or span in it.
SOURCE_COLUMNS = ("source_file", "source_id")

#: This key of `attrs` is set if the source gave no repeats, so that each call was given 1.
NO_REPEATS = "no_repeats"

_SHARED = (*TASK_KEY, "repeat", "model", *TOKEN_COLUMNS, "cost_usd", "cost_basis", "simulated")
#: The columns that we check and rename, each with its usual other names.
CALL_FIELDS: Aliases = {
    "system": ("system_name", "method", "approach", "variant"),
    **{name: COLUMNS[name].headers[1:] for name in _SHARED},
    "agent": ("agent_name", "role", "agent_role", "node"),
    "start": ("start_time", "started", "started_at", "start_s"),
    "end": ("end_time", "ended", "ended_at", "finished_at", "end_s"),
    "status": (),
    "request": ("request_hash", "prompt_hash"),
    "is_total": (),
    "calls": ("n_calls", "num_calls"),
}
_FIELD_OF = {
    plain(name): field for field, others in CALL_FIELDS.items() for name in (field, *others)
}
_NUMERIC = (*TOKEN_COLUMNS, "cost_usd", "is_total", "calls", "simulated")
_NAMES = ("system", *TASK_KEY, "agent", "model", "request")

_OK, _UNFINISHED, _REFUSED = (CALL_STATUSES.index(name) for name in ("ok", "unfinished", "refused"))
_FAILED = len(CALL_STATUSES)
_STATUS_WORDS: dict[str, int] = {
    **{str(name): code for code, name in enumerate(CALL_STATUSES)},
    **dict.fromkeys(["success", "succeeded", "done", "completed", "200"], _OK),
    **dict.fromkeys(["timeout", "timedout", "cancelled", "canceled"], _UNFINISHED),
    **dict.fromkeys(["error", "failed", "failure"], _FAILED),
}
_DATE_LAYOUTS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y")
#: A spreadsheet counts days, and has these numbers for the years 2009 to 2064.
_SPREADSHEET_DAYS = (40_000, 60_000)
#: Seconds since 1970 stay below this until the year 5138. A larger number is in a smaller unit.
_LATEST_SECOND = 1e11


def as_calls(frame: pd.DataFrame) -> pd.DataFrame:
    """Check a DataFrame of model calls, and give its columns our names.

    Args:
        frame: A row for each call, with a system and a task.

    Returns:
        A copy with all of `CALL_COLUMNS`. `start` and `end` are in seconds.

    >>> import pandas as pd
    >>> from swarmeval.tables.calls import as_calls
    >>> calls = as_calls(pd.DataFrame({"system": ["swarm"], "task": [7], "role": ["planner"]}))
    >>> calls.loc[0, ["task_id", "agent", "status", "cost_basis"]].tolist()
    ['7', 'planner', 'ok', 'unknown']
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame of calls, not a {type(frame).__name__}. "
            "Read files with load_calls first."
        )
    calls = parse_calls(frame).drop(columns=CALL_COLUMN, errors="ignore")
    return calls.reset_index(drop=True)


def parse_calls(
    frame: pd.DataFrame, source: str = THE_TABLE, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Check every cell. Other columns are dropped, since they may hold messages."""
    cells = Cells(frame, source, CALL_FIELDS, _NUMERIC, columns)
    for name in ("system", "task_id"):
        if name not in cells:
            present = listing((repr(header)[:40] for header in frame.columns), most=12)
            raise InputError(
                f"{source} has no {name} column. Its columns are: {present}. "
                f"Name yours with {column_option('yours', name)}."
            )

    table: dict[str, Any] = {}
    for name in cells.present(_NAMES):
        table[name] = cells.text(name, required=name in ("system", "task_id")).array
    repeats = stated_repeats(cells) if "repeat" in cells else implied_repeats(cells, table)
    table["repeat"] = np.ones(len(frame), np.int64) if repeats is None else repeats
    for name in cells.present(TOKEN_COLUMNS):
        table[name] = cells.numbers(name, whole=True)
    if "cost_usd" in cells:
        table["cost_usd"] = cells.numbers("cost_usd")
    for name in cells.present(("is_total", "simulated")):
        table[name] = cells.numbers(name, 0, 1, flags=True) > 0
    if "calls" in cells:  # Each row sums so many calls.
        table["is_total"] = table.get("is_total", False) | (cells.numbers("calls", whole=True) > 1)
    tokens, notes = read_tokens(cells, table)
    table |= tokens
    table |= read_costs(cells, table)
    table |= _read_times(cells)
    table |= _read_status(cells, table)
    cells.raise_problems()

    for name in cells.present(SOURCE_COLUMNS):
        table[name] = as_text(cells.frame[name]).array
    calls = with_all_columns(pd.DataFrame(table, index=cells.frame.index, copy=False))
    calls.attrs = frame.attrs
    if repeats is None:
        calls.attrs[NO_REPEATS] = True
    return add_notes(calls, notes)


def call_fields(headers: Iterable[object], columns: Mapping[str, str]) -> set[str]:
    """The fields of a call that these headers name, by themselves or through `columns`."""
    present = set(map(plain, headers))
    fields = {_FIELD_OF[name] for name in present if name in _FIELD_OF}
    for theirs, ours in columns.items():
        if plain(theirs) in present:
            fields.add(ours)
        elif plain(ours) in present:
            fields.add(theirs)
    return fields


def with_all_columns(calls: pd.DataFrame) -> pd.DataFrame:
    """The table with each of `CALL_COLUMNS`, in order. What it lacked is unknown."""
    absent: dict[str, Any] = {}
    for name in CALL_COLUMNS:
        if name in calls:
            continue
        if name in _NAMES:
            absent[name] = pd.Series(np.nan, index=calls.index, dtype="str")
        else:
            absent[name] = False if name == "is_total" else np.nan
    calls = calls.assign(**absent)
    for name in TOKEN_COLUMNS[2:]:  # A call that states its tokens, and none cached, had none.
        calls[name] = calls[name].mask(calls[name].isna() & calls["input_tokens"].notna(), 0)
    return calls[[*CALL_COLUMNS, *(name for name in calls.columns if name not in CALL_COLUMNS)]]


def attempt_rows(calls: pd.DataFrame, attempts: pd.DataFrame) -> NDArray[np.intp]:
    """For each call, the position of its attempt in `attempts`, or −1 if it has none there.

    A key that one of the tables leaves empty, such as `task_set_id`, is not compared. If a call
    could then belong to two attempts, that is an error.
    """
    key = [name for name in ATTEMPT_KEY if _states(calls, name) and _states(attempts, name)]
    ours, theirs = calls[key], attempts[key]
    if "repeat" in key and ours["repeat"].dtype != theirs["repeat"].dtype:
        ours, theirs = ours.astype({"repeat": "str"}), theirs.astype({"repeat": "str"})
    codes = row_codes(pd.concat([theirs, ours], ignore_index=True))
    known = pd.Index(codes[: len(attempts)])
    if not known.is_unique:
        lacking = [name for name in ATTEMPT_KEY if _states(attempts, name) and name not in key]
        raise InputError(
            f"The calls need a column for {listing(lacking)}, to tell which attempt made each."
        )
    return np.asarray(known.get_indexer(pd.Index(codes[len(attempts) :])))


def _states(table: pd.DataFrame, name: str) -> bool:
    if name == "repeat" and table.attrs.get(NO_REPEATS):
        return False
    return name in table and bool(table[name].notna().any())


def _read_times(cells: Cells) -> dict[str, Any]:
    times = {name: _seconds(cells, name) for name in cells.present(("start", "end"))}
    if len(times) == 2:
        cells.reject(times["end"] < times["start"], "end", "before the call's start.")
        first, last = _SPREADSHEET_DAYS
        is_in_days = (times["start"] > first) & (times["end"] < last)
        is_in_days &= times["end"] - times["start"] < 0.01
        if is_in_days.all():
            cells.reject(is_in_days, "start", "a spreadsheet's count of days. Save it as a date.")
    return times


def _seconds(cells: Cells, name: str) -> Any:
    """A column of numbers or of dates, as seconds. Dates with no time zone are taken as UTC."""
    values = cells.frame[name].infer_objects()
    if values.dtype.kind == "m":
        return values.dt.total_seconds().to_numpy()
    if values.dtype.kind != "M":
        if values.dtype.kind not in "iuf":
            values = cells.text(name).str.replace(",", ".")
        numbers = plain_numbers(values)
        if numbers is not None:
            while np.fmax.reduce(numbers, initial=0) > _LATEST_SECOND:
                numbers = numbers / 1000
            return numbers
    dates = _dates(values)
    why = "neither seconds nor one clear time. Write it as in 2026-03-14T09:30:00.5."
    cells.reject(dates.isna() & values.notna(), name, why)
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _dates(values: pd.Series) -> pd.Series:
    """ISO dates, or those of the one other layout that fits the whole column."""
    dates = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
    if dates.count() == values.count():
        return dates
    fitting = []
    for layout in _DATE_LAYOUTS:
        other = pd.to_datetime(values, format=f"{layout} %H:%M:%S", utc=True, errors="coerce")
        if other.count() == values.count():
            fitting.append(other)
    return fitting[0] if fitting and fitting[0].equals(fitting[-1]) else dates


def _read_status(cells: Cells, table: dict[str, Any]) -> dict[str, Any]:
    """The status, and the cost where that follows from it.

    A failed call that used nothing was refused, and is free. Any other may have been billed.
    """
    words = {plain(word): code for word, code in _STATUS_WORDS.items()}
    codes = cells.codes("status", words, _OK, f"not one of {listing(CALL_STATUSES)}, or error.")
    failed = codes == _FAILED
    if failed.any():
        used = [table[name] for name in (*TOKEN_COLUMNS, "cost_usd") if name in table]
        codes[failed] = np.where(np.nansum(used, axis=0)[failed] > 0, _UNFINISHED, _REFUSED)
    columns = {"status": labels(codes, CALL_STATUSES)}
    refused = (codes == _REFUSED) & np.isnan(table["cost_usd"])
    if refused.any():
        columns["cost_usd"] = np.where(refused, 0.0, table["cost_usd"])
        columns["cost_basis"] = pd.Series(table["cost_basis"]).mask(refused, "exact").array
    return columns
