"""The figure of which system is the best buy, by the value of a solved task."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from swarmeval.formulas.arrays import floats
from swarmeval.stats.assessment.accept import result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.gains import unknowns_matter
from swarmeval.stats.core.options import Options
from swarmeval.stats.money.worth import Worth
from swarmeval.stats.money.worth import worth as make_worth
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.cost_axis import cost_axis
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.theme import ACCENT, PALETTE, canvas, colors_of


def plot_acceptability(worth: Worth | Assessment, ax: Axes | None = None) -> Axes:
    """Each system's chance of being the best buy, by what a solved task is worth.

    Args:
        worth: what `worth` or `assess` returned.
        ax: where to draw. The default is a new figure.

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
    >>> se.views.plot_acceptability(se.assess(attempts)).get_ylabel()
    'Chance of being the best buy'
    """
    worth = result_of(worth, Worth, make_worth)
    curves, result = worth.acceptability(), worth.assessment
    has_gaps = result.systems["n_incomplete_costs"].any()
    highest = worth.acceptability(favourable=True) if has_gaps else curves
    peaks = highest.max().sort_values(ascending=False, kind="stable")
    rivals = [name for name in peaks.index[peaks >= 0.1] if name != result.candidate]
    colors = colors_of(rivals[: len(PALETTE)], result.gains.index)
    if result.candidate in curves:
        colors = {result.candidate: ACCENT} | colors
    with canvas(ax, _acceptability_title(worth, curves, highest), 3.2) as ax:
        names = []
        short = sentences.short_names(result)
        for name, color in colors.items():
            curve, ours = curves[name], name == result.candidate
            ax.plot(
                curve.index, curve, color=color, lw=2.2 if ours else 1.2, zorder=3 if ours else 2
            )
            if has_gaps:
                ax.fill_between(curve.index, curve, highest[name], color=color, alpha=0.12, lw=0)
            top = curve[curve >= curve.max() - 0.01]
            middle = len(top) // 2 if curve.max() > 0.1 else len(top) * 7 // 8
            names.append(Label(short[name], top.index[middle], top.iloc[middle], color, ours))
        ax.margins(x=0)
        scale = cost_axis(ax, floats(curves.index), result.options)
        lines = [f"Value of one solved task{scale}"]
        if has_gaps:
            lines.append("Shaded: how much higher the incomplete costs could put a chance.")
        ax.set_xlabel("\n".join(lines), size=8.5)
        ax.set(ylim=(-0.02, 1.16), yticks=np.linspace(0, 1, 5))
        ax.set_ylabel("Chance of being the best buy", size=8.5)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        name_lines(ax, names)
    return ax


def _acceptability_title(worth: Worth, curves: Any, highest: Any) -> str:
    result = worth.assessment
    name = sentences.short_names(result)[result.candidate]
    if result.candidate not in curves:
        return f"The best buy among the systems with full data, which {name} lacks"
    peak = curves[result.candidate].max()
    if peak < 0.75:
        most = highest[result.candidate].max()
        if most < 0.005:
            return f"{name} is very unlikely to be the best buy, at any value of a solved task"
        return f"The chance that {name} is the best buy peaks at {sentences.chance(peak, most)}"
    likely = curves.index[curves[result.candidate] > 0.5]
    half_step = np.sqrt(curves.index[1] / curves.index[0])
    low, high = (
        _roughly(value, result.options) for value in (likely[0] / half_step, likely[-1] * half_step)
    )
    ends = {
        f"from about {low}": likely[0] > curves.index[0],
        f"up to about {high}": likely[-1] < curves.index[-1],
    }
    when = " ".join(text for text, applies in ends.items() if applies) or "at any value of"
    scope = "On what was graded, " if unknowns_matter(result.gains) else ""
    known = result.systems["cost_min"].notna() & result.systems["frontier_quality"].notna()
    if not known.all():
        scope = f"Of the {fmt.count(known.sum(), 'system')} with data, "
    return f"{scope}{name} is more likely than not the best buy {when} a solved task"


def _roughly(value: float, options: Options) -> str:
    """An amount to two significant figures."""
    return sentences.amount(float(f"{value:.2g}"), options).removesuffix(".00")
