"""The two tables of an assessment, and its summary as JSON."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table
from swarmeval.views.left_out import left_out_summary

NONE = "—"

Row = dict[str, Any]
Cells = dict[str, Callable[[Row], object] | None]


def tabulate(frame: pd.DataFrame, cells: Cells, **options: Any) -> Table:
    """A table with a column for each header whose function is not None. Rows include the index."""
    rows: list[Any] = frame.reset_index().to_dict("records")
    columns = {header: map(cell, rows) for header, cell in cells.items() if cell}
    return Table(columns, data=frame, **options)


def gains_table(result: Assessment) -> Table:
    """The candidate's gain over each baseline, the best baseline first."""
    gains = result.gains
    caption = f"The gain of {result.candidate} in points, on the tasks graded for both."
    if len(gains) > 1:
        caption += (
            f" All the intervals hold at once, with {sentences.level(result.options)} confidence."
        )
    if gains["cost_ratio"].notna().any():
        caption += f" {sentences.cost_meanings(gains['cost_verdict'])}"
    return gains_rows(gains, result.options, caption)


def gains_rows(gains: pd.DataFrame, options: Options, caption: str = "") -> Table:
    """The same table, for any frame with the columns of `Assessment.gains`."""
    priced, paired = gains["cost_ratio"].notna().any(), gains["wins"].notna().any()
    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        "Verdict": None,  # It comes second, where a phone shows it.
        **gain_cells(options),
        "Tasks": lambda row: fmt.count(row["n_tasks"]),
        "Won–lost–tied": _record if paired else None,
        sentences.ratio_header(options): sentences.cost_ratio if priced else None,
        "With cost": (lambda row: row["cost_verdict"]) if priced else None,
    }
    return tabulate(gains.sort_values("gain", kind="stable"), cells, caption=caption)


def gain_cells(options: Options) -> Cells:
    """A gain, its interval and its verdict."""
    return {
        "Gain": lambda row: sentences.points(row["gain"], sign=True),
        f"{sentences.level(options)} interval": sentences.interval,
        "Verdict": lambda row: row["verdict"],
    }


def _record(row: Row) -> str:
    return "–".join(fmt.count(row[name]) for name in ("wins", "losses", "ties"))


def systems_table(result: Assessment) -> Table:
    """Each system's own quality and cost, the best first."""
    systems, options = result.systems, result.options
    errors, priced = systems["n_errors"].any(), systems["cost_per_task"].notna().any()

    def extremes(row: Row) -> str:
        ends = sentences.points(row["quality_min"]), sentences.points(row["quality_max"])
        return fmt.span(*ends) if row["n_errors"] else NONE

    def cost(row: Row) -> str:
        return sentences.amount(row["cost_per_task"], options, row["cost_basis"])

    cells: Cells = {
        "System": lambda row: row["system"],
        "If errors fail or pass": extremes if errors else None,
        "Quality": lambda row: sentences.points(row["quality"]),
        f"{sentences.level(options)} interval": lambda row: sentences.interval(row, sign=False),
        "Tasks": lambda row: fmt.count(row["n_tasks"]),
        "Attempts": (lambda row: fmt.count(row["n_attempts"])) if result.paired else None,
        "Errors": (lambda row: fmt.count(row["n_errors"])) if errors else None,
        f"{sentences.capital(sentences.AXIS_NOUNS[options.cost])} per task": cost
        if priced
        else None,
    }
    overlap = result.paired and len(systems) > 1
    paired = " These intervals can overlap when a paired gain is clear." if overlap else ""
    return tabulate(
        systems.sort_values("quality", ascending=False, kind="stable"),
        cells,
        caption=f"Quality in points, from 0 to 100, on what was graded.{paired}",
        highlight=result.candidate,
    )


def json_rows(frame: pd.DataFrame) -> list[Row]:
    """Rows as strict JSON, at full precision. An unknown or unbounded value is null."""

    def strict(value: Any) -> Any:
        return None if pd.isna(value) or value in (math.inf, -math.inf) else value

    rows = frame.reset_index(drop=not any(frame.index.names)).to_dict("records")
    return [{str(name): strict(value) for name, value in row.items()} for row in rows]


def summary(result: Assessment) -> Row:
    """An assessment as JSON, for `summary.json` and `swarmeval check --json`."""
    return {
        "kind": "comparison" if result.paired else "records",
        "candidate": result.candidate,
        "verdict": result.verdict,
        "headline": sentences.headline(result),
        "options": result.options.model_dump(),
        "systems": json_rows(result.systems),
        "gains": json_rows(result.gains),
        "notes": result.notes,
        "simulated": is_simulated(result.data),
        "left_out": left_out_summary(result.data),
    }


def is_simulated(table: pd.DataFrame) -> bool:
    """Whether any row of a table was made up."""
    return "simulated" in table and bool(table["simulated"].eq(True).any())


def open_questions(gains: pd.DataFrame, most: int = 5) -> Bullets | None:
    """The reason of each comparison that errors or missing tasks leave open."""
    gaps = (gains["n_errors"] + gains["n_missing"] > 0) | (gains["n_tasks"] == 0)
    rows = gains[gaps & (gains["verdict"] == "inconclusive")].sort_values("gain")[:most]
    reasons = [f"Against {name}: {reason}" for name, reason in rows["reason"].items()]
    return Bullets(reasons) if reasons else None
