"""`plan`: where the noise comes from, and the size and price of a study that would settle it.

The part of the gain's variance that comes from repeats is the sum, over both systems, of the
variance within a task × mean(1 / repeats) / tasks. The rest comes from the tasks.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import total_basis
from swarmeval.formulas.arrays import NOISE, Floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.intervals.boundary import look_alpha
from swarmeval.stats.core.intervals.means import (
    known_mean,
    paired_spread,
    task_weights,
)
from swarmeval.stats.core.options import check_range
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.planning.power import Pilot, TaskSets
from swarmeval.stats.planning.result import MAX_REPEATS, MAX_TASKS, Plan
from swarmeval.stats.reliability import false_repeats

_AIMS = ("better", "worse", "equivalent")
_COLUMNS = (
    *("verdict", "detectable_gain", "task_share", "repeat_share", "assumed_gain", "aim"),
    *("more_tasks", "more_tasks_usd", "more_repeats", "more_repeats_usd", "cheaper"),
    *("total_tasks", "candidate_tries", "baseline_tries"),
    *("reruns", "reruns_usd", "cost_basis"),
)


def plan(result: Assessment, gain: float | None = None, power: float = 0.8) -> Plan:
    """Size a study that shows a true gain of `gain` points with the given power.

    Args:
        result: what `assess` returned, for attempts.
        gain: the true gain to plan for. 0 plans to show equivalence. By default each
            inconclusive comparison is planned at its observed gain, to reach any verdict. `aim`
            in the table is then the likeliest one.
        power: the chance that the larger study reaches a verdict.

    Returns:
        A `Plan`. Its `table` has, by baseline, the tasks or repeats to add, and their price.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 24 + [0] * 16 + [0] * 4 + [1] * 22 + [0] * 14,
    ... })
    >>> se.plan(se.assess(attempts)).table.loc["single", ["aim", "cheaper"]].tolist()
    ['better', 'tasks']
    """
    Assessment.expect(result)
    power = check_range("power", power, 0.5, 0.999)
    if gain is not None:
        gain = check_range("gain", gain, -100, 100)
    matrix = result.matrix
    dollars = matrix if result.options.cost == "usd" else result.indexed.matrix("usd")
    dollars = replace(dollars, lacking_max=None)  # A try is priced by the tries that were made.
    # To run the present tasks again costs their plain mean, however the study averages.
    prices, bases = _prices(replace(dollars, sets=None))
    new_prices = prices if matrix.sets is None else _prices(replace(dollars, sets=matrix.sets))[0]
    within = _variance_within_tasks(result)
    scope = matrix.pairs.scope(result.options.task_rule)

    rows, pilots = {}, {}
    for row, (name, found) in enumerate(result.gains.iterrows()):
        sides = [0, row + 1]
        tries, graded, price = matrix.tries[sides], matrix.graded[sides], prices[sides]
        usual = known_mean(np.where(tries > 0, tries, np.nan))
        lacking = np.where(tries > 0, tries - graded, np.round(usual)[:, None])
        reruns = lacking[:, scope[row]].sum(axis=-1)
        rows[name] = {
            "verdict": found["verdict"],
            "candidate_tries": usual[0],
            "baseline_tries": usual[1],
            "reruns": ceil(reruns.sum()),
            "reruns_usd": reruns[reruns > 0] @ price[reruns > 0],
            "cost_basis": total_basis(bases[sides]),
        }
        pilot = _pilot(result, row, within[sides], gain)
        if pilot is None:
            continue
        pilots[str(name)] = pilot
        share = np.clip(ratio(pilot.repeat_variance(0), pilot.spread.variance), 0, 1)
        rows[name] |= {
            "detectable_gain": 100 * pilot.detectable(power),
            "task_share": 1 - float(share),
            "repeat_share": float(share),
        }
        if gain is not None or found["verdict"] == "inconclusive":
            regained = scope[row] & (graded == 0).any(axis=0)
            tasks = pilot.repeats.shape[1] + int(regained.sum())
            least = result.options.planned_tasks or 0  # `_last_alpha` holds only from there.
            rows[name] |= _next_steps(pilot, power, tasks, least, price, new_prices[sides], usual)
    table = pd.DataFrame(list(rows.values()), result.gains.index, list(_COLUMNS))
    return Plan(result, power, table, pilots)


def _prices(dollars: Matrix) -> tuple[Floats, Any]:
    """Each system's dollars per try, and their basis. With no upper bound, it is the least."""
    costs = dollars.system_costs()
    unbounded = np.isinf(costs["cost_max"])
    return (
        np.where(unbounded, costs["cost_min"], costs["cost_per_task"]),
        np.where(unbounded, "lower_bound", costs["cost_basis"]),
    )


def _variance_within_tasks(result: Assessment) -> Floats:
    """Each system's variance between the repeats of a task. It is NaN without real repeats."""
    indexed, matrix = result.indexed, result.matrix
    deviations = indexed.score - matrix.score.ravel()[indexed.cells]
    within = matrix.mean(ratio(indexed.total(deviations**2), np.maximum(matrix.graded - 1, 0)))
    within[false_repeats(result)] = np.nan
    return within


def _pilot(result: Assessment, row: int, within: Floats, gain: float | None) -> Pilot | None:
    """One baseline's comparison as a pilot, unless it has fewer than two tasks or groups."""
    matrix = result.matrix
    ours, theirs = matrix.pairs.ours.score[row], matrix.pairs.theirs.score[row]
    spread = paired_spread(ours, theirs, matrix.units, matrix.sets)
    if spread.units < 2:
        return None
    counted = ~np.isnan(ours + theirs)
    gaps = np.abs(ours - theirs)[counted]
    sets = None if matrix.sets is None else matrix.sets[counted]
    weights = task_weights(counted[counted], sets)
    deviations = (ours - theirs)[counted] - spread.mean
    return Pilot(
        spread=spread,
        gain=(result.gains["gain"].iloc[row] if gain is None else gain) / 100,
        step=gaps @ gaps / gaps.sum() if gaps.max() > NOISE else 1,
        within=within,
        repeats=matrix.graded[[0, row + 1]][:, counted],
        alpha=_last_alpha(result),
        margin=0 if gain else result.options.margin / 100,
        any_verdict=gain is None,
        weights=weights,
        sets=None if sets is None else TaskSets.of(sets, weights * deviations),
    )


def _last_alpha(result: Assessment) -> float:
    """Each interval's error rate at the last task. A study that may stop early has a lower one."""
    alpha = result.options.alpha_over_looks(len(result.gains))
    return float(look_alpha(alpha, 1)) if result.options.look else alpha


def _next_steps(
    pilot: Pilot,
    power: float,
    tasks: int,
    least: int,
    price: Floats,
    new_price: Floats,
    usual: Floats,
) -> dict[str, Any]:
    """What to add to the `tasks` that the comparison will have after its reruns.

    It is to have at least `least` tasks. `price` is each side's dollars per try at a present
    task, and `new_price` at a new one.
    """
    needed = _least(lambda n: pilot.power(n) >= power, int(pilot.spread.units), MAX_TASKS)
    more_tasks = max(0.0, least - tasks, float(np.ceil(needed * pilot.unit_size - tasks - 1e-9)))
    more_repeats, units = np.nan, tasks / pilot.unit_size
    if not least and not np.isnan(pilot.within).any():
        more_repeats = _least(lambda k: pilot.power(units, k) >= power, 0, MAX_REPEATS)

    # Without prices, the way that takes fewer attempts is the cheaper.
    effort = {"tasks": more_tasks * usual.sum(), "repeats": more_repeats * tasks * 2}
    if price.any() and not np.isnan(price).any():
        effort = {
            "tasks": more_tasks * (usual @ new_price),
            "repeats": more_repeats * tasks * price.sum(),
        }
    possible = {way: amount for way, amount in effort.items() if np.isfinite(amount)}
    with np.errstate(invalid="ignore"):
        return {
            "assumed_gain": 100 * pilot.gain,
            "aim": _AIMS[pilot.chances(min(needed, MAX_TASKS)).argmax()],
            "more_tasks": more_tasks,
            "total_tasks": tasks + more_tasks,
            "more_tasks_usd": more_tasks * (usual @ new_price),
            "more_repeats": more_repeats,
            "more_repeats_usd": more_repeats * tasks * price.sum(),
            "cheaper": min(possible, key=possible.__getitem__, default=None),
        }


def _least(enough: Callable[[int], Any], start: int, most: int) -> float:
    found = start + bisect_left(range(start, most + 1), True, key=enough)
    return found if found <= most else np.inf
