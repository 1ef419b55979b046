"""The gain on each model as a table and as JSON. `check` uses them, so nothing here draws."""

import pandas as pd

from swarmeval.stats.where.across import Across
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table
from swarmeval.views.tables import Cells, cost_ratio_cell, gain_cells, json_rows, tabulate

MOST_ROWS = 60


def across_summary(found: Across) -> dict[str, object]:
    """The tables of `Across` as strict JSON."""
    gains = found.gains.rename_axis(["value", "baseline"]).drop(columns="reason")
    return {
        "within": found.within,
        "differs": found.differs,
        "gains": json_rows(gains),
        "differences": json_rows(found.differences),
    }


def across_table(found: Across) -> Table:
    """A row for each baseline and value that can be compared."""
    rows, options = compared_rows(found), found.assessment.options
    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        sentences.capital(found.within): lambda row: row["value"],
        "Tasks": lambda row: fmt.count(row["n_tasks"]),
        "Missing": (lambda row: fmt.count(row["n_missing"])) if rows["n_missing"].any() else None,
        **gain_cells(options),
    }
    if rows["cost_ratio"].notna().any():
        cells[sentences.ratio_header(options)] = cost_ratio_cell
    caption = "The intervals hold together over all these rows."
    if (rows.groupby("baseline")["n_tasks"].nunique() > 1).any():
        caption += (
            " The rows do not all have the same tasks, so a gap between two gains may come from "
            f"the tasks and not from the {found.within}."
        )
    if ((rows["verdict"] == "inconclusive") & (rows["low"] * rows["high"] > 0)).any():
        caption += " A clear interval is inconclusive if missing results could overturn it."
    if len(rows) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {len(rows):,} rows are shown."
    return tabulate(rows[:MOST_ROWS], cells, caption=caption)


def compared_rows(found: Across) -> pd.DataFrame:
    """The rows that have a gain, with the best baseline first."""
    rows = found.gains.rename_axis(["value", "baseline"]).reset_index().drop(columns="reason")
    pooled = found.assessment.gains["gain"].rank(method="first")
    rows = rows[rows["n_tasks"] > 0]
    return rows.sort_values("baseline", key=lambda names: names.map(pooled), kind="stable")
