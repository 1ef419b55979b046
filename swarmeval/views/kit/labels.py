"""Put names beside the points of a figure, clear of each other and of what is drawn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.views.kit.theme import GREY, INK

_RINGS = (5, 9, 15, 23, 33, 45, 60, 80, 105, 135)  # Distances from the point, in points.
_ANGLES = np.radians([0, 180, *(a for a in range(15, 360, 15) if a != 180)])
_NEAR = 10  # A label further out gets a line to its point.


class Label(NamedTuple):
    """A name for the point (x, y), in data coordinates."""

    text: str
    x: float
    y: float
    color: str = INK
    bold: bool = False


def place_labels(
    ax: Axes, labels: Sequence[Label], size: float = 8, rightward: bool = False
) -> None:
    """Label the points in order of importance. A label with no free place is left out.

    Call it last: it settles the figure's layout, and avoids every line already on the axes.
    `rightward` suits the ends of lines.
    """
    figure: Any = ax.get_figure(root=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    scale = 72 / figure.dpi
    frame = ax.get_window_extent().extents * scale + (2, 2, 4, 6)
    anchors = ax.transData.transform([(label.x, label.y) for label in labels]) * scale
    taken = np.hstack([anchors - 4, anchors + 4])
    ink = _along([line.get_transform().transform(line.get_xydata()) * scale for line in ax.lines])
    distance = np.repeat(_RINGS, len(_ANGLES))
    heading = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
    align = np.where(np.abs(heading) < 0.3, 0, np.sign(heading))
    offsets = heading * distance[:, None]

    for label, anchor in zip(labels, anchors, strict=True):
        style: dict[str, Any] = {"size": size, "weight": "bold" if label.bold else "normal"}
        probe = ax.text(0, 0, label.text, **style)
        half = floats([probe.get_window_extent().width * scale * 1.04 + 2, size * 1.15]) / 2
        probe.remove()
        centres = anchor + offsets + align * half
        boxes = np.hstack([centres - half, centres + half])
        free = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)
        free &= ~_overlap(boxes, taken).any(axis=1)
        if not free.any():
            continue
        paths = anchor + offsets[:, None] * np.linspace(0, 1, 20)[:, None]
        paths = np.where((np.hypot(*(paths - anchor).T) > 6).T[..., None], paths, np.nan)
        crossings = _overlap(np.tile(paths.reshape(-1, 2), 2), taken).reshape(len(boxes), -1)
        # A near label that also touches another point could be read as that point's.
        shared = _overlap(boxes + np.array([-5, -3, 5, 3]), taken[: len(labels)]).sum(axis=1) > 1
        penalty = distance + 6 * np.abs(heading[:, 1]) + 12 * (shared & (distance < _NEAR))
        penalty += 90 * crossings.any(axis=1) + 50 * _overlap(boxes, np.tile(ink, 2)).any(axis=1)
        penalty += 100 * (rightward & (align[:, 0] < 1))
        best = int(np.where(free, penalty, np.inf).argmin())
        taken = np.vstack([taken, boxes[best]])
        if distance[best] > _NEAR:
            ink = np.vstack([ink, paths[best]])
        _annotate(ax, label, offsets[best], align[best].astype(int), distance[best] > _NEAR, style)


def _annotate(ax: Axes, label: Label, offset: Floats, align: Any, far: bool, style: Any) -> None:
    line = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "shrinkB": 3}
    ax.annotate(
        label.text,
        (label.x, label.y),
        (offset[0], offset[1]),
        textcoords="offset points",
        ha=("right", "center", "left")[align[0] + 1],
        va=("top", "center", "bottom")[align[1] + 1],
        color=label.color,
        arrowprops=line | {"relpos": tuple((1 - align) / 2), "patchA": None} if far else None,
        annotation_clip=False,
        in_layout=False,
        **style,
    )


def _overlap(boxes: Floats, others: Floats) -> Any:
    """Which boxes meet which others. A box is (left, bottom, right, top)."""
    a, b = boxes[:, None], others[None]
    across = (a[..., 0] < b[..., 2]) & (a[..., 2] > b[..., 0])
    return across & (a[..., 1] < b[..., 3]) & (a[..., 3] > b[..., 1])


def _along(lines: list[Floats]) -> Floats:
    """Points every few typographic points along the lines."""
    points = [np.empty((0, 2))]
    for drawn in lines:
        line = drawn[np.isfinite(drawn).all(axis=1)]
        if len(line) > 1:
            length = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
            steps = np.linspace(0, length[-1], min(int(length[-1] / 4) + 2, 400))
            points.append(np.column_stack([np.interp(steps, length, axis) for axis in line.T]))
    return np.vstack(points)
