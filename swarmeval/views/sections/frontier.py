"""Quality against cost, and which system is the best buy."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from swarmeval.formulas.arrays import floats
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.stats.worth import Worth
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import rows_height
from swarmeval.views.kit.format import label
from swarmeval.views.kit.labels import Label, place_labels
from swarmeval.views.kit.theme import ACCENT, GREY, INK, PALETTE, canvas, colors_of

_FEW = 6  # Up to this many systems, there is room for each one's interval.
_UNITS = {"usd": "Cost per task", "tokens": "Tokens per task", "time": "Seconds per task"}


def plot_frontier(result: Assessment, ax: Axes | None = None) -> Axes:
    """Each system's quality against its cost, with the frontier as a line."""
    Assessment.expect(result)
    systems = result.systems.dropna(subset=["frontier_cost", "frontier_quality"])
    hull = systems[systems["on_frontier"]].sort_values("frontier_cost")
    x, y = floats(systems["frontier_cost"]), floats(systems["frontier_quality"])
    ours, best = systems.index == result.candidate, systems["on_frontier"].to_numpy()
    bound = (systems["cost_basis"] == "lower_bound").to_numpy()
    colors = np.where(ours, ACCENT, np.where(best, PALETTE[0], GREY))
    with canvas(ax, _frontier_title(result), max(3.4, rows_height(len(systems)))) as ax:
        if len(hull) > 1:
            # Mixes lie on straight lines, which a log axis bends.
            corners = floats(hull["frontier_cost"])
            steps = np.interp(np.linspace(0, len(hull) - 1, 400), range(len(hull)), corners)
            line = np.interp(steps, corners, hull["frontier_quality"])
            ax.plot(steps, line, color=PALETTE[0], lw=1, alpha=0.6)
        few = len(systems) <= _FEW
        if few:
            ends = systems[["low", "high"]].add(y - systems["quality"], axis=0)
            ends = ends.clip(y.min(initial=0), y.max(initial=100))
            for cost, color, (low, high) in zip(x, colors, ends.to_numpy(), strict=True):
                ax.plot([cost, cost], [low, high], color=color, lw=0.8, alpha=0.45)
        size = np.where(ours, 60, 24)
        ax.scatter(x[~bound], y[~bound], size[~bound], colors[~bound], ec="white", lw=0.5, zorder=3)
        if bound.any():
            ax.scatter(
                x[bound], y[bound], size[bound], "white", marker=">", ec=colors[bound], zorder=3
            )
        ax.margins(0.12)
        scale = cost_axis(ax, x, result.options)
        low, high = ax.get_ylim()
        pad = max(0, 6 - (high - low)) / 2
        ax.set_ylim(max(low - pad, y.min(initial=0) - 4), min(high + pad, y.max(initial=100) + 4))
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        left_out = len(result.systems) - len(systems)
        notes = {
            "Line: the frontier.": len(hull) > 1,
            f"Bars: {sentences.level(result.options)} intervals.": few,
            "Baselines are placed by their paired gain.": (abs(y - systems["quality"]) > 0.5).any(),
            "Triangle: at least this much.": bound.any(),
            f"Left out, as unknown: {fmt.count(left_out, 'system')}.": left_out,
        }
        key = textwrap.wrap(" ".join(note for note, applies in notes.items() if applies), 74)
        ax.set_xlabel("\n".join([_UNITS[result.options.cost] + scale, *key]), size=8.5)
        ax.set_ylabel("Quality in points", size=8.5)
        inks = np.where(ours | best, colors, INK)
        order = np.lexsort([-y, ~best, ~ours])
        names = [Label(label(systems.index[i]), x[i], y[i], inks[i], ours[i]) for i in order]
        if names:
            place_labels(ax, names, size=8 if len(names) <= 15 else 6.5)
    return ax


def _frontier_title(result: Assessment) -> str:
    own, name = result.systems.iloc[0], label(result.candidate)
    noun = sentences.AXIS_NOUNS[result.options.cost]
    weighed = sentences.weighed(result)
    if result.candidate not in weighed:
        cause = "it has no grade" if pd.isna(own["quality"]) else f"{noun} data is missing"
        return f"{name} cannot be placed on the frontier: {cause}"
    if len(weighed) == 1 < len(result.systems):
        return f"There is no frontier: no baseline has both grades to compare and full {noun} data"
    if not own["on_frontier"]:
        return f"In this study, {name} is off the frontier: baselines gave more for the {noun}"
    hull = result.systems[result.systems["on_frontier"]]
    cheaper = hull["frontier_cost"][hull["frontier_cost"] < own["frontier_cost"]]
    if len(cheaper) and result.gains["verdict"][rival := cheaper.idxmax()] != "better":
        return (
            f"{name} is on the frontier, but is not shown to beat {label(rival)}, which spends less"
        )
    if len(weighed) < len(result.systems):
        return f"{name} is on the frontier of the {len(weighed):,} systems with full data"
    return f"In this study, {name} is on the frontier of quality and {noun}"


def plot_acceptability(worth: Worth, ax: Axes | None = None) -> Axes:
    """Each system's chance of being the best buy, by what a solved task is worth."""
    Worth.expect(worth)
    curves, result = worth.acceptability(), worth.assessment
    peaks = curves.max().sort_values(ascending=False, kind="stable")
    rivals = [name for name in peaks.index[peaks >= 0.1] if name != result.candidate]
    colors = colors_of(rivals[: len(PALETTE)], result.gains.index)
    if result.candidate in curves:
        colors = {result.candidate: ACCENT} | colors
    with canvas(ax, _acceptability_title(worth, curves), 3.2) as ax:
        names = []
        for name, color in colors.items():
            curve, ours = curves[name], name == result.candidate
            ax.plot(curve.index, curve, color=color, lw=2.2 if ours else 1.2, zorder=2 + ours)
            top = curve[curve >= curve.max() - 0.01]
            middle = len(top) // 2 if curve.max() > 0.1 else len(top) * 7 // 8
            names.append(Label(label(name), top.index[middle], top.iloc[middle], color, ours))
        ax.margins(x=0)
        scale = cost_axis(ax, floats(curves.index), result.options)
        ax.set_xlabel(f"Value of one solved task{scale}", size=8.5)
        ax.set(ylim=(-0.02, 1.16), yticks=np.linspace(0, 1, 5))
        ax.set_ylabel("Chance of being the best buy", size=8.5)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        if names:
            place_labels(ax, names)
    return ax


def _acceptability_title(worth: Worth, curves: Any) -> str:
    result = worth.assessment
    name = label(result.candidate)
    if result.candidate not in curves:
        return f"The best buy among the systems with full data, which {name} lacks"
    peak = curves[result.candidate].max()
    if peak < 0.005:
        return f"{name} is very unlikely to be the best buy, at any value of a solved task"
    if peak < 0.75:
        return f"The chance that {name} is the best buy peaks at {fmt.percent(peak)}"
    likely = curves.index[curves[result.candidate] > 0.5]
    half_step = np.sqrt(curves.index[1] / curves.index[0])
    low, high = (
        sentences.amount(float(f"{value:.2g}"), result.options)
        for value in (likely[0] / half_step, likely[-1] * half_step)
    )
    ends = {
        f"from about {low}": likely[0] > curves.index[0],
        f"up to about {high}": likely[-1] < curves.index[-1],
    }
    when = " ".join(text for text, applies in ends.items() if applies) or "at any value of"
    scope = "On what was graded, " * sentences.swayed(result.gains)
    if len(curves.columns) < len(result.systems):
        scope = f"Of the {len(curves.columns):,} systems with full data, "
    return f"{scope}{name} is likely the best buy {when} a solved task"


def cost_axis(ax: Axes, values: Any, options: Options) -> str:
    """Scale and format an x axis of costs, and return what its label should add."""
    positive = values[values > 0]
    span = positive.max() / positive.min() if len(positive) else 1
    logarithmic = span > 8
    if logarithmic and len(positive) == len(values):
        ax.set_xscale("log")
        steps = (1, 2, 5) if span < 25 else (1, 3) if span < 300 else (1,)
        ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=8))
    elif logarithmic:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.set_xlim(-0.04 * values.max(initial=0) or -0.04, 1.2 * values.max(initial=0) or 1)
    prefix = "$" if options.cost == "usd" else ""

    def tick(value: float, _: object) -> str:
        digits = fmt.figures(value, 3)
        whole, point, decimals = digits.partition(".")
        decimals = decimals.rstrip("0")
        return prefix + whole + (point + decimals.ljust(2 * len(prefix), "0") if decimals else "")

    ax.xaxis.set_major_formatter(tick)
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.tick_params(axis="x", which="minor", length=0)
    return " (log scale)" if logarithmic else ""
