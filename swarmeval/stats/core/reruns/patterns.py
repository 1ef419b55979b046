"""Look at one system at a time for each pattern of reruns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.formulas.arrays import Codes, Floats, Mask, ratio
from swarmeval.stats.core.intervals.means import task_weights
from swarmeval.stats.core.options import RepeatRule
from swarmeval.stats.core.reruns.dependence import Tries, rounds, skew
from swarmeval.stats.core.reruns.findings import SHOWN, After, Finding, find
from swarmeval.stats.core.reruns.try_order import lost_tries
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.task_columns import attempt_values, system_of, task_of, task_sets
from swarmeval.tables.columns import describes

#: A task set of this size whose tasks all have the same number of tries was planned that way.
PLANNED_TASKS = 10
Pattern = Literal["extra tries", "best so far", "lost tries"]


@dataclass(frozen=True)
class Reruns:
    """One system's extra tries at some tasks, and what the verdict does with them."""

    system: str
    n_tasks: int  #: The tasks that have extra tries.
    n_attempts: int  #: The extra tries.
    kept: int  #: How many tries of each task count as its first tries.
    #: What the extra tries seem to follow. It is None if `repeats="first"` set them aside.
    after: After | None
    #: True if only the first tries are scored. False if all are, and a win must survive their skew.
    set_aside: bool
    #: With "best so far", no try scores below the one before. With "lost tries", the numbers in
    #: `repeat` have gaps, and `n_tasks` and `n_attempts` count what has no row.
    pattern: Pattern = "extra tries"


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one system's tries show."""

    reruns: Reruns
    shown: bool = False  #: False for a mere suspicion.
    #: The attempts that are, or may be, reruns.
    extra: Codes = field(default_factory=lambda: np.zeros(0, np.intp))
    skew: float = 0.0  #: How much too high the system's mean score may be, from 0 to 1.


class Search:
    """A study's tries. A system is given as its row in the matrix."""

    def __init__(self, indexed: IndexedAttempts, rule: RepeatRule, sets: Codes | None) -> None:
        self.indexed, self._rule, self._sets = indexed, rule, sets
        self.numbered = pd.api.types.is_integer_dtype(indexed.attempts["repeat"])
        self._graded = ~np.isnan(indexed.score)
        self._n_tries = indexed.n_tries.astype(np.intp)
        self._n_graded = indexed.n_graded.astype(np.intp)

    def uneven_systems(self) -> list[int]:
        """The systems that have more graded tries at one task than they have tries at another."""
        fewest = np.where(self._n_tries > 0, self._n_tries, self._n_tries.max()).min(axis=-1)
        rows: list[int] = np.flatnonzero(self._n_graded.max(axis=-1) > fewest).tolist()
        return rows

    def best_so_far(self, row: int, p_rising: float) -> Sighting | None:
        """For a system whose scores never fall: its later tries, if they may copy a pass."""
        indexed = self.indexed
        mine = np.flatnonzero(self._system == row)
        firsts, later = mine[self._position[mine] == 0], mine[self._position[mine] > 0]
        # Nothing was carried on unless a task that began well has a later try.
        began_well = indexed.cells[firsts][indexed.score[firsts] > 0]
        if not np.isin(began_well, indexed.cells[later]).any():
            return None
        certain = bool(p_rising < SHOWN)
        reruns = _describe(indexed, later, 1, "failures", certain)
        return Sighting(replace(reruns, pattern="best so far"), certain, later)

    def unequal_tries(self, row: int) -> Sighting | None:
        """For a system with more tries at some tasks: what may have decided their number."""
        varied = _in_varied_sets(self._n_tries[row], self._task_set)
        mine = np.flatnonzero((self._system == row) & varied[self._task])
        tries = self._tries(row, mine, varied)
        evidence = rounds(tries)
        if not evidence:
            return None
        planned = any(_equal_tries(tries.total, groups).all() for groups in self._task_columns)
        finding = find(self.indexed, evidence, self._rule, planned)
        if finding and finding.shown and finding.ordered:
            return self._sighting(mine, finding, set_aside=True, too_high=0.0)

        kept = evidence[0].first
        too_high = 0.0 if planned else self._per_task(row, skew(tries, self._weights[row]))
        lost = self._lost_tries(row, mine, kept, too_high)
        if lost:
            return lost
        if finding:
            return self._sighting(mine, finding, set_aside=False, too_high=too_high)
        if not too_high:
            return None
        after: After = "failures" if too_high > 0 else "passes"
        extra = mine[self._position[mine] >= kept]
        return Sighting(_describe(self.indexed, extra, kept, after, False), skew=too_high)

    def _sighting(
        self, mine: Codes, finding: Finding, set_aside: bool, too_high: float
    ) -> Sighting:
        if finding.ordered:
            position = self._position[mine]
        else:
            position = _implied_order(self.indexed, mine, finding)
        extra = mine[position >= finding.kept]
        reruns = _describe(self.indexed, extra, finding.kept, finding.after, set_aside)
        return Sighting(reruns, finding.shown, extra, too_high)

    def _lost_tries(self, row: int, mine: Codes, kept: int, too_high: float) -> Sighting | None:
        """Gaps in the numbers of the repeats. A try that crashes often leaves no row."""
        if not self.numbered:
            return None
        lost = lost_tries(self.indexed, mine, self._task_set)
        if not lost.any():
            return None
        if_all_failed = self._means[row] * ratio(lost, lost + self._n_tries[row])
        drop = self._per_task(row, np.nansum(self._weights[row] * if_all_failed))
        reruns = Reruns(
            system=self.indexed.systems[row],
            n_tasks=int(np.count_nonzero(lost)),
            n_attempts=int(lost.sum()),
            kept=kept,
            after=None,
            set_aside=False,
            pattern="lost tries",
        )
        return Sighting(reruns, skew=max(too_high, drop))

    def _tries(self, row: int, mine: Codes, tasks: Mask) -> Tries:
        scored = mine[self._graded[mine]]
        all_total, n_systems = self._over_systems
        others_total = all_total - np.nan_to_num(self._means[row])
        return Tries(
            task=self._task[scored],
            position=self._position[scored],
            score=self.indexed.score[scored],
            total=np.where(tasks, self._n_tries[row], 0),
            graded=np.where(tasks, self._n_graded[row], 0),
            task_set=self._task_set,
            others=ratio(others_total, n_systems - (self._n_graded[row] > 0)),
        )

    def _per_task(self, row: int, total: float) -> float:
        return float(total / np.count_nonzero(self._n_graded[row]))

    # Most studies have equal tries, and need none of the following.

    @cached_property
    def _system(self) -> Codes:
        return system_of(self.indexed)

    @cached_property
    def _task(self) -> Codes:
        return task_of(self.indexed)

    @cached_property
    def _position(self) -> Codes:
        return _graded_before(self.indexed.cells, self._graded)

    @cached_property
    def _task_set(self) -> Codes:
        return task_sets(self.indexed)

    @cached_property
    def _task_columns(self) -> list[Codes]:
        return _shared_task_columns(self.indexed)

    @cached_property
    def _weights(self) -> Floats:
        return task_weights(self._n_graded > 0, self._sets)

    @cached_property
    def _means(self) -> Floats:
        return self.indexed.mean(self.indexed.score)

    @cached_property
    def _over_systems(self) -> tuple[Floats, Codes]:
        """By task: the sum of the systems' mean scores, and how many systems have one."""
        return np.nansum(self._means, axis=0), (self._n_graded > 0).sum(axis=0)


def _describe(
    indexed: IndexedAttempts, extra: Codes, kept: int, after: After | None, set_aside: bool
) -> Reruns:
    """The public account of one system's extra attempts."""
    system, tasks = np.divmod(indexed.cells[extra], len(indexed.tasks))
    name = indexed.systems[system[0]]
    return Reruns(name, len(np.unique(tasks)), len(extra), kept, after, set_aside)


def _graded_before(cells: Codes, graded: Mask) -> Codes:
    """For attempts sorted by cell: how many graded tries of the same cell come before each."""
    before: Codes = np.cumsum(graded) - graded
    starts_cell = np.diff(cells, prepend=-1) > 0
    return np.asarray(before - np.maximum.accumulate(np.where(starts_cell, before, 0)))


def _implied_order(indexed: IndexedAttempts, attempts: Codes, finding: Finding) -> Codes:
    """The attempts' positions if failures were rerun, the worst first; if passes, the best."""
    cells, score = indexed.cells[attempts], indexed.score[attempts]
    order = np.lexsort([score if finding.after == "failures" else -score, cells])
    position = np.empty_like(order)
    position[order] = _graded_before(cells[order], ~np.isnan(score[order]))
    return np.where(np.isnan(score), 0, position)


def _in_varied_sets(tries: Codes, sets: Codes) -> Mask:
    """The tasks that were tried, except in task sets with the same number of tries throughout."""
    large = np.bincount(sets, tries > 0) >= PLANNED_TASKS
    return (tries > 0) & ~(large & _equal_tries(tries, sets))[sets]


def _equal_tries(tries: Codes, groups: Codes) -> Mask:
    """By group of tasks: whether all that were tried have the same number of tries."""
    ran = tries > 0
    one_of_them = np.zeros(groups.max() + 1, np.intp)
    one_of_them[groups[ran]] = tries[ran]
    return np.asarray(np.bincount(groups, ran & (tries != one_of_them[groups])) == 0)


def _shared_task_columns(indexed: IndexedAttempts) -> list[Codes]:
    """The tasks' groups under each column that has a few values, the same for all systems.

    A number of tries that follows from such a column, as from the difficulty, was planned.
    """
    task, found = task_of(indexed), []
    for name in map(str, indexed.attempts):
        if name in (*TASK_KEY, "group") or describes(name) not in ("task", None):
            continue
        values, labels = attempt_values(indexed, name)
        groups = np.zeros(len(indexed.tasks), np.intp)
        groups[task] = values
        if len(labels) * PLANNED_TASKS <= 2 * len(groups) and (groups[task] == values).all():
            found.append(groups + 1)
    return found
