"""Where does the candidate gain? The comparison within each value of a column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.caller import option
from swarmeval.contracts.attempts import COLUMNS
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas.arrays import Codes, Mask
from swarmeval.stats.assessment.result import Assessment, assess_part
from swarmeval.stats.core.comparison import paired, unpaired, verdicts
from swarmeval.stats.core.comparison.confirmation import confirm, explain
from swarmeval.stats.core.comparison.gains import gain_columns
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.codes import CONFLICT
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.core.study.task_columns import PREFIX, column_names, task_values
from swarmeval.stats.where.outcome_columns import outcome_reason
from swarmeval.tables.columns import describes, loaded_name
from swarmeval.text import listing, plural

MAX_SLICES = 5_000
NO_VALUE = "(no value)"

#: The share of the error rate that slices spend. Passes and fails are discrete, so at the full
#: rate some sizes of slice would overshoot it.
_ALLOWANCE = 0.8


@dataclass(frozen=True, repr=False, eq=False)
class Slices(Result):
    """The comparison in each slice. The intervals hold together over all slices and baselines."""

    assessment: Assessment
    by: str
    verdicts: pd.DataFrame  #: By slice: the overall verdict, its tasks, and the deciding baseline.
    gains: pd.DataFrame  #: By slice and baseline, with the columns of `Assessment.gains`.
    systems: pd.DataFrame  #: By slice and system: `quality`, and the costs of `Assessment.systems`.

    _made_by = "slices"
    _shown = ("gains",)
    _columns: ClassVar = {"gains": ("gain", "low", "high", "verdict", "n_tasks", "cost_ratio")}

    def gains_in(self, value: object) -> pd.DataFrame:
        """The gains within the slice that has this value, by baseline."""
        if value not in self.verdicts.index:
            raise unknown_choice(self.by, value, self.verdicts.index)
        return self.gains[self.gains.index.get_level_values(0) == value].droplevel(0)

    def deciding_gains(self) -> pd.DataFrame:
        """Each slice's row of `gains` for the baseline that decides its verdict.

        Slices with a verdict come first, and then the greatest gain.
        """
        rows = self.gains.loc[list(self.verdicts["baseline"].items())]
        order = np.lexsort([-rows["gain"].fillna(-np.inf), rows["verdict"] == "inconclusive"])
        return rows.iloc[order]

    def _title(self) -> str:
        counts = self.verdicts["verdict"].value_counts()
        found = listing(f"{verdict} in {count:,}" for verdict, count in counts.items())
        total = plural(len(self.verdicts), "slice")
        return f"{self.assessment.candidate} is {found} of {total} by {self.by}."

    def _tables(self) -> dict[str, pd.DataFrame]:
        deciding = self.deciding_gains()
        return {"gains": pd.concat([deciding, self.gains.drop(deciding.index)])}


def slices(result: Assessment, by: str = "scenario", *, known_before: bool = False) -> Slices:
    """Repeat the comparison within each value of a column, corrected for the number of slices.

    Args:
        result: What `assess` returned.
        by: A column that describes the tasks. One that records how attempts went, such as a
            failure label, is refused: it would choose the result.
        known_before: Declares that the column's values were fixed before the attempts ran,
            where the data makes it look like an outcome.

    Returns:
        `Slices`, with `verdicts` by slice, and `gains` by slice and baseline.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> sorted(se.slices(result, by="difficulty").verdicts.index)
        ['easy', 'hard']
    """
    Assessment.expect(result)
    if isinstance(by, str):
        by = loaded_name(by, column_names(result.indexed))
    _check_column(result, by, known_before)
    options = result.options
    indexed, cautious, matrix = result.indexed, result.screened.cautious, result.matrix
    values, labels = task_values(indexed, by)
    if CONFLICT in values:
        indexed = IndexedAttempts.of(indexed.attempts, indexed.systems, by, indexed.within)
        matrix, cautious = indexed.matrix_for(options), None
        values, labels = task_values(indexed, by)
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
    study = replace(result, matrix=matrix, task_names=indexed.task_names, _measured=None)
    first_tries = cautious.matrix(options.cost, options.average) if cautious else None
    return replace(_compare(study, by, parts, compared, first_tries), assessment=result)


def slice_columns(result: Assessment) -> list[str]:
    """The columns that describe tasks, not tries or outcomes, and have more than one value."""
    indexed = result.indexed
    most = min(MAX_SLICES, max(len(indexed.tasks) / 2, 10))
    found: list[str] = []
    for name in _not_known_outcomes(indexed):
        if name in ("task_id", "repeat", "question", "expected_answer"):
            continue
        if name == PREFIX and {"scenario", "task_set_id"} & set(found):  # They say it better.
            continue
        values, labels = task_values(indexed, name)
        if CONFLICT in values or not 1 < len(labels) <= most:
            continue
        if name == indexed.within or not outcome_reason(indexed, name):
            found.append(name)
    return found


def slice_values(result: Assessment, by: str) -> list[object]:
    """The values of one of `slice_columns`."""
    return task_values(result.indexed, by)[1]


def assess_slice(result: Assessment, by: str, value: object) -> Assessment:
    """Assess the tasks that have one value of a column, with no correction for other slices.

    Every baseline stays, so the verdict is not "better" if one of them lacks these tasks.
    """
    _check_column(result, by, known_before=False)
    values, labels = task_values(result.indexed, by)
    if value not in labels:
        raise unknown_choice(by, value, labels)
    chosen = values == labels.index(value)
    if not result.matrix.tries[0, chosen].any():
        raise InputError(f"{result.candidate} has no attempts in this slice.")
    whole = result.screened
    part = replace(
        whole,
        every_try=_only_tasks(whole.every_try, chosen),
        indexed=_only_tasks(whole.indexed, chosen),
        cautious=_only_tasks(whole.cautious, chosen) if whole.cautious else None,
    )
    rows = part.every_try.attempts.index
    found = assess_part(result.data.loc[rows], part, result.options)
    return replace(found, source=result.source.loc[rows], stop=result.stop)


def task_set_slices(result: Assessment, names: Iterable[str]) -> Slices:
    """For records: the named task sets one by one, corrected for the number of all task sets."""
    parts = {name: result.task_names.get_indexer(pd.Index([name])) for name in names}
    return _compare(result, "task set", parts, result.matrix.pairs.both_ran)


def _not_known_outcomes(indexed: IndexedAttempts) -> list[str]:
    names = column_names(indexed)
    return [name for name in names if name != "system" and describes(name) != "outcome"]


def _check_column(result: Assessment, by: str, known_before: bool) -> None:
    indexed = result.indexed
    if not isinstance(by, str) or by not in column_names(indexed) or by == "system":
        raise unknown_choice("column to slice by", by, sorted(_not_known_outcomes(indexed)))
    # A column that we read as a grade or a cost is an outcome, whatever the user declares.
    measured = describes(by) == "outcome" and by in COLUMNS and COLUMNS[by].type != "any"
    if by == indexed.within or (known_before and not measured):
        return
    if describes(by) == "outcome":
        reason: str | None = "its value is known only after an attempt"
    else:
        reason = outcome_reason(indexed, by)
    if reason is None:
        return
    others = slice_columns(result)
    advice = f"Slice by {listing(others, most=10)}" if others else "Add a column about the tasks"
    if not measured:
        advice += f". If {by} was fixed before the attempts ran, set {option('known_before', True)}"
    raise InputError(
        f"{by} describes the outcome, not the task: {reason}. To slice by it would choose the "
        f"result. {advice}."
    )


def _only_tasks(indexed: IndexedAttempts, chosen: Mask) -> IndexedAttempts:
    """The same systems, on some of the tasks."""
    system, task = np.divmod(indexed.cells, len(chosen))
    here = chosen[task]
    new_position = np.cumsum(chosen) - 1
    return replace(
        indexed,
        tasks=indexed.tasks[chosen].reset_index(drop=True),
        units=indexed.units[chosen],
        attempts=indexed.attempts.take(indexed.rows[here]),
        rows=np.arange(here.sum()),
        cells=(system * chosen.sum() + new_position[task])[here],
    )


def _compare(
    result: Assessment,
    by: str,
    parts: Mapping[Any, Codes],
    compared: Mask,
    first_tries: Matrix | None = None,
) -> Slices:
    names = list(result.systems.index)
    alpha = result.options.alpha_over_looks(int(compared.sum()))
    measure, skew = unpaired.measure, None
    if result.paired:
        alpha, measure, skew = alpha * _ALLOWANCE, paired.measure, result.screened.skew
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
        batch = np.array([tasks[number] for number in numbers])
        part = result.matrix.take(batch)
        cautious = first_tries.take(batch) if first_tries else None
        at_look = paired.alpha_by_baseline(part, options, alpha)
        measured, withheld = confirm(measure(part, options, alpha), cautious, skew, at_look)
        columns = gain_columns(measured, part, options, names, result.task_names)
        gains.append(explain(columns, withheld))
        systems.append({"quality": 100 * part.mean(part.score), **part.system_costs()})
    gain = _by_slice(gains, list(alike.values()))
    system = _by_slice(systems, list(alike.values()))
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


def _by_slice(batches: list[paired.Columns], numbers: list[list[int]]) -> paired.Columns:
    """Join batches of (systems, slices) into arrays of (slices, systems), in the slices' order."""
    order = np.argsort(np.concatenate(numbers))
    joined = {}
    for name in batches[0]:
        dtype = object if name == "reason" else None
        parts = [
            np.asarray(batch[name], dtype).reshape(-1, len(members)).T
            for batch, members in zip(batches, numbers, strict=True)
        ]
        joined[name] = np.concatenate(parts)[order]
    return joined


def _table(
    columns: paired.Columns, by: str, labels: list[object], inner: "pd.Index[str]"
) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([labels, inner], names=[by, inner.name])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
