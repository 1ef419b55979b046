"""Measure the candidate against each baseline, and reach the verdicts."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np
import pandas as pd

from swarmeval.caller import option
from swarmeval.contracts.attempts import STOPPED_EARLY
from swarmeval.errors import InputError
from swarmeval.stats.assessment.inputs import nothing_shared
from swarmeval.stats.assessment.replaced_errors import assumptions
from swarmeval.stats.core.comparison import paired, unpaired
from swarmeval.stats.core.comparison.confirmation import confirm, explain
from swarmeval.stats.core.comparison.gains import gain_columns
from swarmeval.stats.core.options import (
    Options,
)
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.reruns.screening import Screened
from swarmeval.stats.core.stopping.outlook import Outlook, Stop
from swarmeval.stats.core.study.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Findings:
    """The gains and their verdicts, with the arrays and the options that they came from."""

    systems: list[str]  #: The candidate first.
    columns: paired.Columns  #: Of the table of gains.
    matrix: Matrix
    task_names: "pd.Index[str]"
    options: Options
    reruns: tuple[Reruns, ...] = ()
    assumptions: dict[str, str] = field(default_factory=dict)
    screened: Screened | None = None  #: None for records.
    measured: paired.Columns | None = None  #: The gains and costs before any verdict.

    def gains(self) -> pd.DataFrame:
        """The table of gains, by baseline."""
        in_dollars = self.columns["break_even"] if self.options.cost == "usd" else np.nan
        return pd.DataFrame(
            self.columns | {"break_even_usd": in_dollars},
            index=pd.Index(self.systems[1:], name="baseline", dtype=str),
        )


def judge_attempts(
    screened: Screened, matrix: Matrix, options: Options, measured: paired.Columns | None = None
) -> Findings:
    """Judge attempts task by task. Give `measured` if only the margin is new."""
    indexed = screened.indexed
    alpha = options.alpha_over_looks(len(indexed.systems) - 1)
    cautious = screened.cautious
    first_tries = cautious.matrix(options.cost, options.average) if cautious else None
    measured = measured or paired.measure(matrix, options, alpha)
    at_look = paired.alpha_by_baseline(matrix, options, alpha)
    confirmed, withheld = confirm(measured, first_tries, screened.skew, at_look)
    columns = gain_columns(confirmed, matrix, options, indexed.systems, indexed.task_names)
    if options.look:
        columns["settled"] = np.array(columns["verdict"], dtype=str) != "inconclusive"
    columns = explain(columns, withheld)
    assumed = assumptions(indexed, matrix, columns, options.margin)
    for row, baseline in enumerate(indexed.systems[1:]):
        if baseline in assumed:
            columns["reason"][row] += f" {assumed[baseline]}"

    # A mere suspicion is reported only for the two sides of a verdict that it changed.
    doubted = {indexed.systems[row + 1] for row in np.flatnonzero(withheld)}
    if doubted:
        doubted.add(indexed.systems[0])
    reruns = (*screened.shown, *(each for each in screened.suspected if each.system in doubted))
    return Findings(
        systems=indexed.systems,
        columns=columns,
        matrix=matrix,
        task_names=indexed.task_names,
        options=options,
        reruns=reruns,
        assumptions=assumed,
        screened=screened,
        measured=measured,
    )


def judge_records(data: pd.DataFrame, systems: list[str], options: Options) -> Findings:
    """Judge records, which have totals but no tasks to pair."""
    if options.planned_tasks:
        raise InputError(
            f"{option('planned_tasks')} needs attempts, one row per try. Records hold only totals."
        )
    if STOPPED_EARLY in data and data[STOPPED_EARLY].eq(True).any():
        raise InputError(
            "These records are of a study that stopped before its last planned task, so intervals "
            "from its totals would be too narrow. Use its attempts."
        )
    matrix, names = unpaired.record_matrix(data, systems, options)
    # Records of zero tasks can share a task set too, and the contract compares them.
    ours = data["task_set_id"][data["system"] == systems[0]]
    theirs = data["task_set_id"][data["system"].isin(systems[1:])]
    if len(systems) > 1 and not ours.isin(theirs).any():
        raise nothing_shared(data, systems)
    measured = unpaired.measure(matrix, options, options.alpha(len(systems) - 1))
    columns = gain_columns(measured, matrix, options, systems, names)
    return Findings(systems, columns, matrix, names, options)


def outlook_of(gains: pd.DataFrame, options: Options) -> Outlook:
    """Where each comparison of a study with a plan stands, and where it may end."""
    if options.look is None:
        raise InputError("This needs a study with a plan. Give assess planned_tasks.")
    shares = options.look.shares[: len(gains)]
    return Outlook.of(gains, shares, options.alpha_over_looks(len(gains)), options.margin)


def reason_to_stop(gains: pd.DataFrame, options: Options) -> Stop | None:
    """Why a study with a plan can stop. None if it should go on, or has no plan."""
    look = options.look
    if look is None:
        return None
    if gains.empty:
        return "complete" if look.shares[0] >= 1 else None
    stop = str(outlook_of(gains, options).stop())
    if not stop or (stop == "futile" and not look.in_random_order):
        return None
    return cast(Stop, stop)
