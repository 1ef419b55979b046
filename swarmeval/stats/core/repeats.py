"""What several tries at a task give, estimated without bias from the tries that were made.

Every estimate averages over draws without replacement from a task's own graded tries, so
none reaches past the repeats in the data.
"""

from collections.abc import Iterator
from itertools import combinations, count
from math import comb

import numpy as np

from swarmeval.formulas.arrays import Floats, floats, ratio
from swarmeval.stats.core.codes import codes
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.intervals import Codes

_PANELS = 128  # A vote is exact up to this many ways to choose its tries, and sampled past it.


def all_among(some: Floats, tries: Floats) -> Iterator[Floats]:
    """For k = 1, 2, ...: the chance that k tries all come from `some`, C(some, k) / C(tries, k).

    It is unknown where there are fewer than k tries.
    """
    chance = floats(1)
    for drawn in count():
        yield (chance := chance * ratio(np.maximum(some - drawn, 0), tries - drawn))


def retries(
    indexed: IndexedAttempts, score: Floats, cost: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """The expected score and cost by cell of up to 1, 2, ... tries, stopping at the first pass."""
    passed, failed = indexed.solved == 1, indexed.solved == 0
    fails, tries = indexed.total(failed), indexed.total(passed | failed)
    pass_score, fail_score, pass_cost, fail_cost = (
        np.nan_to_num(indexed.mean(np.where(outcome, values, np.nan)))
        for values in (score, cost)
        for outcome in (passed, failed)
    )
    unsolved, spent = np.where(tries > 0, 1.0, np.nan), floats(0)
    for made in range(int(tries.max(initial=0))):
        left = made < tries
        fail = np.where(left, ratio(np.maximum(fails - made, 0), tries - made), 1)
        spent = spent + left * unsolved * (fail * fail_cost + (1 - fail) * pass_cost)
        unsolved = unsolved * fail
        yield unsolved * fail_score + (1 - unsolved) * pass_score, spent


def vote(indexed: IndexedAttempts, score: Floats, system: int, k: int, seed: int) -> Floats:
    """The expected score by task of the commonest answer in k tries. Ties fall at random."""
    n_tasks = len(indexed.tasks)
    mine = np.flatnonzero((indexed.cells // n_tasks == system) & ~np.isnan(score))
    answers = codes(indexed.attempts["answer"].iloc[indexed.rows[mine]].replace("", None))
    tasks, starts, counts = np.unique(
        indexed.cells[mine] % n_tasks, return_index=True, return_counts=True
    )
    result = np.full(n_tasks, np.nan)
    for n in np.unique(counts).tolist():
        panels = _panels(n, min(k, n), seed)
        alike = np.flatnonzero(counts == n)
        for part in np.array_split(alike, 1 + len(alike) * n * max(n, len(panels)) // 2**20):
            places = starts[part, None] + np.arange(n)
            result[tasks[part]] = _winners_score(answers[places], score[mine[places]], panels)
    return result


def _panels(n: int, k: int, seed: int) -> Floats:
    """Ways to choose k of n tries, as rows of 0 and 1."""
    if comb(n, k) <= _PANELS:
        return floats([np.isin(range(n), chosen) for chosen in combinations(range(n), k)])
    return floats(np.random.default_rng(seed).permuted(np.tile(range(n), (_PANELS, 1)), axis=1) < k)


def _winners_score(answers: Codes, scores: Floats, panels: Floats) -> Floats:
    agree = floats((answers[:, :, None] == answers[:, None, :]) & (answers >= 0)[:, None, :])
    votes = (panels @ agree + 1) * panels
    winners = votes == votes.max(axis=-1, keepdims=True)
    return floats(((winners * scores[:, None, :]).sum(axis=-1) / winners.sum(axis=-1)).mean(axis=1))
