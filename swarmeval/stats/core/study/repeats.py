"""What several tries at a task give, estimated without bias from the tries that were made.

Every estimate averages over draws without replacement from a task's own graded tries, so
none reaches past the repeats in the data.
"""

from collections.abc import Iterator
from itertools import combinations, count
from math import comb
from typing import Literal

import numpy as np

from swarmeval.formulas.arrays import Codes, Floats, Mask, floats, ratio
from swarmeval.stats.core.study.codes import codes
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.task_columns import task_of

_PANELS = 128  # A vote is exact up to this many ways to choose its tries, and sampled past it.

#: Why a system's answers cannot be voted on: its tries have none, equal answers got different
#: grades (so they are the key, or not what was graded), or no two tries give the same answer.
NoVote = Literal["no answers", "grades disagree", "all differ"]

#: A judge may slip now and then. Past this share of the tasks, the answers are not what it graded.
_SLIPS = 0.1


def all_among(some: Floats, tries: Floats) -> Iterator[Floats]:
    """For k = 1, 2, ...: the chance that k tries all come from `some`, C(some, k) / C(tries, k).

    It is unknown where there are fewer than k tries.
    """
    chance = floats(1)
    for drawn in count():
        chance = chance * ratio(np.maximum(some - drawn, 0), tries - drawn)
        yield chance


def retries(
    indexed: IndexedAttempts, score: Floats, cost: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """The expected score and cost by cell of up to 1, 2, ... tries, stopping at the first pass."""
    passed, failed = indexed.solved == 1, indexed.solved == 0
    fails, tries = indexed.total(failed), indexed.total(passed | failed)

    def mean_of(values: Floats, attempts: Mask) -> Floats:
        return np.nan_to_num(indexed.mean(np.where(attempts, values, np.nan)))

    pass_score, fail_score = mean_of(score, passed), mean_of(score, failed)
    pass_cost, fail_cost = mean_of(cost, passed), mean_of(cost, failed)
    unsolved, spent = np.where(tries > 0, 1.0, np.nan), floats(0)
    for made in range(int(tries.max(initial=0))):
        left = made < tries
        fail = np.where(left, ratio(np.maximum(fails - made, 0), tries - made), 1)
        spent = spent + left * unsolved * (fail * fail_cost + (1 - fail) * pass_cost)
        unsolved = unsolved * fail
        yield unsolved * fail_score + (1 - unsolved) * pass_score, spent


def answer_codes(indexed: IndexedAttempts) -> Codes:
    """A number for each attempt's answer, the same for equal answers. It is -1 if there is none."""
    if "answer" not in indexed.attempts:
        return np.full(len(indexed.rows), -1)
    return codes(indexed.attempts["answer"])[indexed.rows]


def why_no_vote(indexed: IndexedAttempts, answers: Codes, system: int) -> NoVote | None:
    """What rules out a vote on one system's answers, if anything does."""
    mine = _attempts_of(indexed, system)
    task, answer, passed = indexed.cells[mine], answers[mine], indexed.solved[mine] == 1
    usable = (answer >= 0) & ~np.isnan(indexed.score[mine])
    if not usable.any() or (passed & ~usable).sum() > _SLIPS * len(answer):
        return "no answers"

    task, answer, passed = task[usable], answer[usable], passed[usable]
    n_tasks = np.count_nonzero(np.diff(task)) + 1
    n_distinct, disagree = _compare_grades(task, answer, passed)
    if n_distinct == n_tasks and not disagree:
        # One answer per task may be the key, which shows where another system's grade differs.
        usable = (answers >= 0) & ~np.isnan(indexed.score)
        everyone = task_of(indexed)[usable], answers[usable], indexed.solved[usable] == 1
        disagree = _compare_grades(*everyone)[1]
    if disagree:
        return "grades disagree"
    if len(task) - n_distinct < _SLIPS * n_tasks:
        return "all differ"
    return None


def _compare_grades(task: Codes, answer: Codes, passed: Mask) -> tuple[int, bool]:
    """Count the distinct answers to tasks, and say whether equal ones both pass and fail.

    That counts only if it happens on more tasks than a judge's slips explain.
    """
    width = int(answer.max()) + 1
    tries = np.sort((task * width + answer) * 2 + passed)
    same_answer = np.diff(tries // 2) == 0
    at_odds = tries[1:][same_answer & (np.diff(tries) > 0)] // (2 * width)
    passes = np.bincount(task, passed)
    mixed = (passes > 0) & (passes < np.bincount(task))
    return len(tries) - int(same_answer.sum()), bool(len(np.unique(at_odds)) > _SLIPS * mixed.sum())


def _attempts_of(indexed: IndexedAttempts, system: int) -> slice:
    n_tasks = len(indexed.tasks)
    return slice(*np.searchsorted(indexed.cells, [system * n_tasks, (system + 1) * n_tasks]))


def vote(
    indexed: IndexedAttempts, answers: Codes, score: Floats, system: int, k: int, seed: int
) -> Floats:
    """The expected score by task of the commonest answer in k tries. Ties fall at random."""
    n_tasks = len(indexed.tasks)
    mine = _attempts_of(indexed, system)
    graded = ~np.isnan(score[mine])
    answers, score = answers[mine][graded], score[mine][graded]
    task = indexed.cells[mine][graded] % n_tasks
    tasks, starts, counts = np.unique(task, return_index=True, return_counts=True)
    result = np.full(n_tasks, np.nan)
    for n in np.unique(counts).tolist():
        panels = _panels(n, min(k, n), seed)
        alike = np.flatnonzero(counts == n)
        batches = 1 + len(alike) * n * max(n, len(panels)) // 2**16  # Each fits in the cache.
        for part in np.array_split(alike, batches):
            places = starts[part, None] + np.arange(n)
            result[tasks[part]] = _winners_score(answers[places], score[places], panels)
    return result


def _panels(n: int, k: int, seed: int) -> Floats:
    """Ways to choose k of n tries, as rows of 0 and 1."""
    if comb(n, k) <= _PANELS:
        return floats([np.isin(range(n), chosen) for chosen in combinations(range(n), k)])
    orders = np.random.default_rng(seed).permuted(np.tile(range(n), (_PANELS, 1)), axis=1)
    return floats(orders < k)


def _winners_score(answers: Codes, scores: Floats, panels: Floats) -> Floats:
    """By task, the mean over panels of the score of the tries whose answer has most votes."""
    agree = floats((answers[:, :, None] == answers[:, None, :]) & (answers >= 0)[:, None, :])
    votes = panels @ agree
    votes += 1  # So that a try on the panel with no answer still beats one that is not on it.
    votes *= panels
    winners = floats(votes == votes.max(axis=-1, keepdims=True))
    totals = (winners @ scores[:, :, None])[..., 0]
    return floats((totals / winners.sum(axis=-1)).mean(axis=1))
