"""The contract's verdict in words, and why it can differ from the evidence."""

from typing import Any

import pandas as pd

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.contract import ContractGains
from swarmeval.views import format as fmt
from swarmeval.views import words
from swarmeval.views.table import Table
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate

MOST_ROWS = 200


def valid(value: Any) -> str:
    """`swarm_valid` as a word."""
    return fmt.UNKNOWN if pd.isna(value) else "pass" if value else "fail"


def contract_sentence(contract: ContractGains) -> str:
    """Whether the candidate passes the contract, and whether quality or the cost term decides."""
    candidate, gains = contract.candidate, contract.gains

    def against(rows: pd.DataFrame) -> str:
        names = fmt.joined(rows.index.get_level_values("baseline").unique())
        every = _task_sets(gains)
        return f"{names} on {_task_sets(rows):,} of {every:,} task sets" if every > 1 else names

    failed = gains[gains["valid"].eq(False).fillna(False)]
    by_cause = dict(list(gains.groupby("cause")))
    if len(behind := failed[failed["cause"] == "quality"]):
        text = f"{candidate} fails the contract on quality: it is not ahead of {against(behind)}."
        if "cost term" in by_cause:
            text += f" Against {against(by_cause['cost term'])} it fails on the cost term alone."
    elif len(failed):
        text = (
            f"{candidate} fails the contract because of its cost term, not its quality: it scores "
            f"higher, but G_E,c is not positive against {against(failed)}."
        )
    elif "unknown cost" in by_cause:
        text = (
            f"Whether {candidate} passes the contract is unknown: it scores higher, but G_E,c "
            f"against {against(by_cause['unknown cost'])} needs a budget and a cost above 0."
        )
    elif contract.swarm_valid is None:
        whom = fmt.joined(contract.uncompared) or "a system with no grade on one task set"
        text = (
            f"Whether {candidate} passes the contract is unknown: it passes where it can be "
            f"compared, but there is no comparison with {whom}."
        )
    elif "spending" in by_cause:
        text = (
            f"{candidate} passes the contract because its cost term rewards spending: at the "
            f"same CostEfficiency as {against(by_cause['spending'])}, it would fail."
        )
    else:
        text = f"{candidate} passes the contract, and does so on quality."
    if len(uneven := gains[(gains["g_e"] - gains["shared_g_e"]).abs() > 1e-9]):
        text += f" G_E against {against(uneven)} subtracts scores built from different inputs."
    return text


def _task_sets(gains: pd.DataFrame) -> int:
    return len(gains.droplevel("baseline").index.unique())


def disagreement(result: Assessment, contract: ContractGains) -> str:
    """A sentence with the cause, if the contract and the evidence disagree."""
    if contract.swarm_valid is None or contract.swarm_valid == (result.verdict == "better"):
        return ""
    cause = contract_sentence(contract)
    if contract.swarm_valid:
        cause += " The contract takes any positive gain at face value, with no interval."
    return f"The record contract disagrees. {cause}"


def contract_table(gains: pd.DataFrame) -> Table:
    """G_E and G_E,c against each baseline."""

    def threshold(row: Row) -> str:
        spend = row["passes_above_usd"]
        return "never" if spend == float("inf") else NONE if pd.isna(spend) else fmt.money(spend)

    def reference(row: Row) -> str:
        value = row["reference_coefficient"]
        return NONE if pd.isna(value) else fmt.number(value, 2)

    several = _task_sets(gains) > 1
    named = gains["reference_coefficient"].notna().any()
    cells: Cells = {
        "Task set": (lambda row: row["task_set_id"]) if several else None,
        "Baseline": lambda row: row["baseline"],
        "Reference": reference if named else None,
        "G_E": lambda row: words.points(row["g_e"], sign=True),
        "Candidate's C": lambda row: fmt.number(row["c_swarm"], 2),
        "Baseline's C": lambda row: fmt.number(row["c_base"], 2),
        "G_E,c": lambda row: fmt.number(row["g_e_c"], 2, sign=True),
        "Contract": lambda row: valid(row["valid"]),
        "Decided by": lambda row: row["cause"],
        "G_E,c > 0 above": threshold if gains["passes_above_usd"].notna().any() else None,
    }
    caption = "The contract's figures."
    if named:
        caption += " Its reference coefficients enter no formula."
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
