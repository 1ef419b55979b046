"""The paired difference of every two systems, as `assess` measures it against one baseline."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from swarmeval.formulas.arrays import Floats
from swarmeval.stats.core.intervals.means import Spread, paired_spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.matrix import Matrix, Pairs
from swarmeval.stats.ranking.pair_products import complete_spreads, plain_bounds, plain_spreads


@dataclass(frozen=True, eq=False)
class AllPairs:
    """One value for each pair of systems, in the order of `pair_indexes`."""

    observed: Spread
    worst: Spread  #: If the first system failed its errors and missing tasks, and the other passed.
    best: Spread  #: The other way round.


def of_systems(matrix: Matrix, rows: Any) -> Matrix:
    """The matrix of only these systems, in this order."""
    arrays: dict[str, Any] = {}
    for name, values in vars(matrix).items():
        if isinstance(values, np.ndarray) and values.ndim == 2:
            arrays[name] = values[rows]
    inputs = {name: values[rows] for name, values in matrix.inputs.items()}
    return replace(matrix, inputs=inputs, **arrays)


def all_pairs(matrix: Matrix, options: Options) -> AllPairs:
    """Measure every pair of systems."""
    observed = observed_pairs(matrix)
    has_unknowns = (matrix.graded < np.maximum(matrix.tries, 1)).any()
    if not has_unknowns or len(matrix.score) == 1:
        return AllPairs(observed, observed, observed)
    return AllPairs(observed, *_worst_and_best(matrix, options))


def observed_pairs(matrix: Matrix) -> Spread:
    """The spread of each pair's differences, on the tasks that were graded for both."""
    score = matrix.score
    if _is_plain(matrix) or len(score) == 1:
        return plain_spreads(score)
    if not matrix.inputs and not np.isnan(score).any():
        return complete_spreads(score, score, matrix.units, matrix.sets)
    return _one_system_at_a_time(matrix, lambda pairs: (pairs.ours.score, pairs.theirs.score))


def _worst_and_best(matrix: Matrix, options: Options) -> tuple[Spread, Spread]:
    ran, units, sets = matrix.tries > 0, matrix.units, matrix.sets
    failed, passed = matrix.side.bound(0), matrix.side.bound(1)
    if _is_plain(matrix) and matrix.skipped is None:
        return plain_bounds(failed, passed, ran, only_shared=options.task_rule == "shared")
    if not matrix.inputs and ran.all():
        worst = complete_spreads(failed, passed, units, sets)
        return worst, complete_spreads(passed, failed, units, sets)

    def if_unknowns_score(outcome: int, pairs: Pairs) -> tuple[Floats, Floats]:
        ours = np.where(pairs.scope(options.task_rule), pairs.ours.bound(outcome), np.nan)
        return ours, pairs.theirs.bound(1 - outcome)

    worst = _one_system_at_a_time(matrix, partial(if_unknowns_score, 0))
    return worst, _one_system_at_a_time(matrix, partial(if_unknowns_score, 1))


def _is_plain(matrix: Matrix) -> bool:
    """Whether tasks are independent, count equally, and have one score whatever the rival."""
    has_groups = not np.diff(matrix.units).all()
    return not has_groups and matrix.sets is None and not matrix.inputs


def _one_system_at_a_time(
    matrix: Matrix, scores_of: Callable[[Pairs], tuple[Floats, Floats]]
) -> Spread:
    """Make each system in turn the candidate, against those after it. This suits any study."""
    spreads = []
    for row in range(len(matrix.score) - 1):
        ours, theirs = scores_of(of_systems(matrix, slice(row, None)).pairs)
        spreads.append(paired_spread(ours, theirs, matrix.units, matrix.sets))
    joined = {}
    for field in fields(Spread):
        joined[field.name] = np.concatenate([getattr(each, field.name) for each in spreads])
    return Spread(**joined)
