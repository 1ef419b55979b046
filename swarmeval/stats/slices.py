"""Where does the candidate gain? The comparison within each value of a column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas.record import QUALITY_INPUTS
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core import paired, unpaired, verdicts
from swarmeval.stats.core.codes import CONFLICT, codes, per_task
from swarmeval.stats.core.gains import judge
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.intervals import Codes, known_mean
from swarmeval.stats.core.matrix import Mask
from swarmeval.stats.core.result import Result

MAX_SLICES = 5_000
NO_VALUE = "(no value)"

#: The share of the error rate that slices spend. Passes and fails are discrete, so at the full
#: rate some sizes of slice would overshoot it.
_ALLOWANCE = 0.8

#: Slicing on an outcome would select the result that it then reports.
_OUTCOMES = {
    *("system", "score", "passed", "status", "answer", "cost_usd", "cost_basis", "time_s"),
    *("total_tokens", "judge_cost_usd", "simulator_cost_usd"),
    *("recovered_failures", "total_failures"),
    *TOKEN_COLUMNS,
    *QUALITY_INPUTS,
}


@dataclass(frozen=True, repr=False, eq=False)
class Slices(Result):
    """The intervals hold together over all slices and baselines."""

    assessment: Assessment
    by: str
    verdicts: pd.DataFrame  #: By slice: the overall verdict, its tasks, and the deciding baseline.
    gains: pd.DataFrame  #: By slice and baseline, with the columns of `Assessment.gains`.
    systems: pd.DataFrame  #: By slice and system: quality, cost_per_task, cost_basis.

    _made_by = "slices"
    _shown = ("verdicts", "gains")

    def gains_in(self, value: object) -> pd.DataFrame:
        """The gains within one slice, by baseline."""
        if value not in self.verdicts.index:
            raise unknown_choice(self.by, value, self.verdicts.index)
        return self.gains[self.gains.index.get_level_values(0) == value].droplevel(0)

    def _title(self) -> str:
        return (
            f"{self.assessment.candidate} by {self.by}, corrected for {len(self.verdicts)} slices"
        )


def slice_columns(result: Assessment) -> list[str]:
    """The columns that describe tasks, not tries, and that have more than one value."""
    indexed = result.indexed
    names = [name for name in indexed.attempts if name not in {*_OUTCOMES, "task_id", "repeat"}]
    found = {str(name): _task_values(indexed, str(name)) for name in names}
    return [
        name
        for name, (values, labels) in found.items()
        if CONFLICT not in values and 1 < len(labels) <= min(MAX_SLICES, max(len(values) / 2, 10))
    ]


def slice_values(result: Assessment, by: str) -> list[object]:
    """The values of one of `slice_columns`."""
    return _task_values(result.indexed, by)[1]


def slice_rows(result: Assessment, by: str, value: object) -> pd.DataFrame:
    """Every system's attempts at the tasks that have this value, in one of `slice_columns`."""
    indexed = result.indexed
    values, labels = _task_values(indexed, by)
    here = values[indexed.cells % len(indexed.tasks)] == labels.index(value)
    return indexed.attempts.take(indexed.rows[here])


def slices(result: Assessment, by: str = "scenario") -> Slices:
    """Gains and costs for each value of a column, corrected for the number of slices."""
    Assessment.expect(result)
    indexed, matrix = result.indexed, result.matrix
    if not isinstance(by, str) or by not in indexed.attempts or by in _OUTCOMES:
        raise unknown_choice(
            "column to slice by", by, sorted(set(map(str, indexed.attempts)) - _OUTCOMES)
        )
    values, labels = _task_values(indexed, by)
    if CONFLICT in values:
        indexed = IndexedAttempts.of(indexed.attempts, indexed.systems, split=by)
        matrix, (values, labels) = indexed.matrix(result.options.cost), _task_values(indexed, by)
    if len(labels) > MAX_SLICES:
        raise InputError(f"{by} has {len(labels):,} values, past the limit of {MAX_SLICES:,}.")
    if not matrix.pairs.both_ran.any():
        raise InputError(f"No baseline shares a task and a value of {by} with {result.candidate}.")

    values = values % (len(labels) + 1)  # Tasks with no value go last.
    order = np.argsort(values, kind="stable")
    found, starts = np.unique(values[order], return_index=True)
    names = [*labels, NO_VALUE]
    parts = {names[i]: tasks for i, tasks in zip(found, np.split(order, starts[1:]), strict=True)}
    compared = np.logical_or.reduceat(matrix.pairs.both_ran[:, order], starts, axis=1)
    return _compare(
        replace(result, matrix=matrix, task_names=indexed.task_names), by, parts, compared
    )


def task_set_slices(result: Assessment, names: Iterable[str]) -> Slices:
    """For records: the named task sets one by one, corrected for the number of all task sets."""
    parts = {name: result.task_names.get_indexer(pd.Index([name])) for name in names}
    return _compare(result, "task set", parts, result.matrix.pairs.both_ran)


def _compare(result: Assessment, by: str, parts: Mapping[Any, Codes], compared: Mask) -> Slices:
    alpha, names = result.options.alpha(int(compared.sum())), list(result.systems.index)
    alpha *= _ALLOWANCE if result.paired else 1
    measure = paired.measure if result.paired else unpaired.measure
    # The slices share the resamples, so that time grows slowly with their number.
    resamples = result.options.resamples
    options = result.options.but(resamples=max(resamples // len(parts), min(resamples, 500)))
    labels, tasks = list(parts), list(parts.values())

    # Slices whose tasks fall into groups alike are measured together.
    alike = defaultdict(list)
    for number, each in enumerate(tasks):
        alike[(np.diff(result.matrix.units[each]) > 0).tobytes()].append(number)
    gains, systems = [], []
    for numbers in alike.values():
        part = result.matrix.take(np.array([tasks[number] for number in numbers]))
        gains.append(judge(measure(part, options, alpha), part, options, names, result.task_names))
        systems.append(
            {
                "quality": 100 * known_mean(part.score),
                "cost_per_task": part.mean_cost(),
                "cost_basis": part.basis(),
            }
        )
    gain, system = (_by_slice(each, list(alike.values())) for each in (gains, systems))
    best = list(map(verdicts.deciding, gain["verdict"].tolist(), gain["gain"].tolist()))
    overall = {
        "verdict": list(map(verdicts.overall, gain["verdict"].tolist())),
        "n_tasks": gain["n_tasks"].max(axis=-1),
        "baseline": result.gains.index[best].array,
    }
    return Slices(
        assessment=result,
        by=by,
        verdicts=pd.DataFrame(overall, pd.Index(labels, name=by)),
        gains=_table(gain, by, labels, result.gains.index),
        systems=_table(system, by, labels, result.systems.index),
    )


def _task_values(indexed: IndexedAttempts, name: str) -> tuple[Codes, list[object]]:
    column = indexed.attempts[name]
    if column.dtype == object:
        column = column.astype("str")
    labels = pd.factorize(column, sort=True)[1].tolist()
    n_tasks = len(indexed.tasks)
    return per_task(codes(column)[indexed.rows], indexed.cells % n_tasks, n_tasks), labels


def _by_slice(batches: list[paired.Columns], numbers: list[list[int]]) -> paired.Columns:
    """Join batches of (systems, slices) into arrays of (slices, systems), in the slices' order."""
    order = np.argsort(np.concatenate(numbers))
    return {
        name: np.concatenate(
            [
                np.asarray(batch[name], object if name == "reason" else None).reshape(-1, len(n)).T
                for batch, n in zip(batches, numbers, strict=True)
            ]
        )[order]
        for name in batches[0]
    }


def _table(
    columns: paired.Columns, by: str, labels: list[object], inner: "pd.Index[str]"
) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([labels, inner], names=[by, inner.name])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
