"""Gains with their intervals, one row each."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.gains import unknowns_matter
from swarmeval.stats.core.options import Options
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.style import CHARACTER, current_style
from swarmeval.views.kit.theme import ACCENT, FAINT, GREY, INK, canvas
from swarmeval.views.tables import MANY_SYSTEMS, rank_labels

MOST_ROWS = 40
_SHORT_NAME = 14  # Beside names of this many characters, a narrow figure has room for verdicts.


def plot_gains(result: Assessment, ax: Axes | None = None, most: int | None = None) -> Axes:
    """Draw the candidate's gain and cost ratio against each baseline, the best baseline on top.

    Args:
        result: The result of `assess`.
        ax: The axes to draw on. The default is a new figure.
        most: How many baselines to draw at most. The default is 40.

    Returns:
        The axes. Their label is the finding that the title states.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.plot_gains(result).get_label()
        'swarm beats all 4 baselines'
    """
    Assessment.expect(result)
    gains = result.gains.sort_values("gain", kind="stable")
    names = fmt.labels([result.candidate, *gains.index], current_style().longest_name)
    title = f"{names[0]} {sentences.tally(gains)}"
    rows = names[1:]
    if len(result.systems) > MANY_SYSTEMS:  # The key to the numbered dots of the frontier.
        ranks = rank_labels(-result.systems["quality"])[gains.index]
        rows = [f"{rank}. {name}" for rank, name in zip(ranks, rows, strict=True)]
    return forest(gains, rows, title, result.options, ax, with_costs=True, most=most or MOST_ROWS)


def forest(
    rows: pd.DataFrame,
    names: Iterable[str],
    title: str,
    options: Options,
    ax: Axes | None,
    with_costs: bool = False,
    most: int = MOST_ROWS,
    headings: Mapping[int, str] | None = None,
) -> Axes:
    """Draw rows like those of `Assessment.gains`. An open dot is inconclusive.

    `headings` are by the number of the row that each goes above.
    """
    hidden = len(rows) - most
    rows = rows[:most]
    headings = {row: text for row, text in (headings or {}).items() if row < len(rows)}
    y = np.arange(len(rows)) + np.cumsum([row in headings for row in range(len(rows))], dtype=int)
    lines = dict(zip(y, names, strict=False))
    heading_lines = {y[row] - 1: text for row, text in headings.items()}
    lines = dict(sorted((lines | heading_lines).items()))
    size = current_style().text_size(8.5 if len(rows) <= 15 else 7.5)
    decided = (rows["verdict"] != "inconclusive").to_numpy()
    with_costs = with_costs and bool(rows["cost_ratio"].notna().any())
    notes = [
        f"Gain in points, with {sentences.level(options)} intervals",
        f"Grey band: a tie, ±{options.margin:g} points.",
    ]
    with canvas(ax, title, rows_height(len(lines))) as ax:
        ax.axvspan(-options.margin, options.margin, color=FAINT, lw=0)
        ax.axvline(0, color=INK, lw=0.7)
        if unknowns_matter(rows):
            ax.hlines(y, rows["worst_low"], rows["low"], GREY, ":", lw=1)
            ax.hlines(y, rows["high"], rows["best_high"], GREY, ":", lw=1)
            notes.append("Dotted: how far missing results could move it.")
        if hidden > 0:
            notes.append(f"{hidden:,} more not shown.")
        ax.hlines(y, rows["low"], rows["high"], ACCENT, lw=np.where(decided, 2.0, 1.0))
        ax.scatter(rows["gain"], y, 26, np.where(decided, ACCENT, "white"), ec=ACCENT, zorder=3)

        findings = [
            f"{sentences.points(gain, sign=True)}  {verdict}"
            for gain, verdict in zip(rows["gain"], rows["verdict"], strict=True)
        ]
        has_long_names = max(map(len, lines.values()), default=0) > _SHORT_NAME
        if current_style().is_narrow and has_long_names:  # The dots show the verdicts too.
            findings = [sentences.points(gain, sign=True) for gain in rows["gain"]]
            if not decided.all():
                notes.append("Open dot: inconclusive.")
        longest = max(map(len, findings), default=0)
        for row, finding in enumerate(findings):
            # Measuring a text is slow, and the layout needs only those that may be the widest.
            wide = len(finding) >= longest - 1 and not with_costs
            color = INK if decided[row] else GREY
            beside(ax, finding, y[row], 6, size=size, color=color, in_layout=wide)
        if with_costs:
            _cost_column(ax, rows, y, options, 10 + longest * size * CHARACTER, size)

        ax.set_yticks(list(lines), list(lines.values()), size=size)
        for line, label in zip(lines, ax.get_yticklabels(), strict=True):
            label.set_fontweight("bold" if line in heading_lines else "normal")
        ax.set_ylim(len(lines) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.set_xlabel("\n".join(notes), size=8.5)
    return ax


def _cost_column(
    ax: Axes, rows: pd.DataFrame, y: Iterable[int], options: Options, start: float, size: float
) -> None:
    """Write each row's cost ratio, in a column that starts `start` points right of the axes."""
    ratios = [sentences.cost_ratio(row) for row in rows.to_dict("records")]
    header = sentences.ratio_header(options).replace(" ", "\n")  # It stays above its own column.
    end = start + max(map(len, [*ratios, *header.split()])) * size * CHARACTER
    beside(ax, "Gain", -0.6, 6, size=size, color=GREY, va="bottom", in_layout=False)
    beside(ax, header, -0.6, end, size=size, color=GREY, ha="right", va="bottom")
    for row, ratio in zip(y, ratios, strict=True):
        # The header is as far right as any cell, so the layout need not measure them all.
        beside(ax, ratio, row, end, size=size, ha="right", in_layout=False)


def beside(ax: Axes, text: str, row: float, offset: float, **style: Any) -> None:
    """Write text at the height of a row, `offset` points right of the axes."""
    shift = ScaledTranslation(offset / 72, 0, ax.figure.dpi_scale_trans)
    place = ax.get_yaxis_transform() + shift
    ax.text(1, row, text, transform=place, **{"va": "center", **style})


def rows_height(rows: int) -> float:
    """The height in inches of a figure with so many rows."""
    return 1.3 + min(0.42 * rows, max(2.1, 0.145 * min(rows, MOST_ROWS)))
