"""What would the same money buy elsewhere?"""

from itertools import repeat

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.contracts.money import PRICED
from swarmeval.stats.alternatives import Alternatives
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core import verdicts
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import forest
from swarmeval.views.kit.format import label
from swarmeval.views.kit.plot import Plot
from swarmeval.views.sections.alternatives_sentences import same_spend, strategy_name
from swarmeval.views.sections.slices import NO_BASELINE
from swarmeval.views.tables import Cells, gain_cells, json_rows, tabulate

_MOST_OF_A_KIND = 2


def alternatives_section(found: Alternatives) -> Section:
    """The best mixes, retries, votes and cascades beside the candidate."""
    Alternatives.expect(found)
    result, rows = found.assessment, _best(found)
    options = result.options
    if rows.empty:
        return Section(_why_none(result))
    cells: Cells = {
        "Instead": lambda row: strategy_name(found, row),
        "Quality": lambda row: sentences.points(row["quality"]),
        "Per task": lambda row: sentences.amount(row["cost"], options, row["cost_basis"]),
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
    priced, weighed = result.systems["cost_basis"].isin(PRICED), sentences.weighed(result)
    if not (priced.iloc[0] and priced.iloc[1:].any()):
        return Text(f"To compare at equal spend, {sentences.add_costs(result)}.", "note")
    if result.candidate not in weighed or len(weighed) == 1:
        return Text(f"No priced baseline has grades in common with {result.candidate}.", "note")
    return Text(f"Every graded, priced baseline spends more than {result.candidate}.", "note")


def plot_alternatives(found: Alternatives, ax: Axes | None = None) -> Axes:
    """The candidate's gain over the best other uses of its spend."""
    Alternatives.expect(found)
    rows, result = _best(found), found.assessment
    names = [strategy_name(found, row, 30, "\n") for _, row in rows.iterrows()]
    named = rows.set_axis([strategy_name(found, row, 30) for _, row in rows.iterrows()])
    title = f"{label(result.candidate)} {sentences.tally(named, 'other uses of its spend')}"
    return forest(rows, names, title, result.options, ax)


def _best(found: Alternatives) -> pd.DataFrame:
    return found.table.groupby("strategy").head(_MOST_OF_A_KIND)


def _caveats(found: Alternatives) -> list[str]:
    result, kinds = found.assessment, set(found.table["strategy"])
    repeated = result.matrix.graded[1:].max() > 1
    rows = _best(found)
    looks = map(verdicts.read, rows["low"], rows["high"], repeat(result.options.margin))
    texts = {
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
    return [sentence for sentence, applies in texts.items() if applies]
