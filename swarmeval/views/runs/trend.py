"""A measure over time, with a line per task kind."""

import math

import matplotlib.dates as dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from scipy.optimize import isotonic_regression

from swarmeval.formulas.arrays import floats
from swarmeval.stats.runs.review import RunReview
from swarmeval.views.kit.style import current_style
from swarmeval.views.kit.theme import GREY, PALETTE, canvas
from swarmeval.views.runs import axes, sentences

#: A cost's basis shows in its marker: (shape, filled).
_MARKERS = {"exact": ("o", True), "estimate": ("o", False), "lower_bound": ("^", False)}
_UNITS = {"usd": "", "minutes": ", minutes", "time_to_first_result_s": ", seconds", "q": ""}
_LABEL_GAP = 0.062  # Of the height of the axes.


def plot_trend(
    review: RunReview, measure: str = "usd", period: str | None = None, ax: Axes | None = None
) -> Axes:
    """Each leading kind's mean per period. With one or two, bars span the middle half of runs.

    `measure` is usd, minutes, time_to_first_result_s or q. A line is dotted across a gap.
    """
    trend = review.trend(measure, period)
    period = str(trend.index.names[1])
    kinds = [kind for kind in review.leading if kind in trend.index.unique(0)]
    lines = {kind: pd.DataFrame(trend.xs(kind)) for kind in kinds}
    with canvas(ax, _title(measure, lines), 3.2) as ax:
        colours = dict(zip(review.leading, PALETTE, strict=False))
        for kind, line in lines.items():
            _draw(ax, line, colours[kind], period, spread=len(lines) <= 2)
        _scale(ax, trend, measure)
        ax.set_ylabel(sentences.MEASURES[measure] + _UNITS[measure])
        bars = "; bars span the middle half" if len(lines) <= 2 else ""
        pad = 11 if current_style().is_narrow else None  # It then goes below the year.
        ax.set_xlabel(f"Mean per {period}{bars}", labelpad=pad)
        if lines:
            _name_lines(ax, lines, colours)
        if "cost_basis" in trend and set(trend["cost_basis"]) - {"exact"}:
            _explain_markers(ax, set(trend["cost_basis"]))
    return ax


def _title(measure: str, lines: dict[str, pd.DataFrame]) -> str:
    what = sentences.MEASURES[measure]
    if not lines:
        return f"{what} is unknown for every dated run"
    kind, line = max(lines.items(), key=lambda item: np.ptp(floats(item[1]["mean"])))
    low, high = (
        sentences.level(measure, row["mean"], row.get("cost_basis"))
        for row in (line.iloc[line["mean"].argmin()], line.iloc[line["mean"].argmax()])
    )
    if low == high:
        return f"{what} in {axes.short(kind)} is {low}"
    return f"{what} in {axes.short(kind)} ranges from {low} to {high}"


def _draw(ax: Axes, line: pd.DataFrame, colour: str, period: str, spread: bool) -> None:
    x, y = dates.date2num(line.index), floats(line["mean"])  # type: ignore[no-untyped-call]
    days = {"hour": 1 / 24, "day": 1, "week": 7, "month": 31, "year": 366}[period]
    gaps = np.flatnonzero(np.diff(x) > 1.5 * days) + 1
    ax.plot(x, y, color=colour, linewidth=0.8, linestyle=":")
    ax.plot(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), color=colour, linewidth=1.3)
    if spread:
        ax.vlines(x, line["p25"], line["p75"], color=colour, alpha=0.22, linewidth=3.5)
    bases = line["cost_basis"].to_numpy() if "cost_basis" in line else np.full(len(x), "exact")
    for basis in _MARKERS:
        _mark(ax, x[bases == basis], y[bases == basis], basis, colour, 4 if len(x) < 20 else 3)


def _mark(
    ax: Axes, x: object, y: object, basis: str, colour: str, size: int, text: str = ""
) -> None:
    shape, filled = _MARKERS[basis]
    face = colour if filled else "white"
    ax.plot(floats(x), floats(y), shape, color=colour, mfc=face, ms=size, mew=0.9, label=text)


def _scale(ax: Axes, trend: pd.DataFrame, measure: str) -> None:
    low, high = trend["mean"].min(), trend["mean"].max()
    if measure == "q":
        ax.set_ylim(0, 1.02)
    elif low > 0 and high > 30 * low:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 1000 * low else (1,)))
        ax.yaxis.set_minor_locator(NullLocator())
    else:
        ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(axes.Dollars() if measure == "usd" else "{x:,.6g}")
    if trend.index.unique(1).size == 1:
        middle = np.mean(ax.get_xlim())
        ax.set_xlim(middle - 0.25, middle + 0.25)
    most = 4 if current_style().is_narrow else 7
    locator = dates.AutoDateLocator(minticks=most // 2, maxticks=most)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    if trend.index.names[1] == "week" and len(trend):
        weeks = pd.date_range(trend.index.unique(1).min(), trend.index.unique(1).max(), freq="7D")
        ax.set_xticks(weeks[:: math.ceil(len(weeks) / max(most - 1, 4))])
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S"]
    starts = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    offsets = ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y"]
    formatter = dates.ConciseDateFormatter(locator, None, formats, offsets, starts)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_formatter(formatter)
    ax.grid(axis="y")


def _name_lines(ax: Axes, lines: dict[str, pd.DataFrame], colours: dict[str, str]) -> None:
    """Each name beside the axes, as near to its line's last height as the others allow."""
    to_axes = ax.transScale + ax.transLimits
    ends = {
        kind: to_axes.transform((ax.get_xlim()[1], line["mean"].iloc[-1]))[1]
        for kind, line in lines.items()
    }
    last = max(line.index[-1] for line in lines.values())
    first = min(line.index[0] for line in lines.values())
    order = sorted(ends, key=ends.__getitem__)
    steps = _LABEL_GAP * np.arange(len(order))
    fitted = isotonic_regression(floats([ends[kind] for kind in order]) - steps).x
    for kind, y in zip(order, np.clip(fitted, 0.02, 1 - steps[-1]) + steps, strict=True):
        ended = " (ended)" if last - lines[kind].index[-1] > (last - first) / 3 else ""
        style = {"color": colours[kind], "transform": ax.transAxes, "va": "center"}
        ax.text(1.01, y, axes.short(kind, 16 if current_style().is_narrow else 24) + ended, style)


def _explain_markers(ax: Axes, bases: set[str]) -> None:
    for basis in filter(bases.__contains__, _MARKERS):
        _mark(ax, [], [], basis, GREY, 4, sentences.BASES[basis])
    axes.legend_above(ax)
