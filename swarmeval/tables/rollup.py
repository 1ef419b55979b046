"""Roll attempts up into the contract's records."""

import hashlib
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.caller import is_python
from swarmeval.contracts.attempts import PLANNED_TASKS, STOPPED_EARLY, TOKEN_COLUMNS
from swarmeval.contracts.money import PRICED, total_basis
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas.record import QUALITY_INPUTS
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.notes import add_notes
from swarmeval.tables.records import as_records
from swarmeval.text import listing, plural

#: The scenario of a record whose attempts have none.
ALL = "all"
_TASK_SET = ["scenario", "task_set_id"]
_TOTALS = {
    "actual_cost_usd": "cost_usd",
    "model_tokens": "total_tokens",
    "actual_time_s": "time_s",
    "recovered_failures": "recovered_failures",
    "total_failures": "total_failures",
}


def to_records(
    attempts: pd.DataFrame,
    budget_usd: float | Mapping[str, float] | None = None,
    target_time_s: float | Mapping[str, float] | None = None,
    n_agent: int | Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """Roll attempts up into one record for each system, scenario, task set and repeat.

    Quality is the mean of what was graded. A total is unknown unless all its parts are known.

    Args:
        attempts: A table of attempts, as `load_attempts` returns.
        budget_usd: The budget for one pass over a task set: a number, or a dict by scenario.
        target_time_s: The time allowed for that pass, in the same form.
        n_agent: A number, or a dict by system. It overrides the column of that name.

    Returns:
        A table with the fields of `BenchmarkRunRecord`.

    >>> import pandas as pd
    >>> import swarmeval as se
    >>> attempts = pd.DataFrame({"system": "swarm", "task_id": ["a", "b"], "passed": [1, 0]})
    >>> se.to_records(attempts, n_agent=3)["test_pass_rate"].tolist()
    [50.0]
    """
    table = _with_every_column(as_attempts(attempts))
    if n_agent is not None:
        table["n_agent"] = _by(table["system"], n_agent).fillna(table["n_agent"])
    keys = [name for name in ("system", *_TASK_SET, "repeat") if name in table]
    groups = table.groupby(keys, sort=False)
    records = groups.agg(
        n_agent=("n_agent", "max"),
        completed_tasks=("completed", "sum"),
        total_tasks=("total_tasks", "first"),
        graded_tasks=("score", "count"),
        cost_basis=("cost_basis", lambda bases: total_basis(bases.unique())),
        **{name: (name, "mean") for name in QUALITY_INPUTS},
    )
    for field, column in _TOTALS.items():
        records[field] = groups[column].sum(skipna=False)
    if "simulated" in table:
        records["simulated"] = groups["simulated"].any()
    records = records.reset_index()
    if PLANNED_TASKS in table:
        records[STOPPED_EARLY] = records["system"].map(_stopped_early(table))
    records["actual_cost_usd"] = records["actual_cost_usd"].where(records.cost_basis.isin(PRICED))
    records["budget_usd"] = _by(records["scenario"], budget_usd)
    records["target_time_s"] = _by(records["scenario"], target_time_s)

    if uncounted := records.loc[records["n_agent"].isna(), "system"].unique().tolist():
        raise InputError(
            f"A record needs the number of agents, which is unknown for {listing(uncounted)}. "
            f"Add an n_agent column, or {_how_to_count(uncounted[0])}."
        )
    ungraded = records["test_pass_rate"].isna()
    if ungraded.all():
        raise InputError("A record needs a test pass rate, and no attempt has one.")
    records.attrs = table.attrs
    add_notes(records, _gap_notes(records, ungraded))
    return as_records(records[~ungraded], "The records")


def _how_to_count(system: str) -> str:
    """Only `to_records` and `convert` take a number of agents, whichever call needed records."""
    if is_python():
        return f"make the records with to_records(attempts, n_agent={{{system!r}: 3}})"
    count = shlex.quote(f"{system}=3")
    return f"make the records with swarmeval convert --records --n-agent {count}"


def _stopped_early(attempts: pd.DataFrame) -> pd.Series:
    """By system: whether it ran fewer tasks than its study had planned."""
    tasks = attempts.drop_duplicates(["system", *_TASK_SET, "task_id"]).groupby("system").size()
    return tasks < attempts[PLANNED_TASKS].astype(float).max()


def _with_every_column(attempts: pd.DataFrame) -> pd.DataFrame:
    given = list(attempts.columns)
    wanted = [*given, *_TASK_SET, *QUALITY_INPUTS, *TOKEN_COLUMNS, *_TOTALS.values(), "n_agent"]
    table = attempts.reindex(columns=list(dict.fromkeys(wanted)))
    if "test_pass_rate" not in given:
        table["test_pass_rate"] = 100 * table["score"]
    tokens = table[list(TOKEN_COLUMNS)]
    is_counted = tokens["input_tokens"].notna() & tokens["output_tokens"].notna()
    table["total_tokens"] = tokens.sum(axis=1).where(is_counted, table["total_tokens"])
    table["completed"] = table["status"] == "ok"
    table["scenario"] = table["scenario"].astype("str").fillna(ALL)
    # A set with no name is named after its tasks, so that other sets are never compared with it.
    table["task_set_id"] = table["task_set_id"].astype("str")
    unnamed = table[table["task_set_id"].isna()].groupby("scenario")["task_id"]
    table["task_set_id"] = table["task_set_id"].fillna(unnamed.transform(_digest))
    table["total_tasks"] = table.groupby(_TASK_SET)["task_id"].transform("nunique")
    return table


def _digest(task_ids: pd.Series) -> str:
    return "tasks-" + hashlib.sha256("\n".join(sorted(task_ids.unique())).encode()).hexdigest()[:8]


def _by(names: pd.Series, value: Any) -> pd.Series:
    """One value for all rows, or each row's from a dict by name."""
    if not isinstance(value, Mapping):
        return pd.Series(np.nan if value is None else value, index=names.index)
    valid = names.unique().tolist()
    if strays := [name for name in value if name not in valid]:
        raise unknown_choice(str(names.name), strays[0], valid)
    return names.map(value)


def _gap_notes(records: pd.DataFrame, ungraded: pd.Series) -> list[str]:
    partly_graded = records[(records["graded_tasks"] < records["total_tasks"]) & ~ungraded]
    notes = []
    if len(partly_graded):
        notes.append(
            f"Some tasks have no grade in {_described(partly_graded)}. The quality there is that "
            "of the graded tasks alone, so take the verdict from the attempts, which allow for the "
            "rest."
        )
    if ungraded.any():
        notes.append(
            f"Left out {_described(records[ungraded])}, in which no attempt has a test pass rate."
        )
    return notes


def _described(records: pd.DataFrame) -> str:
    return f"{plural(len(records), 'record')} of {listing(records['system'].unique())}"
