"""Which systems lead? The first screen of a leaderboard, and the tables behind it."""

import pandas as pd

from swarmeval.caller import option
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.study.task_columns import PREFIX, id_prefixes
from swarmeval.stats.ranking.by_set import MOST_SETS, set_column
from swarmeval.stats.ranking.rank import ranking_of
from swarmeval.stats.ranking.result import Ranking
from swarmeval.tables.notes import SIMULATED
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Needs, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.left_out import left_out_sentence, left_out_summary
from swarmeval.views.paper import paper_table
from swarmeval.views.sections.data.reruns import reruns
from swarmeval.views.sections.frontier.figure import plot_frontier
from swarmeval.views.sections.leaderboard import sentences as words
from swarmeval.views.sections.leaderboard.figure import plot_ranks
from swarmeval.views.summary import is_simulated
from swarmeval.views.tables import NONE, Cells, Row, gain_cells, json_rows, tabulate

_MOST_RIVALS = 10
_MOST_PREFIXES = 10  # More columns than this do not fit the page, so they must be asked for.


def leaderboard(ranking: Ranking | Assessment, max_cost: float | None = None) -> Section:
    """Who leads, in a sentence, then every system's rank, and quality against cost.

    Args:
        ranking: The result of `rank` or `assess`.
        max_cost: A cost per task. The answer then also names the best system within it.

    Returns:
        The first screen of a report. Its `summary` is the main part of `summary.json`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> ranking = se.rank(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.leaderboard(ranking).summary["could_be_first"][0]
        'swarm'
    """
    ranking = ranking_of(ranking)
    table = ranking.table
    remarks = [
        words.lead_as_graded(ranking),
        "" if max_cost is None else words.best_within(ranking, max_cost),
        words.value_for_money(ranking),
        words.gaps(ranking),
        reruns(ranking),
        left_out_sentence(ranking.data),
    ]
    remark = " ".join(filter(None, remarks))
    has_costs = (table["cost_per_task"].notna() & table["quality"].notna()).any()
    summary = {
        "kind": "leaderboard",
        "headline": words.headline(ranking),
        "could_be_first": ranking.could_be_first,
        "best_under": None if max_cost is None else ranking.best_under(max_cost),
        "options": ranking.options.model_dump(),
        "systems": json_rows(table),
        "notes": ranking.notes,
        "simulated": is_simulated(ranking),
        "left_out": left_out_summary(ranking.data),
    }
    return Section(
        Text(SIMULATED, "note") if is_simulated(ranking) else None,
        Text(words.headline(ranking), "lead"),
        Text(remark) if remark else None,
        Plot(plot_ranks, ranking) if table["rank"].notna().any() else None,
        Plot(plot_frontier, ranking) if has_costs else None,
        summary=summary,
    )


def ranking_table(ranking: Ranking | Assessment) -> Table:
    """Each system's rank, the ranks that it could have, its quality and its cost.

    Args:
        ranking: The result of `rank` or `assess`.

    Returns:
        A table, which has `to_markdown`, `to_latex`, `to_csv` and `save`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> ranking = se.rank(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.ranking_table(ranking).columns["Rank"]
        ['1', '2', '3', '4', '5']
    """
    ranking = ranking_of(ranking)
    table, options = ranking.table, ranking.options
    level = sentences.level(options)
    caption = [
        f"All the possible ranks hold at once, with {level} confidence. Quality is in points, on "
        "what was graded. Its intervals can overlap when a paired gain is clear."
    ]
    cells: Cells = {
        "System": lambda row: row["system"],
        "Rank": lambda row: fmt.count(row["rank"]),
        "Possible ranks": words.possible_ranks,
        "Quality": lambda row: sentences.points(row["quality"]),
        f"{level} interval": lambda row: sentences.interval(row, sign=False),
    }
    if words.is_adjusted(table).any():
        cells["Adjusted quality"] = _adjusted_quality
        caption.append(words.adjustment(ranking))
    if table["n_tasks"].nunique() > 1:
        cells["Tasks"] = lambda row: fmt.count(row["n_tasks"])
    if table["n_errors"].any():
        cells["Errors"] = lambda row: fmt.count(row["n_errors"])
    if table["cost_per_task"].notna().any():
        cells[words.cost_header(options)] = lambda row: sentences.cost_per_task(row, options)
        cells["On the frontier"] = _on_frontier
    return tabulate(table, cells, caption=" ".join(caption))


def _adjusted_quality(row: Row) -> str:
    moved = abs(row["ranked_quality"] - row["quality"]) > 0
    return sentences.points(row["ranked_quality"]) if moved else NONE


def _on_frontier(row: Row) -> str:
    if row["on_frontier"]:
        return "yes"
    return "no" if row["off_frontier"] else fmt.UNKNOWN


def leader_section(ranking: Ranking | Assessment) -> Section:
    """The paired gain of the first system over each of its nearest rivals.

    Args:
        ranking: The result of `rank` or `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> ranking = se.rank(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.leader_section(ranking).blocks[0]
        swarm beats all 4 other systems.
    """
    ranking = ranking_of(ranking)
    if ranking.pairs.empty:
        return Section(Text("There is no other system to compare it with.", "note"))
    leader = ranking.table.index[0]
    gains = ranking.pairs.iloc[: len(ranking.table) - 1].droplevel("system")
    shown = gains[:_MOST_RIVALS]
    caption = f"The gain of {leader} in points, on the tasks graded for both."
    if len(shown) < len(gains):
        caption += f" These are the nearest {len(shown)} of {len(gains):,} systems."
    caption += " Intervals and p-values are adjusted for comparing every system with every other."
    cells: Cells = {
        "Against": lambda row: row["other"],
        "Verdict": None,  # It comes second, where a phone shows it.
        **gain_cells(ranking.options),
        "p-value": lambda row: sentences.p_value(row["p_value"]),
    }
    if (shown["best_gain"] > shown["worst_gain"]).any():
        cells["Worst to best"] = _worst_to_best
        caption += (
            " Worst to best is the gain however errors and missing tasks turn out. The verdict and "
            "the p-value allow for that, and the interval does not."
        )
    return Section(
        Text(f"{leader} {sentences.tally(gains, 'other systems')}."),
        tabulate(shown, cells, caption=caption),
    )


def _worst_to_best(row: Row) -> str:
    if not row["best_gain"] > row["worst_gain"]:
        return NONE
    return sentences.interval({"low": row["worst_gain"], "high": row["best_gain"]})


def budget_section(ranking: Ranking | Assessment) -> Section:
    """The best system for each cost per task, from the cheapest up.

    Args:
        ranking: The result of `rank` or `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> ranking = se.rank(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.budget_section(ranking).blocks[0].columns["Best system"][-1]
        'swarm'
    """
    ranking = ranking_of(ranking)
    steps, options = ranking.budgets(), ranking.options
    if steps.empty:
        return Section(Needs("To see this", sentences.add_costs(ranking.assessment)))
    caption = (
        "Each is the best system that is sure to fit the budget, with any incomplete costs at "
        "their highest. Budgets are rounded. The last column compares it with the row above."
    )
    rows = ranking.table.loc[steps.index]
    if (rows["adjusted"] & (rows["frontier_cost_max"] > rows["cost_max"])).any():
        caption += (
            " A system that ran other tasks must also fit with its cost adjusted to the tasks of "
            f"{ranking.reference}."
        )
    cells: Cells = {
        "Best system": lambda row: row["system"],
        "Budget per task, from": lambda row: sentences.amount(
            row["budget"], options, row["cost_basis"]
        ),
        "Quality": words.ranked_points,
        "Shown to be better": _step_up,
    }
    return Section(tabulate(steps, cells, caption=caption))


def _step_up(row: Row) -> str:
    if pd.isna(row["verdict"]):
        return NONE
    return "yes" if row["verdict"] == "better" else "no"


def benchmarks_section(ranking: Ranking | Assessment, by: str | None = None) -> Section:
    """Each system's quality on each benchmark, with the best in bold.

    Args:
        ranking: The result of `rank` or `assess`.
        by: The column that names the benchmarks. The default is the task set, or the scenario.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> rows = [{"system": "single", "task_id": "a", "score": 1}]
        >>> se.views.benchmarks_section(se.rank(rows))
        To see this, add a task_set_id or scenario column with more than one value.
    """
    ranking = ranking_of(ranking)
    column = set_column(ranking.data, by)
    n_prefixes = id_prefixes(ranking.data).nunique() if column is None else 0
    if 1 < n_prefixes <= _MOST_PREFIXES:
        column = PREFIX
    if column is None:
        needed = "add a task_set_id or scenario column with more than one value"
        if 1 < n_prefixes <= MOST_SETS:
            needed = f"use {option('by', PREFIX)} (the task ids have {n_prefixes} prefixes)"
        return Section(Needs("To see this", needed))
    if by is None and column != PREFIX and ranking.data[column].nunique(dropna=False) > MOST_SETS:
        needed = f"use {option('by')} to name a column with at most {MOST_SETS} values"
        return Section(Needs("To see this", needed))
    return Section(paper_table(ranking, by=column, intervals=False))


def ranking_method(ranking: Ranking | Assessment) -> Section:
    """The rules behind a ranking, with the options that were used.

    Args:
        ranking: The result of `rank` or `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> rows = [{"system": "single", "task_id": "a", "score": 1}]
        >>> "at 90%" in se.views.ranking_method(se.rank(rows, confidence=0.9)).to_text()
        True
    """
    return Section(Bullets(words.method(ranking_of(ranking))))
