"""Keep reruns from deciding a comparison.

If only failures are tried again, a task's mean over its tries is too high. What we do depends on
the evidence for such a pattern:

- Shown, and the order of the tries is known: score first tries, and count the money of all.
- Likely, or the order is unknown: score all tries, but a win must hold on first tries too.

Wherever all tries are scored and their numbers differ, a win must also survive the skew that those
numbers could have caused.

Two relatives are handled here too: a pass that is copied to every later try, which is a rerun of
failures with the gaps filled in, and tries that were made but have no row.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.formulas.arrays import Floats, ratio
from swarmeval.stats.core.intervals.means import Codes, task_weights
from swarmeval.stats.core.options import RepeatRule
from swarmeval.stats.core.reruns.dependence import Round, Tries, p_value, rounds, skew
from swarmeval.stats.core.reruns.first_tries import first_tries, without
from swarmeval.stats.core.reruns.try_order import chance_of_never_falling, lost_tries
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Mask
from swarmeval.stats.core.study.task_columns import attempt_values, system_of, task_of, task_sets
from swarmeval.tables.columns import describes

#: The p-values below which a pattern counts as shown, and as likely. The exact test of a
#: perfect split is cautious on few tasks, so it has a level of its own.
SHOWN, SHOWN_EXACTLY, LIKELY = 0.002, 0.02, 0.01

#: With no order to go by, we take reruns to follow failures unless this p-value says passes.
OF_PASSES = 0.25

#: Below this p-value, a link between the number of tries and their mean needs an explanation. If
#: the first tries do not give one, the numbers in the `repeat` column may not be their order.
ORDER_IN_DOUBT = 0.05

#: A task set of this size whose tasks all have the same number of tries was planned that way.
PLANNED_TASKS = 10

After = Literal["failures", "passes"]
Pattern = Literal["extra tries", "best so far", "lost tries"]

_ROUNDING = 1e-6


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
class Screened:
    """A study, after the search for reruns."""

    every_try: IndexedAttempts
    indexed: IndexedAttempts  #: The attempts to score.
    #: The same without the tries that are only suspected to be reruns. None if there are none.
    cautious: IndexedAttempts | None = None
    #: By system: how much too high its mean score may be, from 0 to 1. None if all are 0.
    skew: Floats | None = None
    shown: tuple[Reruns, ...] = ()
    suspected: tuple[Reruns, ...] = ()  #: Worth a word only where they change a verdict.


@dataclass(frozen=True)
class _Finding:
    kept: int
    after: After | None
    shown: bool
    ordered: bool  #: Whether the `repeat` column can be trusted to say which tries came first.


def screen(indexed: IndexedAttempts, rule: RepeatRule, sets: Codes | None = None) -> Screened:
    """Find the systems whose number of tries depends on how the first tries went.

    With `sets`, which gives each task's set, the skew is that of a mean over sets.
    """
    if rule == "all":
        indexed = replace(indexed, all_planned=True)
    if rule == "all" or "repeat" not in indexed.attempts:
        return Screened(indexed, indexed)
    graded = ~np.isnan(indexed.score)
    total, n_graded = (
        np.bincount(cells, minlength=np.prod(indexed.shape)).reshape(indexed.shape)
        for cells in (indexed.cells, indexed.cells[graded])
    )
    fewest = np.where(total > 0, total, total.max()).min(axis=-1)
    uneven = np.flatnonzero(n_graded.max(axis=-1) > fewest)
    numbered = pd.api.types.is_integer_dtype(indexed.attempts["repeat"])
    p_rising = chance_of_never_falling(indexed) if numbered else np.ones(len(total))
    rising = np.flatnonzero(p_rising < SHOWN_EXACTLY)
    if not len(uneven) and not len(rising):
        return Screened(indexed, indexed)

    weights = task_weights(n_graded > 0, sets)
    alike, system, task = task_sets(indexed), system_of(indexed), task_of(indexed)
    position, columns = _graded_before(indexed.cells, graded), _shared_task_columns(indexed)
    means = indexed.mean(indexed.score)
    score_sums, n_systems = np.nansum(means, axis=0), (n_graded > 0).sum(axis=0)
    set_aside, doubtful = np.zeros((2, len(graded)), bool)
    skews = np.zeros(len(indexed.systems))
    shown: list[Reruns] = []
    suspected: list[Reruns] = []
    for row in rising.tolist():
        mine = np.flatnonzero(system == row)
        later = position[mine] > 0
        first_scores = indexed.score[mine[~later]]
        # Nothing was carried on unless a task that began well has a later try.
        began_well = indexed.cells[mine[~later]][first_scores > 0]
        if not np.isin(began_well, indexed.cells[mine[later]]).any():
            continue
        certain = bool(p_rising[row] < SHOWN)
        if not certain and row in uneven:
            continue
        uneven = uneven[uneven != row]
        (set_aside if certain else doubtful)[mine[later]] = True
        reruns = _describe(indexed, mine[later], 1, "failures", certain)
        (shown if certain else suspected).append(replace(reruns, pattern="best so far"))
    for row in uneven.tolist():
        varied = _in_varied_sets(total[row], alike)
        mine = np.flatnonzero((system == row) & varied[task])
        scored = mine[graded[mine]]
        tries = Tries(
            task=task[scored],
            position=position[scored],
            score=indexed.score[scored],
            total=np.where(varied, total[row], 0),
            graded=np.where(varied, n_graded[row], 0),
            task_set=alike,
            others=ratio(score_sums - np.nan_to_num(means[row]), n_systems - (n_graded[row] > 0)),
        )
        evidence = rounds(tries)
        if not evidence:
            continue
        planned = any(_equal_tries(tries.total, groups).all() for groups in columns)
        finding = _find(indexed, evidence, rule, planned)
        certain = finding is not None and finding.shown and finding.ordered
        if not certain and not planned:
            skews[row] = skew(tries, weights[row]) / np.count_nonzero(n_graded[row])
        lost = lost_tries(indexed, mine, alike) if numbered and not certain else np.zeros(1, int)
        if lost.any():
            # A try that crashes often leaves no row, so suppose that every lost try failed.
            drop = weights[row] * means[row] * ratio(lost, lost + total[row])
            skews[row] = max(skews[row], np.nansum(drop) / np.count_nonzero(n_graded[row]))
            counts = int(np.count_nonzero(lost)), int(lost.sum()), evidence[0].first
            suspected.append(Reruns(indexed.systems[row], *counts, None, False, "lost tries"))
            continue
        if finding is None:
            if skews[row]:
                after: After = "failures" if skews[row] > 0 else "passes"
                extra = mine[position[mine] >= evidence[0].first]
                suspected.append(_describe(indexed, extra, evidence[0].first, after, False))
            continue
        order = position[mine] if finding.ordered else _implied_order(indexed, mine, finding)
        extra = mine[order >= finding.kept]
        (set_aside if certain else doubtful)[extra] = True
        reruns = _describe(indexed, extra, finding.kept, finding.after, certain)
        (shown if finding.shown else suspected).append(reruns)

    cautious = without(indexed, set_aside | doubtful) if doubtful.any() else None
    to_score = indexed
    if set_aside.any():
        to_score = first_tries(indexed, set_aside)
    return Screened(
        every_try=indexed,
        indexed=to_score,
        cautious=cautious,
        skew=skews if skews.any() else None,
        shown=tuple(shown),
        suspected=tuple(suspected),
    )


def _describe(
    indexed: IndexedAttempts, extra: Codes, kept: int, after: After | None, set_aside: bool
) -> Reruns:
    """The public account of one system's extra attempts."""
    system, tasks = np.divmod(indexed.cells[extra], len(indexed.tasks))
    name = indexed.systems[system[0]]
    return Reruns(name, len(np.unique(tasks)), len(extra), kept, after, set_aside)


def _find(
    indexed: IndexedAttempts, evidence: list[Round], rule: RepeatRule, planned: bool
) -> _Finding | None:
    """Where one system's reruns began, or None if its numbers of tries may well be random."""
    if rule == "first":
        return _Finding(evidence[0].first, None, shown=True, ordered=True)
    began = next((each for each in evidence if _is_likely(each, len(evidence))), None)
    if began is None:
        return None

    ordered = planned or _order_fits(indexed, began)
    level = SHOWN / len(evidence)
    if not ordered:
        high = began.z_overall < 0 and p_value(began.z_overall) < OF_PASSES
        shown = p_value(began.z_overall) < level
        return _Finding(began.first, "passes" if high else "failures", shown, ordered=False)

    sorted_exactly = began.p_sorted < SHOWN_EXACTLY / len(evidence) and not planned
    turns_back = began.z_start * began.z_change > 0 and p_value(began.z_change) < level
    after: After = "failures" if began.z_start > 0 else "passes"
    return _Finding(began.first, after, shown=sorted_exactly or turns_back, ordered=True)


def _order_fits(indexed: IndexedAttempts, evidence: Round) -> bool:
    """Whether the `repeat` column can be read as the order in which the tries were made.

    In the true order, the first tries say more about which tasks went on than all tries do.
    """
    if evidence.z_start > 0 and evidence.p_sorted < SHOWN_EXACTLY:
        return True
    if not pd.api.types.is_integer_dtype(indexed.attempts["repeat"]):
        return False
    if p_value(evidence.z_overall) > ORDER_IN_DOUBT:
        return True
    same_way = evidence.z_start * evidence.z_overall > 0
    return same_way and abs(evidence.z_start) >= abs(evidence.z_overall) - _ROUNDING


def _is_likely(evidence: Round, n_rounds: int) -> bool:
    scores = (evidence.z_start, evidence.z_change, evidence.z_overall)
    least = min(map(p_value, scores))
    return evidence.p_sorted * n_rounds < SHOWN_EXACTLY or least * n_rounds < LIKELY


def _graded_before(cells: Codes, graded: Mask) -> Codes:
    """For attempts sorted by cell: how many graded tries of the same cell come before each."""
    before: Codes = np.cumsum(graded) - graded
    starts_cell = np.diff(cells, prepend=-1) > 0
    return np.asarray(before - np.maximum.accumulate(np.where(starts_cell, before, 0)))


def _implied_order(indexed: IndexedAttempts, attempts: Codes, finding: _Finding) -> Codes:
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
