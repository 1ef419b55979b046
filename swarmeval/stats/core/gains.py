"""Turn measurements into the table of gains, with a verdict and a reason for each baseline."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import ratio
from swarmeval.stats.core import verdicts
from swarmeval.stats.core.matrix import Mask, Matrix, Side
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.paired import Columns
from swarmeval.stats.core.ratios import Estimate, price_interval
from swarmeval.text import listing

_COUNTS = ("n_tasks", "wins", "losses", "ties", "n_errors", "n_missing")


def judge(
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
    scope = matrix.pairs.scope(options.tasks)
    for row in np.ndindex(measured["gain"].shape):
        low, high, worst, best = (
            measured[name][row] for name in ("low", "high", "worst_low", "best_high")
        )
        verdict = verdicts.read(low, high, options.margin)
        if not measured["n_tasks"][row]:
            reason = "No task was graded for both systems on the same quality input."
        elif verdicts.survives(verdict, worst, best, options.margin):
            reason = _REASONS[verdict].format(margin=options.margin)
        else:
            reason = f"It looks {verdict}, but the missing results could overturn that."
            verdict = "inconclusive"
        if verdict == "inconclusive" and measured["n_errors"][row] + measured["n_missing"][row]:
            sides = {systems[0]: matrix.pairs.ours, systems[row[0] + 1]: matrix.pairs.theirs}
            names = task_names[matrix.columns[row[1:]]]
            reason += _what_to_rerun(sides, row, scope[row], names, options)
        found.append(verdict)
        reasons.append(reason)

    costs = {name: values.ravel() for name, values in _costs(measured, matrix).items()}
    ends = costs["cost_ratio_low"], costs["cost_ratio_high"]
    return {
        **{name: measured[name].ravel() for name in ("gain", "low", "high")},
        "verdict": found,
        "reason": reasons,
        **{name: measured[name].ravel() for name in (*_COUNTS, "worst_low", "best_high")},
        "cost_verdict": list(map(verdicts.cost_verdict, found, *ends)),
        **costs,
    }


_REASONS = {
    "better": "The whole interval is above 0.",
    "worse": "The whole interval is below 0.",
    "equivalent": "The whole interval is within ±{margin:g} points.",
    "inconclusive": "The interval includes 0 and reaches past ±{margin:g} points.",
}


def _what_to_rerun(
    sides: dict[str, Side],
    row: tuple[int, ...],
    scope: Mask,
    task_names: "pd.Index[str]",
    options: Options,
) -> str:
    # The tries of a record are its tasks, so a side with fewer lacks a part of the task set.
    whole = np.maximum(*(side.tries[row] for side in sides.values()))
    partial = task_names.name == "task set" and options.tasks == "all"
    advice = ""
    for name, side in sides.items():
        tries = side.tries[row]
        errors = (tries - side.graded[row]) * scope
        if n := ceil(errors.sum()):
            attempts = f"{n:,} attempt{'s' * (n > 1)}"
            tasks = listing(task_names[errors > 0], most=20)
            advice += f" Rerun the {attempts} of {name} that ended in an error: {tasks}."
        if n := int((missing := scope & (tries == 0)).sum()):
            tasks = listing(task_names[missing], most=20)
            advice += (
                f" Run {name} on the {n:,} {task_names.name}{'s' * (n > 1)} that it lacks: {tasks}."
            )
        if partial and (short := (tries > 0) & (tries < whole)).any():
            advice += f" Run {name} on all the tasks of {listing(task_names[short], most=20)}."
    return advice


def _costs(measured: Columns, matrix: Matrix) -> Columns:
    """A lower bound leaves open the end of the interval that would favour its system."""
    shared = matrix.pairs.both_ran
    ours, theirs = matrix.basis(0, shared), matrix.basis(slice(1, None), shared)
    priced = np.isin(ours, PRICED) & np.isin(theirs, PRICED)
    known = np.where((ours == "unknown") | (theirs == "unknown"), np.nan, 1)
    times, extra = measured["cost_ratio"], measured["extra_cost"]
    gain = Estimate(*(measured[name] / 100 for name in ("gain", "worst_low", "best_high")))
    low, high = price_interval(extra, gain, measured["correlation"])
    pays = np.where(priced & (extra.value > 0) & (gain.value > 0), 1, np.nan)
    return {
        "cost_ratio": times.value * known,
        "cost_ratio_low": np.where(theirs == "lower_bound", 0, times.low) * known,
        "cost_ratio_high": np.where(ours == "lower_bound", np.inf, times.high) * known,
        "cost_basis": np.where(np.isnan(known), "unknown", matrix.pair_basis()),
        "extra_cost": np.where(priced, extra.value, np.nan),
        "break_even": ratio(extra.value, gain.value) * pays,
        "break_even_low": low * pays,
        "break_even_high": high * pays,
    }
