"""The figure of quality against cost."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment.accept import assessment_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.stats.money.worth import Worth
from swarmeval.stats.ranking.result import Ranking
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.cost_axis import cost_axis
from swarmeval.views.kit.forest import rows_height
from swarmeval.views.kit.style import current_style
from swarmeval.views.kit.theme import ACCENT, GREY, PALETTE, canvas
from swarmeval.views.sections.frontier.names import FEW_SYSTEMS, label_systems, names_of
from swarmeval.views.sections.frontier.titles import comparison_title, ranking_title
from swarmeval.views.tables import MANY_SYSTEMS, rank_labels

_UNITS = {"usd": "Cost per task", "tokens": "Tokens per task", "time": "Seconds per task"}


def plot_frontier(
    result: Assessment | Worth | Ranking, ax: Axes | None = None, most: int | None = None
) -> Axes:
    """Each system's measured quality against its cost, with the frontier as a line.

    A baseline that ran other tasks than the candidate also has a diamond, at its adjusted place.

    Args:
        result: what `assess`, `worth` or `rank` returned.
        ax: where to draw. The default is a new figure.
        most: how many systems to name at most: the candidate, the frontier, then the best.

    Returns:
        The axes.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 36 + [0] * 4 + [1] * 16 + [0] * 24,
    ...     "cost_usd": [3.0] * 40 + [1.0] * 40,
    ... })
    >>> se.views.plot_frontier(se.assess(attempts)).get_ylabel()
    'Quality in points'
    """
    if isinstance(result, Ranking):
        table = result.table.assign(rank_label=rank_labels(result.table["rank"]))
        return _plot_systems(
            table, result.reference, None, ranking_title(result), result.options, ax, most
        )
    result = assessment_of(result)
    name = result.candidate
    table = result.systems
    if len(table) > MANY_SYSTEMS:  # Its table of systems then shows the same ranks.
        table = table.assign(rank_label=rank_labels(-table["quality"]))
    return _plot_systems(table, name, name, comparison_title(result), result.options, ax, most)


def _plot_systems(
    table: pd.DataFrame,
    reference: str,
    candidate: str | None,
    title: str,
    options: Options,
    ax: Axes | None,
    most: int | None,
) -> Axes:
    """Draw a table of systems whose adjusted places are on the tasks of `reference`."""
    labels = fmt.labels(table.index, current_style().longest_name)
    short = dict(zip(table.index, labels, strict=True))
    systems = table.dropna(subset=["cost_per_task", "quality"])
    is_ours = systems.index == candidate
    on_frontier = systems["on_frontier"].to_numpy()
    systems = systems.assign(
        color=np.select([is_ours, on_frontier], [ACCENT, PALETTE[0]], GREY),
        size=np.where(is_ours, 60, 24),
        label=systems.index.map(short),
        may_cost_more=np.isinf(systems["cost_max"]) | (systems["cost_basis"] == "lower_bound"),
        undecided=np.isfinite(systems["cost_max"] + systems["frontier_quality"]) & ~on_frontier,
    )
    systems["undecided"] &= ~systems["off_frontier"]
    adjusted = systems[systems["adjusted"] & systems["frontier_quality"].notna()]
    costs = floats([*systems["cost_per_task"], *adjusted["frontier_cost"]])
    qualities = floats([*systems["quality"], *adjusted["frontier_quality"]])

    with canvas(ax, title, max(3.4, rows_height(len(systems[:most])))) as ax:
        _draw_frontier(ax, systems[on_frontier])
        _draw_systems(ax, systems)
        _draw_adjusted(ax, adjusted)
        ax.margins(0.12 if len(systems) <= MANY_SYSTEMS else 0.05)
        scale = cost_axis(ax, costs, options)
        _quality_axis(ax, qualities)
        notes = _key(systems, adjusted, short[reference], len(table), options)
        label_systems(
            ax,
            systems,
            candidate,
            names_of(systems, adjusted, candidate)[:most],
            _UNITS[options.cost] + scale,
            notes,
        )
    return ax


def _draw_frontier(ax: Axes, hull: pd.DataFrame) -> None:
    if len(hull) < 2:
        return
    # Mixes lie on straight lines, which a log axis bends.
    hull = hull.sort_values("frontier_cost")
    corners = floats(hull["frontier_cost"])
    steps = np.interp(np.linspace(0, len(hull) - 1, 400), range(len(hull)), corners)
    line = np.interp(steps, corners, hull["frontier_quality"])
    ax.plot(steps, line, color=PALETTE[0], lw=1, alpha=0.6)


def _draw_systems(ax: Axes, systems: pd.DataFrame) -> None:
    """The measured points, which are those of the table of systems."""
    if len(systems) <= FEW_SYSTEMS:
        for row in systems.to_dict("records"):
            ends = [row["low"], row["high"]]
            ax.plot([row["cost_per_task"]] * 2, ends, color=row["color"], lw=0.8, alpha=0.45)

    def mark(rows: pd.DataFrame, growth: float = 1, **style: Any) -> None:
        ax.scatter(rows["cost_per_task"], rows["quality"], growth * rows["size"], zorder=3, **style)

    dots, triangles = systems[~systems["may_cost_more"]], systems[systems["may_cost_more"]]
    mark(dots, c=list(dots["color"]), ec="white", lw=0.5)
    if len(triangles):
        mark(triangles, c="white", marker=">", ec=list(triangles["color"]))
    if systems["undecided"].any():
        mark(systems[systems["undecided"]], growth=2.6, fc="none", ec=PALETTE[0], lw=0.8)


def _draw_adjusted(ax: Axes, adjusted: pd.DataFrame) -> None:
    for row in adjusted.to_dict("records"):
        x = row["cost_per_task"], row["frontier_cost"]
        y = row["quality"], row["frontier_quality"]
        ax.plot(x, y, color=row["color"], lw=0.7, ls=":")
        ax.scatter(x[1], y[1], 20, "white", marker="D", ec=row["color"], lw=0.9, zorder=2.5)


def _quality_axis(ax: Axes, qualities: Floats) -> None:
    """Show at least 6 points of quality, and little beyond 0 to 100."""
    low, high = ax.get_ylim()
    pad = max(0, 6 - (high - low)) / 2
    bottom, top = qualities.min(initial=0) - 4, qualities.max(initial=100) + 4
    ax.set_ylim(max(low - pad, bottom), min(high + pad, top))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.set_ylabel("Quality in points", size=8.5)


def _key(
    systems: pd.DataFrame, adjusted: pd.DataFrame, reference: str, n_systems: int, options: Options
) -> list[str]:
    """What the marks mean."""
    notes = []
    if systems["on_frontier"].sum() > 1:
        notes.append("Line: the frontier.")
    if len(systems) <= FEW_SYSTEMS:
        notes.append(f"Bars: {sentences.level(options)} intervals of quality.")
    if len(adjusted):
        notes.append(
            f"Dots are measured. Diamond: adjusted to the tasks of {reference}, by "
            "the paired gain and cost ratio. The frontier uses the diamonds."
        )
    if systems["may_cost_more"].any():
        notes.append("Triangle: may cost more, as its data is incomplete.")
    if systems["undecided"].any():
        notes.append("Ring: on the frontier or not, depending on incomplete costs.")
    if len(systems) < n_systems:
        left_out = fmt.count(n_systems - len(systems), "system")
        notes.append(f"Left out, as unknown: {left_out}.")
    return notes
