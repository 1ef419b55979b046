"""Signs that a study's tasks did not come in random order, as stopping early needs them to."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtrc, chdtrc

from swarmeval.formulas.arrays import Codes, Mask
from swarmeval.stats.core.intervals.means import Spread, t_critical
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.core.study.task_columns import (
    PREFIX,
    system_of,
    task_of,
    task_sets,
    task_values,
)

Sign = Literal["left tasks differ", "id range", "set by set", "sorted"]

#: A sign counts if random order would give it this rarely. It is tested at every look.
_RARE = 1e-5
#: Fewer tasks than this show nothing of their order.
_LEAST_TASKS = 10


def arrival(indexed: IndexedAttempts) -> Codes:
    """The matrix's columns in the order that was stored, or else that of the candidate's rows."""
    place = indexed.places
    own = system_of(indexed) == 0
    tasks: Codes = pd.unique(task_of(indexed)[own][np.argsort(place[own], kind="stable")])
    return tasks


def left_tasks_differ(indexed: IndexedAttempts, matrix: Matrix) -> bool:
    """Whether the tasks that one side of a comparison has yet to run are unlike those it ran.

    The other side has run them, so they can be compared by its scores and by their task sets.
    """
    pairs = matrix.pairs
    left = pairs.scope("all") & ~pairs.scope("shared")
    if not left.any() or indexed.is_shuffled:
        return False
    for side in (pairs.ours, pairs.theirs):
        done = Spread.of(np.where(pairs.both_ran, side.score, np.nan), matrix.units)
        rest = Spread.of(np.where(left, side.score, np.nan), matrix.units)
        # In random order the two parts vary alike, and the whole shows best by how much.
        whole = Spread.of(side.score, matrix.units)
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.sqrt(whole.variance * whole.units * (1 / done.units + 1 / rest.units))
        is_far = np.abs(done.mean - rest.mean) > t_critical(whole.df, _RARE) * error + 1e-9
        if (is_far & (np.minimum(done.units, rest.units) >= _LEAST_TASKS)).any():
            return True
    sets = _sets(indexed)
    first_of_group = np.append(True, np.diff(matrix.units) > 0)
    return any(
        _sets_differ(sets, done_tasks & first_of_group, left_tasks & first_of_group)
        for done_tasks, left_tasks in zip(pairs.both_ran, left, strict=True)
    )


def sign_of_order(indexed: IndexedAttempts, planned: int) -> Sign | None:
    """What the candidate's ids and rows suggest. It is no proof: results get renamed and sorted."""
    order = arrival(indexed)
    if indexed.is_shuffled or not _LEAST_TASKS <= len(order) < planned:
        return None
    ids = indexed.tasks["task_id"].iloc[order].reset_index(drop=True)
    sets = _sets(indexed)[order]
    numbers = pd.to_numeric(ids.str.extract(r"(\d{1,15})\D*$", expand=False))
    if numbers.notna().all():
        stems = ids.str.replace(r"\d+(?=\D*$)", "", regex=True)
        ranges = numbers.groupby([sets, stems]).agg(["min", "max", "nunique"])
        ranges = ranges[ranges["nunique"] > 1]
        # Each id between two that were run would have been run with the chance of any task.
        between = int((ranges["max"] - ranges["min"] - 1).clip(upper=planned).sum())
        run = int((ranges["nunique"] - 2).sum())
        is_dense = run > 0 and bdtrc(run - 1, between, len(order) / planned) < _RARE
        if is_dense and "group" not in indexed.attempts:  # A group's ids often form a range.
            return "id range"
    sizes = np.unique(sets, return_counts=True)[1]
    in_blocks = np.count_nonzero(np.diff(sets)) == len(sizes) - 1
    if in_blocks and len(order) - sizes.max() >= 5 and len(order) >= 2 * len(sizes):
        return "set by set"
    if ids.is_monotonic_increasing or numbers.is_monotonic_increasing:
        return "sorted"
    return None


def _sets(indexed: IndexedAttempts) -> Codes:
    """Each task's set, or the start of its id if the table has only one set."""
    sets = task_sets(indexed)
    return sets if sets.any() else np.maximum(task_values(indexed, PREFIX)[0], 0)


def _sets_differ(sets: Codes, done: Mask, left: Mask) -> bool:
    """Pearson's test of whether two lots of tasks have the same mix of sets."""
    counts = np.array([np.bincount(sets[lot], minlength=sets.max() + 1) for lot in (done, left)])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    large = expected.min(axis=0) >= 2  # The test overstates what small sets show.
    if not large.any():
        return False
    statistic = ((counts - expected)[:, large] ** 2 / expected[:, large]).sum()
    return bool(chdtrc(large.sum(), statistic) < _RARE)
