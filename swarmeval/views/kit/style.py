"""The one switch that makes any figure fit a paper: its width, and whether it has a title."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.text import Text

from swarmeval.errors import unknown_choice
from swarmeval.stats.core.options import check_range
from swarmeval.views.kit import format as fmt

#: Inches. On a page, two figures fit side by side on a desktop, and one stays legible on a phone.
#: 3.25 is a column of ICML's and CVPR's two-column papers.
WIDTHS = {"page": 5.4, "column": 3.25}
#: The width of a character, as a share of the font size. It is an average, with room to spare.
CHARACTER = 0.52

_NARROW = 4.5  # Inches. Below this, a figure has smaller type.
_SMALL_TYPE = 7.0
_LONGEST_NAME = 22


@dataclass(frozen=True)
class Style:
    """How new figures are drawn."""

    title: bool = True
    width: float = WIDTHS["page"]

    @property
    def is_narrow(self) -> bool:
        return self.width < _NARROW

    def text_size(self, size: float) -> float:
        """The size in points at which to set text that would have this size on a page."""
        return min(size, _SMALL_TYPE) if self.is_narrow else size

    def height(self, on_a_page: float) -> float:
        """The height in inches of a figure that would have this height on a page."""
        return 0.8 * on_a_page if self.is_narrow else on_a_page


_CURRENT: ContextVar[Style] = ContextVar("style")


def current_style() -> Style:
    """The style of the innermost `figure_style` block, or the default."""
    return _CURRENT.get(Style())


@contextmanager
def figure_style(*, title: bool | None = None, width: str | float | None = None) -> Iterator[None]:
    """Set the style of every figure that is made inside a `with` block.

    Args:
        title: False leaves out the title. The finding stays in `ax.get_label()`, for a caption.
        width: "column" for one column of a paper, "page", or a number of inches from 3 to 20.

    Returns:
        A context manager. What is not given stays as it is.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> with se.views.figure_style(title=False, width="column"):
        ...     ax = se.views.plot_gains(result)
        >>> float(ax.figure.get_figwidth())
        3.25
    """
    outer = current_style()
    if isinstance(width, str) and width not in WIDTHS:
        raise unknown_choice("width", width, WIDTHS)
    inches = WIDTHS[width] if isinstance(width, str) else width
    style = Style(
        title=outer.title if title is None else title,
        width=outer.width if inches is None else check_range("width", inches, 3, 20),
    )
    token = _CURRENT.set(style)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def fit_text(ax: Axes) -> None:
    """In a narrow style, shrink and wrap the text to fit. A second call changes nothing."""
    style = current_style()
    if not style.is_narrow:
        return
    _shorten_row_names(ax)
    ax.tick_params(labelsize=_SMALL_TYPE)
    for text in ax.findobj(Text):
        text.set_fontsize(style.text_size(float(text.get_fontsize())))
    _wrap_x_label(ax)


def _shorten_row_names(ax: Axes) -> None:
    """Shorten the long labels of the y axis. A label may have several lines."""
    names = [label.get_text().split("\n") for label in ax.get_yticklabels()]
    lines = [line for name in names for line in name]
    if max(map(len, lines), default=0) > _LONGEST_NAME:
        short = dict(zip(lines, fmt.labels(lines, _LONGEST_NAME), strict=True))
        ax.set_yticks(ax.get_yticks(), ["\n".join(short[line] for line in name) for name in names])


def _wrap_x_label(ax: Axes) -> None:
    """The label is centred under the axes, so the nearer edge of the figure limits its lines."""
    figure: Any = ax.get_figure(root=True)
    if figure.get_layout_engine() is not None:
        figure.get_layout_engine().execute(figure)
    centre = ax.get_position().intervalx.mean()
    room = 2 * min(centre, 1 - centre) * figure.get_figwidth() * 72
    characters = max(int(room / (_SMALL_TYPE * CHARACTER)), 12)
    name, *notes = ax.get_xlabel().split("\n")
    if max(map(len, [name, *notes])) > characters:
        lines = textwrap.wrap(name, characters)
        lines += textwrap.wrap(" ".join(notes), characters, break_on_hyphens=False)
        ax.xaxis.label.set_text("\n".join(lines))
