"""Other ways to spend what the candidate spends: mixes, retries, votes and cascades.

A strategy is within the spend only if it stays so with the candidate's incomplete costs at their
least, and its own at their most.

Votes and cascades price a try at the mean of all that task's tries, errors included. A baseline
that always fails is neither retried nor cascaded. A mix of one baseline keeps that baseline's own
interval and verdict.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

import numpy as np

from swarmeval.formulas.arrays import NOISE, Codes, Floats, difference, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.frontier import best_mix
from swarmeval.stats.core.study.repeats import (
    NoVote,
    all_among,
    answer_codes,
    retries,
    vote,
    why_no_vote,
)
from swarmeval.stats.reliability import false_repeats

Kind = Literal["mix", "retry", "vote", "cascade"]

#: A vote needs at least this many tries.
LEAST_VOTERS = 3


@dataclass(frozen=True)
class Strategy:
    """One use of the baselines, with its score and cost on each task."""

    kind: Kind
    shares: dict[int, float]  #: The baselines that it uses, by their row in the matrix.
    score: Floats
    least: Floats  #: The least that the score can be, given errors and missing tasks.
    most: Floats
    cost: Floats  #: NaN where any of the costs behind it is incomplete.
    tries: int = 1
    out_of_repeats: bool = False  #: Whether it has as many tries as the data allows.


@dataclass
class Search:
    """The strategies within the spend, and what stood in the way of others."""

    repeated: bool  #: Whether any baseline has real repeats of most of its tasks.
    strategies: list[Strategy] = field(default_factory=list)
    mix: dict[int, float] = field(default_factory=dict)
    no_vote: dict[str, NoVote] = field(default_factory=dict)  #: By baseline.
    costly_cascades: list[str] = field(default_factory=list)  #: The baselines that they start at.


@dataclass(frozen=True)
class _Tries:
    """The attempts' scores, on the quality inputs that the candidate has too."""

    score: Floats  #: By attempt.
    offset: Floats  #: By baseline and task: what the paired score adds to the mean of those.

    @classmethod
    def of(cls, result: Assessment) -> "_Tries":
        score = result.indexed.paired_scores(result.matrix)
        return cls(score, result.matrix.pairs.theirs.score - result.indexed.mean(score)[1:])


def search(result: Assessment) -> Search:
    """Find the best mix, and each cheaper baseline's retries, vote and cascade."""
    systems, indexed, most = result.systems, result.indexed, _usual_tries(result)
    found = Search(repeated=max(most[1:], default=1) > 1)
    quality, prices = floats(systems["frontier_quality"]), floats(systems["frontier_cost_max"])
    prices = np.where(np.isfinite(prices) & ~np.isnan(quality), prices, np.nan)
    if np.isnan(prices[0]):
        return found
    budget = float(systems["frontier_cost_min"].iloc[0])
    prices[0] = np.nan
    found.mix = best_mix(prices, quality, budget)
    if found.mix:
        found.strategies.append(_mix(result, found.mix))

    cheaper = np.flatnonzero(difference(prices, budget) < 0).tolist()
    # A checker has nothing to find among the tries of a baseline that always fails.
    may_pass = indexed.total(indexed.solved != 0).sum(axis=-1) > 0
    passing = [row for row in cheaper if may_pass[row]]
    tries = _Tries.of(result)
    found.strategies += _retries(result, tries, {row: most[row] for row in passing})
    voters = [row for row in cheaper if most[row] >= LEAST_VOTERS]
    answers = answer_codes(indexed) if voters else np.zeros(0, np.intp)
    for row in voters:
        obstacle = why_no_vote(indexed, answers, row)
        if obstacle:
            found.no_vote[indexed.systems[row]] = obstacle
        else:
            found.strategies += _vote(result, tries, answers, row, most[row])
    for strategy, within_spend in _cascades(result, tries, passing):
        if within_spend:
            found.strategies.append(strategy)
        else:
            found.costly_cascades += [indexed.systems[row] for row in strategy.shares]
    return found


def _usual_tries(result: Assessment) -> list[int]:
    """By system: the most tries that over half of its tasks have. Cached repeats count as one."""
    usual = []
    for tries, graded, false in zip(
        result.matrix.tries, result.matrix.graded, false_repeats(result), strict=True
    ):
        counts = np.sort(tries[tries > 0])
        if false or not len(counts):
            usual.append(1)
        else:
            usual.append(int(min(counts[(len(counts) - 1) // 2], graded.max())))
    return usual


def _within_spend(result: Assessment, cost_max: Floats) -> bool:
    matrix = result.matrix
    spend = matrix.cost_min[0]
    return bool(matrix.mean(cost_max - spend) <= NOISE * matrix.mean(spend))


def _mix(result: Assessment, shares: dict[int, float]) -> Strategy:
    rows, weights = np.array(list(shares)), floats(list(shares.values()))
    theirs = result.matrix.pairs.theirs[rows - 1]
    return Strategy(
        kind="mix",
        shares=shares,
        score=weights @ theirs.score,
        least=weights @ theirs.bound(0),
        most=weights @ theirs.bound(1),
        cost=weights @ result.matrix.cost[rows],
    )


def _retries(result: Assessment, tries: _Tries, most: dict[int, int]) -> list[Strategy]:
    """For each baseline in `most`, as many tries as the spend and the data allow."""
    limit = max(most.values(), default=1)
    if limit < 2:
        return []
    costs = result.indexed.costs(result.options.cost).most
    rounds = retries(result.indexed, tries.score, np.where(np.isfinite(costs), costs, 0))
    best = {}
    for k, (score, cost) in enumerate(islice(rounds, limit), start=1):
        for row in most:
            if 1 < k <= most[row] and _within_spend(result, cost[row]):
                best[row] = k, score[row].copy(), cost[row].copy()
    return [
        _repeated(result, "retry", row, k, score + tries.offset[row - 1], cost, k == most[row])
        for row, (k, score, cost) in best.items()
    ]


def _vote(result: Assessment, tries: _Tries, answers: Codes, row: int, most: int) -> list[Strategy]:
    """The largest vote of one baseline that is within the spend, if any is."""
    graded = result.matrix.graded[row]
    for k in range(most, LEAST_VOTERS - 1, -1):
        cost = np.where(graded > 0, np.minimum(k, graded) * result.matrix.cost_max[row], np.nan)
        if _within_spend(result, cost):
            score = vote(result.indexed, answers, tries.score, row, k, result.options.seed)
            score += tries.offset[row - 1]
            return [_repeated(result, "vote", row, k, score, cost, k == most)]
    return []


def _repeated(
    result: Assessment, kind: Kind, row: int, k: int, score: Floats, cost: Floats, at_limit: bool
) -> Strategy:
    """A strategy of k tries. Any outcome is possible where one of them would have been an error."""
    graded, tries = result.matrix.graded[row], result.matrix.tries[row]
    all_graded = next(islice(all_among(graded, tries), k - 1, k))
    known = np.where(graded == tries, 1, np.nan_to_num(all_graded))
    score = np.clip(score, 0, 1)
    return Strategy(
        kind=kind,
        shares={row: 1.0},
        score=score,
        least=_least(score, known),
        most=_most(score, known),
        cost=np.where(np.isnan(result.matrix.cost[row]), np.nan, cost),
        tries=k,
        out_of_repeats=at_limit,
    )


def _cascades(
    result: Assessment, tries: _Tries, rows: list[int]
) -> Iterator[tuple[Strategy, bool]]:
    """Each baseline, then the candidate if that fails, and whether this is within the spend."""
    indexed, matrix = result.indexed, result.matrix
    fails = 1 - indexed.mean(indexed.solved)
    kept = indexed.mean(tries.score * indexed.solved)[1:] + tries.offset * (1 - fails[1:])
    for row in rows:
        ours, known = matrix.pairs.ours[row - 1], matrix.pairs.theirs.sure_share[row - 1]
        score, least, most = (
            np.clip(kept[row - 1] + fails[row] * backup, 0, 1)
            for backup in (ours.score, ours.bound(0), ours.bound(1))
        )
        strategy = Strategy(
            kind="cascade",
            shares={row: 1.0},
            score=score,
            least=_least(least, known),
            most=_most(most, known),
            cost=matrix.cost[row] + fails[row] * matrix.cost[0],
        )
        # The candidate's cost is on both sides, and the claim is weakest where that is least.
        cost_max = matrix.cost_max[row] + fails[row] * matrix.cost_min[0]
        yield strategy, _within_spend(result, cost_max)


def _least(score: Floats, known: Floats) -> Floats:
    """The score if it stands for only a share of the outcomes, and the rest fail."""
    return np.nan_to_num(score * known)


def _most(score: Floats, known: Floats) -> Floats:
    """The score if it stands for only a share of the outcomes, and the rest pass."""
    return 1 - np.nan_to_num((1 - score) * known)
