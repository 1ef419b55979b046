"""An attempts table arranged as systems × tasks, in an order that the rows' order cannot change."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import PLANNED_TASKS, TASK_ORDER, TOKEN_COLUMNS
from swarmeval.contracts.money import COST_BASES
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import NOISE, Codes, Floats, floats, ratio
from swarmeval.formulas.record import QUALITY_INPUTS, shared_quality
from swarmeval.stats.core.options import Average, CostAxis, Options
from swarmeval.stats.core.study.codes import (
    CONFLICT,
    codes,
    combine,
    combined_codes,
    distinct_names,
    per_task,
    task_key,
)
from swarmeval.stats.core.study.costs import AttemptCosts, ceilings
from swarmeval.stats.core.study.error_reruns import follows_an_error, made_up_tries
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.core.study.skipped import skipped_tasks
from swarmeval.tables.cells import as_text

MAX_CELLS = 20_000_000

_EXACT, _ESTIMATE, _LOWER_BOUND, _UNKNOWN = range(len(COST_BASES))


@dataclass(frozen=True, eq=False)
class IndexedAttempts:
    """Attempts, each with its cell in the matrix of systems (the candidate first) and tasks."""

    systems: list[str]
    tasks: pd.DataFrame  #: One row per task: the columns that identify it.
    units: Codes  #: Each task's group, or the task itself. Sorted.
    attempts: pd.DataFrame
    rows: Codes  #: The positions in `attempts`, in the canonical order of all arrays below.
    cells: Codes
    #: A column such as the model. A task is then a column of the matrix once for each value.
    within: str | None = None
    #: Whether the user declared that every try was planned, so that none made up for an error.
    all_planned: bool = False

    @classmethod
    def of(
        cls,
        attempts: pd.DataFrame,
        systems: list[str],
        split: str | None = None,
        within: str | None = None,
    ) -> "IndexedAttempts":
        """Arrange validated attempts. `split` names a column whose values part a task's tries."""
        system = codes(attempts["system"], systems)
        if (system < 0).any():
            attempts, system = attempts[system >= 0], system[system >= 0]
        key = task_key(attempts, ["task_set_id", "task_id"])
        own_key = list(key)
        for name in (within, split):
            if name and name not in key:
                key[name] = codes(attempts[name])
        task, first = combine(key.values(), len(attempts))
        if len(systems) * len(first) > MAX_CELLS:
            raise InputError(
                f"{len(systems):,} systems × {len(first):,} tasks is past the limit of "
                f"{MAX_CELLS:,} pairs. Choose fewer baselines, or assess one task set at a time."
            )
        tasks = attempts[list(key)].iloc[first].reset_index(drop=True)
        units = combined_codes(tasks, own_key)[0] if within else np.arange(len(tasks))
        if "group" in attempts:
            group = per_task(codes(attempts["group"]), units[task], len(tasks))[units]
            if (group == CONFLICT).any():
                name = tasks["task_id"][np.argmax(group == CONFLICT)]
                raise InputError(f"Task {name!r} is in more than one group. Give each task one.")
            group = np.where(group < 0, len(attempts) + units, group)
            order = np.argsort(group, kind="stable")
            task, units = np.argsort(order)[task], group[order]
            tasks = tasks.iloc[order].reset_index(drop=True)
        cells = system * len(tasks) + task
        rows = _canonical_order(attempts, cells)
        return cls(systems, tasks, units, attempts, rows, cells[rows], within)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.systems), len(self.tasks)

    @cached_property
    def task_names(self) -> "pd.Index[str]":
        if not self.within:
            return distinct_names(self.tasks, "task_id").rename("task")
        task, first = combined_codes(self.tasks, list(self.tasks.columns.drop(self.within)))
        names = distinct_names(self.tasks.iloc[first], "task_id")[task]
        values = pd.Index(as_text(self.tasks[self.within]))
        labelled: pd.Index[str] = pd.Index(names + " (" + values + ")", name="task")
        return labelled

    @cached_property
    def sets(self) -> Codes | None:
        """Each task's set, or its scenario if the table names no sets. None if there is one."""
        for name in ("task_set_id", "scenario"):
            if name in self.attempts and self.attempts[name].notna().any():
                task = self.cells % len(self.tasks)
                found = per_task(codes(self.attempts[name])[self.rows], task, len(self.tasks))
                names, sets = np.unique(found, return_inverse=True)
                return sets if len(names) > 1 else None
        return None

    @property
    def is_shuffled(self) -> bool:
        """Whether the results state their place in a shuffled order, as the runner's do."""
        return TASK_ORDER in self.attempts and bool(self.attempts[TASK_ORDER].notna().all())

    @property
    def places(self) -> Floats:
        """Each attempt's place in the order that was stored, or else in that of the rows."""
        return self.column(TASK_ORDER) if self.is_shuffled else floats(self.rows)

    def column(self, name: str) -> Floats:
        """A number column by attempt. One that the table lacks is all unknown."""
        if name not in self.attempts:
            return np.full(len(self.rows), np.nan)
        return self.attempts[name].to_numpy(np.float64, na_value=np.nan)[self.rows]

    def total(self, values: Any) -> Floats:
        """Sum by cell the values that are known."""
        values = floats(values)
        unknown = np.isnan(values)
        if unknown.any():
            values = np.where(unknown, 0, values)
        sums = np.bincount(self.cells, values, np.prod(self.shape))
        return floats(sums).reshape(self.shape)

    def mean(self, values: Floats) -> Floats:
        """Average by cell the values that are known."""
        return ratio(self.total(values), self.total(~np.isnan(values)))

    @cached_property
    def score(self) -> Floats:
        """Each attempt's score, unknown for an error."""
        return self.column("score")

    @cached_property
    def solved(self) -> Floats:
        """1 for a pass, 0 for a fail, unknown for an error. Without `passed`, full marks pass."""
        tests = self.column("test_pass_rate") / 100
        full = np.where(np.isnan(tests), self.score, tests) >= 1 - NOISE
        passed = self.column("passed")
        solved = np.where(np.isnan(passed), full, passed) * self._ok
        return np.where(np.isnan(self.score), np.nan, solved)

    @cached_property
    def _ok(self) -> Floats:
        return floats(self.attempts["status"].eq("ok").to_numpy(bool)[self.rows])

    def spend(self, axis: CostAxis) -> tuple[Floats, Codes]:
        """What each attempt is known to have spent on an axis, and its position in `COST_BASES`."""
        if axis == "tokens":
            return self._tokens()
        if axis == "time":
            seconds = self.column("time_s")
            return seconds, np.where(np.isnan(seconds), _UNKNOWN, _EXACT)
        return self.column("cost_usd"), codes(self.attempts["cost_basis"], COST_BASES)[self.rows]

    def _tokens(self) -> tuple[Floats, Codes]:
        """The sum of the token columns, or `total_tokens` where input or output is missing."""
        parts = floats([self.column(name) for name in TOKEN_COLUMNS])
        total = self.column("total_tokens")
        has_parts = ~np.isnan(parts[0] + parts[1])
        has_total = ~np.isnan(total)
        tokens = np.where(has_total & ~has_parts, total, np.nansum(parts, axis=0))
        basis = np.where(has_parts | has_total, _EXACT, _LOWER_BOUND)

        # No tokens means that none were counted, unless the attempt is declared to be free.
        uncounted = tokens == 0
        if uncounted.any():
            dollars, dollar_basis = self.spend("usd")
            uncounted &= ~((basis == _EXACT) & (dollars == 0) & (dollar_basis == _EXACT))
        return np.where(uncounted, np.nan, tokens), np.where(uncounted, _UNKNOWN, basis)

    def costs(self, axis: CostAxis) -> AttemptCosts:
        """Each attempt's cost with its bounds. That of an error is incomplete."""
        spent, basis = self.spend(axis)
        complete = (basis < _LOWER_BOUND) & ~np.isnan(spent) & ~np.isnan(self.score)
        return AttemptCosts.of(spent, basis, complete, self._spender(self.cells))

    def _spender(self, cells: Codes) -> Codes:
        """The same number for the cells whose costs can bound one another: those of a system."""
        system = cells // len(self.tasks)
        if self.within:  # What a method cost on one model does not bound its cost on another.
            values = codes(self.tasks[self.within])
            system = system * (values.max() + 1) + values[cells % len(self.tasks)]
        return system

    def matrix_for(self, options: Options) -> Matrix:
        """The matrix for claims under these options, with bounds on what lacking tasks cost."""
        matrix = self.matrix(options.cost, options.average)
        lacking = np.flatnonzero(matrix.tries == 0)
        if options.tasks == "shared" or not len(lacking):
            return matrix
        # A study that may stop early leaves out its last tasks by design, but no others.
        if options.planned_tasks or np.isfinite(self.column(PLANNED_TASKS)).any():
            first_place = np.full(self.shape, np.nan)
            np.fmin.at(first_place.ravel(), self.cells, self.places)
            skipped = skipped_tasks(first_place, self.is_shuffled)
            return replace(matrix, skipped=skipped) if skipped.any() else matrix
        costs, spender = self.costs(options.cost), self._spender(lacking)
        most, extreme = ceilings(costs.least, costs.complete, self._spender(self.cells), spender)
        lacking_max, lacking_extreme = np.full((2, *self.shape), np.nan)
        lacking_max.flat[lacking] = most[spender]
        lacking_extreme.flat[lacking] = extreme[spender]
        return replace(matrix, lacking_max=lacking_max, lacking_extreme=lacking_extreme)

    def matrix(self, axis: CostAxis, average: Average = "tasks") -> Matrix:
        """Average each task's repeats."""
        tries, graded = self.n_tries, self.n_graded
        costs = self.costs(axis)
        incomplete = self._count(~costs.complete)
        least = most = extreme = ratio(self.total(costs.least), tries)
        if incomplete.any():
            most = ratio(self.total(costs.most), tries)
            extreme = ratio(self.total(costs.extreme), tries)
        return Matrix(
            units=self.units,
            columns=np.arange(len(self.tasks)),
            tries=tries,
            graded=graded,
            score=ratio(self.total(self.score), graded),
            inputs=self._inputs(graded),
            weights=np.sign(tries),
            cost=np.where(incomplete > 0, np.nan, least),
            cost_min=least,
            cost_max=most,
            cost_extreme=extreme,
            incomplete=incomplete,
            estimated=self._count(costs.basis == _ESTIMATE) > 0,
            sets=self.sets if average == "sets" else None,
            made_up=self._made_up(tries, graded),
        )

    def _made_up(self, tries: Floats, graded: Floats) -> Floats | None:
        if self.all_planned or (tries == graded).all():
            return None
        alike = np.zeros(len(self.tasks), np.intp) if self.sets is None else self.sets
        if self.within:
            alike = combine([alike, codes(self.tasks[self.within])], len(alike))[0]
        could_be_reruns = tries
        if "repeat" in self.attempts and pd.api.types.is_integer_dtype(self.attempts["repeat"]):
            could_be_reruns = self._count(follows_an_error(self.cells, np.isnan(self.score)))
        return made_up_tries(tries, graded, could_be_reruns, alike)

    def _count(self, attempts: Any) -> Floats:
        """How many of the selected attempts each cell has."""
        counts = np.bincount(self.cells[attempts], minlength=np.prod(self.shape))
        return floats(counts).reshape(self.shape)

    @cached_property
    def n_tries(self) -> Floats:
        """How many tries each cell has."""
        return self._count(slice(None))

    @cached_property
    def n_graded(self) -> Floats:
        """How many of each cell's tries are not errors."""
        return self.n_tries - self._count(np.isnan(self.score))

    def paired_scores(self, matrix: Matrix) -> Floats:
        """Each attempt's score on the quality inputs that the candidate has for its task."""
        if not matrix.inputs:
            return self.score
        task = self.cells % len(self.tasks)
        ours = {name: values[0, task] for name, values in matrix.inputs.items()}
        return np.where(self._ok, shared_quality(self._given, ours)[0] / 100, self.score)

    @cached_property
    def _given(self) -> dict[str, Floats]:
        """The contract's inputs by attempt. A plain score stands in for the test pass rate."""
        given = {name: self.column(name) for name in QUALITY_INPUTS}
        plain = np.isnan(floats(list(given.values()))).all(axis=0)
        given["test_pass_rate"] = np.where(plain, 100 * self.score, given["test_pass_rate"])
        return given

    def _inputs(self, graded: Floats) -> dict[str, Floats]:
        """The contract's inputs by cell. A failed attempt scores 0 on those that the cell has.

        A cell with no `ok` attempt has the inputs that its system has anywhere, each at 0.
        """
        if not any(name in self.attempts for name in QUALITY_INPUTS):
            return {}
        ok = self.total(self._ok)
        inputs = {}
        for name, values in self._given.items():
            has = self.total(~np.isnan(values)).any(axis=-1, keepdims=True)
            mean = self.mean(np.where(self._ok, values, np.nan)) * ratio(ok, graded)
            inputs[name] = np.where(has & (ok == 0), 0, mean)
        return inputs


def _canonical_order(attempts: pd.DataFrame, cells: Codes) -> Codes:
    """Sort by cell and repeat, then by content, so that even the last bit of a sum is the same."""
    place = cells
    if "repeat" in attempts:
        repeat = codes(attempts["repeat"]) + 1
        place = cells * (repeat.max(initial=0) + 1) + repeat
    order = np.argsort(place)
    if np.diff(place[order]).all():
        return order
    content = ["score", "cost_usd", "time_s", "answer", *TOKEN_COLUMNS, *QUALITY_INPUTS]
    return np.lexsort([*(codes(attempts[name]) for name in content if name in attempts), place])
