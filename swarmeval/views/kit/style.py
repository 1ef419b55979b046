"""The one switch that makes any figure fit a paper: its width, and whether it has a title."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import IdentityTransform, blended_transform_factory

from swarmeval.errors import unknown_choice
from swarmeval.stats.core.options import check_range
from swarmeval.views.kit import format as fmt

#: Inches. 3.25 is a column of ICML's and CVPR's two-column papers.
WIDTHS = {"page": 5.4, "column": 3.25}
#: Inches. A report has one drawing of each figure for every reader. At this width its 7-point text
#: is 11 px high on a 390 px phone, and two figures fit side by side on A4 without shrinking.
REPORT_WIDTH = 3.4
#: The width of a character, as a share of the font size. It is an average, with room to spare.
CHARACTER = 0.52

_NARROW = 4.5  # Inches. Below this, a figure has smaller type.
_SMALL_TYPE = 7.0
_LONGEST_ROW_NAME = 34


@dataclass(frozen=True)
class Style:
    """How new figures are drawn."""

    title: bool = True
    width: float = WIDTHS["page"]

    @property
    def is_narrow(self) -> bool:
        return self.width < _NARROW

    @property
    def longest_name(self) -> int:
        """How many characters a name may have among dots, or beside columns of numbers."""
        return 26 if self.is_narrow else 34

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
    texts = [ax.xaxis.label, ax.yaxis.label, ax.xaxis.get_offset_text(), *ax.texts]
    legend = ax.get_legend()
    if legend is not None:
        texts += legend.get_texts()
    for text in texts:
        text.set_fontsize(style.text_size(float(text.get_fontsize())))
    _wrap_x_label(ax)


def _shorten_row_names(ax: Axes) -> None:
    """Shorten the long labels of the y axis. A label may have several lines."""
    if not isinstance(ax.yaxis.get_major_locator(), FixedLocator):  # The axis has numbers.
        return
    names = [label.get_text().split("\n") for label in ax.get_yticklabels()]
    lines = [line for name in names for line in name]
    if max(map(len, lines), default=0) > _LONGEST_ROW_NAME:
        short = dict(zip(lines, fmt.labels(lines, _LONGEST_ROW_NAME), strict=True))
        ax.set_yticks(ax.get_yticks(), ["\n".join(short[line] for line in name) for name in names])


def _wrap_x_label(ax: Axes) -> None:
    """Wrap the label. It takes the whole width of a figure that has no other axes."""
    figure = ax.figure
    room = ax.bbox.width
    if len(figure.axes) == 1:
        room = figure.bbox.width
        across_figure = blended_transform_factory(figure.transSubfigure, IdentityTransform())
        ax.xaxis.label.set(transform=across_figure, x=0.5, ha="center")
    characters = max(int(room / figure.dpi * 72 / (_SMALL_TYPE * CHARACTER)), 12)
    name, *notes = ax.get_xlabel().split("\n")
    lines = textwrap.wrap(name, characters)
    lines += textwrap.wrap(" ".join(notes), characters, break_on_hyphens=False)
    ax.xaxis.label.set_text("\n".join(lines))
