"""The dashboard's tables. Each keeps its values at full precision in `data`."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from swarmeval.contracts.metrics import SEVERITIES
from swarmeval.formulas.arrays import ratio
from swarmeval.stats.runs.change import RunComparison
from swarmeval.stats.runs.selection import in_folder
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table
from swarmeval.views.runs import sentences

Cell = Callable[[Any], str]

MARKS = "≈ marks an estimate, and ≥ a lower bound."
_AUDITED = {
    "q": "Quality",
    "weight_coverage": "Coverage",
    "cost_index": "Cost index",
    "safety_multiplier": "Safety",
    "catq": "CATQ",
    "tus": "TUS",
}


def _table(data: pd.DataFrame, cells: Mapping[str, Cell], caption: str = "") -> Table:
    rows = list(data.reset_index(drop=not any(data.index.names)).itertuples())
    columns = {header: list(map(cell, rows)) for header, cell in cells.items()}
    return Table(columns, data=data, caption=caption)


def _kind(row: Any) -> str:
    return sentences.name(row.task_kind)


def _group(row: Any) -> str:
    """The kind in a row of `summarize_runs`, with its folder if the summary is by folder."""
    return str(in_folder(row.task_kind, row.folder)) if hasattr(row, "folder") else _kind(row)


def kinds_table(summary: pd.DataFrame) -> Table:
    """Runs, money, time and quality, from `summarize_runs`."""

    def quality(row: Any) -> str:
        shown = sentences.q_with_coverage(row.q_complete, row.coverage_complete)
        return f"{shown}, {fmt.count(row.n_complete, 'run')}" if row.n_complete else shown

    def first_result(row: Any) -> str:
        shown = sentences.duration(row.median_time_to_first_result_s)
        return sentences.of_runs(shown, row.n_time_to_first_result_s, row.n_runs)

    cells: dict[str, Cell] = {
        "Task kind": _group,
        "Runs": lambda row: fmt.count(row.n_runs),
        "Finished": lambda row: sentences.of_runs(
            fmt.percent(ratio(row.n_done, row.n_done + row.n_not_done).item()),
            row.n_done + row.n_not_done,
            row.n_runs,
        ),
        "Total cost": lambda row: fmt.money(row.usd, row.cost_basis),
        "Per run": lambda row: sentences.of_runs(
            fmt.money(row.usd_per_run, row.basis_per_run), row.n_runs - row.n_unknown, row.n_runs
        ),
        "First result, median": first_result,
        "Complete quality, mean": quality,
    }
    return _table(summary, cells, f"{MARKS} Unknown values are left out.")


def quality_table(summary: pd.DataFrame) -> Table:
    """Complete, partial and abstained q, side by side and never pooled."""
    cells: dict[str, Cell] = {
        "Task kind": _group,
        "Complete: runs": lambda row: fmt.count(row.n_complete),
        "Complete: mean": lambda row: sentences.q_with_coverage(
            row.q_complete, row.coverage_complete
        ),
        "Partial: runs": lambda row: fmt.count(row.n_partial),
        "Partial: mean": lambda row: sentences.q_with_coverage(row.q_partial, row.coverage_partial),
        "Abstained": lambda row: fmt.count(row.n_abstained),
        "Not scored": lambda row: fmt.count(row.n_unscored),
        "CATQ": lambda row: sentences.of_runs(fmt.number(row.catq, 2), row.n_catq, row.n_complete),
        "TUS": lambda row: sentences.of_runs(fmt.number(row.tus, 2), row.n_tus, row.n_complete),
    }
    caption = (
        "Quality runs from 0 to 1, and each kind weighs its own components, so kinds cannot be "
        "ranked. Coverage is the share of that weight that was scored. CATQ and TUS discount "
        "quality for cost and incidents; they are means over the complete runs."
    )
    return _table(summary, cells, caption)


def changes_table(comparison: RunComparison, changes: pd.DataFrame | None = None) -> Table:
    """Before and after, for all of a comparison's `changes` or some of them."""

    def side(name: str) -> Cell:
        return lambda row: sentences.level(
            row.measure, getattr(row, name), getattr(row, f"basis_{name}")
        )

    cells: dict[str, Cell] = {
        "Task kind": _kind,
        "Measure": lambda row: sentences.MEASURES[row.measure],
        f"Runs {comparison.before}": side("before"),
        f"Runs {comparison.after}": side("after"),
        "Change": lambda row: sentences.change_with_unit(row.measure, row.change),
        f"{100 * comparison.confidence:g}% interval": lambda row: fmt.span(
            sentences.change(row.measure, row.low), sentences.change(row.measure, row.high)
        ),
        "Verdict": lambda row: str(row.verdict),
        "Runs counted": lambda row: f"{row.n_before:,} and {row.n_after:,}",
    }
    caption = "Means. Cost counts exact and estimated costs, and leaves out runs that lack a price."
    return _table(comparison.changes if changes is None else changes, cells, caption)


def roles_table(roles: pd.DataFrame) -> Table:
    """From `cost_by_role`."""
    cells: dict[str, Cell] = {
        "Task kind": _kind,
        "Role": lambda row: sentences.name(row.role),
        "Cost": lambda row: fmt.money(row.usd, row.cost_basis),
        "Share": lambda row: fmt.percent(row.share),
        "Runs": lambda row: fmt.count(row.n_runs),
        "Calls": lambda row: fmt.count(row.calls),
        "Input tokens": lambda row: fmt.count(row.input_tokens),
        "Output tokens": lambda row: fmt.count(row.output_tokens),
    }
    return _table(roles, cells, MARKS)


def steps_table(steps: pd.DataFrame) -> Table:
    """From `time_by_step`."""
    cells: dict[str, Cell] = {
        "Task kind": _kind,
        "Step": lambda row: sentences.name(row.step),
        "Median": lambda row: sentences.duration(row.median),
        "Middle 80% of runs": lambda row: fmt.span(*map(sentences.duration, (row.p10, row.p90))),
        "Share of time": lambda row: fmt.percent(row.share),
        "Runs": lambda row: fmt.count(row.n_runs),
    }
    return _table(steps, cells)


def incidents_table(summary: pd.DataFrame) -> Table:
    """Incidents by severity, from `summarize_runs`."""

    def total(severity: str) -> Cell:
        return lambda row: fmt.count(getattr(row, severity))

    cells: dict[str, Cell] = {
        "Task kind": _group,
        "Runs with a count": lambda row: fmt.count(row.n_incidents_known),
        "With an incident": lambda row: fmt.count(row.n_with_incident),
    }
    return _table(summary, cells | {name.capitalize(): total(name) for name in SEVERITIES})


def unfinished_table(unfinished: pd.DataFrame) -> Table:
    """The runs that did not finish, by kind and status, from `RunReview.unfinished`."""
    cells: dict[str, Cell] = {
        "Task kind": _kind,
        "Status": lambda row: sentences.name(row.status),
        "Runs": lambda row: fmt.count(row.n_runs),
        "Cost": lambda row: fmt.money(row.usd, row.cost_basis),
    }
    return _table(unfinished, cells)


def runs_table(runs: pd.DataFrame) -> Table:
    """One row per run, sorted by its name."""

    def incidents(row: Any) -> str:
        counts = {name: getattr(row, name) for name in SEVERITIES}
        seen = [f"{fmt.count(count)} {name}" for name, count in counts.items() if count > 0]
        return ", ".join(seen) or (fmt.UNKNOWN if pd.isna(row.incidents) else "none")

    several = len(runs["folder"].astype("category").cat.categories) > 1
    cells: dict[str, Cell] = {
        "Run": lambda row: str(row.run),
        "Task kind": _kind,
        **({"Folder": lambda row: str(row.folder)} if several else {}),
        "Status": lambda row: sentences.name(row.status),
        "Quality": lambda row: sentences.q_with_coverage(
            row.q, row.weight_coverage, row.q_basis == "abstained"
        ),
        "Cost": lambda row: fmt.money(row.usd, row.cost_basis),
        "First result": lambda row: sentences.duration(row.time_to_first_result_s),
        "Incidents": incidents,
    }
    flat = runs.drop(columns=["components", "by_role", "steps"])
    return _table(flat.sort_values("run", kind="stable"), cells)


def sources_table(sources: pd.DataFrame) -> Table:
    """How each kind's dollars were measured."""
    cells: dict[str, Cell] = {
        "Task kind": _kind,
        "Source": lambda row: "not stated" if pd.isna(row.source) else sentences.name(row.source),
        "Pricing": lambda row: sentences.BASES[row.cost_basis],
        "Runs": lambda row: fmt.count(row.n_runs),
        "Cost": lambda row: fmt.money(row.usd, row.cost_basis),
    }
    caption = (
        "An exact cost prices each request at its own model's rate, and an estimate does not. "
        "A lower bound lacks some prices."
    )
    return _table(sources, cells, caption)


def audit_table(audit: pd.DataFrame) -> Table:
    """From `audit_runs`. A q there lacks its coverage, so only the size of its error shows."""

    def fault(row: Any) -> str:
        if pd.isna(row.stored) or pd.isna(row.recomputed):
            return "missing" if pd.isna(row.stored) else "given, though it should be unknown"
        gap = row.stored - row.recomputed
        return f"{fmt.number(abs(gap), 3)} too {'high' if gap > 0 else 'low'}"

    cells: dict[str, Cell] = {
        "Run": lambda row: str(row.run),
        "Task kind": _kind,
        "Value": lambda row: _AUDITED[row.field],
        "As stored, it is": fault,
    }
    return _table(audit, cells)
