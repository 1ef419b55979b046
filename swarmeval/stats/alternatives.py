"""What would the candidate's spend buy elsewhere?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED, total_basis
from swarmeval.formulas.arrays import NOISE, Floats, difference, floats, ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core import verdicts
from swarmeval.stats.core.frontier import best_mix
from swarmeval.stats.core.intervals import known_mean, paired_spread
from swarmeval.stats.core.matrix import Mask, Pairs
from swarmeval.stats.core.options import CostAxis
from swarmeval.stats.core.repeats import all_among, retries, vote
from swarmeval.stats.core.result import Result
from swarmeval.stats.reliability import looks_cached

_COLUMNS = (
    "strategy",
    "baseline",
    "tries",
    "quality",
    "cost",
    "cost_basis",
    "spend_share",
    "gain",
    "low",
    "high",
    "verdict",
    "worst_low",
    "best_high",
    "needs_checker",
    "out_of_repeats",
)
_JUDGED = ["low", "high", "verdict", "worst_low", "best_high"]


@dataclass(frozen=True, repr=False, eq=False)
class Alternatives(Result):
    """Other uses of the money, the best first. `gain` and `verdict` are the candidate's over each.

    `needs_checker` marks a strategy that must know a pass when it sees one. `out_of_repeats`
    marks one that could afford more tries than the data has.
    """

    assessment: Assessment
    table: pd.DataFrame
    mix: dict[str, float]  #: The best mix of baselines, as shares of the tasks.

    _made_by = "alternatives"
    _shown = ("table",)

    def _title(self) -> str:
        found = "" if len(self.table) else ": no priced baseline fits within it"
        return f"What the spend of {self.assessment.candidate} would buy elsewhere{found}"


@dataclass(frozen=True)
class _Strategy:
    name: str
    shares: dict[int, float]  #: The baselines that it uses, by their row in the matrix.
    score: Floats  #: By task.
    cost: Floats  #: By task.
    bounds: tuple[Floats, Floats]  #: The least and the most that the score can be, by task.
    facts: dict[Any, object] = field(default_factory=dict)


@dataclass(frozen=True)
class _Tries:
    """The attempts' scores, on the inputs that the candidate has too."""

    score: Floats  #: By attempt.
    offset: Floats  #: By baseline and task: what the paired score adds to the mean of those.

    @classmethod
    def of(cls, result: Assessment) -> "_Tries":
        score = result.indexed.paired_scores(result.matrix)
        return cls(score, result.matrix.pairs.theirs.score - result.indexed.mean(score)[1:])


def alternatives(result: Assessment, cost: CostAxis | None = None) -> Alternatives:
    """Put the candidate beside a mix of baselines, retries, majority votes and cascades.

    Mixes, retries and votes stay within the candidate's spend. A cascade calls the candidate
    only when a cheaper baseline fails, and costs what that takes.
    """
    Assessment.expect(result)
    result = result.but(cost=cost)
    table = result.systems
    priced = table["cost_basis"].isin(PRICED) & table["frontier_quality"].notna()
    prices = np.where(priced & priced.iloc[0], table["frontier_cost"], np.nan)
    mix = best_mix(np.append(np.nan, prices[1:]), floats(table["frontier_quality"]), prices[0])
    cheaper = np.flatnonzero(difference(prices, prices[0]) < 0).tolist()
    # A checker has nothing to find among the tries of a baseline that always fails.
    passes = result.indexed.total(result.indexed.solved != 0).sum(axis=-1)
    passing = [row for row in cheaper if passes[row]]
    tries = _Tries.of(result)
    found = [
        *_mix(result, mix),
        *_repeated(result, tries, cheaper, passing),
        *_cascades(result, tries, passing),
    ]
    rows = [_row(result, each, result.options.alpha(len(found))) for each in found]
    ranked = pd.DataFrame(rows, columns=list(_COLUMNS)).dropna(subset="gain")
    ranked = ranked.sort_values(["gain", "cost"], ignore_index=True)
    return Alternatives(result, ranked, {table.index[row]: share for row, share in mix.items()})


def _mix(result: Assessment, shares: dict[int, float]) -> Iterator[_Strategy]:
    if shares:
        rows, weights = np.array(list(shares)), floats(list(shares.values()))
        theirs = result.matrix.pairs.theirs[rows - 1]
        bounds = weights @ theirs.bound(0), weights @ theirs.bound(1)
        cost = weights @ result.matrix.cost[rows]
        # A mix of one is that baseline, and the study has only one verdict on it.
        judged = result.gains.iloc[rows[0] - 1][_JUDGED].to_dict() if len(rows) == 1 else {}
        yield _Strategy("mix", shares, weights @ theirs.score, cost, bounds, judged)


def _repeated(
    result: Assessment, tries: _Tries, cheaper: list[int], passing: list[int]
) -> Iterator[_Strategy]:
    """For each cheaper baseline, the most tries that the candidate's spend and the data allow."""
    indexed, matrix = result.indexed, result.matrix
    most = np.where(looks_cached(indexed), 1, matrix.graded.max(axis=-1)).astype(int)
    if not (cheaper := [row for row in cheaper if most[row] > 1]):
        return

    def strategy(name: str, row: int, k: int, score: Floats, cost: Floats) -> _Strategy:
        score = np.clip(score + tries.offset[row - 1], 0, 1)
        # Any outcome is possible where one of the k tries would have been an error.
        chances = all_among(matrix.graded[row], matrix.tries[row])
        clean = np.where(
            matrix.graded[row] == matrix.tries[row],
            1,
            np.nan_to_num(next(islice(chances, k - 1, k))),
        )
        facts = {"tries": k, "out_of_repeats": k == most[row], "needs_checker": name == "retry"}
        return _Strategy(name, {row: 1.0}, score, cost, _bounds(score, clean), facts)

    def affordable(cost: Floats) -> Mask:
        return np.asarray(known_mean(cost - matrix.cost[0]) <= NOISE * known_mean(matrix.cost[0]))

    best: dict[int, tuple[int, Floats, Floats]] = {}
    spend = indexed.spend(result.options.cost)[0]
    for k, (scores, costs) in enumerate(retries(indexed, tries.score, spend), start=1):
        fits = affordable(costs) & (k > 1) & (k <= most)
        best |= {row: (k, scores[row].copy(), costs[row].copy()) for row in passing if fits[row]}
    yield from (strategy("retry", row, *found) for row, found in best.items())

    answers = indexed.attempts.get("answer")
    answered = [] if answers is None else indexed.attempts["system"][answers.notna()].unique()
    for row in (row for row in cheaper if indexed.systems[row] in answered):
        for k in range(most[row], 2, -1):
            cost = np.minimum(k, matrix.graded[row]) * matrix.cost[row]
            if affordable(np.where(matrix.graded[row] > 0, cost, np.nan)):
                score = vote(indexed, tries.score, row, k, result.options.seed)
                yield strategy("vote", row, k, score, cost)
                break


def _cascades(result: Assessment, tries: _Tries, cheaper: list[int]) -> Iterator[_Strategy]:
    indexed, matrix, pairs = result.indexed, result.matrix, result.matrix.pairs
    fails = 1 - indexed.mean(indexed.solved)
    kept = indexed.mean(tries.score * indexed.solved)[1:] + tries.offset * (1 - fails[1:])
    for row in cheaper:
        ours, clean = pairs.ours[row - 1], ratio(matrix.graded[row], matrix.tries[row])
        score, least, most = (
            np.clip(kept[row - 1] + fails[row] * backup, 0, 1)
            for backup in (ours.score, ours.bound(0), ours.bound(1))
        )
        bounds = _bounds(least, clean)[0], _bounds(most, clean)[1]
        cost = matrix.cost[row] + fails[row] * matrix.cost[0]
        yield _Strategy("cascade", {row: 1.0}, score, cost, bounds, {"needs_checker": True})


def _bounds(score: Floats, known: Floats) -> tuple[Floats, Floats]:
    """The least and the most, when the score stands for only a share of the outcomes."""
    return np.nan_to_num(score * known), 1 - np.nan_to_num((1 - score) * known)


def _row(result: Assessment, strategy: _Strategy, alpha: float) -> dict[str, object]:
    matrix, options = result.matrix, result.options
    rows = np.array(list(strategy.shares))
    ours, weights = matrix.pairs.ours[rows - 1], floats(list(strategy.shares.values()))
    spread = paired_spread(weights @ ours.score, strategy.score, matrix.units)
    low, high = (100 * float(end) for end in spread.interval(alpha))
    counted = ~np.isnan(weights @ ours.score + strategy.score)
    scopes = Pairs(ours, matrix.pairs.theirs[rows - 1]).scope(options.tasks)
    scope = scopes.all(axis=0) if options.tasks == "shared" else scopes.any(axis=0)

    def least_favourable(outcome: int) -> float:
        bound = np.where(scope, weights @ ours.bound(outcome), np.nan)
        extreme = paired_spread(bound, strategy.bounds[1 - outcome], matrix.units)
        return 100 * float(extreme.interval(alpha)[outcome])

    worst, best = low, high
    if (scope & (~counted | (matrix.tries != matrix.graded)[[0, *rows]].any(axis=0))).any():
        worst, best = min(low, least_favourable(0)), max(high, least_favourable(1))
    verdict = verdicts.read(low, high, options.margin)
    stands = verdicts.survives(verdict, worst, best, options.margin)
    cost = float(known_mean(strategy.cost, counted))
    uses = [0, *rows] if strategy.name == "cascade" else rows
    return {
        "strategy": strategy.name,
        "baseline": " + ".join(result.systems.index[rows]),
        "tries": 1,
        "quality": 100 * float(known_mean(strategy.score, counted)),
        "cost": cost,
        "cost_basis": total_basis(result.systems["cost_basis"].iloc[uses]),
        "spend_share": cost / (float(known_mean(matrix.cost[0], counted)) or np.nan),
        "gain": 100 * float(difference(1 + spread.mean, 1)),
        "low": low,
        "high": high,
        "verdict": verdict if stands else "inconclusive",
        "worst_low": worst,
        "best_high": best,
        "needs_checker": False,
        "out_of_repeats": False,
    } | strategy.facts
