"""Is it worth it?"""

import math

import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.options import Options, check_range
from swarmeval.stats.worth import Worth, worth
from swarmeval.views import format as fmt
from swarmeval.views import words
from swarmeval.views.blocks import Section, Text
from swarmeval.views.frontier import plot_acceptability
from swarmeval.views.plot import Plot
from swarmeval.views.table import Table
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate
from swarmeval.views.verdict import needs_costs, with_costs


def worth_section(result: Assessment, value: float | None = None) -> Section:
    """Best buys, cost per success and break-even values. `value` is that of one solved task."""
    priced = with_costs(result)
    if priced is None:
        return Section(needs_costs(result, "To see what quality costs"))
    found, own_axis = worth(priced), priced is result
    noun = words.AXIS_NOUNS[priced.options.cost]
    choice = len(found.best_buys) > 0 and len(found.gains) > 0
    return Section(
        None if own_axis else needs_costs(result, f"This section counts {noun}. To weigh prices"),
        Text(_best_buys(found)) if choice else None,
        Text(best_buy_at(found, value)) if choice and value is not None and own_axis else None,
        Plot(plot_acceptability, found) if choice else None,
        success_table(found),
        break_even_table(found.gains, priced.options) if len(found.gains) else None,
        summary={"worth": {"cost": priced.options.cost, "systems": json_rows(found.systems)}},
    )


def _best_buys(found: Worth) -> str:
    options, buys = found.assessment.options, found.best_buys
    unpriced = found.systems.index[~found.systems["cost_basis"].isin(PRICED)]
    noun = words.AXIS_NOUNS[options.cost]
    rest = f" Left out for gaps in the {noun} data: {fmt.joined(unpriced)}." * (len(unpriced) > 0)
    if len(buys) == 1:
        best = buys.index[0]
        return f"On these results {best} is the best buy, whatever a solved task is worth.{rest}"
    steps = [
        f"{name} from {words.amount(row['from_value'], options)}"
        for name, row in buys[1:].iterrows()
    ]
    return (
        "The best buy depends on what one solved task is worth. On these results it is "
        f"{buys.index[0]} at the lowest values, then {fmt.joined(steps, most=8)}.{rest}"
    )


def best_buy_at(found: Worth, value: float) -> str:
    """Which system is the likeliest best buy at one value of a solved task."""
    result = found.assessment
    chances = found.acceptability(check_range("value", value, 0, 1e15)).iloc[0]
    if chances.empty:
        return "No system's cost is fully known, so none is the best buy."
    best = chances.idxmax()
    text = (
        f"If a solved task is worth {words.amount(value, result.options)}, the likeliest best buy "
        f"is {best}, with a chance of {fmt.percent(chances.max())}."
    )
    if best != result.candidate and result.candidate in chances:
        text += f" For {result.candidate} it is {fmt.percent(chances[result.candidate])}."
    return text


def success_table(found: Worth) -> Table:
    """Each system's cost per solved task, and its chance of being on the frontier."""
    options = found.assessment.options
    noun = words.capital(words.AXIS_NOUNS[options.cost])
    rivals = len(found.gains) > 0
    meaning = " A system is on the frontier if no other, and no mix of two, gives as much for less."

    def frontier(row: Row) -> str:
        return fmt.percent(row["frontier_chance"]) if row["cost_basis"] in PRICED else NONE

    cells: Cells = {
        "System": lambda row: row["system"],
        f"{noun} per task": lambda row: words.amount(
            row["cost_per_task"], options, row["cost_basis"]
        ),
        f"{noun} per success": lambda row: words.amount(
            row["cost_per_success"], options, row["cost_basis"]
        ),
        f"{words.level(options)} interval": lambda row: _amounts(row, "cost_per_success", options),
        "Chance on frontier": frontier if rivals else None,
    }
    return tabulate(
        found.systems.sort_values("cost_per_success", kind="stable"),
        cells,
        caption="Failed attempts are paid for too." + meaning * rivals,
        highlight=found.assessment.candidate,
    )


def break_even_table(gains: pd.DataFrame, options: Options) -> Table:
    """The cost ratio against each baseline, and what an extra solved task costs."""
    pays = gains["break_even"].notna().any()

    def ratios(row: Row) -> str:
        low, high = fmt.times(row["cost_ratio_low"]), fmt.times(row["cost_ratio_high"])
        open_ends = row["cost_ratio_low"] == 0, row["cost_ratio_high"] == math.inf
        spans = {(0, 1): f"{low} or more", (1, 0): f"{high} or less", (1, 1): fmt.UNKNOWN}
        return spans.get(open_ends, fmt.span(low, high))

    def value(row: Row) -> str:
        if row["cost_basis"] in PRICED and pd.isna(row["break_even"]):
            return NONE
        return words.amount(row["break_even"], options, row["cost_basis"])

    def ends(row: Row) -> str:
        return NONE if pd.isna(row["break_even"]) else _amounts(row, "break_even", options)

    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        words.ratio_header(options): words.cost_ratio,
        f"{words.level(options)} interval": ratios,
        "Break-even value": value if pays else None,
        "Its interval": ends if pays else None,
    }
    meaning = (
        " The break-even value is the extra cost of each extra solved task. It has no upper limit "
        "when the gain may be zero."
    )
    caption = "The ratio is the candidate's over the baseline's." + (meaning if pays else "")
    return tabulate(gains.sort_values("gain", kind="stable"), cells, caption=caption)


def _amounts(row: Row, name: str, options: Options) -> str:
    low, high = (words.amount(row[f"{name}_{end}"], options) for end in ("low", "high"))
    return f"{low} or more" if high == "∞" else fmt.span(low, high)
