"""What would the candidate's spend buy elsewhere?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED, total_basis
from swarmeval.formulas.arrays import NOISE, Floats, difference, floats
from swarmeval.stats import verdicts
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.frontier import best_mix
from swarmeval.stats.intervals import known_mean, paired_spread
from swarmeval.stats.options import CostAxis
from swarmeval.stats.reliability import looks_cached
from swarmeval.stats.repeats import retries, vote
from swarmeval.stats.result import Result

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
    "needs_checker",
    "out_of_repeats",
)


@dataclass(frozen=True, repr=False, eq=False)
class Alternatives(Result):
    """Other uses of the money, the best first. `gain` and `verdict` are the candidate's over each.

    `needs_checker` marks a strategy that must know a pass when it sees one. `out_of_repeats`
    marks one that could afford more tries than the data has.
    """

    assessment: Assessment
    table: pd.DataFrame
    mix: dict[str, float]  #: The best mix of baselines, as shares of the tasks.

    _shown = ("table",)

    def _title(self) -> str:
        found = "" if len(self.table) else ": no priced baseline fits within it"
        return f"What the spend of {self.assessment.candidate} would buy elsewhere{found}"


@dataclass(frozen=True)
class _Strategy:
    name: str
    shares: dict[int, float]  #: The baselines that it uses, by their row in the grid.
    score: Floats  #: By task.
    cost: Floats  #: By task.
    facts: dict[str, object] = field(default_factory=dict)


def alternatives(result: Assessment, cost: CostAxis | None = None) -> Alternatives:
    """Put the candidate beside a mix of baselines, retries, majority votes and cascades.

    Mixes, retries and votes stay within the candidate's spend. A cascade calls the candidate
    only when a cheaper baseline fails, and costs what that takes.
    """
    result = result.but(cost=cost)
    table = result.systems
    priced = table["cost_basis"].isin(PRICED) & table["frontier_quality"].notna()
    prices = np.where(priced & priced.iloc[0], table["frontier_cost"], np.nan)
    mix = best_mix(np.append(np.nan, prices[1:]), floats(table["frontier_quality"]), prices[0])
    cheaper = np.flatnonzero(difference(prices, prices[0]) < 0).tolist()
    found = [*_mix(result, mix), *_repeated(result, cheaper), *_cascades(result, cheaper)]
    rows = [_row(result, each, result.options.alpha(len(found))) for each in found]
    ranked = pd.DataFrame(rows, columns=list(_COLUMNS)).dropna(subset="gain")
    ranked = ranked.sort_values(["gain", "cost"], ignore_index=True)
    return Alternatives(result, ranked, {table.index[row]: share for row, share in mix.items()})


def _mix(result: Assessment, shares: dict[int, float]) -> Iterator[_Strategy]:
    if shares:
        rows, weights = np.array(list(shares)), floats(list(shares.values()))
        score = weights @ result.grid.pairs.theirs.score[rows - 1]
        yield _Strategy("mix", shares, score, weights @ result.grid.cost[rows])


def _repeated(result: Assessment, cheaper: list[int]) -> Iterator[_Strategy]:
    """For each cheaper baseline, the most tries that the candidate's spend and the data allow."""
    study, grid = result.study, result.grid
    most = np.where(looks_cached(study), 1, grid.graded.max(axis=-1)).astype(int)
    cheaper = [row for row in cheaper if most[row] > 1]

    def strategy(name: str, row: int, k: int, score: Floats, cost: Floats) -> _Strategy:
        # The uplift is added to the paired score, which is on the inputs that both sides have.
        score = np.clip(grid.pairs.theirs.score[row - 1] + score - grid.score[row], 0, 1)
        facts = {"tries": k, "out_of_repeats": k == most[row], "needs_checker": name == "retry"}
        return _Strategy(name, {row: 1.0}, score, cost, facts)

    def affordable(cost: Floats) -> bool:
        return bool(known_mean(cost - grid.cost[0]) <= NOISE * known_mean(grid.cost[0]))

    best = {}
    spend = study.spend(result.options.cost)[0]
    for k, (scores, costs) in enumerate(retries(study, spend) if cheaper else [], start=1):
        for row in cheaper:
            if 1 < k <= most[row] and affordable(costs[row]):
                best[row] = strategy("retry", row, k, scores[row], costs[row])
    yield from best.values()

    answers = study.attempts.get("answer")
    answered = set() if answers is None else set(study.attempts["system"][answers.notna()])
    for row in (row for row in cheaper if study.systems[row] in answered):
        for k in range(most[row], 2, -1):
            cost = np.minimum(k, grid.graded[row]) * grid.cost[row]
            if affordable(cost):
                yield strategy("vote", row, k, vote(study, row, k, result.options.seed), cost)
                break


def _cascades(result: Assessment, cheaper: list[int]) -> Iterator[_Strategy]:
    study, grid, pairs = result.study, result.grid, result.grid.pairs
    fails = 1 - study.mean(study.solved)
    dropped = study.mean(study.score * (1 - study.solved))
    for row in cheaper:
        kept = pairs.theirs.score[row - 1] - dropped[row]
        score = np.clip(kept + fails[row] * pairs.ours.score[row - 1], 0, 1)
        cost = grid.cost[row] + fails[row] * grid.cost[0]
        yield _Strategy("cascade", {row: 1.0}, score, cost, {"needs_checker": True})


def _row(result: Assessment, strategy: _Strategy, alpha: float) -> dict[str, object]:
    grid, options = result.grid, result.options
    rows = np.array(list(strategy.shares))
    ours = floats(list(strategy.shares.values())) @ grid.pairs.ours.score[rows - 1]
    spread = paired_spread(ours, strategy.score, grid.units)
    low, high = (100 * float(end) for end in spread.interval(alpha))

    # A verdict must survive losing, and winning, every task that has an error or a gap.
    counted = ~np.isnan(ours + strategy.score)
    scope = grid.pairs.scope(options.tasks)[rows - 1].any(axis=0)
    doubtful = scope & (~counted | (grid.tries != grid.graded)[[0, *rows]].any(axis=0))
    worst, best = (
        100 * float(extreme.interval(alpha)[end])
        for end in (0, 1)
        for extreme in [
            paired_spread(
                np.where(doubtful, end, ours),
                np.where(doubtful, 1 - end, strategy.score),
                grid.units,
            )
        ]
    )
    verdict = verdicts.read(low, high, options.margin)
    stands = verdicts.survives(verdict, min(worst, low), max(best, high), options.margin)
    cost = float(known_mean(strategy.cost, counted))
    uses = [0, *rows] if strategy.name == "cascade" else rows
    return {
        "strategy": strategy.name,
        "baseline": " + ".join(result.systems.index[rows]),
        "tries": 1,
        "quality": 100 * float(known_mean(strategy.score, counted)),
        "cost": cost,
        "cost_basis": total_basis(result.systems["cost_basis"].iloc[uses]),
        "spend_share": cost / (float(known_mean(grid.cost[0], counted)) or np.nan),
        "gain": 100 * float(difference(1 + spread.mean, 1)),
        "low": low,
        "high": high,
        "verdict": verdict if stands else "inconclusive",
        "needs_checker": False,
        "out_of_repeats": False,
    } | strategy.facts
