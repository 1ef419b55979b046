"""Each system's rank, with the ranks that it could have."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.ranking.rank import ranking_of
from swarmeval.stats.ranking.result import Ranking
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import MOST_ROWS, beside, rows_height
from swarmeval.views.kit.style import CHARACTER, current_style
from swarmeval.views.kit.theme import GREY, INK, PALETTE, canvas
from swarmeval.views.sections.leaderboard.sentences import cost_header, is_adjusted
from swarmeval.views.tables import MANY_SYSTEMS, rank_labels


def plot_ranks(ranking: Ranking | Assessment, ax: Axes | None = None) -> Axes:
    """Draw each system's rank and its possible ranks, beside its quality and cost.

    Args:
        ranking: The result of `rank` or `assess`.
        ax: The axes to draw on. The default is a new figure.

    Returns:
        The axes. Their label is the finding that the title states.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> ranking = se.rank(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.plot_ranks(ranking).get_label()
        'swarm is first of 5 systems'
    """
    ranking = ranking_of(ranking)
    rows = ranking.table[:MOST_ROWS]
    n_systems, y = len(ranking.table), np.arange(len(rows))
    names = fmt.labels(ranking.table.index, min(32, current_style().longest_name))[:MOST_ROWS]
    size = current_style().text_size(8.5 if len(rows) <= 15 else 8)
    colors = np.where(rows["rank_low"] == 1, PALETTE[0], GREY)

    with canvas(ax, _title(ranking), rows_height(len(rows))) as ax:
        widths = rows["rank_high"] - rows["rank_low"] + 1
        ax.barh(y, widths, 0.62, rows["rank_low"] - 0.5, color=colors, alpha=0.3, lw=0)
        ax.scatter(rows["rank"], y, 14, colors, zorder=3, clip_on=False)
        ax.set_yticks(y, names, size=size)
        for label, could_lead in zip(ax.get_yticklabels(), rows["rank_low"] == 1, strict=True):
            label.set_color(PALETTE[0] if could_lead else INK)
        ax.set(xlim=(0.5, n_systems + 0.5), ylim=(len(rows) - 0.4, -0.6))
        ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(1, max(n_systems, 2))
        ax.set_xticks([1, *(tick for tick in ticks if max(1, n_systems / 9) < tick <= n_systems)])
        ax.tick_params(axis="x", labeltop=len(rows) > 15)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="x")
        ax.spines["left"].set_visible(False)
        _write_columns(ax, _columns(ranking, rows), size)
        ax.set_xlabel("\n".join(_key(ranking, rows)), size=8.5)
    return ax


def _title(ranking: Ranking) -> str:
    short = dict(zip(ranking.table.index, fmt.labels(ranking.table.index), strict=True))
    first = [short[name] for name in ranking.could_be_first]
    systems = fmt.count(len(short), "system")
    if len(first) == 1:
        return f"{first[0]} is first of {systems}"
    if len(first) == len(short):
        return f"Any of the {systems} could be first"
    if len(first) == 2:
        return f"{first[0]} or {first[1]} is first of {systems}"
    return f"{len(first):,} of {systems} could be first"


def _columns(ranking: Ranking, rows: pd.DataFrame) -> dict[str, list[str]]:
    marks = np.where(is_adjusted(rows), "*", "")
    qualities = [
        mark + sentences.points(value) for mark, value in zip(marks, rows["quality"], strict=True)
    ]
    ranks = rows["rank"].map(fmt.count)
    if len(ranking.table) > MANY_SYSTEMS:  # As on the numbered dots of the frontier.
        ranks = rank_labels(ranking.table["rank"])[rows.index]
    columns = {"#": list(ranks.where(rows["rank"].notna(), "?")), "Quality": qualities}
    if rows["cost_per_task"].notna().any():
        header = sentences.capital(sentences.AXIS_NOUNS[ranking.options.cost])
        columns[header] = [
            sentences.amount(cost, ranking.options, basis).removesuffix(" tokens")
            for cost, basis in zip(rows["cost_per_task"], rows["cost_basis"], strict=True)
        ]
    return columns


def _write_columns(ax: Axes, columns: dict[str, list[str]], size: float) -> None:
    end = 0.0
    for header, cells in columns.items():
        end += 6 + max(map(len, [header, *cells])) * size * CHARACTER
        beside(ax, header, -0.6, end, size=size, color=GREY, ha="right", va="bottom")
        for row, cell in enumerate(cells):
            beside(ax, cell, row, end, size=size, ha="right", in_layout=False)


def _key(ranking: Ranking, rows: pd.DataFrame) -> list[str]:
    lines = [
        f"Rank (#). Bars: possible ranks, at {sentences.level(ranking.options)} together.",
        "Blue: could be first.",
    ]
    if rows["cost_per_task"].notna().any():
        lines[-1] += f" {cost_header(ranking.options)}."
    if is_adjusted(rows).any():
        lines.append("* On other tasks, so its rank is adjusted.")
    if len(rows) < len(ranking.table):
        lines.append(f"{len(ranking.table) - len(rows):,} more are not shown.")
    return lines
