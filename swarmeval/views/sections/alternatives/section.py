"""What would the same money buy elsewhere?"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from swarmeval.stats.assessment.accept import result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.money.alternatives import Alternatives, alternatives
from swarmeval.views import sentences
from swarmeval.views.blocks import Needs, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import forest
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.style import current_style
from swarmeval.views.sections.alternatives.sentences import (
    difference,
    for_the_spend,
    same_spend,
    short_names,
    strategy_name,
)
from swarmeval.views.sections.slices import NO_BASELINE
from swarmeval.views.tables import Cells, gain_cells, json_rows, tabulate

_MOST_OF_A_KIND = 2
_NO_VOTE = {
    "no answers": "To see majority votes, give each try's output in an answer column.",
    "grades disagree": (
        "There is no vote of {}: equal answers got different grades, so the answer column is not "
        "what was graded. If it is the answer key, add the outputs as a prediction column."
    ),
    "all differ": (
        "There is no vote of {}: its tries hardly ever give the same answer. Put the short, final "
        "answer in the answer column."
    ),
}


def alternatives_section(found: Alternatives | Assessment) -> Section:
    """The best mixes, retries, votes and cascades beside the candidate.

    Args:
        found: What `se.alternatives` or `se.assess` returned.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> "Instead" in se.views.alternatives_section(result).to_text()
        True
    """
    found = result_of(found, Alternatives, alternatives)
    result, rows = found.assessment, _best(found)
    options = result.options
    if rows.empty:
        return Section(_why_none(result), summary={"alternatives": []})
    cells: Cells = {
        "Instead": lambda row: strategy_name(found, row),
        "Quality": lambda row: sentences.points(row["quality"]),
        "Per task": lambda row: sentences.amount(row["cost"], options, row["cost_basis"]),
        "Of its spend": lambda row: fmt.percent(row["spend_share"]),
        **gain_cells(options),
    }
    caption = (
        "The best of each kind, on what was graded for both sides. The gain "
        f"and the verdict are those of {result.candidate}."
    )
    lead, caveats = same_spend(found), " ".join(_caveats(found))
    return Section(
        Text(lead) if lead else None,
        Plot(plot_alternatives, found),
        tabulate(rows, cells, caption=caption),
        Text(caveats, "note") if caveats else None,
        summary={"alternatives": json_rows(found.table)},
    )


def plot_alternatives(found: Alternatives | Assessment, ax: Axes | None = None) -> Axes:
    """Draw the candidate's gain over the best other uses of its spend.

    Args:
        found: What `se.alternatives` or `se.assess` returned.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> se.views.plot_alternatives(result).figure.savefig("alternatives.png")
    """
    found = result_of(found, Alternatives, alternatives)
    rows = _best(found)
    longest = min(30, current_style().longest_name)
    names = [strategy_name(found, row, longest, "\n") for _, row in rows.iterrows()]
    return forest(rows, names, _title(found), found.assessment.options, ax)


def _title(found: Alternatives) -> str:
    rows, candidate = _best(found), short_names(found.assessment, 30)[found.assessment.candidate]
    if rows.empty:
        return f"No baseline is known to stay within the spend of {candidate}"
    winners = rows[rows["verdict"] == "worse"]
    if len(winners):
        best = winners.iloc[0]
        name = strategy_name(found, best, 30)
        given = for_the_spend(found, best)
        if best["needs_checker"]:
            given += " and with a checker"
        return f"{given}, {name} scores {difference(best)} than {candidate}"
    if (rows["verdict"] == "better").all():
        return f"{candidate} scores more than every other use of its spend"
    name = strategy_name(found, rows[rows["verdict"] != "better"].iloc[0], 30)
    return f"For the same spend, {candidate} is not shown to beat {name}"


def _why_none(result: Assessment) -> Needs | Text:
    if result.gains.empty:
        return NO_BASELINE
    priced = np.isfinite(result.systems["cost_max"].to_numpy())
    usable = priced & result.systems["frontier_quality"].notna().to_numpy()
    if not (priced[0] and priced[1:].any()):
        unpriced = result.systems[~priced]
        advice = sentences.add_costs(result)
        if (unpriced["n_incomplete_costs"] == unpriced["n_errors"]).all():
            advice = f"rerun the attempts of {fmt.joined(unpriced.index)} that ended in an error"
        return Needs("To compare at equal spend", advice)
    if not (usable[0] and usable[1:].any()):
        return Text(f"No priced baseline has grades in common with {result.candidate}.", "note")
    if result.systems["n_incomplete_costs"][usable].any():
        counts = result.systems["n_incomplete_costs"][usable]
        gaps = [f"{fmt.count(n, 'attempt')} of {name}" for name, n in counts[counts > 0].items()]
        return Text(
            f"No baseline is sure to spend as little as {result.candidate}: the cost of "
            f"{fmt.joined(gaps, most=3)} is incomplete.",
            "note",
        )
    return Text(f"Every graded, priced baseline spends more than {result.candidate}.", "note")


def _best(found: Alternatives) -> pd.DataFrame:
    return found.table.groupby("strategy").head(_MOST_OF_A_KIND)


def _caveats(found: Alternatives) -> list[str]:
    result, rows = found.assessment, _best(found)
    notes = []
    if rows["withheld"].any():
        causes = "errors, missing tasks or reruns" if result.reruns else "errors or missing tasks"
        notes.append(f"A result that {causes} could overturn is inconclusive.")
    if result.systems["n_incomplete_costs"].any():
        notes.append(
            "Some costs are incomplete. A strategy is shown only if it stays within the spend "
            "however those turn out."
        )
    if (rows["strategy"] == "cascade").any():
        notes.append(f"A cascade calls {result.candidate} only when the cheaper system fails.")
    if found.costly_cascades:
        notes.append(
            f"A cascade from {fmt.joined(found.costly_cascades)} is left out: it can cost more "
            f"than {result.candidate} alone."
        )
    if rows["needs_checker"].any():
        notes.append(
            "Retries and cascades assume a checker that tells a pass from a fail, at no cost."
        )
    if rows["out_of_repeats"].any():
        notes.append(
            "Tries stop at the number of repeats in the data, even where the spend allows more."
        )
    for _, row in rows[rows["tried_share"] < 1].drop_duplicates(["baseline", "tries"]).iterrows():
        notes.append(
            f"{row['baseline']} has {row['tries']} tries on {fmt.percent(row['tried_share'])} of "
            "the tasks. On the others it gets only the tries that it has."
        )
    if not found.repeated:
        notes.append("To see retries and votes, run the baselines more than once on each task.")
    for obstacle, sentence in _NO_VOTE.items():
        names = [name for name, found_for in found.no_vote.items() if found_for == obstacle]
        if names:
            notes.append(sentence.format(fmt.joined(names)))
    return notes
