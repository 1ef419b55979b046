"""What would the same money buy elsewhere?"""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.contracts.money import PRICED
from swarmeval.stats.alternatives import Alternatives
from swarmeval.views import format as fmt
from swarmeval.views import words
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.forest import forest
from swarmeval.views.plot import Plot
from swarmeval.views.tables import Cells, gain_cells, json_rows, tabulate
from swarmeval.views.theme import label

_MOST_OF_A_KIND = 2


def alternatives_section(found: Alternatives) -> Section:
    """The best mixes, retries, votes and cascades beside the candidate."""
    result, rows = found.assessment, _best(found)
    options = result.options
    if rows.empty:
        priced = result.systems["cost_basis"].isin(PRICED)
        reason = (
            f"No priced baseline costs less than {result.candidate}, so nothing fits its spend."
        )
        needs = f"To compare at equal spend, give a baseline and {result.candidate} a complete "
        column = words.AXIS_COLUMNS[options.cost]
        return Section(
            Text(
                reason if priced.iloc[0] and priced.iloc[1:].any() else f"{needs}{column}.", "note"
            )
        )
    cells: Cells = {
        "Instead": lambda row: _name(found, row),
        "Quality": lambda row: words.points(row["quality"]),
        "Per task": lambda row: words.amount(row["cost"], options, row["cost_basis"]),
        "Of its spend": lambda row: fmt.percent(row["spend_share"]),
        **gain_cells(options),
    }
    caption = f"The best of each kind. The gain and the verdict are those of {result.candidate}."
    return Section(
        Text(same_spend(found)) if same_spend(found) else None,
        Plot(plot_alternatives, found),
        tabulate(rows, cells, caption=caption),
        Bullets(_caveats(found)),
        summary={"alternatives": json_rows(found.table)},
    )


def same_spend(found: Alternatives) -> str:
    """The most that baselines alone reach within the candidate's spend."""
    rows = found.table[found.table["strategy"] != "cascade"]
    if rows.empty:
        return ""
    row, result = rows.iloc[0], found.assessment
    outcome = {
        "better": "still beats that",
        "worse": "loses to that",
        "equivalent": "ties with that",
        "inconclusive": "is not shown to differ from that",
    }[row["verdict"]]
    checker = ", given a checker that knows a pass" if row["needs_checker"] else ""
    return (
        f"Within the same spend, baselines reach {words.points(row['quality'])} points "
        f"({_name(found, row)}{checker}). At {words.points(row['quality'] + row['gain'])}, "
        f"{result.candidate} {outcome}."
    )


def plot_alternatives(found: Alternatives, ax: Axes | None = None) -> Axes:
    """The candidate's gain over the best other uses of its spend."""
    rows, result = _best(found), found.assessment
    names = [_name(found, row, 20).replace(": ", ":\n", 1) for _, row in rows.iterrows()]
    counts = found.table["verdict"].value_counts()
    if "worse" in counts:
        title = (
            f"{counts['worse']} of {len(found.table)} alternatives beat {label(result.candidate)}"
        )
    else:
        beaten = counts.get("better", 0)
        title = f"{label(result.candidate)} beats {beaten} of {len(found.table)} alternatives"
    return forest(rows, names, title, result.options, ax)


def _best(found: Alternatives) -> pd.DataFrame:
    return found.table.groupby("strategy").head(_MOST_OF_A_KIND)


def _name(found: Alternatives, row: Any, most: int = 200) -> str:
    name, tries = label(row["baseline"], most), row["tries"]
    shares = (f"{fmt.percent(share)} {label(each, most)}" for each, share in found.mix.items())
    return {
        "mix": f"a mix: {' + '.join(shares)}" if len(found.mix) > 1 else f"{name} alone",
        "retry": f"up to {tries} tries: {name}",
        "vote": f"a vote of {tries}: {name}",
        "cascade": f"a cascade: {name} first",
    }[row["strategy"]]


def _caveats(found: Alternatives) -> list[str]:
    result, kinds = found.assessment, set(found.table["strategy"])
    repeated = result.grid.graded[1:].max() > 1
    sentences = {
        f"A cascade calls {result.candidate} only when the cheaper system fails.": "cascade"
        in kinds,
        "Retries and cascades assume a free checker that knows a pass when it sees one.": (
            found.table["needs_checker"].any()
        ),
        "Tries stop at the number of repeats in the data, even where the spend allows more.": (
            found.table["out_of_repeats"].any()
        ),
        "To see retries and votes, run the baselines more than once on each task.": not repeated,
        "To see majority votes, add an answer column.": repeated and "answer" not in result.data,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
