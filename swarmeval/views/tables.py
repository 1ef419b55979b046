"""The two tables of an assessment, and the pieces that other tables share."""

import math
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import Any

import pandas as pd

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table

NONE = "—"
#: Past this many systems, a figure has no room for every name, and shows ranks in their place.
MANY_SYSTEMS = 15

Row = dict[str, Any]
Cells = dict[str, Callable[[Row], object] | None]


def tabulate(frame: pd.DataFrame, cells: Cells, **options: Any) -> Table:
    """A table with a column for each header whose function is not None. Rows include the index."""
    rows: list[Any] = frame.reset_index().to_dict("records")
    columns = {header: map(cell, rows) for header, cell in cells.items() if cell}
    return Table(columns, data=frame, **options)


def gains_table(result: Assessment) -> Table:
    """The candidate's gain and cost ratio against each baseline, the best baseline first.

    Args:
        result: The result of `assess`.

    Returns:
        A table, which has `to_markdown`, `to_latex`, `to_csv` and `save`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.gains_table(result).columns["Baseline"]
        ['strong', 'sub', 'single', 'chain']
    """
    Assessment.expect(result)
    gains = result.gains
    caption = [f"The gain of {result.candidate} in points, on the tasks graded for both."]
    if len(gains) > 1:
        level = sentences.level(result.options)
        caption.append(f"All the intervals hold at once, with {level} confidence.")
    if _has_unknowns(gains):
        caption.append(
            "Worst to best is the gain however errors and missing tasks turn out. The verdict "
            "allows for that, and the interval and p do not."
        )
    if result.options.within:
        caption.append(f"A task counts once for each {result.options.within}.")
    if _has_cost_gaps(gains):
        noun = sentences.AXIS_NOUNS[result.options.cost]
        caption.append(f"A ratio uses the tasks with complete {noun} data on both sides.")
    if gains["cost_ratio"].notna().any():
        caption.append(sentences.cost_meanings(gains["cost_verdict"]))
    return gains_rows(gains, result.options, " ".join(caption))


def gains_rows(gains: pd.DataFrame, options: Options, caption: str = "") -> Table:
    """The same table, for any frame with the columns of `Assessment.gains`."""
    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        "Verdict": None,  # It comes second, where a phone shows it.
        **gain_cells(options),
    }
    cells["Adjusted p" if len(gains) > 1 else "p"] = lambda row: sentences.p_value(row["p_value"])
    if _has_unknowns(gains):
        cells["Worst to best"] = _worst_to_best
    cells["Tasks"] = lambda row: fmt.count(row["n_tasks"])
    if gains["wins"].notna().any():
        cells["Won–lost–tied"] = _won_lost_tied
    if gains["cost_ratio"].notna().any():
        cells[sentences.ratio_header(options)] = cost_ratio_cell
        cells["With cost"] = lambda row: row["cost_verdict"]
    return tabulate(gains.sort_values("gain", kind="stable"), cells, caption=caption)


def gain_cells(options: Options) -> Cells:
    """A gain, its interval and its verdict."""
    return {
        "Gain": lambda row: sentences.points(row["gain"], sign=True),
        f"{sentences.level(options)} interval": sentences.interval,
        "Verdict": lambda row: row["verdict"],
    }


def _has_unknowns(gains: pd.DataFrame) -> bool:
    return bool((gains["n_errors"] + gains["n_missing"] > 0).any())


def _has_cost_gaps(gains: pd.DataFrame) -> bool:
    return bool(((gains["n_incomplete_costs"] > 0) & (gains["n_cost_tasks"] > 0)).any())


def _worst_to_best(row: Row) -> str:
    if not row["n_errors"] + row["n_missing"]:
        return NONE
    return sentences.interval({"low": row["worst_gain"], "high": row["best_gain"]})


def _won_lost_tied(row: Row) -> str:
    return "–".join(fmt.count(row[name]) for name in ("wins", "losses", "ties"))


def cost_ratio_cell(row: Row) -> str:
    """The ratio, with the tasks that it rests on if some costs are incomplete."""
    ratio = sentences.cost_ratio(row)
    if row["n_incomplete_costs"] and row["n_cost_tasks"]:
        return f"{ratio} on {fmt.count(row['n_cost_tasks'], 'task')}"
    return ratio


def systems_table(result: Assessment) -> Table:
    """Each system's own quality and cost, the best first.

    Args:
        result: The result of `assess`.

    Returns:
        A table, which has `to_markdown`, `to_latex`, `to_csv` and `save`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.systems_table(result).columns["System"][:2]
        ['swarm', 'strong']
    """
    Assessment.expect(result)
    systems, options = result.systems, result.options
    has_errors = systems["n_errors"].any()
    has_costs = systems["cost_per_task"].notna().any()
    noun = sentences.AXIS_NOUNS[options.cost]

    cells: Cells = {"System": lambda row: row["system"]}
    if len(systems) > MANY_SYSTEMS:
        ranks = rank_labels(-systems["quality"])
        cells["Rank"] = lambda row: ranks[row["system"]]
    if has_errors:
        cells["If errors fail or pass"] = _quality_range
    cells["Quality"] = lambda row: sentences.points(row["quality"])
    cells[f"{sentences.level(options)} interval"] = partial(sentences.interval, sign=False)
    cells["Tasks"] = lambda row: fmt.count(row["n_tasks"])
    if result.paired:
        cells["Attempts"] = lambda row: fmt.count(row["n_attempts"])
    if has_errors:
        cells["Errors"] = lambda row: fmt.count(row["n_errors"])
    if has_costs:
        header = f"{sentences.capital(noun)} per task"
        cells[header] = partial(sentences.cost_per_task, options=options)
    if systems["adjusted"].any():
        cells["Adjusted quality"] = _adjusted_quality
        if has_costs:
            cells[f"Adjusted {noun}"] = partial(_adjusted_cost, options=options)
    return tabulate(
        systems.sort_values("quality", ascending=False, kind="stable"),
        cells,
        caption=_systems_caption(result),
        highlight=result.candidate,
    )


def rank_labels(order: pd.Series) -> pd.Series:
    """The rank of each value as text, the lowest first. Those that tie are 13a, 13b and so on."""
    ranks = order.round(9).rank(method="min")
    within_tie = ranks.groupby(ranks).cumcount()
    letters = within_tie.map(dict(enumerate(ascii_lowercase))).fillna("")
    return ranks.map(fmt.count) + letters.where(ranks.duplicated(keep=False), "")


def _systems_caption(result: Assessment) -> str:
    caption = ["Quality in points, from 0 to 100, on what was graded."]
    if result.paired and len(result.systems) > 1:
        caption.append("These intervals can overlap when a paired gain is clear.")
    if any(each.set_aside for each in result.reruns):
        caption.append("Reruns are not scored or counted as attempts, but their cost counts.")
    if result.systems["adjusted"].any():
        caption.append(
            "Adjusted values were not measured: they place a system by how it compares with "
            f"{result.candidate} where both have results. The frontier uses them."
        )
    return " ".join(caption)


def _quality_range(row: Row) -> str:
    if not row["n_errors"]:
        return NONE
    return fmt.span(sentences.points(row["quality_min"]), sentences.points(row["quality_max"]))


def _adjusted_quality(row: Row) -> str:
    return sentences.points(row["frontier_quality"]) if row["adjusted"] else NONE


def _adjusted_cost(row: Row, options: Options) -> str:
    if not row["adjusted"]:
        return NONE
    return sentences.amount(row["frontier_cost"], options, row["cost_basis"])


def json_rows(frame: pd.DataFrame) -> list[Row]:
    """Rows as strict JSON, at full precision. An unknown or unbounded value is null."""

    def strict(value: Any) -> Any:
        return None if pd.isna(value) or value in (math.inf, -math.inf) else value

    def strict_row(row: Any) -> Row:
        return {str(name): strict(value) for name, value in row.items()}

    rows = frame.reset_index(drop=not any(frame.index.names)).to_dict("records")
    return [strict_row(row) for row in rows]


def open_questions(gains: pd.DataFrame, most: int = 5) -> Bullets | None:
    """The reason of each comparison that errors or missing tasks leave open."""
    gaps = (gains["n_errors"] + gains["n_missing"] > 0) | (gains["n_tasks"] == 0)
    rows = gains[gaps & (gains["verdict"] == "inconclusive")].sort_values("gain")[:most]
    reasons = [f"Against {name}: {reason}" for name, reason in rows["reason"].items()]
    return Bullets(reasons) if reasons else None
