"""Put names beside the points of a figure, clear of each other and of what is drawn."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.views.kit.style import current_style, fit_text
from swarmeval.views.kit.theme import GREY, INK

_RINGS = (5, 8, 14, 20, 27, 35, 44, 54, 66, 80, 97, 117, 140)  # From the point, in points.
_ANGLES = np.radians([0, 180, *(a for a in range(15, 360, 15) if a != 180)])
_NEAR = 10  # A label further out gets a line to its point.

# The places that a label can take: every angle on every ring.
_DISTANCES = np.repeat(_RINGS, len(_ANGLES))
_HEADINGS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
_OFFSETS = _HEADINGS * _DISTANCES[:, None]
#: On which side of its place a label lies, across and up: -1, 0 or 1.
_SIDES = np.where(np.abs(_HEADINGS) < 0.3, 0, np.sign(_HEADINGS))
_LEVEL_AND_NEAR = (_DISTANCES < _NEAR) & (_SIDES[:, 1] == 0)
_WITHIN_REACH = _DISTANCES <= 20
_DOUBT = 40  # The penalty of a place where a label could be read as that of another dot.
_HALF_A_NUMBER = 10  # In points. Half the width of a text such as 13a is below this.
_ROUNDS = 6  # How often to start again, with the labels that found no place going earlier.
_INK_STEP = 2.0  # A line is followed in steps of so many points.
_LEADER_STEPS = np.arange(4, _RINGS[-1], _INK_STEP)

#: The figures that `place_labels` has laid out. To do that again would only take time.
SETTLED: WeakSet[Any] = WeakSet()


class Label(NamedTuple):
    """A name for the point (x, y), in data coordinates."""

    text: str
    x: float
    y: float
    color: str = INK
    bold: bool = False
    #: What to write, such as a number, if the text has no room right beside its point.
    short: str = ""
    #: If so, the text may also stand a little way off, on a line, before it gives way to `short`.
    is_major: bool = False


class _Places(NamedTuple):
    """Where one text could go. Each array has a row for each of `_OFFSETS`."""

    anchor: Floats
    boxes: Floats
    #: How bad each place is, in points of distance. It is infinite over a line or a dot.
    penalty: Floats


def place_labels(
    ax: Axes, labels: Sequence[Label], size: float = 8, rightward: bool = False
) -> list[bool]:
    """Label the points in order of importance. No label covers a line, a dot or another label.

    Call it last: it settles the figure's layout. `rightward` suits the ends of lines. It returns
    whether each label was written. One is left out only for lack of room.
    """
    fit_text(ax)
    size = current_style().text_size(size)
    figure: Any = ax.get_figure(root=True)
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
        SETTLED.add(figure)

    # From here on, positions are in typographic points. A box is (left, bottom, right, top).
    scale = 72 / figure.dpi
    frame = ax.get_window_extent().extents * scale + (2, 2, 4, 6)
    anchors = ax.transData.transform([(label.x, label.y) for label in labels]) * scale
    dots, ink = _dots(ax, anchors, scale), _ink(ax, scale)
    styles: list[dict[str, Any]] = [
        {"size": size, "weight": "bold" if label.bold else "normal"} for label in labels
    ]

    def places_of(text: str, row: int) -> _Places:
        half = floats([_width(text, **styles[row]) * 1.04 + 2, size * 1.15]) / 2
        places = _free_places(anchors[row], half, frame, dots, ink)
        if rightward:
            places.penalty[_SIDES[:, 0] < 1] += 100
        return places

    # Every point gets its short form first, so that long names cannot crowd others out.
    texts = [label.short or label.text for label in labels]
    choices = [places_of(text, row) for row, text in enumerate(texts)]
    placed = _arrange(choices)
    for row, label in enumerate(labels):
        if label.short:
            longer = places_of(label.text, row)
            allowed = _WITHIN_REACH if label.is_major else _LEVEL_AND_NEAR
            longer.penalty[~allowed | (longer.penalty >= _DOUBT)] = np.inf
            if _lengthen(row, longer, choices, placed):
                texts[row] = label.text

    for row, best in sorted(placed.items()):
        _annotate(ax, labels[row]._replace(text=texts[row]), best, styles[row])
    return [row in placed for row in range(len(labels))]


def name_lines(ax: Axes, labels: Sequence[Label], rightward: bool = False) -> None:
    """Name lines beside them or, if one name has no room there, name them all in a key."""
    others = list(ax.texts)
    if not labels or all(place_labels(ax, labels, rightward=rightward)):
        return
    for text in list(ax.texts):
        if text not in others:
            text.remove()
    marks = [Line2D([], [], color=label.color, lw=2.2 if label.bold else 1.2) for label in labels]
    names = [label.text for label in labels]
    style: dict[str, Any] = {"fontsize": current_style().text_size(8), "labelspacing": 0.2}
    figure: Any = ax.get_figure(root=True)
    if len(figure.axes) > 1 or figure.get_layout_engine() is None:
        ax.legend(marks, names, **style)
        return
    figure.legend(marks, names, loc="outside lower center", **style)
    figure.set_figheight(figure.get_figheight() + len(labels) * 1.3 * style["fontsize"] / 72)
    SETTLED.discard(figure)


def _lengthen(row: int, longer: _Places, choices: list[_Places], placed: dict[int, int]) -> bool:
    """Give a label a longer text, if the other labels leave room for it. Say if they did."""
    if np.isinf(longer.penalty).all():
        return False
    taken, ink = [np.empty((0, 4))], [np.empty((0, 4))]
    for other, place in placed.items():
        if other != row:
            taken.append(choices[other].boxes[place])
            ink.append(_around(_leader_line(choices[other].anchor, place), 1))
    best = _best_place(longer, np.vstack(taken), np.vstack(ink))
    if best is None:
        return False
    choices[row], placed[row] = longer, best
    return True


def _arrange(choices: list[_Places]) -> dict[int, int]:
    """Each label's place. Of several tries, that which leaves out the least wins."""
    order = list(range(len(choices)))
    tries = []
    for _ in range(_ROUNDS):
        placed = _in_order(choices, order)
        left_out = [row for row in order if row not in placed]
        tries.append((sum(1 + 4 / (row + 1) for row in left_out), placed))
        if not left_out:
            break
        order = left_out + [row for row in order if row in placed]
    return min(tries, key=lambda each: each[0])[1]


def _in_order(choices: list[_Places], order: list[int]) -> dict[int, int]:
    """Give each label in turn its best place that is clear of the earlier ones and their lines."""
    placed = {}
    taken, ink = np.empty((0, 4)), np.empty((0, 4))
    for row in order:
        best = _best_place(choices[row], taken, ink)
        if best is not None:
            placed[row] = best
            taken = np.vstack([taken, choices[row].boxes[best]])
            ink = np.vstack([ink, _around(_leader_line(choices[row].anchor, best), 1)])
    return placed


def _best_place(places: _Places, taken: Floats, ink: Floats) -> int | None:
    """The place with the least penalty that meets no `taken` box, and no `ink` of other lines."""
    free = np.flatnonzero(np.isfinite(places.penalty))
    free = free[~_overlap(places.boxes[free], taken).any(axis=1)]
    for place in free[np.argsort(places.penalty[free], kind="stable")]:
        line = _around(_leader_line(places.anchor, place), 0.5)
        own = np.vstack([places.boxes[place], line])
        if not _overlap(line, taken).any() and not _overlap(own, ink).any():
            return int(place)
    return None


def _free_places(anchor: Floats, half: Floats, frame: Floats, dots: Floats, ink: Floats) -> _Places:
    """The places of a text whose box reaches `half` its width and height from its centre."""
    centres = anchor + _OFFSETS + _SIDES * half
    boxes = np.hstack([centres - half, centres + half])
    free = _inside(boxes, frame)
    free[free] = ~_overlap(boxes[free], dots).any(axis=1)
    free[free] = ~_overlap(boxes[free], _around(ink, 1)).any(axis=1)

    other_dots = dots[~_overlap(_around(anchor[None], 0), dots)[0]]
    # Places on one heading share a line, so the longest tells where each heading meets a dot.
    longest = anchor + _HEADINGS[: len(_ANGLES), None] * _LEADER_STEPS[:, None]
    hits = _overlap(_around(longest.reshape(-1, 2), -1), other_dots).any(axis=1)
    hit_at = np.where(hits.reshape(len(_ANGLES), -1), _LEADER_STEPS, np.inf).min(axis=1)
    crosses_dot = (np.tile(hit_at, len(_RINGS)) < _DISTANCES) & (_DISTANCES > _NEAR)
    free &= ~crosses_dot
    # A label with no line could be read as that of another dot, if it comes as close to that one.
    # A long one passes many dots, and must keep further off.
    across, up = (4, 2) if half[0] < _HALF_A_NUMBER else (8, 4)
    touches_dot = np.zeros(len(boxes), bool)
    touches_dot[free] = _overlap(boxes[free] + (-across, -up, across, up), other_dots).any(axis=1)
    doubt = touches_dot * np.where(_DISTANCES < _NEAR, _DOUBT, 8)
    penalty = _DISTANCES + 6 * np.abs(_HEADINGS[:, 1]) + doubt
    return _Places(anchor, boxes, np.where(free, penalty, np.inf))


def _width(text: str, size: float, weight: str) -> float:
    """The width of a line of text in points."""
    font = FontProperties(size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def _leader_line(anchor: Floats, place: int) -> Floats:
    """Points on the line from a dot to a place. A near place has no line."""
    length = _DISTANCES[place] if _DISTANCES[place] > _NEAR else 0
    return floats(anchor + _HEADINGS[place] * _LEADER_STEPS[length > _LEADER_STEPS, None])


def _dots(ax: Axes, anchors: Floats, scale: float) -> Floats:
    """A box round each labelled point and each mark of a scatter plot."""
    boxes = [_around(anchors, 3.5)]
    for marks in ax.collections:
        if isinstance(marks, PathCollection) and len(floats(marks.get_offsets())):
            centres = marks.get_offset_transform().transform(marks.get_offsets()) * scale
            boxes.append(_around(centres, np.sqrt(marks.get_sizes())[:, None] / 2 + 0.7))
    return np.vstack(boxes)


def _ink(ax: Axes, scale: float) -> Floats:
    """Points along every line that is drawn on the axes."""
    lines = [line.get_transform().transform(line.get_xydata()) for line in ax.lines]
    for several in ax.collections:
        if isinstance(several, LineCollection):
            lines += [several.get_transform().transform(each) for each in several.get_segments()]
    return _along([line * scale for line in lines if len(line)])


def _around(points: Floats, reach: Floats | float) -> Floats:
    return np.hstack([points - reach, points + reach])


def _inside(boxes: Floats, frame: Floats) -> Any:
    return (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)


def _annotate(ax: Axes, label: Label, place: int, style: dict[str, Any]) -> None:
    offset, align, far = _OFFSETS[place], _SIDES[place].astype(int), _DISTANCES[place] > _NEAR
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
            steps = np.linspace(0, length[-1], min(int(length[-1] / _INK_STEP) + 2, 800))
            points.append(np.column_stack([np.interp(steps, length, axis) for axis in line.T]))
    return np.vstack(points)
