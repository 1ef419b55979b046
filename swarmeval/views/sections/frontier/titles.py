"""The finding that the figure's title states."""

import pandas as pd

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.frontier import better_buy
from swarmeval.stats.ranking.result import Ranking
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt


def ranking_title(ranking: Ranking) -> str:
    """The title of a leaderboard's frontier."""
    table, noun = ranking.table, sentences.AXIS_NOUNS[ranking.options.cost]
    short = dict(zip(table.index, fmt.labels(table.index), strict=True))
    hull = [short[name] for name in table[table["on_frontier"]].sort_values("frontier_cost").index]
    if not hull:
        return f"Incomplete {noun} data leaves open which systems are on the frontier"
    if len(hull) > 3:
        return f"{len(hull)} systems are on the frontier, from {hull[0]} up to {hull[-1]}"
    verb = "is" if len(hull) == 1 else "are"
    return f"{fmt.joined(hull)} {verb} on the frontier of quality and {noun}"


def comparison_title(result: Assessment) -> str:
    short = sentences.short_names(result)
    own, name = result.systems.iloc[0], short[result.candidate]
    noun = sentences.AXIS_NOUNS[result.options.cost]
    weighed = sentences.weighed(result)
    if own["off_frontier"]:
        rivals = [short[rival] for rival in better_buy(result.systems, result.candidate)]
        rival = rivals[0] if len(rivals) == 1 else f"a mix of {fmt.joined(rivals)}"
        return f"In this study, {name} is off the frontier: {rival} gave more for the {noun}"
    if result.candidate not in weighed:
        cause = "it has no grade" if pd.isna(own["quality"]) else f"{noun} data is missing"
        if own["n_cost_tasks"] == own["n_tasks"] and pd.notna(own["quality"]):
            cause = "it lacks tasks that others ran"
        return f"{name} cannot be placed on the frontier: {cause}"
    if len(weighed) == 1 < len(result.systems):
        return f"There is no frontier: no baseline has both grades to compare and full {noun} data"
    if not own["on_frontier"]:
        return f"Incomplete {noun} data leaves open whether {name} is on the frontier"
    hull = result.systems.loc[weighed]
    hull = hull[~hull["off_frontier"]]
    cheaper = hull["frontier_cost"][hull["frontier_cost"] < own["frontier_cost"]]
    if len(cheaper) and result.gains["verdict"][cheaper.idxmax()] != "better":
        rival = str(cheaper.idxmax())
        title = f"{name} is on the frontier, but is not shown to beat {short[rival]}"
        surely_less = hull["frontier_cost_max"][rival] < own["frontier_cost_min"]
        return f"{title}, which spent less" if surely_less else title
    if len(weighed) < len(result.systems):
        return f"{name} is on the frontier of the {len(weighed):,} systems with full data"
    return f"In this study, {name} is on the frontier of quality and {noun}"
