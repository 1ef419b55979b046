"""The record contract's figures for whole tables of records, from the evaluator's own formulas."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.record import REFERENCE_COEFFICIENTS
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import Floats, difference, floats, ratio
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.codes import codes, combined_codes, distinct_names, task_set_codes
from swarmeval.stats.core.options import choose_systems
from swarmeval.stats.core.result import Result
from swarmeval.tables.records import as_records
from swarmeval.tables.rollup import to_records

METRICS = ("completion", "quality", "cost_efficiency", "speed", "robustness")

_KEPT = ("n_agent", "budget_usd", "actual_cost_usd", *formulas.QUALITY_INPUTS)
_OWN = ("n_agent", "budget_usd", "actual_cost_usd", "cost_efficiency")
_SET = ["scenario", "task_set_id"]


@dataclass(frozen=True, repr=False, eq=False)
class ContractGains(Result):
    """The contract's figures, exactly as it defines them. Repeats of a record are averaged."""

    candidate: str
    symmetric_cost: bool
    swarm_valid: bool | None  #: Over all task sets. It is not True if anything is uncompared.
    sets: pd.DataFrame  #: By scenario and task set: a distinct `name`, and `swarm_valid`.
    gains: pd.DataFrame  #: By scenario, task set and baseline.
    metrics: pd.DataFrame  #: By scenario, task set and system: means, with `_min` and `_max`.
    uncompared: list[str]  #: Baselines that have no record of any of the candidate's task sets.
    uncompared_sets: list[str]  #: Task sets that only the candidate has, or only its baselines.

    _made_by = "contract_gains"
    _shown = ("sets", "gains")

    def within(self, task_set: str | None = None) -> "ContractGains":
        """The figures of one task set, by its `name` in `sets`. The default is the first."""
        sets = self.sets[:1] if task_set is None else self.sets[self.sets["name"] == task_set]
        if sets.empty:
            raise unknown_choice("task set", task_set, self.sets["name"])
        gains, metrics = (
            t[t.droplevel(-1).index.isin(sets.index)] for t in (self.gains, self.metrics)
        )
        rank = formulas.validity(gains["g_e"], gains["g_e_c"]).min()
        valid = formulas.VALIDITY[rank]
        return ContractGains(
            self.candidate, self.symmetric_cost, valid, sets, gains, metrics, [], []
        )

    def _title(self) -> str:
        return f"{self.candidate}: swarm_valid is {self.swarm_valid}"


def at_spend(gains: pd.DataFrame, spend_usd: Any) -> Floats:
    """G_E,c for rows of `ContractGains.gains` at each spend, as (rows, spends)."""
    names = ("q_swarm", "q_base", "c_base", "n_agent", "budget_usd")
    row = {name: floats(gains[name])[:, None] for name in names}
    c_swarm = formulas.cost_term(row | {"actual_cost_usd": spend_usd})
    return formulas.gains(row["q_swarm"], c_swarm, row["q_base"], row["c_base"], True)["g_e_c"]


def contract_gains(
    records: Any,
    candidate: str | None = None,
    baselines: Any = None,
    symmetric_cost: bool = True,
) -> ContractGains:
    """The five unified metrics, G_E, G_E,c and `swarm_valid` for every task set of the records.

    `gains.cause` says what decided each comparison: "quality"; "cost term" for a gain in quality
    that still fails; "spending" for a pass that would fail at the baseline's CostEfficiency;
    "different inputs" where the inputs that both sides have give the other result; or
    "unknown cost".
    """
    table = as_records(records)
    systems = choose_systems(table["system"].unique(), candidate, baselines)
    metrics = _metrics(table[table["system"].isin(systems)], systems)
    task_set, ours = metrics.pop("set").to_numpy(), metrics["system"].eq(systems[0]).to_numpy()
    own_row = np.full(task_set.max() + 1, -1)
    own_row[task_set[ours]] = np.flatnonzero(ours)
    paired = ~ours & (own_row[task_set] >= 0)
    if not paired.any():
        raise InputError(f"No baseline has a record with a task_set_id that {systems[0]} has.")

    gains = _gains(metrics.iloc[own_row[task_set[paired]]], metrics[paired], symmetric_cost)
    ranks = formulas.validity(gains["g_e"], gains["g_e_c"])
    starts = np.flatnonzero(np.diff(task_set[paired], prepend=-1))
    every = distinct_names(
        metrics.iloc[np.flatnonzero(np.diff(task_set, prepend=-1))], "task_set_id"
    )
    sets = (
        gains[_SET]
        .iloc[starts]
        .assign(
            name=every[task_set[paired][starts]],
            swarm_valid=_valid(np.minimum.reduceat(ranks, starts)),
        )
    )
    uncompared = sorted(set(systems[1:]).difference(gains["baseline"].unique()))
    uncompared_sets = list(every.delete(task_set[paired][starts]))
    return ContractGains(
        candidate=systems[0],
        symmetric_cost=symmetric_cost,
        swarm_valid=formulas.VALIDITY[
            min(ranks.min(), 0.5 if uncompared or uncompared_sets else 1)
        ],
        sets=sets.set_index(_SET),
        gains=gains.assign(valid=_valid(ranks)).set_index([*_SET, "baseline"]),
        metrics=metrics.set_index([*_SET, "system"]),
        uncompared=uncompared,
        uncompared_sets=uncompared_sets,
    )


def contract_of(
    result: Assessment, budget_usd: Any = None, symmetric_cost: bool = True
) -> ContractGains | None:
    """The contract's figures for the data and systems of an assessment.

    Attempts need `budget_usd`, as in `to_records`. Without it it is None, as it is when the
    candidate or every baseline has no grade. A system with no grade on a task set rules out a pass.
    """
    Assessment.expect(result)
    if not result.paired and budget_usd is not None:
        raise InputError("budget_usd is for attempts. Each record has its own.")
    if result.gains.empty or (result.paired and budget_usd is None):
        return None
    if not result.paired:
        return contract_gains(
            result.data, result.candidate, list(result.gains.index), symmetric_cost
        )
    attempts = result.indexed.attempts
    tested = attempts["test_pass_rate" if "test_pass_rate" in attempts else "score"].notna()
    graded = set(attempts["system"][tested].unique())
    baselines = [name for name in result.gains.index if name in graded]
    if result.candidate not in graded or not baselines or not result.gains["n_tasks"].any():
        return None
    records = to_records(attempts, budget_usd)
    found = contract_gains(records, result.candidate, baselines, symmetric_cost)
    ran = len(combined_codes(attempts, [name for name in ("system", *_SET) if name in attempts])[1])
    return replace(
        found,
        swarm_valid=None if found.swarm_valid and len(found.metrics) < ran else found.swarm_valid,
        uncompared=sorted({*found.uncompared, *result.gains.index.difference(baselines)}),
    )


def _metrics(records: pd.DataFrame, systems: list[str]) -> pd.DataFrame:
    """One row for each task set and system, in that order and the candidate first."""
    task_set, _ = task_set_codes(records)
    fields = {name: floats(column) for name, column in records.select_dtypes("number").items()}
    values = pd.DataFrame(
        formulas.unified_metrics(fields)  # type: ignore[arg-type]
        | {"c": formulas.cost_term(fields)}  # type: ignore[arg-type]
        | {name: fields[name] for name in _KEPT}
    )
    cells = task_set * len(systems) + codes(records["system"], systems)
    found, first, repeats = np.unique(cells, return_index=True, return_counts=True)
    groups = values.groupby(cells)
    names = records.iloc[first].reset_index(drop=True)
    spread = [groups[list(METRICS)].agg(end).add_suffix(f"_{end}") for end in ("min", "max")]
    table = pd.concat([groups.mean(), *spread], axis=1).reset_index(drop=True)
    sets = found // len(systems)
    # A task set goes by the scenario of its first system, in case the records disagree.
    scenario = names["scenario"].iloc[np.searchsorted(sets, sets)].array
    return table.assign(
        set=sets,
        scenario=scenario,
        task_set_id=names["task_set_id"],
        system=names["system"],
        repeats=repeats,
    )


def _gains(ours: pd.DataFrame, theirs: pd.DataFrame, symmetric_cost: bool) -> pd.DataFrame:
    a, b = (
        {name: floats(side[name]) for name in (*METRICS, *_KEPT, "c")} for side in (ours, theirs)
    )
    gains = formulas.gains(a["quality"], a["c"], b["quality"], b["c"], symmetric_cost)
    at_par = a["n_agent"] * b["c"] / b["n_agent"]
    par_gain = formulas.gains(a["quality"], at_par, b["quality"], b["c"], symmetric_cost)["g_e_c"]
    shared = difference(*formulas.shared_quality(a, b))
    passes = formulas.validity(gains["g_e"], gains["g_e_c"]) == 1
    causes = {
        "different inputs": np.where(passes, shared <= 0, (gains["g_e"] <= 0) & (shared > 0)),
        "quality": gains["g_e"] <= 0,
        "unknown cost": np.isnan(gains["g_e_c"]),
        "cost term": gains["g_e_c"] <= 0,
        "spending": par_gain <= 0,
    }
    cause = pd.Index([*causes, "quality"])[np.select(list(causes.values()), range(5), 5)]

    # G_E,c is 0 where C_swarm = Q_swarm · C_base / Q_base, and positive at any greater spend.
    room = a["quality"] * gains["c_base"] / a["n_agent"] - 0.5 * b["quality"]
    threshold = ratio(a["budget_usd"] * b["quality"], room)
    return pd.DataFrame(
        {
            "scenario": theirs["scenario"].array,
            "task_set_id": theirs["task_set_id"].array,
            "baseline": theirs["system"].array,
            **gains,
            "cause": cause,
            "shared_g_e": shared,
            "passes_above_usd": np.where(room <= 0, np.inf, threshold),
            "reference_coefficient": floats(theirs["system"].map(REFERENCE_COEFFICIENTS)),
            "q_swarm": a["quality"],
            "q_base": b["quality"],
            **{name: a[name] for name in _OWN},
        }
    )


def _valid(ranks: Floats) -> "pd.arrays.BooleanArray":
    return pd.arrays.BooleanArray(ranks == 1, ranks == 0.5)
