"""Turn measurements into the table of gains, with a verdict and a reason for each baseline."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, Mask, ratio
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.intervals.ratios import Estimate, price_interval
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.matrix import Matrix, Side
from swarmeval.text import listing, plural

_COUNTS = ("n_tasks", "wins", "losses", "ties", "n_errors", "n_missing")
_EXTREMES = ("worst_gain", "best_gain", "worst_low", "worst_high", "best_high")
_REASONS = {
    "better": "The whole interval is above 0.",
    "worse": "The whole interval is below 0.",
    "equivalent": "The whole interval is within ±{margin:g} points.",
    "inconclusive": "The interval includes 0 and reaches past ±{margin:g} points.",
}
#: Unknown results are worth a mention if they could move an interval by more than so many points.
NOTICEABLE_POINTS = 0.5


def gain_columns(
    measured: Columns,
    matrix: Matrix,
    options: Options,
    systems: Sequence[str],
    task_names: "pd.Index[str]",
) -> Columns:
    """The columns of `Assessment.gains`, flattened by baseline and then by any slice.

    `task_names` names the columns of the whole study, and its own name says what they are.
    """
    found, reasons = [], []
    scope = matrix.pairs.scope(options.task_rule)
    for row in np.ndindex(measured["gain"].shape):
        verdict, reason = _verdict(measured, row, options.margin)
        if verdict == "inconclusive" and measured["n_errors"][row] + measured["n_missing"][row]:
            sides = {systems[0]: matrix.pairs.ours, systems[row[0] + 1]: matrix.pairs.theirs}
            names = task_names[matrix.columns[row[1:]]]
            reason += _what_to_rerun(sides, row, scope[row], names, options)
        found.append(verdict)
        reasons.append(reason)

    costs = {name: values.ravel() for name, values in _cost_columns(measured).items()}
    ends = costs["cost_ratio_low"], costs["cost_ratio_high"]
    return {
        **{name: measured[name].ravel() for name in ("gain", "low", "high")},
        "verdict": found,
        "reason": reasons,
        **{name: measured[name].ravel() for name in (*_COUNTS, *_EXTREMES)},
        "p_value": measured["p_value"].ravel(),
        "cost_verdict": list(map(verdicts.cost_verdict, found, *ends)),
        **costs,
    }


def unknowns_matter(gains: pd.DataFrame) -> bool:
    """Whether errors and missing tasks could noticeably move any interval in a table of gains."""
    widening = gains["low"] - gains["worst_low"] + gains["best_high"] - gains["high"]
    return bool(widening.max() > NOTICEABLE_POINTS)


def _verdict(
    measured: Columns, row: tuple[int, ...], margin: float
) -> tuple[verdicts.Verdict, str]:
    """One comparison's verdict, and the reason for it."""
    if not measured["n_tasks"][row]:
        return "inconclusive", "No task was graded for both systems on the same quality input."
    verdict = verdicts.read(measured["low"][row], measured["high"][row], margin)
    if verdicts.survives(verdict, measured["worst_low"][row], measured["best_high"][row], margin):
        return verdict, _REASONS[verdict].format(margin=margin)
    return "inconclusive", f"It looks {verdict}, but the missing results could overturn that."


def _what_to_rerun(
    sides: dict[str, Side],
    row: tuple[int, ...],
    scope: Mask,
    task_names: "pd.Index[str]",
    options: Options,
) -> str:
    # The tries of a record are its tasks, so a side with fewer lacks a part of the task set.
    whole = np.maximum(*(side.tries[row] for side in sides.values()))
    whole_sets_needed = task_names.name == "task set" and options.tasks == "all"
    most = 3 if options.within else 20  # With a model in each, the names are long.
    advice = ""
    for name, side in sides.items():
        tries = side.tries[row]
        errors = np.where(scope, tries - side.graded[row], 0)
        made_up = (errors > 0) & (side.sure_share[row] < ratio(side.graded[row], tries))
        if made_up.any():
            advice += (
                f" The errors of {name} at {plural(int(made_up.sum()), 'task')} were run again, "
                "but they may have been its own failures. If they were not, remove their rows."
            )
        errors = np.where(made_up, 0, errors)
        if errors.any():
            attempts = plural(ceil(errors.sum()), "attempt")
            tasks = listing(task_names[errors > 0], most)
            advice += f" Rerun the {attempts} of {name} that ended in an error: {tasks}."
        missing = scope & (tries == 0)
        if missing.any():
            count = plural(int(missing.sum()), str(task_names.name))
            tasks = listing(task_names[missing], most)
            advice += f" Run {name} on the {count} that it lacks: {tasks}."
        short = (tries > 0) & (tries < whole)
        if whole_sets_needed and short.any():
            advice += f" Run {name} on all the tasks of {listing(task_names[short], most=20)}."
    return advice


def _cost_columns(measured: Columns) -> Columns:
    """The comparison of costs, and the break-even value where more quality costs more."""
    costs = measured["costs"]
    gain = Estimate(*(measured[name] / 100 for name in ("gain", "worst_low", "best_high")))
    low, high = price_interval(costs.extra, gain, measured["correlation"])
    trades_off = (costs.extra.value > 0) & (gain.value > 0)

    def break_even(values: Floats) -> Floats:
        return np.where(trades_off, values, np.nan)

    return {
        "cost_ratio": costs.times.value,
        "cost_ratio_low": costs.times.low,
        "cost_ratio_high": costs.times.high,
        "cost_ratio_min": costs.times_min,
        "cost_ratio_max": costs.times_max,
        "cost_basis": costs.basis,
        "n_cost_tasks": costs.n_tasks,
        "n_incomplete_costs": costs.n_incomplete,
        "extra_cost": costs.extra.value,
        "break_even": break_even(ratio(costs.extra.value, gain.value)),
        "break_even_low": break_even(low),
        "break_even_high": break_even(high),
        "break_even_max": break_even(ratio(costs.extra_max, gain.value)),
    }
