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

# The places that a label can take: every angle on every ring.
_DISTANCES = np.repeat(_RINGS, len(_ANGLES))
_HEADINGS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
_OFFSETS = _HEADINGS * _DISTANCES[:, None]
#: On which side of its place a label lies, across and up: -1, 0 or 1.
_SIDES = np.where(np.abs(_HEADINGS) < 0.3, 0, np.sign(_HEADINGS))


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
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)

    # From here on, positions are in typographic points. A box is (left, bottom, right, top).
    scale = 72 / figure.dpi
    frame = ax.get_window_extent().extents * scale + (2, 2, 4, 6)
    anchors = ax.transData.transform([(label.x, label.y) for label in labels]) * scale
    dots = np.hstack([anchors - 4, anchors + 4])
    taken = dots
    ink = _along([line.get_transform().transform(line.get_xydata()) * scale for line in ax.lines])

    for label, anchor in zip(labels, anchors, strict=True):
        style: dict[str, Any] = {"size": size, "weight": "bold" if label.bold else "normal"}
        half = floats([_width(ax, label.text, style) * scale * 1.04 + 2, size * 1.15]) / 2
        centres = anchor + _OFFSETS + _SIDES * half
        boxes = np.hstack([centres - half, centres + half])
        free = _inside(boxes, frame) & ~_overlap(boxes, taken).any(axis=1)
        if not free.any():
            continue
        leaders = _leader_lines(anchor)
        penalty = _penalties(boxes, leaders, dots, taken, ink)
        if rightward:
            penalty += 100 * (_SIDES[:, 0] < 1)
        best = int(np.where(free, penalty, np.inf).argmin())
        is_far = _DISTANCES[best] > _NEAR
        taken = np.vstack([taken, boxes[best]])
        if is_far:
            ink = np.vstack([ink, leaders[best]])
        _annotate(ax, label, _OFFSETS[best], _SIDES[best].astype(int), is_far, style)


def _width(ax: Axes, text: str, style: dict[str, Any]) -> float:
    """The width of a text in pixels."""
    probe = ax.text(0, 0, text, **style)
    width = probe.get_window_extent().width
    probe.remove()
    return float(width)


def _leader_lines(anchor: Floats) -> Floats:
    """For each place, 20 points on the line to it. Those on the anchor's own dot are NaN."""
    points = anchor + _OFFSETS[:, None] * np.linspace(0, 1, 20)[:, None]
    is_clear = np.linalg.norm(points - anchor, axis=-1, keepdims=True) > 6
    return np.where(is_clear, points, np.nan)


def _penalties(boxes: Floats, leaders: Floats, dots: Floats, taken: Floats, ink: Floats) -> Floats:
    """How bad each place is for a label. The unit is one point of distance from its dot."""
    leader_boxes = np.tile(leaders.reshape(-1, 2), 2)
    crosses_label = _overlap(leader_boxes, taken).reshape(len(boxes), -1).any(axis=1)
    covers_line = _overlap(boxes, np.tile(ink, 2)).any(axis=1)
    # A near label that also touches another dot could be read as that dot's.
    dots_touched = _overlap(boxes + np.array([-5, -3, 5, 3]), dots).sum(axis=1)
    is_ambiguous = (dots_touched > 1) & (_DISTANCES < _NEAR)
    steepness = np.abs(_HEADINGS[:, 1])
    return floats(
        _DISTANCES + 6 * steepness + 12 * is_ambiguous + 50 * covers_line + 90 * crosses_label
    )


def _inside(boxes: Floats, frame: Floats) -> Any:
    return (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)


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
