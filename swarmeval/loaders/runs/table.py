"""The runs table: one row per run, and one column per field of `RunMetrics`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Any, get_args, get_origin

import numpy as np
import pandas as pd
from msgspec.structs import astuple
from pydantic import BaseModel

from swarmeval.contracts.metrics import PER_REQUEST_SOURCES, SEVERITIES, RunMetrics
from swarmeval.formulas.run import FULL_COVERAGE
from swarmeval.loaders.runs.decoder import Run, struct

_FIRST = ["run", "task_kind", "status", "q", "weight_coverage", "q_basis", "usd", "cost_basis"]
_FIRST += ["catq", "tus", "time_to_first_result_s", "incidents", "started"]
#: The contract lists no statuses. A word that is not here leaves `done` unknown.
_DONE = dict.fromkeys(("done", "ok", "success", "succeeded", "completed", "finished"), True)
_DONE |= dict.fromkeys(("failed", "failure", "blocked", "error", "timeout", "aborted"), False)
_DONE |= dict.fromkeys(("cancelled", "canceled", "interrupted", "killed", "crashed"), False)


def runs_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Flatten decoded runs, and add how far each one's q and cost can be trusted."""
    table = pd.DataFrame(dict(_columns(RunMetrics, runs))).drop(columns="schema_version")
    table["simulated"] = [mark is True for mark in table["simulated"].to_numpy()]
    table["done"] = _word(table["status"]).map(_DONE).astype("boolean")
    table["q_basis"] = _q_basis(table)
    table["cost_basis"] = _cost_basis(table)
    table["incidents"] = table[list(SEVERITIES)].sum(axis=1, skipna=False)
    stamp = table["run"].str.slice(4, 19).str.replace("-", "T")
    stamp = stamp.where(table["run"].str.match(r"run-\d{8}-\d{6}"))
    table["started"] = pd.to_datetime(stamp, format="ISO8601", errors="coerce").dt.as_unit("s")
    return table[[*_FIRST, *table.columns.drop(_FIRST)]]


def _columns(model: type[BaseModel], blocks: Sequence[Run]) -> Iterator[tuple[str, Any]]:
    """Every leaf field as a column. Names that vary, such as steps, stay in a dict per cell."""
    width = len(model.model_fields)
    cells = list(chain.from_iterable(map(astuple, blocks)))  # One pass over the runs.
    for position, (name, field) in enumerate(model.model_fields.items()):
        values = cells[position::width]
        kind = _bare(field.annotation)
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            blank = struct(kind)(**dict.fromkeys(kind.model_fields))
            yield from _columns(kind, [blank if value is None else value for value in values])
        elif kind in (int, float):
            yield name, np.fromiter(values, float, len(values))
        elif kind is bool:
            flags = np.fromiter(values, float, len(values))
            yield name, pd.arrays.BooleanArray(flags == 1, np.isnan(flags))
        else:
            yield name, pd.Series(values, dtype="str" if kind is str else object)


def _bare(annotation: Any) -> Any:
    """The type itself, without its limits or `| None`."""
    args = get_args(annotation)
    wrapped = get_origin(annotation) is Annotated or type(None) in args
    return _bare(args[0]) if wrapped else annotation


def _word(column: "pd.Series[str]") -> "pd.Series[str]":
    return column.str.strip().str.lower()


def _q_basis(table: pd.DataFrame) -> "pd.Series[str]":
    coverage = table["weight_coverage"]
    partial = table["partial"].fillna(coverage.isna()) | (coverage < FULL_COVERAGE)
    return _first_true(
        abstained=table["abstained"], unknown=table["q"].isna(), partial=partial, complete=True
    )


def _cost_basis(table: pd.DataFrame) -> "pd.Series[str]":
    """A cost is exact only where the file says that it is priced per request, and whole."""
    return _first_true(
        unknown=table["usd"].isna(),
        lower_bound=table["cost_partial"] | (table["unpriced_calls"] > 0),
        exact=_word(table["source"]).isin(PER_REQUEST_SOURCES) & ~table["cost_partial"],
        estimate=True,
    )


def _first_true(**conditions: Any) -> "pd.Series[str]":
    """For each row, the name of the first condition that is known to hold."""
    masks = [c if c is True else c.to_numpy(bool, na_value=False) for c in conditions.values()]
    first = np.argmax(np.broadcast_arrays(*masks), axis=0)
    return pd.Series(pd.array(list(conditions), dtype="str").take(first))
