"""Is it worth it?"""

import math

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import difference
from swarmeval.stats.assessment.accept import assessment_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.gains import unknowns_matter
from swarmeval.stats.core.options import Options, check_range
from swarmeval.stats.money.worth import MIN_UNITS, Worth, with_costs, worth
from swarmeval.views import sentences
from swarmeval.views.blocks import Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.acceptability import plot_acceptability
from swarmeval.views.sections.answer import needs_costs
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
    >>> "swarm from $4.00" in se.views.worth_section(se.assess(attempts)).to_text()
    True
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
    return Section(
        None if own_axis else needs_costs(result, f"This section counts {noun}. To weigh prices"),
        Text(f"{_best_buys(found)} {_reservations(found)}".strip()) if len(found.gains) else None,
        Text(best_buy_at(found, value)) if chances and value is not None and own_axis else None,
        Plot(plot_acceptability, found) if chances else None,
        success_table(found),
        break_even_table(found.gains, priced.options) if len(found.gains) else None,
        summary={"worth": {"cost": priced.options.cost, "systems": json_rows(found.systems)}},
    )


def _best_buys(found: Worth) -> str:
    result, buys = found.assessment, found.best_buys
    if len(sentences.weighed(result)) < 2:
        return "There is no best buy to choose."
    # Systems that are level share a range, and one that is level with a mix has none.
    buys = buys[difference(buys["to_value"], buys["from_value"]) > 0]
    if buys.empty:
        return "Incomplete costs leave the best buy open, whatever a solved task is worth."
    ranges = [
        (" or ".join(rows.index), rows["from_value"].min(), rows["to_value"].max())
        for _, rows in buys.groupby("from_value")
    ]
    names, starts, ends = zip(*ranges, strict=True)
    if (starts[0], ends[0]) == (0, math.inf):
        return f"On these results the best buy is {names[0]}, whatever a solved task is worth."
    lead = "The best buy depends on what one solved task is worth. On these results it is"
    if difference(starts, [0, *ends[:-1]]).any() or ends[-1] < math.inf:
        spans = [_range_of(*each, result.options) for each in ranges]
        return (
            f"{lead} {fmt.joined(spans, most=8)}. These limits take the incomplete costs against "
            "each system, so they differ from the break-even values, which are as measured. At "
            "other values the best buy is open."
        )
    steps = [_range_of(name, start, math.inf, result.options) for name, start, _ in ranges[1:]]
    return f"{lead} {names[0]} at the lowest values, then {fmt.joined(steps, most=8)}."


def _range_of(name: str, start: float, end: float, options: Options) -> str:
    """A system with the values at which it is the best buy."""
    low, high = sentences.amount(start, options), sentences.amount(end, options)
    if end == math.inf:
        return f"{name} from {low}"
    return f"{name} from {low} to {high}" if start else f"{name} up to {high}"


def _reservations(found: Worth) -> str:
    """What the choice of a best buy leaves out."""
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
    if len(weighed) < 2:
        return " ".join(parts)
    if len(adjusted):
        parts.append(f"Adjusted to the tasks of {result.candidate}: {fmt.joined(adjusted)}.")
    rivals = result.gains[result.gains.index.isin(weighed)]
    trades_off = rivals["break_even"].notna()
    unproven = rivals.index[trades_off & (rivals["verdict"] != "better")]
    if len(unproven) and result.candidate in found.best_buys.index:
        parts.append(
            f"But {result.candidate} is not shown to beat {fmt.joined(unproven, most=3)}, so "
            "paying more for it may buy nothing."
        )
    if unknowns_matter(rivals):
        parts.append("This rests on what was graded, and errors or missing tasks could change it.")
    if found.systems["frontier_chance"].isna().all():
        parts.append(_TOO_FEW)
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
    """Each system's cost per solved task, and its chance of being on the frontier."""
    options = found.assessment.options
    noun = sentences.capital(sentences.AXIS_NOUNS[options.cost])
    rivals = found.systems["frontier_chance"].count() > 1
    tasks_differ = found.systems["n_tasks"].nunique() > 1
    meaning = " A system is on the frontier if no other, and no mix of two, gives as much for less."

    def frontier(row: Row) -> str:
        if pd.isna(row["frontier_chance"]):
            return NONE
        return sentences.chance(row["frontier_chance"], row["frontier_chance_max"])

    def per_success(row: Row) -> str:
        value = sentences.amount(row["cost_per_success"], options, row["cost_basis"])
        return "no success" if row["quality"] == 0 else value

    cells: Cells = {
        "System": lambda row: row["system"],
        "Tasks": (lambda row: fmt.count(row["n_tasks"])) if tasks_differ else None,
        f"{noun} per task": lambda row: sentences.cost_per_task(row, options),
        f"{noun} per success": per_success,
        f"{sentences.level(options)} interval": lambda row: _amounts(
            row, "cost_per_success", options
        ),
        "Chance on frontier": frontier if rivals else None,
    }
    caption = "Failed attempts are paid for too." + (meaning if rivals else "")
    if (found.systems["cost_min"] < found.systems["cost_max"]).any():
        caption += f" {noun} per success divides by the quality on all graded tasks."
    return tabulate(
        found.systems.sort_values("cost_per_success", kind="stable"),
        cells,
        caption=f"{caption} {sentences.incomplete_costs(found.assessment)}".strip(),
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
