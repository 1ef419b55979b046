"""What several tries at a task give, estimated without bias from the tries that were made.

Every estimate averages over draws without replacement from a task's own graded tries, so
none reaches past the repeats in the data.
"""

from collections.abc import Iterator
from itertools import combinations, count
from math import comb
from typing import Literal

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, floats, ratio
from swarmeval.stats.core.codes import codes
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.intervals import Codes
from swarmeval.stats.core.matrix import Mask
from swarmeval.stats.core.task_columns import system_of, task_of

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


def why_no_vote(indexed: IndexedAttempts, system: int) -> NoVote | None:
    """What rules out a vote on one system's `answer` column, if anything does."""
    if "answer" not in indexed.attempts:
        return "no answers"
    answer = codes(indexed.attempts["answer"].replace("", None))[indexed.rows]
    finished = indexed.attempts["status"].eq("ok").to_numpy(bool)[indexed.rows]
    mine, passed = system_of(indexed) == system, indexed.solved == 1
    answered = finished & (answer >= 0)
    if not (mine & answered).any() or (mine & passed & ~answered).sum() > _SLIPS * mine.sum():
        return "no answers"

    tries = pd.DataFrame({"task": task_of(indexed), "answer": answer, "passed": passed})
    own = tries[mine & answered]
    if _grades_disagree(own):
        return "grades disagree"
    distinct = len(own.drop_duplicates(["task", "answer"]))
    # One answer per task may be the key, which shows where another system's grade differs.
    if distinct == own["task"].nunique() and _grades_disagree(tries[answered]):
        return "grades disagree"
    if len(own) - distinct < _SLIPS * own["task"].nunique():
        return "all differ"
    return None


def _grades_disagree(tries: pd.DataFrame) -> bool:
    """Whether equal answers both pass and fail, on more tasks than a judge's slips explain."""
    grades = tries.drop_duplicates()
    at_odds = grades["task"][grades.duplicated(["task", "answer"])].nunique()
    mixed = grades.drop_duplicates(["task", "passed"]).duplicated("task").sum()
    return bool(at_odds > _SLIPS * mixed)


def vote(indexed: IndexedAttempts, score: Floats, system: int, k: int, seed: int) -> Floats:
    """The expected score by task of the commonest answer in k tries. Ties fall at random."""
    n_tasks = len(indexed.tasks)
    mine = np.flatnonzero((system_of(indexed) == system) & ~np.isnan(score))
    answers = codes(indexed.attempts["answer"].iloc[indexed.rows[mine]].replace("", None))
    tasks, starts, counts = np.unique(task_of(indexed)[mine], return_index=True, return_counts=True)
    result = np.full(n_tasks, np.nan)
    for n in np.unique(counts).tolist():
        panels = _panels(n, min(k, n), seed)
        alike = np.flatnonzero(counts == n)
        batches = 1 + len(alike) * n * max(n, len(panels)) // 2**20  # This bounds the memory.
        for part in np.array_split(alike, batches):
            places = starts[part, None] + np.arange(n)
            result[tasks[part]] = _winners_score(answers[places], score[mine[places]], panels)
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
    votes = (panels @ agree + 1) * panels
    winners = votes == votes.max(axis=-1, keepdims=True)
    by_panel = (winners * scores[:, None, :]).sum(axis=-1) / winners.sum(axis=-1)
    return floats(by_panel.mean(axis=1))
