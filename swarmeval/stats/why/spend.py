"""Why it costs more: the cost ratio as more calls × longer calls × a higher price per token.

Calls and tokens are averaged over a task's tries, and refused calls do not count. A task is covered
if the calls explain each of its tries. With under four fifths of the tasks covered, there is no
split. Otherwise the three factors' product is exactly the cost ratio on the covered tasks.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.intervals.means import task_weights, unit_sums
from swarmeval.stats.core.study.costs import MOST_INCOMPLETE
from swarmeval.stats.why.jackknife import Jackknife
from swarmeval.stats.why.system_calls import REFUSED, SystemCalls

FACTORS = ("calls_ratio", "tokens_ratio", "price_ratio")
#: A factor that is nearer to 1 than this is no finding.
LEAST_FACTOR = 1.05
_RATIOS = (*FACTORS, "all_tokens_ratio")
#: Calls explain an attempt only if their tokens are within this share of the attempt's.
_TOLERANCE = 0.02
_COLUMNS = (
    "cost_ratio",
    "covered_cost_ratio",
    *_RATIOS,
    *(f"{factor}_{end}" for factor in _RATIOS for end in ("low", "high")),
    "calls_per_task",
    "baseline_calls_per_task",
    "tokens_per_call",
    "baseline_tokens_per_call",
    "cache_share",
    "baseline_cache_share",
    "n_tasks",
    "n_cost_tasks",
)


class _Usage(NamedTuple):
    """A system's use per try, by task or by unit."""

    calls: Floats
    tokens: Floats
    prompt: Floats
    cached: Floats
    cost: Floats


def spend_table(result: Assessment, systems: list[SystemCalls]) -> pd.DataFrame:
    """By baseline: the factors of the cost ratio, on those tasks of `gains` that have calls."""
    stated_tokens, basis = result.indexed.spend("tokens")
    stated_tokens = np.where(basis == 0, stated_tokens, np.nan)
    usage = {calls.name: _by_task(result, calls, stated_tokens) for calls in systems}
    rows = []
    for baseline in result.gains.index:
        gain = result.gains.loc[baseline]
        row = {"cost_ratio": gain["cost_ratio"], "n_cost_tasks": gain["n_cost_tasks"], "n_tasks": 0}
        if result.candidate in usage and baseline in usage:
            row |= _split(result, usage[result.candidate], usage[baseline])
        rows.append(row)
    return pd.DataFrame(rows, result.gains.index, list(_COLUMNS))


def differing_factors(spend: pd.DataFrame) -> pd.DataFrame:
    """By baseline and factor: whether the factor is shown to differ from 1, and noticeably."""
    differ = {}
    for name in _RATIOS:
        higher = (spend[f"{name}_low"] > 1) & (spend[name] >= LEAST_FACTOR)
        lower = (spend[f"{name}_high"] < 1) & (spend[name] <= 1 / LEAST_FACTOR)
        differ[name] = higher | lower
    return pd.DataFrame(differ)


def _by_task(result: Assessment, calls: SystemCalls, stated_tokens: Floats) -> _Usage:
    """Unknown for a task unless the calls account for each try at it."""
    tokens = calls.by_attempt(calls.tokens)
    stated = stated_tokens[calls.positions]
    explained = calls.traced & ~(np.abs(tokens - stated) > _TOLERANCE * stated)
    row = result.indexed.systems.index(calls.name)

    def per_try(values: Any) -> Floats:
        sums = np.where(explained, calls.by_attempt(values), np.nan)
        return ratio(
            np.bincount(calls.task, sums, len(result.task_names)), result.matrix.tries[row]
        )

    _, output, read, _ = calls.token_kinds
    return _Usage(
        calls=per_try(np.where(calls.is_total, np.nan, calls.status != REFUSED)),
        tokens=per_try(calls.tokens),
        prompt=per_try(calls.tokens - output),
        cached=per_try(read),
        cost=result.matrix.cost[row],
    )


def _split(result: Assessment, ours: _Usage, theirs: _Usage) -> dict[str, Any]:
    matrix = result.matrix
    priced = ~np.isnan(ours.cost + theirs.cost)
    tasks = ~np.isnan(ours.tokens + theirs.tokens)
    if priced.any():
        tasks &= priced
    if not tasks.any() or tasks.sum() < (1 - MOST_INCOMPLETE) * priced.sum():
        return {"n_tasks": int(tasks.sum())}
    weights = task_weights(tasks, matrix.sets)

    def by_unit(usage: _Usage) -> _Usage:
        return _Usage(*unit_sums(np.where(tasks, weights * floats(usage), 0), matrix.units))

    ours, theirs = by_unit(ours), by_unit(theirs)
    calls = Jackknife.of(ours.calls, theirs.calls)
    all_tokens = Jackknife.of(ours.tokens, theirs.tokens)
    cost = Jackknife.of(ours.cost, theirs.cost)
    price = cost / all_tokens
    row: dict[str, Any] = {"n_tasks": int(tasks.sum()), "covered_cost_ratio": float(cost.value)}
    alpha = result.options.alpha(len(_RATIOS) * len(result.gains))
    for name, factor in zip(_RATIOS, (calls, all_tokens / calls, price, all_tokens), strict=True):
        low, high = factor.ratio_interval(alpha)
        row |= {name: float(factor.value), f"{name}_low": float(low), f"{name}_high": float(high)}

    for prefix, side in (("", ours), ("baseline_", theirs)):
        row[f"{prefix}calls_per_task"] = side.calls.sum() / weights[tasks].sum()
        row[f"{prefix}tokens_per_call"] = float(ratio(side.tokens.sum(), side.calls.sum()))
        row[f"{prefix}cache_share"] = float(ratio(side.cached.sum(), side.prompt.sum()))
    return row
