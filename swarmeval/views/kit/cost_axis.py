"""An axis of costs, on a log scale where they span widely."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from swarmeval.stats.core.options import Options
from swarmeval.views.kit import format as fmt


def cost_axis(ax: Axes, values: Any, options: Options) -> str:
    """Scale and format an x axis of costs, and return what its label should add."""
    positive = values[values > 0]
    span = positive.max() / positive.min() if len(positive) else 1
    logarithmic = span > 8
    if logarithmic and len(positive) == len(values):
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=_ticks_per_decade(span), numticks=8))
    elif logarithmic:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.set_xlim(-0.04 * values.max(initial=0) or -0.04, 1.2 * values.max(initial=0) or 1)

    def tick(value: float, _: object) -> str:
        whole, _, decimals = fmt.figures(value, 3).partition(".")
        decimals = decimals.rstrip("0")
        if options.cost != "usd":
            return f"{whole}.{decimals}" if decimals else whole
        return f"${whole}.{decimals.ljust(2, '0')}" if decimals else f"${whole}"

    ax.xaxis.set_major_formatter(tick)
    ax.xaxis.set_minor_locator(NullLocator())
    return " (log scale)" if logarithmic else ""


def _ticks_per_decade(span: float) -> tuple[int, ...]:
    if span < 25:
        return (1, 2, 5)
    return (1, 3) if span < 300 else (1,)
