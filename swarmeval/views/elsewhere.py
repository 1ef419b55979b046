"""What would the same money buy elsewhere?"""

from itertools import repeat
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.contracts.money import PRICED
from swarmeval.stats import verdicts
from swarmeval.stats.alternatives import Alternatives
from swarmeval.stats.assessment import Assessment
from swarmeval.views import format as fmt
from swarmeval.views import words
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.forest import forest
from swarmeval.views.plot import Plot
from swarmeval.views.tables import Cells, gain_cells, json_rows, tabulate
from swarmeval.views.theme import label
from swarmeval.views.where import NO_BASELINE

_MOST_OF_A_KIND = 2
#: What an alternative does to the candidate, by the candidate's verdict.
_VERBS = words.VERBS | {"better": words.VERBS["worse"], "worse": words.VERBS["better"]}


def alternatives_section(found: Alternatives) -> Section:
    """The best mixes, retries, votes and cascades beside the candidate."""
    Alternatives.expect(found)
    result, rows = found.assessment, _best(found)
    options = result.options
    if rows.empty:
        return Section(_why_none(result))
    cells: Cells = {
        "Instead": lambda row: _name(found, row),
        "Quality": lambda row: words.points(row["quality"]),
        "Per task": lambda row: words.amount(row["cost"], options, row["cost_basis"]),
        "Of its spend": lambda row: fmt.percent(row["spend_share"]),
        **gain_cells(options),
    }
    caption = (
        "The best of each kind, on the tasks and quality inputs that both sides have. The gain "
        f"and the verdict are those of {result.candidate}."
    )
    return Section(
        Text(same_spend(found)) if same_spend(found) else None,
        Plot(plot_alternatives, found),
        tabulate(rows, cells, caption=caption),
        Bullets(_caveats(found)),
        summary={"alternatives": json_rows(found.table)},
    )


def _why_none(result: Assessment) -> Text:
    if result.gains.empty:
        return NO_BASELINE
    priced, weighed = result.systems["cost_basis"].isin(PRICED), words.weighed(result)
    if not (priced.iloc[0] and priced.iloc[1:].any()):
        return Text(f"To compare at equal spend, {words.add_costs(result)}.", "note")
    if result.candidate not in weighed or len(weighed) == 1:
        return Text(f"No priced baseline has grades in common with {result.candidate}.", "note")
    return Text(f"Every graded, priced baseline spends more than {result.candidate}.", "note")


def same_spend(found: Alternatives) -> str:
    """The most that baselines alone reach within the candidate's spend, then with a checker."""
    result, rows = found.assessment, found.table[found.table["strategy"] != "cascade"]
    noun = words.AXIS_NOUNS[result.options.cost]

    def outcome(row: Any) -> str:
        verb = _VERBS[row["verdict"]]
        return f"scores {words.points(row['quality'])} points and {verb} {result.candidate}"

    parts = [
        f"The best use of the same {'money' if noun == 'cost' else noun} on baselines is "
        f"{_name(found, row)}, which {outcome(row)}."
        for _, row in rows[rows["strategy"] != "retry"][:1].iterrows()
    ]
    if len(rows) and (row := rows.iloc[0])["strategy"] == "retry":
        turn = row["verdict"] == "worse" and (rows["verdict"] == "better").any()
        parts.append(
            f"{'But if' if turn else 'If'} answers can be checked automatically, "
            f"{_name(found, row)} {outcome(row)}, "
            f"at {fmt.percent(row['spend_share'])} of its {noun}."
        )
    return " ".join(parts)


def plot_alternatives(found: Alternatives, ax: Axes | None = None) -> Axes:
    """The candidate's gain over the best other uses of its spend."""
    Alternatives.expect(found)
    rows, result = _best(found), found.assessment
    names = [_name(found, row, 30, "\n") for _, row in rows.iterrows()]
    named = rows.set_axis([_name(found, row, 30) for _, row in rows.iterrows()])
    title = f"{label(result.candidate)} {words.tally(named, 'other uses of its spend')}"
    return forest(rows, names, title, result.options, ax)


def _best(found: Alternatives) -> pd.DataFrame:
    return found.table.groupby("strategy").head(_MOST_OF_A_KIND)


def _name(found: Alternatives, row: Any, most: int = 200, gap: str = " ") -> str:
    name, tries = label(row["baseline"], most), row["tries"]
    shares = (f"{fmt.percent(share)} {label(each, most)}" for each, share in found.mix.items())
    return {
        "mix": "a mix of " + f"{gap}and ".join(shares) if len(found.mix) > 1 else f"{name} alone",
        "retry": f"trying {name}{gap}up to {tries} times",
        "vote": f"a vote among {tries} tries of{gap}{name}",
        "cascade": f"a cascade from{gap}{name}",
    }[row["strategy"]]


def _caveats(found: Alternatives) -> list[str]:
    result, kinds = found.assessment, set(found.table["strategy"])
    repeated = result.grid.graded[1:].max() > 1
    rows = _best(found)
    looks = map(verdicts.read, rows["low"], rows["high"], repeat(result.options.margin))
    sentences = {
        "A result that errors or missing tasks could overturn is inconclusive.": (
            list(looks) != list(rows["verdict"])
        ),
        f"A cascade calls {result.candidate} only when the cheaper system fails.": (
            "cascade" in kinds
        ),
        "Retries and cascades assume a checker that tells a pass from a fail, at no cost.": (
            found.table["needs_checker"].any()
        ),
        "Tries stop at the number of repeats in the data, even where the spend allows more.": (
            found.table["out_of_repeats"].any()
        ),
        "To see retries and votes, run the baselines more than once on each task.": not repeated,
        "To see majority votes, add an answer column.": repeated and "answer" not in result.data,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
