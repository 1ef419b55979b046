"""The record contract's figures for whole tables of records, from the evaluator's own formulas."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.caller import option
from swarmeval.contracts.record import REFERENCE_COEFFICIENTS
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import Codes, Floats, difference, floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import choose_systems
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.codes import codes, combined_codes, distinct_names, task_set_codes
from swarmeval.stats.core.study.factors import passes_as_task_sets
from swarmeval.tables.records import as_records
from swarmeval.tables.rollup import to_records
from swarmeval.text import plural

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
    _shown = ("gains",)
    _columns: ClassVar = {"gains": ("valid", "cause", "g_e", "g_e_c")}

    def within(self, task_set: str | None = None) -> "ContractGains":
        """The figures of one task set, by its `name` in `sets`. The default is the first."""
        sets = self.sets[:1] if task_set is None else self.sets[self.sets["name"] == task_set]
        if sets.empty:
            raise unknown_choice("task set", task_set, self.sets["name"])
        gains = self.gains[self.gains.droplevel("baseline").index.isin(sets.index)]
        metrics = self.metrics[self.metrics.droplevel("system").index.isin(sets.index)]
        rank = formulas.validity(gains["g_e"], gains["g_e_c"]).min()
        valid = formulas.VALIDITY[rank]
        return ContractGains(
            self.candidate, self.symmetric_cost, valid, sets, gains, metrics, [], []
        )

    def _title(self) -> str:
        if self.swarm_valid is None:
            return f"Whether {self.candidate} passes the contract is unknown: swarm_valid is None."
        task_sets = plural(len(self.sets), "task set")
        if self.swarm_valid:
            return f"{self.candidate} passes the contract on {task_sets}: swarm_valid is True."
        failed = self.sets["swarm_valid"].eq(False).sum()
        return (
            f"{self.candidate} fails the contract on {failed:,} of {task_sets}: "
            "swarm_valid is False."
        )


def contract_gains(
    records: Any,
    candidate: str | None = None,
    baselines: Any = None,
    symmetric_cost: bool = True,
) -> ContractGains:
    """The five unified metrics, G_E, G_E,c and `swarm_valid` for every task set of the records.

    Args:
        records: A table of records, as from `load_records`, or a list of records.
        candidate: The system on trial. The default is the one called "swarm".
        baselines: The systems to compare it with. The default is all the others.
        symmetric_cost: False sets each baseline's cost term C to 1.

    Returns:
        The figures. `gains["cause"]` says what decided each comparison: "quality"; "cost term"
        for a gain in quality that still fails; "spending" for a pass that would fail at the
        baseline's CostEfficiency; "different inputs" where the inputs that both sides have give
        the other result; or "unknown cost".

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> records = se.load_records(EXAMPLES / "records.json")  # Simulated.
        >>> se.contract_gains(records, baselines=["single"]).swarm_valid
        True
    """
    table = as_records(records)
    systems = choose_systems(table["system"].unique(), candidate, baselines)
    metrics = _metrics(table[table["system"].isin(systems)], systems)
    task_set = metrics.pop("set").to_numpy()
    is_candidate = metrics["system"].eq(systems[0]).to_numpy()

    # Pair each row of a baseline with the candidate's row for the same task set.
    candidate_row = np.full(task_set.max() + 1, -1)
    candidate_row[task_set[is_candidate]] = np.flatnonzero(is_candidate)
    is_paired = ~is_candidate & (candidate_row[task_set] >= 0)
    if not is_paired.any():
        raise InputError(f"No baseline has a record with a task_set_id that {systems[0]} has.")
    set_of_pair = task_set[is_paired]
    gains = _gains(metrics.iloc[candidate_row[set_of_pair]], metrics[is_paired], symmetric_cost)

    # A rank is 0 for a fail, 0.5 for unknown and 1 for a pass, so the lowest one decides.
    ranks = formulas.validity(gains["g_e"], gains["g_e_c"])
    starts = _run_starts(set_of_pair)
    set_names = distinct_names(metrics.iloc[_run_starts(task_set)], "task_set_id")
    sets = gains[_SET].iloc[starts]
    sets = sets.assign(
        name=set_names[set_of_pair[starts]], swarm_valid=_valid(np.minimum.reduceat(ranks, starts))
    )
    uncompared = sorted(set(systems[1:]).difference(gains["baseline"].unique()))
    uncompared_sets = list(set_names.delete(set_of_pair[starts]))
    overall_rank = ranks.min()
    if uncompared or uncompared_sets:
        overall_rank = min(overall_rank, 0.5)
    return ContractGains(
        candidate=systems[0],
        symmetric_cost=symmetric_cost,
        swarm_valid=formulas.VALIDITY[overall_rank],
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

    Args:
        result: The result of `assess`.
        budget_usd: For attempts, the budget of one pass over a task set, as in `to_records`.
        symmetric_cost: False sets each baseline's cost term C to 1.

    Returns:
        The same as `contract_gains`. It is None for attempts with no budget, and when the
        candidate or every baseline has no grade. A system with no grade on a task set rules out
        a pass.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.contract_of(result, budget_usd=10).swarm_valid
        False
    """
    Assessment.expect(result)
    if not result.paired and budget_usd is not None:
        raise InputError(f"{option('budget_usd')} is for attempts. Each record has its own.")
    if result.gains.empty or (result.paired and budget_usd is None):
        return None
    if not result.paired:
        return contract_gains(
            result.data, result.candidate, list(result.gains.index), symmetric_cost
        )
    return _contract_of_attempts(result, budget_usd, symmetric_cost)


def _contract_of_attempts(
    result: Assessment, budget_usd: Any, symmetric_cost: bool
) -> ContractGains | None:
    attempts = passes_as_task_sets(result.indexed.attempts, result.options.within)
    grade = "test_pass_rate" if "test_pass_rate" in attempts else "score"
    graded = set(attempts["system"][attempts[grade].notna()].unique())
    baselines = [name for name in result.gains.index if name in graded]
    if result.candidate not in graded or not baselines or not result.gains["n_tasks"].any():
        return None
    records = to_records(attempts, budget_usd)
    found = contract_gains(records, result.candidate, baselines, symmetric_cost)

    # A system that has no grade on a task set has no record of it.
    key = [name for name in ("system", *_SET) if name in attempts]
    _, first_rows = combined_codes(attempts, key)
    lacks_records = len(found.metrics) < len(first_rows)
    scores_reruns = any(not each.set_aside for each in result.reruns)
    if found.swarm_valid and (lacks_records or scores_reruns):
        found = replace(found, swarm_valid=None)
    ungraded = result.gains.index.difference(baselines)
    return replace(found, uncompared=sorted({*found.uncompared, *ungraded}))


def _run_starts(sorted_codes: Codes) -> Codes:
    """The position at which each value first appears."""
    return np.flatnonzero(np.diff(sorted_codes, prepend=-1))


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
    if repeats.max() == 1:
        means = values.iloc[first]
        least = most = means[list(METRICS)]
    else:
        groups = values.groupby(cells)
        means, least, most = groups.mean(), groups[list(METRICS)].min(), groups[list(METRICS)].max()
    table = pd.concat([means, least.add_suffix("_min"), most.add_suffix("_max")], axis=1)
    table = table.reset_index(drop=True)
    names = records.iloc[first].reset_index(drop=True)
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
    columns = (*METRICS, *_KEPT, "c")
    a = {name: floats(ours[name]) for name in columns}
    b = {name: floats(theirs[name]) for name in columns}
    gains = formulas.gains(a["quality"], a["c"], b["quality"], b["c"], symmetric_cost)
    # The candidate's C, and its G_E,c, if it had the baseline's CostEfficiency.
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
    # The first cause that applies counts. A pass to which none applies is won on quality.
    first = np.select(list(causes.values()), range(len(causes)), default=len(causes))
    cause = pd.Index([*causes, "quality"])[first]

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
