"""The phrases that every page shares: amounts, points, ratios and tallies."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import MARKS, PRICED
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.comparison.unpaired import COST_FIELDS
from swarmeval.stats.core.options import Options
from swarmeval.views.kit import format as fmt

AXIS_NOUNS = {"usd": "cost", "tokens": "tokens", "time": "time"}
VERBS = {
    "better": "beats",
    "worse": "loses to",
    "equivalent": "ties with",
    "inconclusive": "is not shown to differ from",
}
COST_MEANINGS = {
    "dominant": "at least as good, and costs less",
    "trade-off": "better but costs more, or worse but costs less",
    "dominated": "no better, and costs more",
    "unproven": "costs more, with no gain shown",
    "unclear": "quality or cost is not settled",
}
_AXIS_COLUMNS = {"usd": "cost_usd", "tokens": "input_tokens and output_tokens", "time": "time_s"}


def amount(value: Any, options: Options, basis: str = "exact") -> str:
    """A cost in the unit of the cost axis, with its mark."""
    if options.cost == "usd":
        return fmt.money(value, basis)
    shown = fmt.seconds(value) if options.cost == "time" else f"{fmt.figures(value)} tokens"
    return fmt.marked(value, shown, basis)


def cost_per_task(row: Any, options: Options) -> str:
    """A system's cost per task, and the tasks that it was measured on if some are left out."""
    shown = amount(row["cost_per_task"], options, row["cost_basis"])
    if row["cost_basis"] in PRICED and row["cost_min"] != row["cost_max"]:
        return f"{shown} on {fmt.count(row['n_cost_tasks'], 'task')}"
    return shown


def cost_range(row: Any, options: Options) -> str:
    """The least and the most that a system's cost per task can be, given its incomplete costs."""
    return amount_span(row["cost_min"], row["cost_max"], options)


def amount_span(low: float, high: float, options: Options) -> str:
    """Two costs as a range, which may have no upper end."""
    if high == math.inf and pd.notna(low):
        return f"{amount(low, options)} or more"
    ends = amount(low, options), amount(high, options)
    return ends[0] if ends[0] == ends[1] else fmt.span(*ends)


def incomplete_costs(result: Assessment) -> str:
    """Which systems have incomplete costs, and what that means for the figures."""
    systems = result.systems
    partial = systems[(systems["n_incomplete_costs"] > 0) & systems["cost_min"].notna()]
    if partial.empty:
        return ""
    partial = partial.sort_values("n_incomplete_costs", ascending=False, kind="stable")
    noun = "attempt" if result.paired else "task"
    causes = "missing, a lower bound, or cut short by an error"
    if result.matrix.lacking_max is not None:
        causes = "missing, a lower bound, cut short by an error, or of a task that was not run"
    counts = [
        f"{fmt.count(count, noun)} of {name}"
        for name, count in partial["n_incomplete_costs"].items()
    ]
    text = (
        f"The {AXIS_NOUNS[result.options.cost]} data is incomplete for {fmt.joined(counts, most=3)}"
        f": {causes}. The figures use the tasks with complete data, and the intervals and "
        "verdicts allow for the rest."
    )
    unbounded = partial.index[np.isinf(partial["cost_max"])]
    if len(unbounded):
        where = f" on some {result.options.within}" if result.options.within else ""
        text += (
            f" For {fmt.joined(unbounded, most=3)} over a fifth is incomplete{where}, so there is "
            "no upper bound."
        )
    return text


def level(options: Options) -> str:
    """The confidence level: "95%"."""
    return f"{100 * options.confidence:g}%"


def points(value: Any, *, sign: bool = False) -> str:
    """Points to one decimal, or to more where one would hide which side of 0 they are on."""
    tiny = 0.0005 < abs(value) < 0.05
    return fmt.number(value, 3 if tiny else 1, sign=sign)


def interval(row: Any, sign: bool = True) -> str:
    """The interval of a row that has `low` and `high`."""
    return fmt.span(points(row["low"], sign=sign), points(row["high"], sign=sign))


def cost_ratio(row: Any) -> str:
    """The cost ratio, marked by the side whose cost is not exact."""
    if row["cost_basis"] != "lower_bound":
        return fmt.marked(row["cost_ratio"], fmt.times(row["cost_ratio"]), row["cost_basis"])
    least, most = row["cost_ratio_min"], row["cost_ratio_max"]
    if least == math.inf:  # The baseline is free.
        return "∞"
    if least > 0 and most < math.inf:
        return fmt.span(fmt.times(least), fmt.times(most))
    if least > 0:
        return f"{MARKS['lower_bound']}\N{NO-BREAK SPACE}{fmt.times(least)}"
    if most < math.inf:
        return f"≤\N{NO-BREAK SPACE}{fmt.times(most)}"
    return fmt.UNKNOWN


def chance(least: float, most: float) -> str:
    """A chance, as a range if incomplete costs could move it."""
    ends = fmt.percent(least), fmt.percent(most)
    return ends[0] if most - least < 0.02 else fmt.span(*ends)


def p_value(value: float) -> str:
    """A p-value to three decimals."""
    return "<0.001" if value < 0.001 else fmt.number(value, 3)


def ratio_header(options: Options) -> str:
    """The header of a column of cost ratios."""
    return {"usd": "Cost ratio", "tokens": "Token ratio", "time": "Time ratio"}[options.cost]


def add_costs(result: Assessment) -> str:
    """Which column to fill in, and for whom."""
    column = (_AXIS_COLUMNS if result.paired else COST_FIELDS)[result.options.cost]
    lacking = result.systems.index[~np.isfinite(result.systems["cost_max"])]
    if lacking.empty:
        return f"some system needs a {column} above 0"
    if len(lacking) == len(result.systems):
        return f"add {column} to every row of the data"
    return f"add {column} to every row of {fmt.joined(lacking)}"


def weighed(result: Assessment) -> "pd.Index[str]":
    """The systems that can be on the frontier: those with a quality and an upper bound on cost."""
    systems = result.systems
    return systems.index[systems["cost_max"].lt(math.inf) & systems["frontier_quality"].notna()]


def short_names(result: Assessment) -> dict[str, str]:
    """Each system's name for a figure. No two are alike."""
    return dict(zip(result.systems.index, fmt.labels(result.systems.index), strict=True))


def cost_meanings(found: Iterable[str] = COST_MEANINGS) -> str:
    """What these cost verdicts mean."""
    shown = set(found)
    meanings = [
        f"{capital(word)}: {text}." for word, text in COST_MEANINGS.items() if word in shown
    ]
    return " ".join([*meanings, "Costs are as measured on these tasks."])


def deciding(gains: pd.DataFrame) -> str:
    """The name of the baseline that the overall verdict rests on."""
    row = verdicts.deciding(list(gains["verdict"]), list(gains["gain"]), list(gains["cost_ratio"]))
    return str(gains.index[row])


def at_cost(row: Any, options: Options) -> str:
    """The cost ratio as the end of a sentence, with the tasks that it was measured on."""
    noun, shown = AXIS_NOUNS[options.cost], cost_ratio(row)
    if shown == fmt.UNKNOWN:
        return ""
    if row["cost_ratio_max"] == 0:
        return ", and it is free"
    if row["cost_ratio_min"] == math.inf:
        return ", and that baseline is free"
    if not 0 < row["cost_ratio"] < math.inf:
        return ""
    if row["n_incomplete_costs"] and row["n_cost_tasks"]:
        tasks = fmt.count(row["n_cost_tasks"], "task")
        return f", at {shown} the {noun} on the {tasks} with complete {noun} data"
    return f", at {shown} the {noun}"


def tally(gains: pd.DataFrame, nouns: str = "baselines") -> str:
    """How many of the rows the candidate beats, ties with and loses to."""
    counts = gains["verdict"].value_counts()
    if len(gains) == 1:
        return f"{VERBS[gains['verdict'].iloc[0]]} {gains.index[0]}"
    decided = [verdict for verdict in VERBS if verdict in counts and verdict != "inconclusive"]
    if not decided:
        return f"{VERBS['inconclusive']} any of {len(gains)} {nouns}"
    if len(counts) == 1:
        every = "both" if len(gains) == 2 else f"all {len(gains)}"
        return f"{VERBS[decided[0]]} {every} {nouns}"
    parts = [f"{VERBS[verdict]} {counts[verdict]}" for verdict in decided]
    return f"{fmt.joined(parts)} of {len(gains)} {nouns}"


def capital(text: str) -> str:
    """Our own words, with a capital first letter."""
    return text[:1].upper() + text[1:]
