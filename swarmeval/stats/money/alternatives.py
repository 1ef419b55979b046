"""What would the candidate's spend buy elsewhere?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.contracts.money import total_basis
from swarmeval.formulas.arrays import difference, floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.core.options import CostAxis
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.matrix import Pairs
from swarmeval.stats.core.study.repeats import NoVote
from swarmeval.stats.money.strategies import Strategy, search

_COLUMNS = (
    *("strategy", "baseline", "tries", "quality", "cost", "cost_basis", "spend_share"),
    *("gain", "low", "high", "verdict", "worst_low", "best_high", "withheld"),
    *("needs_checker", "out_of_repeats", "tried_share"),
)


@dataclass(frozen=True, repr=False, eq=False)
class Alternatives(Result):
    """Other uses of the money, the best first. `gain` and `verdict` are the candidate's over each.

    In `table`, `needs_checker` marks a strategy that must know a pass when it sees one, and
    `out_of_repeats` one that has as many tries as the data allows. `tried_share` is the share of
    tasks that have all those tries. `withheld` marks a verdict that is inconclusive only because
    errors, missing tasks or reruns could overturn it.
    """

    assessment: Assessment
    table: pd.DataFrame
    mix: dict[str, float]  #: The best mix of baselines, as shares of the tasks.
    no_vote: dict[str, NoVote]  #: Baselines that have the repeats for a vote, but not the answers.
    costly_cascades: list[str]  #: Baselines from which a cascade costs more than the candidate.
    repeated: bool  #: Whether any baseline has real repeats of most of its tasks.

    _made_by = "alternatives"
    _shown = ("table",)
    _columns: ClassVar = {
        "table": ("strategy", "baseline", "tries", "quality", "spend_share", "gain", "verdict")
    }

    def _title(self) -> str:
        candidate = self.assessment.candidate
        if self.table.empty:
            return f"No baseline is known to stay within the spend of {candidate}."
        best = self.table.iloc[0]
        direction = "less" if best["gain"] > 0 else "more"
        return (
            f"The best other use of the same spend ({best['strategy']}: {best['baseline']}) scores "
            f"{abs(best['gain']):.1f} points {direction} than {candidate}. "
            f"The verdict on {candidate}: {best['verdict']}."
        )


def alternatives(result: Assessment, cost: CostAxis | None = None) -> Alternatives:
    """Compare the candidate with mixes, retries, majority votes and cascades of its baselines.

    Each one spends no more than the candidate does.

    Args:
        result: What `assess` returned.
        cost: The cost axis, "usd", "tokens" or "time". The default is that of `result`.

    Returns:
        `Alternatives`, whose `table` has a row for each strategy, the best first.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> table = se.alternatives(result).table
        >>> "retry" in set(table["strategy"])
        True
    """
    Assessment.expect(result)
    result = result.but(cost=cost)
    found = search(result)
    alpha = result.options.alpha(len(found.strategies))
    bases = result.systems["cost_basis"].tolist()
    rows = [
        _judge(result, each, alpha) | _describe(result, each, bases) for each in found.strategies
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).dropna(subset="gain")
    return Alternatives(
        assessment=result,
        table=table.sort_values(["gain", "cost"], ignore_index=True),
        mix={result.systems.index[row]: share for row, share in found.mix.items()},
        no_vote=found.no_vote,
        costly_cascades=found.costly_cascades,
        repeated=found.repeated,
    )


def _describe(result: Assessment, strategy: Strategy, bases: list[str]) -> dict[str, Any]:
    """What the strategy is, and what it scores and costs on the tasks that the candidate has."""
    matrix, rows = result.matrix, list(strategy.shares)
    counted = ~np.isnan(matrix.score[0] + strategy.score)
    both_priced = counted & ~np.isnan(matrix.cost[0] + strategy.cost)
    share = ratio(matrix.mean(strategy.cost, both_priced), matrix.mean(matrix.cost[0], both_priced))
    paid_for = [0, *rows] if strategy.kind == "cascade" else rows
    return {
        "strategy": strategy.kind,
        "baseline": " + ".join(result.indexed.systems[row] for row in rows),
        "tries": strategy.tries,
        "quality": 100 * float(matrix.mean(strategy.score, counted)),
        "cost": float(matrix.mean(strategy.cost, counted)),
        "cost_basis": total_basis(bases[row] for row in paid_for),
        "spend_share": float(share),
        "needs_checker": strategy.kind in ("retry", "cascade"),
        "out_of_repeats": strategy.out_of_repeats,
        "tried_share": float(matrix.mean(floats(matrix.tries[rows[0]] >= strategy.tries), counted)),
    }


def _measure(
    result: Assessment, strategy: Strategy, alpha: float
) -> tuple[float, float, float, float, float]:
    """In points: the gain over a strategy, its interval, and the ends that unknowns allow."""
    matrix, task_rule = result.matrix, result.options.task_rule
    units, sets = matrix.units, matrix.sets
    rows, weights = np.array(list(strategy.shares)), floats(list(strategy.shares.values()))
    ours = matrix.pairs.ours[rows - 1]
    our_score = weights @ ours.score
    spread = paired_spread(our_score, strategy.score, units, sets)
    gain = 100 * float(difference(1 + spread.mean, 1))
    low, high = 100 * floats(spread.interval(alpha))

    scopes = Pairs(ours, matrix.pairs.theirs[rows - 1]).scope(task_rule)
    scope = scopes.all(axis=0) if task_rule == "shared" else scopes.any(axis=0)
    has_errors = (matrix.tries != matrix.graded)[[0, *rows]].any(axis=0)
    if not (scope & (np.isnan(our_score + strategy.score) | has_errors)).any():
        return gain, low, high, low, high
    our_least = np.where(scope, weights @ ours.bound(0), np.nan)
    our_most = np.where(scope, weights @ ours.bound(1), np.nan)
    worst_low, _ = paired_spread(our_least, strategy.most, units, sets).interval(alpha)
    _, best_high = paired_spread(our_most, strategy.least, units, sets).interval(alpha)
    return gain, low, high, min(low, 100 * float(worst_low)), max(high, 100 * float(best_high))


def _judge(result: Assessment, strategy: Strategy, alpha: float) -> dict[str, Any]:
    """The candidate's gain over the strategy, with its interval and verdict."""
    options, rows = result.options, list(strategy.shares)
    gain, low, high, worst, best = _measure(result, strategy, alpha)
    involved = {result.indexed.systems[row] for row in (0, *rows)}
    in_doubt = any(each.system in involved and not each.set_aside for each in result.reruns)
    if strategy.kind == "mix" and len(rows) == 1:
        # A mix of one is that baseline, and the study has only one verdict on it.
        judged = result.gains.iloc[rows[0] - 1]
        low, high, worst, best = judged[["low", "high", "worst_low", "best_high"]]
        in_doubt = False
    looks = verdicts.read(low, high, options.margin)
    stands = verdicts.survives(looks, worst, best, options.margin) and not in_doubt
    verdict = looks if stands else "inconclusive"
    return {
        "gain": gain,
        "low": low,
        "high": high,
        "verdict": verdict,
        "worst_low": worst,
        "best_high": best,
        "withheld": verdict != looks,
    }
