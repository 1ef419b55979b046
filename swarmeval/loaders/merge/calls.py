"""The calls behind the rows of the attempts table, as a table with the same keys."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, own_calls, roll_up
from swarmeval.loaders.merge.assemble import RowNumbers
from swarmeval.loaders.source import Options, RunSource, Source, price_day
from swarmeval.tables.calls import ATTEMPT_KEY, with_all_columns

_TEXTS = {
    "agent": "agent",
    "model": "model",
    "status": "status",
    "request": "request_hash",
    "source_id": "source_id",
}


def calls_of_attempts(attempts: pd.DataFrame, rows: RowNumbers, options: Options) -> pd.DataFrame:
    """A row for each of the systems' own calls. `attempts` is from `assemble_numbered`."""
    calls: list[Call] = []
    files: list[str | None] = []
    counts = []
    for source, found in _each_attempt(attempts, rows, options):
        calls += found
        files += _files_of_messages(source, found)
        counts.append(len(found))

    key = [name for name in (*ATTEMPT_KEY, "simulated") if name in attempts]
    table = attempts[key].iloc[np.repeat(np.arange(len(attempts)), counts)].reset_index(drop=True)
    table.attrs = {}
    if "repeat" not in table:
        table["repeat"] = 1
    return with_all_columns(table.assign(**_call_columns(calls, files)))


def _files_of_messages(source: Source, calls: list[Call]) -> list[str | None]:
    """Where each call's messages are. A call with an id and no file has them in its source."""
    location = None
    if calls and source.path:
        location = str(source.path.absolute())
    return [call.source_file or (call.source_id and location) for call in calls]


def _call_columns(calls: list[Call], files: list[str | None]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name in ("start", "end", *TOKEN_COLUMNS):
        columns[name] = np.array(list(map(attrgetter(name), calls)), dtype=float)
    costs = [call.cost for call in calls]
    columns["cost_usd"] = np.array([cost.usd for cost in costs], dtype=float)
    columns["cost_basis"] = pd.array([cost.basis for cost in costs], dtype="str")
    columns["is_total"] = np.array([call.is_total for call in calls], dtype=bool)
    columns["source_file"] = pd.array(files, dtype="str")
    for name, field in _TEXTS.items():
        columns[name] = pd.array(list(map(attrgetter(field), calls)), dtype="str")
    return columns


def _each_attempt(
    attempts: pd.DataFrame, rows: RowNumbers, options: Options
) -> Iterator[tuple[Source, list[Call]]]:
    """Each attempt's source, and its calls at the prices that the attempt got."""
    columns = attempts.reindex(columns=["system", "cost_usd", "attempt_id"])
    for number, system, usd, attempt_id in columns.itertuples():
        source, place = rows.find(number)
        if not source.has_calls:
            yield source, []
            continue
        day, usage = None, None
        if isinstance(source, RunSource):
            day, usage = price_day(source.started, options.reprice), source.rows[place].get("usage")
        if usage is not None:
            calls = own_calls(usage)
        else:
            stored = source.stored_calls.get(place) or source.stored_calls.get(attempt_id, ())
            calls = own_calls(stored)
            if _add_up_to(calls, usd):  # The attempt kept its stored cost, so they keep theirs.
                yield source, calls
                continue
        price = options.prices.price
        yield (
            source,
            [price(call, system=system, day=day, reprice=options.reprice) for call in calls],
        )


def _add_up_to(calls: Sequence[Call], usd: float) -> bool:
    total = roll_up(calls).cost.usd
    return math.isnan(usd) if total is None else math.isclose(total, usd)
