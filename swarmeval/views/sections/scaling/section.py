"""Does more pay? Quality and cost along a setting, and each step between two values."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from swarmeval.contracts.money import PRICED
from swarmeval.stats.scaling.steps import Scaling
from swarmeval.tables.cells import cell_text
from swarmeval.tables.notes import SIMULATED
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.kit.theme import INK, PALETTE, canvas
from swarmeval.views.left_out import left_out_sentence
from swarmeval.views.sections.data.reruns import reruns
from swarmeval.views.sections.scaling import sentences as words
from swarmeval.views.summary import is_simulated
from swarmeval.views.tables import (
    NONE,
    Cells,
    Row,
    cost_ratio_cell,
    gain_cells,
    json_rows,
    tabulate,
)

MOST_SENTENCES, MOST_TICKS = 6, 12
_MARKERS = "osD^vP"


def scaling_section(found: Scaling) -> Section:
    """Where more stops paying, the curves of quality and cost, and the table of steps.

    Args:
        found: What `se.scaling` returned.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> curve = se.scaling([
        ...     {"system": "vote", "n_agent": n, "task_id": task, "passed": task < count}
        ...     for n, count in {1: 200, 2: 300, 4: 300}.items()
        ...     for task in range(400)
        ... ])
        >>> se.views.scaling_section(curve).to_text().partition(".")[0]
        'More stops paying at 2 agents'
    """
    Scaling.expect(found)
    findings = [words.curve_finding(found, curve) for curve in found.findings.index]
    lead = findings[0] if len(findings) == 1 else f"{words.overall(found)}."
    notes = [*words.cautions(found), reruns(found), left_out_sentence(found.data)]
    notes = [note for note in notes if note]
    has_costs = found.table["cost_basis"].isin(PRICED).any()
    noun = sentences.AXIS_NOUNS[found.options.cost]
    return Section(
        Text(SIMULATED, "note") if is_simulated(found) else None,
        Text(lead, "lead"),
        Bullets(findings) if 1 < len(findings) <= MOST_SENTENCES else None,
        Plot(plot_scaling, found),
        Plot(plot_scaling_cost, found) if has_costs else None,
        steps_table(found),
        None if has_costs else Text(f"The data gives no {noun}: choose another cost axis.", "note"),
        Text(" ".join(notes), "note") if notes else None,
        summary={"scaling": {"table": json_rows(found.table), "steps": json_rows(found.steps)}},
    )


def steps_table(found: Scaling) -> Table:
    """Each step's gain, cost ratio and break-even value.

    Args:
        found: What `se.scaling` returned.

    Returns:
        A table, which has `to_markdown`, `to_latex`, `to_csv` and `save`.

    Example:
        >>> import swarmeval as se
        >>> curve = se.scaling([
        ...     {"system": "vote", "n_agent": n, "task_id": task, "passed": task < 10 * n}
        ...     for n in (1, 2, 4)
        ...     for task in range(50)
        ... ])
        >>> se.views.steps_table(curve).columns["Agents"]
        ['1 to 2', '2 to 4']
    """
    Scaling.expect(found)
    steps, options = found.steps, found.options

    def break_even(row: Row) -> str:
        return NONE if pd.isna(row["break_even"]) else words.break_even(found, row)

    cells: Cells = {}
    if found.within:
        cells["Curve"] = lambda row: found.names[row[str(steps.index.names[0])]]
    cells[words.setting_name(found)] = lambda row: fmt.span(
        str(cell_text(row["previous"])), str(cell_text(row[found.by]))
    )
    cells |= gain_cells(options)
    cells["Tasks"] = lambda row: fmt.count(row["n_tasks"])
    caption = (
        f"Gains are in points, and their intervals hold together at {sentences.level(options)}."
    )
    if steps["cost_ratio"].notna().any():
        cells[sentences.ratio_header(options)] = cost_ratio_cell
    if steps["break_even"].notna().any():
        cells["Break-even"] = break_even
        caption += (
            " Break-even is what one more solved task must be worth for a step to pay off, if its "
            "gain is as measured."
        )
    return tabulate(steps, cells, caption=caption)


def plot_scaling(found: Scaling, ax: Axes | None = None) -> Axes:
    """Draw quality against the setting. A step is solid if its gain or loss is shown.

    Args:
        found: What `se.scaling` returned.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> curve = se.scaling([
        ...     {"system": "vote", "n_agent": n, "task_id": task, "passed": task < 10 * n}
        ...     for n in (1, 2, 4)
        ...     for task in range(50)
        ... ])
        >>> se.views.plot_scaling(curve).get_label()
        'Quality still rises at 4 agents'
    """
    Scaling.expect(found)
    places, curves = _places(found), found.names
    span = max(places.values()) - min(places.values())
    with canvas(ax, words.overall(found), 3.3) as ax:
        ends = []
        for number, curve in enumerate(curves):
            points, style = found.on_curve(found.table, curve), _style(number)
            # A small shift keeps the curves' intervals from hiding each other.
            shift = span * min(0.015, 0.06 / len(curves)) * (number - (len(curves) - 1) / 2)
            x = np.array([places[value] for value in points.index]) + shift
            y = points["quality"].to_numpy()
            for step, verdict in enumerate(found.on_curve(found.steps, curve)["verdict"]):
                line = "-" if verdict in ("better", "worse") else ":"
                ax.plot(x[step : step + 2], y[step : step + 2], line, color=style["color"], lw=1.6)
            if len(curves) <= len(PALETTE):
                ax.vlines(x, points["low"], points["high"], style["color"], lw=0.8, alpha=0.6)
            ax.plot(x, y, ls="", **style)
            ends.append(_end(x, y, style))
        note = "Solid: a change is shown. Dotted: none is."
        if len(curves) <= len(PALETTE):
            note += f" Bars: {sentences.level(found.options)} intervals."
        ax.set_ylabel("Quality, in points", size=8.5)
        _finish(ax, found, ends, note)
    return ax


def plot_scaling_cost(found: Scaling, ax: Axes | None = None) -> Axes:
    """Draw the cost per task against the setting.

    Args:
        found: What `se.scaling` returned.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> curve = se.scaling([
        ...     {"system": "vote", "n_agent": n, "task_id": task, "passed": True, "cost_usd": n}
        ...     for n in (1, 2, 4)
        ...     for task in range(50)
        ... ])
        >>> se.views.plot_scaling_cost(curve).get_label()
        'From 1 agent to 4 agents, a task takes 4.0× the cost'
    """
    Scaling.expect(found)
    places, options, table = _places(found), found.options, found.table
    notes = []
    if not table["cost_basis"].isin(PRICED).all():
        notes.append("An unknown cost has no dot.")
    if table["n_incomplete_costs"][table["cost_basis"].isin(PRICED)].any():
        notes.append("Open dot: on the tasks with complete data.")
    with canvas(ax, _cost_title(found), 3.3) as ax:
        ends = []
        for number, curve in enumerate(found.names):
            points, style = found.on_curve(table, curve), _style(number)
            x = np.array([places[value] for value in points.index])
            y = points["cost_per_task"].where(points["cost_basis"].isin(PRICED)).to_numpy()
            partial = (points["n_incomplete_costs"] > 0).to_numpy()
            ax.plot(x, y, lw=1.6, **style)
            ax.plot(x[partial], y[partial], ls="", mfc="white", **style)
            ends.append(_end(x, y, style))
        ax.set_ylim(bottom=0)
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        tick = "{x:,.10g}"
        if options.cost == "usd":
            step = np.diff(ax.get_yticks())[0]
            tick = f"${{x:,.{max(2, int(np.ceil(-np.log10(step) - 1e-9)))}f}}"
        ax.yaxis.set_major_formatter(tick)
        name = {"usd": "Cost", "tokens": "Tokens", "time": "Seconds"}[options.cost]
        estimated = " (estimated)" if (table["cost_basis"] == "estimate").any() else ""
        ax.set_ylabel(f"{name} per task{estimated}", size=8.5)
        _finish(ax, found, ends, " ".join(notes))
    return ax


def _cost_title(found: Scaling) -> str:
    noun = sentences.AXIS_NOUNS[found.options.cost]
    rows = [found.on_curve(found.to_largest, curve)[:1] for curve in found.findings.index]
    whole = pd.concat(rows)
    ratios = whole["cost_ratio"]
    if not (whole["cost_basis"].isin(PRICED) & np.isfinite(ratios)).all():
        return f"The {noun} of a task is not known at both ends of every curve"
    span = "From one end of a curve to the other"
    if whole.index.nunique() == 1 and whole["largest"].nunique() == 1:
        span = f"From {words.at(found, whole.index[0])} to "
        span += words.at(found, whole["largest"].iloc[0])
    least, most = fmt.times(ratios.min()), fmt.times(ratios.max())
    return f"{span}, a task takes {least if least == most else fmt.span(least, most)} the {noun}"


def _places(found: Scaling) -> dict[Any, float]:
    """Each value's place on the axis. Values that multiply, such as 1, 2, 4, 8, get a log scale."""
    values = found.values
    if not all(isinstance(value, int | float) for value in values) or values != sorted(values):
        return {value: float(place) for place, value in enumerate(values)}
    multiplies = values[0] > 0 and values[-1] >= 8 * values[0] and values[1] >= 1.5 * values[0]
    gaps = np.diff(values)
    places = np.log(values) if multiplies and gaps[-1] >= 4 * gaps[0] else values
    return dict(zip(values, map(float, places), strict=True))


def _style(number: int) -> dict[str, Any]:
    color = PALETTE[number % len(PALETTE)]
    marker = _MARKERS[(number + number // len(PALETTE)) % len(_MARKERS)]
    return {"color": color, "marker": marker, "ms": 4.5}


def _end(x: Any, y: Any, style: dict[str, Any]) -> Label:
    """Where a curve's name goes: at its last known point."""
    last = np.flatnonzero(~np.isnan(y))[-1:]
    if not len(last):
        return Label("", np.nan, np.nan, INK)
    return Label("", x[last[0]], y[last[0]], style["color"])


def _finish(ax: Axes, found: Scaling, ends: list[Label], note: str) -> None:
    """Mark the setting's values along the bottom, and name the curves."""
    places = _places(found)
    shown = list(places)[:: -(-len(places) // MOST_TICKS)]
    ax.set_xticks([places[value] for value in shown], fmt.labels(map(cell_text, shown), 12))
    least, most = min(places.values()), max(places.values())
    names = fmt.labels(found.names.values(), 26)
    room = 0.06 + 0.022 * max(map(len, names))
    ax.set_xlim(least - 0.06 * (most - least), most + room * (most - least))
    ax.spines["bottom"].set_bounds(least, most)
    ax.grid(axis="y")
    ax.set_xlabel(f"{fmt.label(words.setting_name(found))}\n{note}".strip(), size=8.5)
    labels = [end._replace(text=name) for end, name in zip(ends, names, strict=True)]
    labels = [label for label in labels if label.text and not np.isnan(label.y)]
    name_lines(ax, labels, rightward=True)
