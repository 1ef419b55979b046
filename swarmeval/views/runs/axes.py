"""Layouts that the dashboard's figures share."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, MaxNLocator, NullLocator

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.views.kit.format import label
from swarmeval.views.kit.style import current_style
from swarmeval.views.runs import sentences


class Dollars(Formatter):
    """Whole dollars if every tick is whole, else cents at least."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return "$" + re.sub(r"(\.\d\d+?)0*$", r"\1", f"{x:,.9f}")

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        texts = list(map(self, values))
        whole = all(text.endswith(".00") for text in texts)
        return [text.removesuffix(".00") for text in texts] if whole else texts


def short(text: object, most: int = 28) -> str:
    """A name that fits a figure."""
    return label(sentences.name(text), most)


def count_rows(groups: Mapping[str, pd.DataFrame]) -> float:
    """The rows that `grouped_rows` takes up, with headings and gaps."""
    return sum(len(rows) + 1.3 for rows in groups.values())


def height(rows: float, each: float = 0.17) -> float:
    """The inches that a figure of rows needs."""
    return 1.15 + each * max(rows, 3)


def grouped_rows(
    ax: Axes, groups: Mapping[str, pd.DataFrame], columns: Sequence[str]
) -> tuple[Floats, pd.DataFrame]:
    """Name each group's rows under its bold heading. Returns their heights, and the rows."""
    labels: dict[float, str] = {}
    headings, top = set(), 0.0
    for heading, rows in groups.items():
        headings.add(top)
        labels |= {top + n: short(text) for n, text in enumerate([heading, *rows.index])}
        top += len(rows) + 1.3
    ax.set_yticks(list(labels), list(labels.values()), parse_math=False)
    for row, text in zip(labels, ax.get_yticklabels(), strict=True):
        text.set_fontweight("bold" if row in headings else "normal")
    ax.set_ylim(top - 0.5 if groups else 1, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    table = pd.concat(groups.values()) if groups else pd.DataFrame()
    return floats([y for y in labels if y not in headings]), table.reindex(columns=list(columns))


def stacked_bars(
    ax: Axes,
    parts: pd.DataFrame,
    colours: Mapping[str, str],
    names: Mapping[str, str],
    ends: Sequence[str],
) -> None:
    """A bar per row, with a part per column and a text at its end."""
    y, left = np.arange(len(parts)), np.zeros(len(parts))
    for part, colour in colours.items():
        if parts[part].any():
            ax.barh(y, parts[part], 0.62, left, color=colour, label=names[part])
            left = left + floats(parts[part])
    for row, end, text in zip(y, left, ends, strict=True):
        ax.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center")
    ax.set_yticks(y, list(map(short, parts.index)), parse_math=False)
    ax.set(xlim=(0, 1.25 * left.max() or 1), ylim=(len(y) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.tick_params(axis="y", length=0)
    if left.any():
        legend_above(ax, ends_right=current_style().is_narrow)  # It may reach over the names.


def legend_above(ax: Axes, ends_right: bool = False) -> None:
    """A key on one line, between the title and the axes."""
    spacing = {"handlelength": 1, "columnspacing": 1.2, "handletextpad": 0.4, "borderpad": 0}
    if ends_right:
        ax.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), **spacing)
    else:
        ax.legend(ncols=4, loc="lower left", bbox_to_anchor=(-0.015, 1), **spacing)
    if title := ax.get_title("left"):  # The caller's own axes carry their title themselves.
        ax.set_title(title, loc="left", pad=20, fontsize=10, fontweight="bold", parse_math=False)


def log_ticks(ax: Axes, ticks: Mapping[float, str]) -> None:
    """Those of the ticks that fit the x axis, and no others."""
    low, high = ax.get_xlim()
    inside = {tick: text for tick, text in ticks.items() if low <= tick <= high}
    ax.set_xticks(list(inside), list(inside.values()))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="x")


def beside(ax: Axes, y: Floats, texts: Iterable[str]) -> None:
    """A column of values to the right of the axes."""
    for row, text in zip(y, texts, strict=True):
        ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center")


def round_duration(seconds: float) -> str:
    """A tick's label."""
    unit, size = ("s", 1) if seconds < 60 else ("min", 60) if seconds < 3600 else ("h", 3600)
    return f"{seconds / size:g} {unit}"
