"""Check what an analysis was given, and arrange its attempts for scoring."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import BaseModel

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.errors import InputError
from swarmeval.stats.core.options import (
    Options,
    refuse_unknown_names,
)
from swarmeval.stats.core.reruns.screening import Screened, screen
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.cells import as_text
from swarmeval.tables.records import as_records, is_records
from swarmeval.text import listing


def validated(table: Any, caller: str) -> pd.DataFrame:
    """The checked attempts or records of a table that was given to the function `caller`."""
    if isinstance(table, pd.DataFrame):
        frame = table
    elif isinstance(table, list | tuple) and all(isinstance(r, Mapping | BaseModel) for r in table):
        frame = pd.DataFrame(map(dict, table))
    else:
        raise InputError(f"{caller} takes a table. Read files with load_attempts or load_records.")
    return as_records(frame) if is_records(frame) else as_attempts(frame)


def refuse_unknown(options: Mapping[str, object]) -> None:
    """Raise an error if any of these is not an option of `assess`."""
    refuse_unknown_names("option", options, ["candidate", "baselines", *Options().model_dump()])


def arrange(data: pd.DataFrame, systems: list[str], options: Options) -> Screened:
    """Index these systems' attempts under the rule for errors, and search them for reruns."""
    indexed = IndexedAttempts.of(own_errors(data, options), systems, within=options.within)
    return screen(indexed, options.repeats, indexed.sets if options.average == "sets" else None)


def own_errors(attempts: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The attempts, with each error scored as a failure if `errors="fail"` declares that."""
    if options.errors != "fail":
        return attempts
    status = attempts["status"].mask(attempts["score"].isna(), "failed")
    return attempts.assign(status=status, score=attempts["score"].fillna(0))


def nothing_shared(data: pd.DataFrame, systems: list[str], within: str | None = None) -> InputError:
    """The error for a candidate that shares no task with any baseline."""

    def ran(rows: pd.DataFrame) -> str:
        return "; ".join(
            f"{name} {listing(map(repr, sorted(as_text(rows[name]).fillna('').unique())), most=3)}"
            for name in (*TASK_KEY, within)
            if name and name in rows
        )

    ours, theirs = (data[data["system"].isin(side)] for side in (systems[:1], systems[1:]))
    return InputError(
        f"{systems[0]} shares no task with any baseline. It has {ran(ours)}. They have "
        f"{ran(theirs)}. Tasks pair only when these are the same."
    )
