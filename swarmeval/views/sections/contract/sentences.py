"""The contract's verdict in words, and why it can differ from the evidence."""

from typing import Any

import pandas as pd

from swarmeval.caller import option
from swarmeval.errors import InputError
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.contract.details import failures, on_different_inputs
from swarmeval.stats.contract.gains import ContractGains, contract_of
from swarmeval.views import sentences
from swarmeval.views.blocks import Needs, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate

MOST_ROWS = 200
ANY_GAIN = "The contract counts any positive gain, however uncertain."

_TERMS = (
    "G_E is the candidate's quality Q minus the baseline's. G_E,c is the same difference in Q/C. "
    "The cost term C is agents × (CostEfficiency/100 + 0.5), where CostEfficiency is the budget "
    "as a percentage of the spend. So C falls as a system spends more. The contract's verdict, "
    "swarm_valid, is a pass if both gains are positive against every baseline."
)
_CAUSES = {
    "quality": "the gain in quality settles it",
    "cost term": "the candidate scores higher, but fails because of C",
    "spending": "it passes, but would fail at the baseline's CostEfficiency",
    "different inputs": "a quality input that only one side has settles it",
    "unknown cost": "G_E,c is unknown",
}
_FAILURES = {
    "quality": "on quality: it is not ahead of {}",
    "different inputs": (
        "on scores built from different inputs: on those that both sides have, it is ahead of {}"
    ),
    "cost term": (
        "because of the cost term, not its quality: it scores higher than {}, "
        "but not once the scores are divided by a term for agents and spend"
    ),
}


def needs_budget() -> Needs:
    """The one line of a contract that has no figures."""
    return Needs(
        "The contract's two scores, G_E and G_E,c, are optional and do not affect the verdict. "
        "To see them",
        f"give a graded baseline, an n_agent column and {option('budget_usd')}",
    )


def valid(value: Any) -> str:
    """`swarm_valid` as a word."""
    if pd.isna(value):
        return fmt.UNKNOWN
    return "pass" if value else "fail"


def terms(contract: ContractGains) -> Section:
    """Explain the terms that the contract's tables use."""
    found = set(contract.gains["cause"])
    causes = [f"“{cause}” if {meaning}" for cause, meaning in _CAUSES.items() if cause in found]
    asymmetric = "" if contract.symmetric_cost else " As declared, each baseline's C is 1."
    return Section(
        Text(_TERMS + asymmetric, "note"),
        Text(f"A comparison is decided by {'; by '.join(causes)}.", "note"),
    )


def contract_sentence(contract: ContractGains) -> str:
    """Whether the candidate passes the contract, and whether quality or the cost term decides."""
    failed = failures(contract.gains)
    if len(failed):
        deciding, text = failed, _why_it_fails(contract, failed)
    elif contract.swarm_valid is None:
        deciding, text = contract.gains, _why_it_is_unknown(contract)
    else:
        deciding, text = contract.gains, _why_it_passes(contract)
    uneven = on_different_inputs(contract.gains)
    if len(uneven) and _caused_by("different inputs", deciding).empty:
        rivals = _rivals(contract, uneven)
        text += f" G_E against {rivals} subtracts scores built from different inputs."
    return text


def _why_it_fails(contract: ContractGains, failed: pd.DataFrame) -> str:
    reasons = []
    for cause, reason in _FAILURES.items():
        rows = _caused_by(cause, failed)
        if len(rows):
            reasons.append(reason.format(_rivals(contract, rows)))
    first, *others = reasons
    also = [f"It also fails {reason}." for reason in others]
    return " ".join([f"{contract.candidate} fails the contract {first}.", *also])


def _why_it_is_unknown(contract: ContractGains) -> str:
    opening = f"Whether {contract.candidate} passes the contract is unknown"
    unpriced = _caused_by("unknown cost", contract.gains)
    if len(unpriced):
        return (
            f"{opening}: it scores higher, but G_E,c against {_rivals(contract, unpriced)} "
            "needs a budget and a cost above 0."
        )
    if contract.uncompared:
        gap = f"there is no comparison with {fmt.joined(contract.uncompared)}"
    elif contract.uncompared_sets:
        gap = f"only one side has a record of {fmt.joined(contract.uncompared_sets)}"
    else:
        gap = "one system has no grade on a task set, or extra tries at some of its tasks"
    return f"{opening}: it passes where it can be compared, but {gap}."


def _why_it_passes(contract: ContractGains) -> str:
    opening = f"{contract.candidate} passes the contract"
    by_inputs = _caused_by("different inputs", contract.gains)
    if len(by_inputs):
        return (
            f"{opening} only on scores built from different inputs: on those that both sides "
            f"have, it is not ahead of {_rivals(contract, by_inputs)}."
        )
    by_spending = _caused_by("spending", contract.gains)
    if len(by_spending):
        return (
            f"{opening} because the cost term rewards spending: at the same CostEfficiency as "
            f"{_rivals(contract, by_spending)}, it would fail."
        )
    return f"{opening} on quality."


def _caused_by(cause: str, gains: pd.DataFrame) -> pd.DataFrame:
    return gains[gains["cause"] == cause]


def _rivals(contract: ContractGains, rows: pd.DataFrame) -> str:
    """Name the baselines of some comparisons, with the number of task sets if there are several."""
    names = fmt.joined(rows.index.get_level_values("baseline").unique())
    every = _task_sets(contract.gains)
    if every == 1:
        return names
    return f"{names} (on {_task_sets(rows):,} of {every:,} task sets)"


def _task_sets(gains: pd.DataFrame) -> int:
    return len(gains.droplevel("baseline").index.unique())


def disagreement(result: Assessment, contract: ContractGains) -> str:
    """A sentence with the cause, if the contract and the evidence disagree."""
    if contract.swarm_valid is None or contract.swarm_valid == (result.verdict == "better"):
        return ""
    cause = contract_sentence(contract)
    if contract.swarm_valid and (result.gains["gain"] > 0).all():
        cause += f" {ANY_GAIN}"
    return f"The record contract disagrees. {cause}"


def as_contract(given: ContractGains | Assessment, budget_usd: Any = None) -> ContractGains | None:
    """The contract's figures: those given, or those of an assessment if it has any."""
    if isinstance(given, Assessment):
        return contract_of(given, budget_usd)
    ContractGains.expect(given)
    return given


def contract_table(
    gains: pd.DataFrame | ContractGains | Assessment, *, budget_usd: Any = None
) -> Table:
    """G_E and G_E,c against each baseline.

    Args:
        gains: The result of `assess` or `contract_gains`, or some rows of the latter's `gains`.
        budget_usd: For an assessment of attempts, the budget of one pass over a task set.

    Returns:
        A table with a row for each task set and baseline.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_records(EXAMPLES / "records.json"))  # Simulated.
        >>> se.views.contract_table(result).columns["Contract"][:4]
        ['pass', 'pass', 'fail', 'pass']
    """
    if not isinstance(gains, pd.DataFrame):
        contract = as_contract(gains, budget_usd)
        if contract is None:
            raise InputError(needs_budget().to_text())
        gains = contract.gains

    def threshold(row: Row) -> str:
        spend = row["passes_above_usd"]
        if pd.isna(spend):
            return NONE
        return "never" if spend == float("inf") else fmt.money(spend)

    def reference(row: Row) -> str:
        value = row["reference_coefficient"]
        return NONE if pd.isna(value) else fmt.number(value, 2)

    several = _task_sets(gains) > 1
    named = gains["reference_coefficient"].notna().any()
    cells: Cells = {
        "Task set": (lambda row: row["task_set_id"]) if several else None,
        "Baseline": lambda row: row["baseline"],
        "Reference": reference if named else None,
        "G_E": lambda row: sentences.points(row["g_e"], sign=True),
        "Candidate's C": lambda row: fmt.number(row["c_swarm"], 2),
        "Baseline's C": lambda row: fmt.number(row["c_base"], 2),
        "G_E,c": lambda row: fmt.number(row["g_e_c"], 2, sign=True),
        "Contract": lambda row: valid(row["valid"]),
        "Decided by": lambda row: row["cause"],
        "G_E,c > 0 above": threshold if gains["passes_above_usd"].notna().any() else None,
    }
    caption = "The contract's figures."
    if cells["G_E,c > 0 above"]:
        caption += " The last column is the spend above which the candidate's G_E,c is positive."
    if named:
        caption += " Reference is a number that the contract lists, and no formula uses."
    if len(gains) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS} of {len(gains):,} comparisons."
    return tabulate(gains[:MOST_ROWS], cells, caption=caption)


def contract_summary(contract: ContractGains) -> Row:
    """The contract's figures as JSON."""
    return {
        "swarm_valid": contract.swarm_valid,
        "contract": {
            "symmetric_cost": contract.symmetric_cost,
            "sets": json_rows(contract.sets),
            "gains": json_rows(contract.gains),
        },
    }
