"""Is it worth it?"""

import math

import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import difference
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.options import Options, check_range
from swarmeval.stats.worth import MIN_UNITS, Worth, worth
from swarmeval.views import sentences
from swarmeval.views.blocks import Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.answer import needs_costs, with_costs
from swarmeval.views.sections.frontier import plot_acceptability
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate

MOST_VALUE = 1e15
_TOO_FEW = f"With fewer than {MIN_UNITS} independent tasks, it is too early to give the chances."


def worth_section(result: Assessment, value: float | None = None) -> Section:
    """Best buys, cost per success and break-even values. `value` is that of one solved task."""
    Assessment.expect(result)
    if value is not None:
        check_range("value", value, 0, MOST_VALUE)
    priced = with_costs(result)
    if priced is None:
        return Section(needs_costs(result, "To see what quality costs"))
    found, own_axis = worth(priced), priced is result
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
    (_, first), *rest = (
        (start, " or ".join(rows.index)) for start, rows in buys.groupby("from_value")
    )
    if not rest:
        return f"On these results the best buy is {first}, whatever a solved task is worth."
    steps = [f"{name} from {sentences.amount(start, result.options)}" for start, name in rest]
    return (
        "The best buy depends on what one solved task is worth. On these results it is "
        f"{first} at the lowest values, then {fmt.joined(steps, most=8)}."
    )


def _reservations(found: Worth) -> str:
    """What the choice of a best buy leaves out."""
    result, weighed = found.assessment, sentences.weighed(found.assessment)
    priced = result.systems["cost_basis"].isin(PRICED)
    unpriced, ungraded = priced.index[~priced], priced.index[priced].difference(weighed)
    noun = sentences.AXIS_NOUNS[result.options.cost]
    texts = {
        f"Left out, with {noun} data missing: {fmt.joined(unpriced)}.": len(unpriced),
        f"Left out, with no grades to compare: {fmt.joined(ungraded)}.": len(ungraded),
        "This rests on what was graded, and errors or missing tasks could change it.": (
            len(weighed) > 1 and sentences.swayed(result.gains[result.gains.index.isin(weighed)])
        ),
        _TOO_FEW: len(weighed) > 1 and found.systems["frontier_chance"].isna().all(),
    }
    return " ".join(sentence for sentence, applies in texts.items() if applies)


def best_buy_at(found: Worth, value: float) -> str:
    """Which system is the likeliest best buy at one value of a solved task."""
    result = found.assessment
    chances = found.acceptability(check_range("value", value, 0, MOST_VALUE)).iloc[0]
    if len(sentences.weighed(result)) < 2:
        return "A best buy needs two systems that have grades and a full cost."
    if chances.empty:
        return _TOO_FEW
    best = chances.idxmax()
    text = (
        f"If a solved task is worth {sentences.amount(value, result.options)}, "
        f"the likeliest best buy is {best}, with a chance of {fmt.percent(chances.max())}."
    )
    if best != result.candidate and result.candidate in chances:
        text += f" For {result.candidate} it is {fmt.percent(chances[result.candidate])}."
    return text


def success_table(found: Worth) -> Table:
    """Each system's cost per solved task, and its chance of being on the frontier."""
    options = found.assessment.options
    noun = sentences.capital(sentences.AXIS_NOUNS[options.cost])
    rivals = found.systems["frontier_chance"].count() > 1
    meaning = " A system is on the frontier if no other, and no mix of two, gives as much for less."

    def frontier(row: Row) -> str:
        return NONE if pd.isna(row["frontier_chance"]) else fmt.percent(row["frontier_chance"])

    def per_success(row: Row) -> str:
        value = sentences.amount(row["cost_per_success"], options, row["cost_basis"])
        return "no success" if row["quality"] == 0 else value

    cells: Cells = {
        "System": lambda row: row["system"],
        f"{noun} per task": lambda row: sentences.amount(
            row["cost_per_task"], options, row["cost_basis"]
        ),
        f"{noun} per success": per_success,
        f"{sentences.level(options)} interval": lambda row: _amounts(
            row, "cost_per_success", options
        ),
        "Chance on frontier": frontier if rivals else None,
    }
    return tabulate(
        found.systems.sort_values("cost_per_success", kind="stable"),
        cells,
        caption="Failed attempts are paid for too." + (meaning if rivals else ""),
        highlight=found.assessment.candidate,
    )


def break_even_table(gains: pd.DataFrame, options: Options) -> Table:
    """The cost ratio against each baseline, and what an extra solved task costs."""
    pays = gains["break_even"].notna().any()

    def ratios(row: Row) -> str:
        if row["cost_basis"] in PRICED and not 0 < row["cost_ratio"] < math.inf:
            return NONE  # One side is free.
        low, high = fmt.times(row["cost_ratio_low"]), fmt.times(row["cost_ratio_high"])
        open_ends = row["cost_ratio_low"] == 0, row["cost_ratio_high"] == math.inf
        spans = {(0, 1): f"{low} or more", (1, 0): f"{high} or less", (1, 1): fmt.UNKNOWN}
        return spans.get(open_ends, fmt.span(low, high))

    def value(row: Row) -> str:
        if row["cost_basis"] in PRICED and pd.isna(row["break_even"]):
            return NONE
        return sentences.amount(row["break_even"], options, row["cost_basis"])

    def ends(row: Row) -> str:
        return NONE if pd.isna(row["break_even"]) else _amounts(row, "break_even", options)

    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        sentences.ratio_header(options): sentences.cost_ratio,
        f"{sentences.level(options)} interval": ratios,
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
    low, high = (sentences.amount(row[f"{name}_{end}"], options) for end in ("low", "high"))
    return f"{low} or more" if high == "∞" else fmt.span(low, high)
