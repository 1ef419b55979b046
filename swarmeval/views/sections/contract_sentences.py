"""The contract's verdict in words, and why it can differ from the evidence."""

from typing import Any

import pandas as pd

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.contract import ContractGains
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate

MOST_ROWS = 200

_ALSO = "It also fails {}."


def valid(value: Any) -> str:
    """`swarm_valid` as a word."""
    return fmt.UNKNOWN if pd.isna(value) else "pass" if value else "fail"


def contract_sentence(contract: ContractGains) -> str:
    """Whether the candidate passes the contract, and whether quality or the cost term decides."""
    candidate, gains = contract.candidate, contract.gains

    def against(rows: pd.DataFrame) -> str:
        names = fmt.joined(rows.index.get_level_values("baseline").unique())
        every = _task_sets(gains)
        return f"{names} (on {_task_sets(rows):,} of {every:,} task sets)" if every > 1 else names

    def of(cause: str) -> pd.DataFrame:
        return rows[rows["cause"] == cause]

    failed = gains["valid"].eq(False).fillna(False)
    rows = gains[failed] if failed.any() else gains
    uneven = gains[(gains["g_e"] - gains["shared_g_e"]).abs() > 1e-9]
    if failed.any():
        causes = {
            "quality": "on quality: it is not ahead of {}",
            "different inputs": "on scores built from different inputs: on those that both sides "
            "have, it is ahead of {}",
            "cost term": "because of the cost term, not its quality: it scores higher than {}, "
            "but G_E,c is not positive",
        }
        first, *more = (why.format(against(of(c))) for c, why in causes.items() if len(of(c)))
        text = " ".join([f"{candidate} fails the contract {first}.", *map(_ALSO.format, more)])
    elif len(of("unknown cost")):
        text = (
            f"Whether {candidate} passes the contract is unknown: it scores higher, but G_E,c "
            f"against {against(of('unknown cost'))} needs a budget and a cost above 0."
        )
    elif contract.swarm_valid is None:
        gap = "one system has no grade on a task set"
        if contract.uncompared:
            gap = f"there is no comparison with {fmt.joined(contract.uncompared)}"
        elif contract.uncompared_sets:
            gap = f"only one side has a record of {fmt.joined(contract.uncompared_sets)}"
        text = (
            f"Whether {candidate} passes the contract is unknown: it passes where it can be "
            f"compared, but {gap}."
        )
    elif len(of("different inputs")):
        text = (
            f"{candidate} passes the contract only on scores built from different inputs: on those "
            f"that both sides have, it is not ahead of {against(of('different inputs'))}."
        )
    elif len(of("spending")):
        text = (
            f"{candidate} passes the contract because the cost term rewards spending: at the "
            f"same CostEfficiency as {against(of('spending'))}, it would fail."
        )
    else:
        text = f"{candidate} passes the contract on quality."
    if len(uneven) and of("different inputs").empty:
        text += f" G_E against {against(uneven)} subtracts scores built from different inputs."
    return text


def _task_sets(gains: pd.DataFrame) -> int:
    return len(gains.droplevel("baseline").index.unique())


def disagreement(result: Assessment, contract: ContractGains) -> str:
    """A sentence with the cause, if the contract and the evidence disagree."""
    if contract.swarm_valid is None or contract.swarm_valid == (result.verdict == "better"):
        return ""
    cause = contract_sentence(contract)
    if contract.swarm_valid and (result.gains["gain"] > 0).all():
        cause += " The contract counts any positive gain, however uncertain."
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
        "G_E": lambda row: sentences.points(row["g_e"], sign=True),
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
