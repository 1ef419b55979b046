"""The sentences of a leaderboard."""

from typing import Any

import pandas as pd

from swarmeval.caller import option
from swarmeval.stats.core.options import Options
from swarmeval.stats.ranking.by_set import set_column
from swarmeval.stats.ranking.result import Ranking
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.sections import method as rules
from swarmeval.views.sections.stopping import sentences as stopping_sentences

_ONE_SET = "The data names no task sets to average over, so each task counts equally."


def headline(ranking: Ranking) -> str:
    """Who leads, and who else could."""
    table, options = ranking.table, ranking.options
    leader, row = table.index[0], table.iloc[0]
    if pd.isna(row["quality"]):
        return "No attempt was graded, so no system has a rank."
    score = ranked_points(row, " points")
    if len(table) == 1:
        return f"{leader} scores {score}. There is no other system to rank it against."
    systems = fmt.count(len(table), "system")
    others = [name for name in ranking.could_be_first if name != leader]
    if others:
        has = "shares" if (table["rank"] == 1).sum() > 1 else "has"
        return (
            f"{leader} {has} the best score of {systems}, {score}, but {_several(others)} could "
            f"also be first ({sentences.level(options)} confidence)."
        )
    second, gain = table.index[1], ranking.pairs.iloc[0]
    first = f"{leader} is first of {systems}, with {score}"
    if gain["verdict"] != "better":
        return f"{first}: each of the others is shown to lose to some system."
    text = (
        f"{first}: {sentences.points(gain['gain'])} more than the second, {second} "
        f"({sentences.level(options)} interval {sentences.interval(gain, sign=False)})."
    )
    worst = sentences.points(gain["worst_gain"])
    if worst != sentences.points(gain["gain"]):
        text += f" Counting errors and missing tasks, at worst the lead is {worst} points."
    return text


def _several(names: list[str]) -> str:
    return fmt.joined(names) if len(names) <= 3 else f"{len(names):,} others"


def _first_only_by_gaps(ranking: Ranking) -> list[str]:
    behind = set(ranking.behind_as_graded)
    return [name for name in ranking.could_be_first if name in behind]


def lead_as_graded(ranking: Ranking) -> str:
    """Which systems could be first only because of results that are not known."""
    names = _first_only_by_gaps(ranking)
    if not names or ranking.reruns:  # Reruns have a sentence of their own.
        return ""
    table = ranking.table
    whom = fmt.joined(names) if len(names) <= 3 else f"{len(names):,} of those"
    text = (
        f"On the tasks that were graded for both, {table.index[0]} is clearly ahead of {whom}: "
        "only errors or missing tasks leave that open."
    )
    if ranking.options.tasks == "all" and table["n_tasks"].nunique() > 1:
        text += f" If the task lists differ by design, use {option('tasks', 'shared')}."
    return text


def value_for_money(ranking: Ranking) -> str:
    """The cheapest system that could be first, and the systems on the frontier."""
    table, options = ranking.table, ranking.options

    def priced(name: Any) -> str:
        row = table.loc[name]
        return f"{name} at {sentences.amount(row['cost_per_task'], options, row['cost_basis'])}"

    parts = []
    contenders = table.loc[ranking.could_be_first].dropna(subset=["cost_per_task", "quality"])
    # A system that is in the running only because it lacks results is no bargain.
    if len(contenders) > 1 and not _first_only_by_gaps(ranking):
        cheapest = str(contenders["frontier_cost_max"].fillna(float("inf")).idxmin())
        rivals = contenders["frontier_cost_min"].drop(cheapest)
        if (contenders["frontier_cost_max"][cheapest] < rivals).all():
            known = "" if len(contenders) == len(ranking.could_be_first) else " and have a cost"
            parts.append(
                f"Of those that could be first{known}, the cheapest is {priced(cheapest)}."
            )
    hull = table[table["on_frontier"]].sort_values("frontier_cost")
    if 0 < len(hull) <= 3 and len(table) > 1:  # More are easier to read off the figure.
        noun = sentences.AXIS_NOUNS[options.cost]
        names = fmt.joined(map(priced, hull.index))
        parts.append(f"On the frontier of quality and {noun} per task: {names}.")
    return " ".join(parts)


def best_within(ranking: Ranking, max_cost: float) -> str:
    """The best system within a cost per task, and how many others there are level with it."""
    fits = ranking.affordable(max_cost)
    ceiling = f"{sentences.amount(max_cost, ranking.options)} a task"
    if fits.empty:
        return f"No system is sure to stay within {ceiling}."
    best = fits.index[0]
    score = ranked_points(fits.iloc[0], " points")
    text = f"Within {ceiling}, the best is {best}, with {score}."
    level = [name for name in fits.index[1:] if ranking.pairs["verdict"][best, name] != "better"]
    return f"{text} It is not shown to beat {_several(level)} there." if level else text


def gaps(ranking: Ranking) -> str:
    """How tasks are weighed, and what errors and missing tasks do to the ranks."""
    table = ranking.table
    lacking = table["n_errors"] > 0
    if ranking.options.task_rule == "all":
        lacking |= table["n_tasks"] < table["n_tasks"].max()
    parts = []
    if ranking.options.average == "sets":
        has_sets = set_column(ranking.data, None) is not None
        parts.append("Each task set counts equally." if has_sets else _ONE_SET)
    if lacking.any():
        names = fmt.joined(table.index[lacking], most=3)
        parts.append(f"The possible ranks allow for the errors or missing tasks of {names}.")
    if is_adjusted(table).any():
        parts.append(adjustment(ranking))
    return " ".join(parts)


def is_adjusted(table: pd.DataFrame) -> "pd.Series[bool]":
    """By system: whether it is ranked by something else than its measured quality."""
    return (table["ranked_quality"] - table["quality"]).abs() > 0


def adjustment(ranking: Ranking) -> str:
    """How a system that was graded on other tasks is placed."""
    return (
        "A system that was graded on other tasks is ranked by an adjusted quality: how it compares "
        f"with {ranking.reference} where both have results."
    )


def ranked_points(row: Any, unit: str = "") -> str:
    """A system's measured quality, and the one that it is ranked by if that is another."""
    measured = sentences.points(row["quality"]) + unit
    if row["ranked_quality"] == row["quality"]:
        return measured
    return f"{measured} ({sentences.points(row['ranked_quality'])} adjusted)"


def possible_ranks(row: Any) -> str:
    """The interval of a system's rank: "2–5", or "1"."""
    low, high = fmt.count(row["rank_low"]), fmt.count(row["rank_high"])
    return low if low == high else f"{low}–{high}"


def cost_header(options: Options) -> str:
    """The header of a column of costs per task."""
    return f"{sentences.capital(sentences.AXIS_NOUNS[options.cost])} per task"


def method(ranking: Ranking) -> list[str]:
    """The rules behind a ranking."""
    options = ranking.options
    return [
        rules.paired_design(ranking.assessment),
        *rules.average_rule(ranking.assessment),
        "Every system is compared with every other, the clearest pair first, by a step-down test. "
        "A system's best possible rank is one more than the number that are shown to beat it, and "
        "its worst leaves out those that it is shown to beat. All these ranks hold together at "
        f"{sentences.level(options)}.",
        f"{rules.ERROR_RULES[options.errors]} {rules.task_rule(options)}",
        *stopping_sentences.method(ranking.options),
        "Costs include failed attempts, and a cost per task uses the tasks whose costs are "
        "complete. A system is on the frontier, or within a budget, only if that holds with each "
        "incomplete cost as high as its most costly attempt. The frontier is the systems that no "
        "other, and no mix of two, beats for the same cost, as measured on these tasks.",
    ]
