"""The look of every figure. It is scoped, and leaves the user's rcParams alone."""

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import wcwidth
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from swarmeval.views.blocks import plain
from swarmeval.views.kit.style import current_style, fit_text

ACCENT = "#d55e00"  # The candidate's, and nothing else's.
INK = "#22272e"
GREY = "#6b7480"
FAINT = "#e3e6ea"
#: From Okabe and Ito's palette for colour-blind readers, without the colours near the accent.
PALETTE = ("#0072b2", "#009e73", "#cc79a7", INK, "#56b4e9", "#8a8f98")

_TITLE_CELLS = 123  # The characters of a title that fit in an inch, times their size in points.

_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
)


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    cjk_fonts = [name for name in _CJK_FONTS if name in installed]
    return {
        "font.family": ["sans-serif", "DejaVu Sans", *cjk_fonts],
        "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
        "font.size": 9,
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # So a layout still fits when it is saved at another size.
        "text.usetex": False,
        "text.color": INK,
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "figure.facecolor": "white",
        "axes.facecolor": "white",
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.labelcolor": INK,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.grid": False,
        "axes.prop_cycle": mpl.cycler(color=PALETTE),  # type: ignore[attr-defined]
        "grid.color": FAINT,
        "grid.linewidth": 0.6,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "legend.frameon": False,
        "svg.fonttype": "none",  # The reader's fonts draw the text, in any script.
        "svg.hashsalt": "swarmeval",
        "pdf.fonttype": 42,
    }


@contextmanager
def theme() -> Iterator[None]:
    """Apply the theme inside a `with` block."""
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@contextmanager
def canvas(ax: Axes | None, title: str, height: float = 3.4) -> Iterator[Axes]:
    """Themed axes under a title that states the finding: the caller's, or a new figure's."""
    style = current_style()
    size = 8 if style.is_narrow else 10
    font: dict[str, Any] = {"fontsize": size, "fontweight": "bold"}
    wrapped = _even_lines(plain(title), int(_TITLE_CELLS * style.width / size))
    if ax is None:
        # The first figure starts the backend. Inside the theme, the settings that Jupyter's
        # backend makes would be undone with ours, and no inline plot would show again.
        title_height = 0.17 * wrapped.count("\n") if style.title else -0.17
        inches = (style.width, style.height(height + title_height))
        figure = plt.figure(figsize=inches, layout="constrained", facecolor="white")
    with theme():
        if ax is None:
            ax = figure.subplots()
            if style.title:
                figure.suptitle(wrapped, x=0.01, ha="left", **font)
        else:
            for text in ax.findobj(Text):  # These were made before the theme applied.
                text.set(parse_math=False, fontfamily=mpl.rcParams["font.family"])
            if style.title:
                ax.set_title(wrapped, loc="left", **font)
        ax.set_label(plain(title))
        yield ax
        fit_text(ax)


def _even_lines(title: str, most: int) -> str:
    """As few lines as fit, of about the same length, broken only at spaces."""

    def lines(width: int) -> list[str]:
        return wcwidth.wrap(title, width, line_break="ascii", break_on_hyphens=False)

    fewest = len(lines(most))
    even = math.ceil(wcwidth.wcswidth(title) / max(fewest, 1))
    widths = range(min(max(even, most // 2), most), most + 1)
    narrowest = next(width for width in widths if len(lines(width)) == fewest)
    return "\n".join(lines(narrowest))


def colors_of(shown: Iterable[str], baselines: Iterable[str]) -> dict[str, str]:
    """A colour for each shown baseline: the same in every figure, if there are enough for all."""
    shown, baselines = list(shown), sorted(baselines)
    order = baselines if len(baselines) <= len(PALETTE) else shown
    return {name: PALETTE[order.index(name)] for name in shown}
