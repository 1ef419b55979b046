"""How far the data can be trusted, and how the verdict was reached."""

import numpy as np
import pandas as pd

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.unpaired import COST_SPREAD
from swarmeval.stats.reliability import looks_cached
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.sections.reliability import cached_warning

_BASES = {
    "estimate": "is an estimate, marked ≈",
    "lower_bound": "is a lower bound, marked ≥, which supports no claim of being cheap",
    "unknown": "is unknown",
}


def data_section(result: Assessment) -> Section:
    """What the loader noted, and the gaps in the data."""
    found = [*result.notes, *_gaps(result), *_set_apart(result)]
    clean = f"Every system has a grade and an exact {_SPEND[result.options.cost]} for every task."
    if not result.matrix.tries.any():
        found.append("The records cover no tasks: total_tasks is 0.")
    return Section(Bullets(found) if found else Text(clean))


def _gaps(result: Assessment) -> list[str]:
    systems, options = result.systems, result.options
    found = []
    if len(errors := systems["n_errors"][systems["n_errors"] > 0]):
        counts = fmt.joined(f"{fmt.count(n)} of {name}" for name, n in errors.items())
        found.append(f"Attempts that ended in an error have no grade: {counts}.")
    if result.paired and options.errors == "fail" and (n := result.data["score"].isna().sum()):
        found.append(f"As declared, errors count as failures: {fmt.count(n, 'attempt')}.")
    if len(short := systems["n_tasks"][systems["n_tasks"] < _all_tasks(result)]):
        counts = fmt.joined(f"{name} has {fmt.count(n)}" for name, n in short.items())
        rule = _TASKS[options.tasks]
        found.append(f"Of the {fmt.count(_all_tasks(result), 'task')}, {counts}. {rule}")
    if uneven := sentences.uneven_inputs(result):
        found.append(uneven)
    for basis, meaning in _BASES.items():
        if len(names := systems.index[systems["cost_basis"] == basis]):
            whose = "every system" if len(names) == len(systems) else fmt.joined(names)
            found.append(f"The {_SPEND[options.cost]} of {whose} {meaning}.")
    if result.paired and (cached := list(systems.index[looks_cached(result.indexed)])):
        found.append(cached_warning(cached))
    return found


def _set_apart(result: Assessment) -> list[str]:
    """Who gave the review scores, and the money that no system is charged for."""
    data, found = result.data, []
    if "code_review_by" in data and data["code_review_by"].notna().any():
        sources = sorted(map(str, data["code_review_by"].dropna().unique()))
        found.append(f"Code review scores are {fmt.joined(sources)}.")
    spent = [
        f"{fmt.money(total, 'estimate')} for {purpose}"
        for name, purpose in _APART.items()
        if name in data and (total := pd.to_numeric(data[name], errors="coerce").sum())
    ]
    return [*found, f"Not in any system's cost: {fmt.joined(spent)}."] if spent else found


_APART = {
    "judge_cost_usd": "the judge",
    "simulator_cost_usd": "the simulated user",
    "interrupted_cost_usd": "attempts that were interrupted and run again",
}
_SPEND = {"usd": "cost", "tokens": "token count", "time": "time"}


def _all_tasks(result: Assessment) -> int:
    return len(result.task_names) if result.paired else round(result.matrix.tries.max(axis=0).sum())


_ERRORS = {
    "unknown": "A verdict must hold however the ungraded attempts turn out.",
    "fail": "As declared, an attempt that ended in an error counts as a failure.",
}
_TASKS = {
    "all": "The tasks that one side lacks are assumed to go against the verdict.",
    "shared": "As declared, each comparison speaks only for the tasks that both sides ran.",
}


def method_section(result: Assessment) -> Section:
    """The rules behind this verdict, with the options that were used."""
    options, units = result.options, len(np.unique(result.matrix.units))
    if result.paired:
        grouped = (
            f" Related tasks count together, as {units:,} groups."
            if units < len(result.task_names)
            else ""
        )
        design = (
            "The task is the unit: its repeats are averaged, and systems are paired by task."
            f"{grouped} Gains have t intervals, widened on small or lopsided data as if one more "
            f"task had gone wholly the other way. Cost ratios have studentised bootstrap intervals "
            f"from {options.resamples:,} resamples with seed {options.seed}."
        )
    else:
        design = (
            "A record holds totals, not tasks, so each gain has the conservative unpaired interval "
            "that the number of tasks allows, and repeats do not narrow it. Intervals of cost "
            f"assume that its standard deviation over tasks is at most {COST_SPREAD:g} times its "
            "mean. Attempts, with a row for each task, would give tighter answers."
        )
    return Section(
        Bullets(
            [
                design,
                f"All intervals of gain hold together at {sentences.level(options)}. "
                "The candidate is "
                "better if the interval is above 0, worse if it is below 0, and equivalent if it "
                f"is within ±{options.margin:g} points. Overall it is better only if it beats "
                "every baseline.",
                f"{_ERRORS[options.errors]} {_TASKS[options.tasks]}",
                f"Quality and cost have one word together. {sentences.cost_meanings()}",
            ]
        )
    )
