"""Is the candidate better than its baselines, and at what cost?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.errors import InputError
from swarmeval.stats.core import paired, unpaired, verdicts
from swarmeval.stats.core.gains import judge
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import Options, choose_systems
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.systems import systems_table
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.records import as_records, is_records
from swarmeval.text import listing


@dataclass(frozen=True, repr=False, eq=False)
class Assessment(Result):
    """The verdict on a candidate. Quality is in points, and costs are on the `cost` axis."""

    candidate: str
    verdict: verdicts.Verdict
    systems: pd.DataFrame  #: By system, the candidate first.
    gains: pd.DataFrame  #: By baseline.
    options: Options
    data: pd.DataFrame  #: The validated attempts or records.
    matrix: Matrix
    task_names: "pd.Index[str]"  #: Of the matrix's columns: tasks, or the task sets of records.
    _indexed: IndexedAttempts | None

    _made_by = "assess"
    _shown = ("gains", "systems")

    @property
    def paired(self) -> bool:
        """False for records, which have no tasks to pair."""
        return self._indexed is not None

    @property
    def indexed(self) -> IndexedAttempts:
        """The attempts by system and task."""
        if self._indexed is None:
            raise InputError("This needs attempts, one row per try. Records hold only totals.")
        return self._indexed

    @property
    def notes(self) -> list[str]:
        """What the loader had to say of the files."""
        return list(self.data.attrs.get("notes", []))

    def but(self, **changes: Any) -> "Assessment":
        """Assess again, with other options."""
        options = self.options.but(**changes)
        if options == self.options:
            return self
        return _assess(self.data, list(self.systems.index), options)

    def _title(self) -> str:
        kind = "paired" if self.paired else "unpaired"
        return (
            f"{self.candidate}: {self.verdict} "
            f"({100 * self.options.confidence:g}% simultaneous, {kind} intervals)"
        )


def assess(
    table: Any,
    candidate: str | None = None,
    baselines: str | Sequence[str] | None = None,
    **options: Any,
) -> Assessment:
    """Compare a candidate with its baselines, on a table of attempts or of records.

    The candidate is "swarm" unless named, and the baselines are all other systems unless listed.

    Options:
        margin: systems within this many points of each other tie (2).
        confidence: the level at which all the intervals of gain hold together (0.95).
        tasks: "shared" declares that a smaller task list was by design ("all").
        errors: "fail" scores errors as the system's own failures ("unknown").
        cost: the cost axis, "usd", "tokens" or "time" ("usd").
        resamples, seed: for the bootstrap of costs (10,000 and 0).
    """
    checked = Options.checked(**options)
    if isinstance(table, pd.DataFrame):
        frame = table
    elif isinstance(table, list | tuple) and all(isinstance(r, Mapping | BaseModel) for r in table):
        frame = pd.DataFrame(map(dict, table))
    else:
        raise InputError("assess takes a table. Read files with load_attempts or load_records.")
    data = as_records(frame) if is_records(frame) else as_attempts(frame)
    return _assess(data, choose_systems(data["system"].unique(), candidate, baselines), checked)


def _assess(data: pd.DataFrame, systems: list[str], options: Options) -> Assessment:
    if is_records(data):
        indexed, measure = None, unpaired.measure
        matrix, names = unpaired.record_matrix(data, systems, options)
        # Records of zero tasks can share a task set too, and the contract compares them.
        ours, theirs = (
            data["task_set_id"][data["system"].isin(s)] for s in (systems[:1], systems[1:])
        )
        meet = ours.isin(theirs).any()
    else:
        indexed, measure = IndexedAttempts.of(_own_errors(data, options), systems), paired.measure
        matrix, names = indexed.matrix(options.cost), indexed.task_names
        meet = matrix.pairs.both_ran.any()
    if len(systems) > 1 and not meet:
        raise _nothing_shared(data, systems)
    measured = measure(matrix, options, options.alpha(len(systems) - 1))
    columns = judge(measured, matrix, options, systems, names)
    columns["break_even_usd"] = columns["break_even"] * (1 if options.cost == "usd" else np.nan)
    gains = pd.DataFrame(columns, index=pd.Index(systems[1:], name="baseline", dtype=str))
    return Assessment(
        candidate=systems[0],
        verdict=verdicts.overall(columns["verdict"]),
        systems=systems_table(matrix, systems, gains, options, paired=indexed is not None),
        gains=gains,
        options=options,
        data=data,
        matrix=matrix,
        task_names=names,
        _indexed=indexed,
    )


def _own_errors(attempts: pd.DataFrame, options: Options) -> pd.DataFrame:
    if options.errors != "fail":
        return attempts
    status = attempts["status"].mask(attempts["score"].isna(), "failed")
    return attempts.assign(status=status, score=attempts["score"].fillna(0))


def _nothing_shared(data: pd.DataFrame, systems: list[str]) -> InputError:
    def ran(rows: pd.DataFrame) -> str:
        return "; ".join(
            f"{name} {listing(map(repr, sorted(rows[name].fillna('').unique())), most=3)}"
            for name in TASK_KEY
            if name in rows
        )

    ours, theirs = (data[data["system"].isin(side)] for side in (systems[:1], systems[1:]))
    return InputError(
        f"{systems[0]} shares no task with any baseline. It has {ran(ours)}. They have "
        f"{ran(theirs)}. Tasks pair only when these are the same."
    )
