"""The tries of two systems at one task, each with its calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.errors import unknown_choice
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.study.task_columns import task_of
from swarmeval.tables.calls import as_calls, attempt_rows, with_all_columns


class CallsByAttempt:
    """Finds an attempt's calls, for this assessment and for any other of the same data."""

    def __init__(self, result: Assessment, calls: pd.DataFrame) -> None:
        self._calls = as_calls(calls)
        #: Whether any call says where its messages can be read.
        self.has_sources = "source_file" in self._calls
        self._attempts = result.source.index
        self._owners = attempt_rows(self._calls, result.source)

    def of(self, attempt: Any) -> pd.DataFrame:
        """The calls of the attempt that has this label in the index of the data."""
        return self._calls.take(np.flatnonzero(self._owners == self._attempts.get_loc(attempt)))


@dataclass(frozen=True, eq=False)
class Try:
    """One attempt, and its calls."""

    system: str
    repeat: str
    solved: float  #: 1, 0, or unknown for an error.
    tokens: float
    tokens_basis: int  #: The position in `COST_BASES`.
    row: dict[Any, Any]  #: Its row of the attempts table.
    label: Any  #: That row's label in the index.
    source: CallsByAttempt | None

    @cached_property
    def calls(self) -> pd.DataFrame:
        if self.source is None:
            return with_all_columns(pd.DataFrame())
        return self.source.of(self.label)

    @cached_property
    def timed_calls(self) -> pd.DataFrame:
        """The single calls that have a start and an end."""
        return self.calls[~self.calls["is_total"]].dropna(subset=["start", "end"])

    @property
    def has_times(self) -> bool:
        return self.source is not None and not self.timed_calls.empty


def tries_at(
    result: Assessment, task: str, calls: CallsByAttempt | None, baseline: str | None
) -> list[Try]:
    """The candidate's tries at a task, then a baseline's. Reruns are included."""
    indexed = result.screened.every_try
    if task not in indexed.task_names:
        raise unknown_choice("task", task, indexed.task_names)
    here = np.flatnonzero(task_of(indexed) == indexed.task_names.get_loc(task))
    is_side = np.array([name in (result.candidate, baseline) for name in indexed.systems])
    here = here[is_side[indexed.cells[here] // len(indexed.tasks)]]
    rows = indexed.attempts.take(indexed.rows[here])
    tokens, basis = indexed.spend("tokens")
    tries = []
    for position, label, row in zip(here, rows.index, rows.to_dict("records"), strict=True):
        tries.append(
            Try(
                system=row["system"],
                repeat=str(row.get("repeat", 1)),
                solved=indexed.solved[position],
                tokens=tokens[position],
                tokens_basis=basis[position],
                row=row,
                label=label,
                source=calls,
            )
        )
    return tries


def telling_tries(tries: Sequence[Try], candidate: str, baseline: str | None) -> list[Try]:
    """A try of each side: the first two of which only one passes, or else each side's first."""
    ours, theirs = (
        [each for each in tries if each.system == name] for name in (candidate, baseline)
    )
    for mine in ours:
        for other in theirs:
            if mine.solved + other.solved == 1:
                return [mine, other]
    return ours[:1] + theirs[:1]
