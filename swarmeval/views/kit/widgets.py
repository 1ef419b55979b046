"""The few kinds of widget that the explorer is made of."""

from typing import Any

import ipywidgets as widgets

from swarmeval.views.blocks import Block, Section


def control(kind: Any, description: str, **settings: Any) -> Any:
    """An input with its label."""
    return kind(description=description, style={"description_width": "120px"}, **settings)


def output(**layout: str) -> Any:
    """A place for `show` to fill."""
    return widgets.HTML(layout=layout).add_class("jp-RenderedHTMLCommon")


def row(*children: Any) -> Any:
    """Widgets side by side, on more lines if the window is narrow."""
    return widgets.HBox(children, layout={"flex_flow": "row wrap"})


def show(widget: Any, *blocks: Block | None) -> None:
    """Replace what an output shows."""
    widget.value = Section(*blocks)._repr_html_()
