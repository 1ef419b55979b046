"""Gains with their intervals, one row each."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.views import sentences
from swarmeval.views.kit.format import label
from swarmeval.views.kit.theme import ACCENT, FAINT, GREY, INK, canvas

MOST_ROWS = 40


def plot_gains(result: Assessment, ax: Axes | None = None) -> Axes:
    """The candidate's gain over each baseline, the best baseline on top."""
    Assessment.expect(result)
    gains = result.gains.sort_values("gain", kind="stable")
    title = f"{label(result.candidate)} {sentences.tally(gains)}"
    return forest(gains, map(label, gains.index), title, result.options, ax)


def forest(
    rows: pd.DataFrame, names: Iterable[str], title: str, options: Options, ax: Axes | None
) -> Axes:
    """Draw rows like those of `Assessment.gains`. An open dot is inconclusive."""
    hidden, rows = len(rows) - MOST_ROWS, rows[:MOST_ROWS]
    with canvas(ax, title, rows_height(len(rows))) as ax:
        y, size = np.arange(len(rows)), 8.5 if len(rows) <= 15 else 7.5
        decided = (rows["verdict"] != "inconclusive").to_numpy()
        ax.axvspan(-options.margin, options.margin, color=FAINT, lw=0)
        ax.axvline(0, color=INK, lw=0.7)
        notes = [f"Grey band: a tie, ±{options.margin:g} points."]
        if sentences.swayed(rows):
            for ends in (("worst_low", "low"), ("high", "best_high")):
                ax.hlines(y, rows[ends[0]], rows[ends[1]], GREY, ":", lw=1)
            notes.append("Dotted: how far missing results could move it.")
        if hidden > 0:
            notes.append(f"{hidden:,} more not shown.")
        ax.hlines(y, rows["low"], rows["high"], ACCENT, lw=np.where(decided, 2.0, 1.0))
        ax.scatter(rows["gain"], y, 26, np.where(decided, ACCENT, "white"), ec=ACCENT, zorder=3)
        ax.set_yticks(y, list(names)[:MOST_ROWS], size=size)
        for row, (gain, verdict) in enumerate(zip(rows["gain"], rows["verdict"], strict=True)):
            ax.annotate(
                f"{sentences.points(gain, sign=True)}  {verdict}",
                (1, row),
                (6, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                va="center",
                size=size,
                color=INK if decided[row] else GREY,
            )
        ax.set_ylim(len(rows) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis = f"Gain in points, with {sentences.level(options)} intervals"
        ax.set_xlabel("\n".join([axis, *notes]), size=8.5)
    return ax


def rows_height(rows: int) -> float:
    """The height in inches of a figure with so many rows."""
    return 1.3 + min(0.42 * rows, max(2.1, 0.145 * min(rows, MOST_ROWS)))
