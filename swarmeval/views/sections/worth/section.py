"""Is it worth it?"""

import math

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import difference, floats
from swarmeval.stats.assessment.accept import assessment_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.frontier import better_buy
from swarmeval.stats.core.comparison.gains import unknowns_matter
from swarmeval.stats.core.options import Options, check_range
from swarmeval.stats.money.worth import MIN_UNITS, Worth, with_costs, worth
from swarmeval.views import sentences
from swarmeval.views.blocks import Fold, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.answer import needs_costs
from swarmeval.views.sections.worth.figure import plot_acceptability
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate

MOST_VALUE = 1e15
_TOO_FEW = f"With fewer than {MIN_UNITS} independent tasks, it is too early to give the chances."


def worth_section(result: Assessment | Worth, value: float | None = None) -> Section:
    """Best buys, cost per success and break-even values.

    Args:
        result: what `assess` or `worth` returned.
        value: what one solved task is worth. If given, the section names the best buy at it.

    Returns:
        A section, which shows itself in a notebook. Without dollars it counts tokens or time.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 36 + [0] * 4 + [1] * 16 + [0] * 24,
    ...     "cost_usd": [3.0] * 40 + [1.0] * 40,
    ... })
    >>> se.views.worth_section(se.assess(attempts)).blocks[0]
    swarm is the best buy if one solved task is worth over $4.00.
    """
    given, result = result, assessment_of(result)
    if value is not None:
        check_range("value", value, 0, MOST_VALUE)
    priced = with_costs(result)
    if priced is None:
        return Section(needs_costs(result, "To see what quality costs"))
    own_axis = priced is result
    found = given if own_axis and isinstance(given, Worth) else worth(priced)
    noun = sentences.AXIS_NOUNS[priced.options.cost]
    choice = len(sentences.weighed(priced)) > 1
    chances = choice and found.systems["frontier_chance"].notna().any()
    left_out = _left_out(found) if len(found.gains) else ""
    return Section(
        None if own_axis else needs_costs(result, f"This section counts {noun}. To weigh prices"),
        Text(f"{_answer(found)} {_doubts(found)}".strip()) if len(found.gains) else None,
        Text(best_buy_at(found, value)) if chances and value is not None and own_axis else None,
        Plot(plot_acceptability, found) if chances else None,
        success_table(found),
        Text(left_out, "note") if left_out else None,
        _break_even_fold(found) if len(found.gains) else None,
        summary={"worth": {"cost": priced.options.cost, "systems": json_rows(found.systems)}},
    )


def _break_even_fold(found: Worth) -> Fold:
    incomplete = sentences.incomplete_costs(found.assessment)
    table = break_even_table(found.gains, found.assessment.options)
    note = Text(incomplete, "note") if incomplete else None
    return Fold("Cost ratios and break-even values", Section(table, note))


def _answer(found: Worth) -> str:
    """Whether the candidate is the best buy, in one sentence."""
    result, buys = found.assessment, _best_buys(found)
    name = result.candidate
    if len(sentences.weighed(result)) < 2:
        return "There is no best buy to choose."
    if name in buys.index:
        start, end = floats(buys.loc[name])
        level = buys.index[buys["from_value"] == start].drop(name)
        shared = f", level with {fmt.joined(level)}" if len(level) else ""
        if (start, end) == (0, math.inf):
            return f"{name} is the best buy{shared}, whatever a solved task is worth."
        values = _values(start, end, result.options)
        return f"{name} is the best buy if one solved task is worth {values}{shared}."
    if result.systems["off_frontier"][name]:
        rivals = better_buy(result.systems, name)
        rival = rivals[0] if len(rivals) == 1 else f"a mix of {fmt.joined(rivals)}"
        noun = sentences.AXIS_NOUNS[result.options.cost]
        return f"{name} is never the best buy on these results: {rival} gave more for the {noun}."
    if name in found.best_buys.index:
        return f"{name} is at best level with a mix of two other systems."
    return f"Incomplete data leaves open whether {name} is the best buy."


def _best_buys(found: Worth) -> pd.DataFrame:
    """The systems that are the best buy over a range. One that is level with a mix has none."""
    buys = found.best_buys
    return buys.loc[difference(buys["to_value"], buys["from_value"]) > 0]


def _values(start: float, end: float, options: Options) -> str:
    """A range of what a solved task may be worth."""
    low, high = sentences.amount(start, options), sentences.amount(end, options)
    if end == math.inf:
        return f"over {low}" if start else "any value"
    return f"{low} to {high}" if start else f"under {high}"


def _doubts(found: Worth) -> str:
    """What could overturn the answer."""
    result, weighed = found.assessment, sentences.weighed(found.assessment)
    if len(weighed) < 2:
        return ""
    parts = []
    rivals = result.gains[result.gains.index.isin(weighed)]
    trades_off = rivals["break_even"].notna()
    unproven = rivals.index[trades_off & (rivals["verdict"] != "better")]
    if len(unproven) and result.candidate in found.best_buys.index:
        parts.append(
            f"But it is not shown to beat {fmt.joined(unproven, most=3)}, so paying more may buy "
            "nothing."
        )
    if unknowns_matter(rivals):
        parts.append("Errors or missing tasks could change this.")
    if found.systems["frontier_chance"].isna().all():
        parts.append(_TOO_FEW)
    return " ".join(parts)


def _left_out(found: Worth) -> str:
    """The systems that the choice of a best buy leaves out or adjusts."""
    result, weighed = found.assessment, sentences.weighed(found.assessment)
    systems, noun = result.systems, sentences.AXIS_NOUNS[result.options.cost]
    unpriced = systems.index[systems["cost_max"].isna()]
    unbounded = systems.index[np.isinf(systems["cost_max"])]
    ungraded = systems.index[np.isfinite(systems["cost_max"])].difference(weighed)
    adjusted = systems.index[systems["adjusted"]].intersection(weighed)
    parts = []
    if len(unpriced):
        parts.append(f"Left out, with {noun} data missing: {fmt.joined(unpriced)}.")
    if len(unbounded):
        parts.append(
            f"Not shown to be a best buy, with {noun} data missing: {fmt.joined(unbounded)}."
        )
    if len(ungraded):
        parts.append(f"Left out, with no grades to compare: {fmt.joined(ungraded)}.")
    if len(adjusted) and len(weighed) > 1:
        parts.append(f"Adjusted to the tasks of {result.candidate}: {fmt.joined(adjusted)}.")
    return " ".join(parts)


def best_buy_at(found: Worth, value: float) -> str:
    """Which system is the likeliest best buy at one value of a solved task."""
    result = found.assessment
    chances = found.acceptability(check_range("value", value, 0, MOST_VALUE)).iloc[0]
    if len(sentences.weighed(result)) < 2:
        return "A best buy needs two systems that have grades and a full cost."
    if chances.empty:
        return _TOO_FEW
    if not chances.any():
        return "Incomplete costs leave the best buy open at this value of a solved task."
    highest = found.acceptability(value, favourable=True).iloc[0]

    def chance(name: str) -> str:
        return sentences.chance(chances[name], highest[name])

    best = str(chances.idxmax())
    text = (
        f"If a solved task is worth {sentences.amount(value, result.options)}, "
        f"the likeliest best buy is {best}, with a chance of {chance(best)}."
    )
    if best != result.candidate and result.candidate in chances:
        text += f" For {result.candidate} it is {chance(result.candidate)}."
    left_out = result.systems.index.difference(chances.index)
    if len(left_out):
        text += f" That leaves out {fmt.joined(left_out)}, for lack of grades or costs."
    return text


def success_table(found: Worth) -> Table:
    """When each system is the best buy, and what it costs for each solved task."""
    options = found.assessment.options
    noun = sentences.capital(sentences.AXIS_NOUNS[options.cost])
    rivals = found.systems["frontier_chance"].count() > 1
    tasks_differ = found.systems["n_tasks"].nunique() > 1
    buys = _best_buys(found)
    has_buys = len(buys) > 0 and len(sentences.weighed(found.assessment)) > 1

    def best_buy(row: Row) -> str:
        if row["system"] not in buys.index:
            return NONE
        start, end = floats(buys.loc[row["system"]])
        return _values(start, end, options)

    def frontier(row: Row) -> str:
        if pd.isna(row["frontier_chance"]):
            return NONE
        return sentences.chance(row["frontier_chance"], row["frontier_chance_max"])

    def per_success(row: Row) -> str:
        value = sentences.amount(row["cost_per_success"], options, row["cost_basis"])
        return "no success" if row["quality"] == 0 else value

    cells: Cells = {
        "System": lambda row: row["system"],
        "Best buy if a solved task is worth": best_buy if has_buys else None,
        "Tasks": (lambda row: fmt.count(row["n_tasks"])) if tasks_differ else None,
        f"{noun} per task": lambda row: sentences.cost_per_task(row, options),
        f"{noun} per success": per_success,
        f"{sentences.level(options)} interval": lambda row: _amounts(
            row, "cost_per_success", options
        ),
        "Chance on frontier": frontier if rivals else None,
    }
    caption = ["Failed attempts are paid for too."]
    if rivals:
        caption.append("The frontier is the systems that are the best buy at some value.")
    if (found.systems["cost_min"] < found.systems["cost_max"]).any():
        caption.append(
            f"{noun} per success divides by the quality on all graded tasks. A best buy holds "
            "however the incomplete costs turn out, so some values may have none."
        )
    return tabulate(
        found.systems.sort_values("cost_per_success", kind="stable"),
        cells,
        caption=" ".join(caption),
        highlight=found.assessment.candidate,
    )


def break_even_table(gains: pd.DataFrame, options: Options) -> Table:
    """The cost ratio against each baseline, and what an extra solved task costs."""
    pays = gains["break_even"].notna().any()

    def ratios(row: Row) -> str:
        if row["cost_ratio_max"] == 0 or row["cost_ratio_min"] == math.inf:
            return NONE  # One side is free.
        if row["cost_basis"] in PRICED and pd.isna(row["cost_ratio"]):
            return NONE  # Both are.
        low, high = fmt.times(row["cost_ratio_low"]), fmt.times(row["cost_ratio_high"])
        has_low, has_high = row["cost_ratio_low"] > 0, row["cost_ratio_high"] < math.inf
        if has_low and has_high:
            return fmt.span(low, high)
        if has_low:
            return f"{low} or more"
        return f"{high} or less" if has_high else fmt.UNKNOWN

    def tasks(row: Row) -> str:
        return fmt.count(row["n_cost_tasks"], "task") if row["n_cost_tasks"] else NONE

    def value(row: Row) -> str:
        if row["cost_basis"] in PRICED and pd.isna(row["break_even"]):
            return NONE
        return sentences.amount(row["break_even"], options, row["cost_basis"])

    def ends(row: Row) -> str:
        if row["break_even_low"] == 0 and row["break_even_high"] == math.inf:
            return "any value"
        return NONE if pd.isna(row["break_even"]) else _amounts(row, "break_even", options)

    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        sentences.ratio_header(options): sentences.cost_ratio,
        f"{sentences.level(options)} interval": ratios,
        "Measured on": tasks if gains["n_incomplete_costs"].any() else None,
        "Break-even value": value if pays else None,
        "Its interval": ends if pays else None,
    }
    meaning = (
        " The break-even value is the extra cost of each extra solved task. It has no upper limit "
        "when the gain may be zero."
    )
    caption = "The ratio is the candidate's over the baseline's." + (meaning if pays else "")
    if gains["n_incomplete_costs"].any():
        if pays:
            caption += " It divides the extra cost on the measured tasks by the gain on all."
        caption += " The intervals are wider because each incomplete cost could be very high."
    return tabulate(gains.sort_values("gain", kind="stable"), cells, caption=caption)


def _amounts(row: Row, name: str, options: Options) -> str:
    return sentences.amount_span(row[f"{name}_low"], row[f"{name}_high"], options)
