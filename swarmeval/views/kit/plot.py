"""A figure as a block of a page, and its exports."""

import base64
import io
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swarmeval.caller import in_report
from swarmeval.views.blocks import Block, as_html, as_markdown
from swarmeval.views.kit.labels import SETTLED
from swarmeval.views.kit.style import REPORT_WIDTH, Style, current_style, figure_style
from swarmeval.views.kit.theme import theme

#: Without dates and versions, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {"Software": None},
}
#: Pixels to the inch on a screen. A report's narrow figures are enlarged.
_SCREEN_DPI, _REPORT_DPI = 96, 130


class Plot(Block):
    """`Plot(plot_gains, result)` draws `plot_gains(result)` when it is first shown or saved."""

    def __init__(self, draw: Callable[..., Axes], *args: Any, **options: Any) -> None:
        self._draw = partial(draw, *args, **options)
        self._style = current_style()

    @cached_property
    def ax(self) -> Axes:
        """The axes, on a figure that is laid out once and that pyplot no longer holds."""
        return self._laid_out(self._style.width)

    @cached_property
    def _shown(self) -> Axes:
        """The axes to display. A report draws them narrow, unless the user sized or took them."""
        is_untouched = self._style.width == Style().width and "ax" not in vars(self)
        return self._laid_out(REPORT_WIDTH) if in_report() and is_untouched else self.ax

    @property
    def _dpi(self) -> int:
        is_for_report = _figure(self._shown).get_figwidth() == REPORT_WIDTH
        return _REPORT_DPI if is_for_report else _SCREEN_DPI

    def _laid_out(self, width: float) -> Axes:
        with figure_style(title=self._style.title, width=width):
            ax = self._draw()
        figure = _figure(ax)
        plt.close(figure)
        engine = figure.get_layout_engine()
        if engine is not None:
            with theme():
                if figure not in SETTLED:
                    engine.execute(figure)
                figure.set_layout_engine(None)  # With "none", every save would draw it twice.
        return ax

    def save(
        self, path: str | Path, *, title: bool | None = None, width: str | float | None = None
    ) -> None:
        """Write a `.pdf`, `.svg` or `.png` file. `title` and `width` are as in `figure_style`."""
        plot = self
        if title is not None or width is not None:
            own = figure_style(title=self._style.title, width=self._style.width)
            with own, figure_style(title=title, width=width):
                plot = Plot(self._draw)
        save_figure(plot.ax, path)

    def to_text(self) -> str:
        return f"Figure: {self._shown.get_label()}"

    def to_markdown(self) -> str:
        return as_markdown(self.to_text())

    def to_html(self) -> str:
        svg = base64.b64encode(_render(self.ax, "svg")).decode()
        return f'<img alt="{as_html(self.ax.get_label())}" src="data:image/svg+xml;base64,{svg}">'

    def _repr_html_(self) -> None:  # type: ignore[override]
        """JupyterLab drops an inline image from HTML that it does not trust yet."""

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, Any]]:
        """The picture's width on a screen, and its finding for readers who cannot see it."""
        width = round(_figure(self._shown).get_figwidth() * self._dpi)
        return {}, {"image/svg+xml": {"alt": self._shown.get_label(), "width": width}}

    def _repr_svg_(self) -> str:
        return _render(self._shown, "svg").decode()

    def _repr_png_(self) -> bytes:
        """JupyterLab shows this in place of the SVG until the notebook is trusted."""
        return _render(self._shown, "png", dpi=self._dpi)


def save_figure(ax: Axes, path: str | Path) -> None:
    """Write the figure of `ax` as `.pdf`, `.svg` or `.png`, with its text kept as text.

    Args:
        ax: The axes that a `plot_` function returned.
        path: The file to write. Its ending chooses the format.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.save_figure(se.views.plot_gains(result), "gains.pdf")
    """
    path = Path(path)
    path.write_bytes(_render(ax, path.suffix.removeprefix(".").lower()))


def _render(ax: Axes, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with theme():
        _figure(ax).savefig(buffer, format=kind, dpi=dpi, metadata=_METADATA.get(kind))
    return buffer.getvalue()


def _figure(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure
