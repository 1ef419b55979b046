"""Closer looks at the record contract: the evidence beside it, and how spending moves it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import NOISE, Floats, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.contract.gains import ContractGains
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.where.slices import task_set_slices


@dataclass(frozen=True, eq=False)
class TaskSetEvidence:
    """The contract's verdict and the evidence verdict, for task sets of records."""

    #: By scenario and task set. It has the columns of `ContractGains.sets`, the baselines that
    #: the contract `fails_against`, and the gain over the `baseline` that decides the evidence.
    table: pd.DataFrame
    #: By the name of a task set: the gains over the baselines that have a record of it.
    gains: dict[str, pd.DataFrame]


def task_set_evidence(result: Assessment, contract: ContractGains, most: int) -> TaskSetEvidence:
    """Put the evidence beside the contract's verdict, for the first `most` task sets."""
    sets = contract.sets[:most]
    slices = task_set_slices(result, sets["name"])
    comparisons = sets.join(contract.gains.reset_index("baseline")[["baseline", "valid"]])
    gains, deciding, fails_against = {}, [], []
    for name, rows in comparisons.groupby("name", sort=False):
        own = slices.gains_in(name).loc[rows["baseline"]]
        position = verdicts.deciding(list(own["verdict"]), list(own["gain"]))
        gains[str(name)] = own
        deciding.append((name, own.index[position]))
        fails_against.append(list(failures(rows)["baseline"]))
    evidence = slices.gains.loc[deciding].reset_index("baseline")
    evidence["fails_against"] = pd.Series(fails_against, evidence.index)
    return TaskSetEvidence(sets.join(evidence, on="name"), gains)


def failures(gains: pd.DataFrame) -> pd.DataFrame:
    """The rows of `ContractGains.gains` that are known to fail."""
    return gains[gains["valid"].eq(False).fillna(False)]


def on_different_inputs(gains: pd.DataFrame) -> pd.DataFrame:
    """The rows of `ContractGains.gains` whose G_E uses an input that only one side has."""
    return gains[(gains["g_e"] - gains["shared_g_e"]).abs() > NOISE]


@dataclass(frozen=True, eq=False)
class SpendCurves:
    """G_E,c on one task set, as the candidate's spend changes and its quality stays the same."""

    curves: pd.DataFrame  #: A row for each spend, and a column for each baseline, the worst first.
    spent: float  #: The one spend that gives the candidate's mean CostEfficiency.
    is_mean_spend: bool  #: False if repeats spent different amounts, so that `spent` is lower.
    passes_above: float  #: The spend above which every G_E,c is positive. It can be infinite.


def spend_curves(contract: ContractGains, task_set: str | None = None) -> SpendCurves | None:
    """The curves for a task set, by default the first. None if G_E,c is unknown there."""
    gains = contract.within(task_set).gains.dropna(subset="g_e_c").sort_values("g_e_c")
    if gains.empty:
        return None
    passes_above = float(gains["passes_above_usd"].max())
    mean_spend = float(gains["actual_cost_usd"].max())
    spent = float((100 * gains["budget_usd"] / gains["cost_efficiency"]).max())
    if np.isnan(spent):
        spent = mean_spend
    landmarks = [value for value in (spent, passes_above) if 0 < value < np.inf]
    spends = np.geomspace(min(landmarks) / 5, max(landmarks) * 5, 80)
    curves = pd.DataFrame(at_spend(gains, spends).T, spends, gains.index.unique("baseline"))
    is_mean_spend = bool(np.isclose(spent, mean_spend, rtol=0.005, atol=0))
    return SpendCurves(curves, spent, is_mean_spend, passes_above)


def at_spend(gains: pd.DataFrame, spend_usd: Floats) -> Floats:
    """G_E,c for rows of `ContractGains.gains` at each spend, as (rows, spends)."""
    names = ("q_swarm", "q_base", "c_base", "n_agent", "budget_usd")
    row = {name: floats(gains[name])[:, None] for name in names}
    c_swarm = formulas.cost_term(row | {"actual_cost_usd": spend_usd})
    return formulas.gains(row["q_swarm"], c_swarm, row["q_base"], row["c_base"], True)["g_e_c"]
