"""A figure for each finding of a diagnosis."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    MaxNLocator,
    NullLocator,
    PercentFormatter,
)

from swarmeval.errors import InputError, unknown_choice
from swarmeval.stats.why.diagnosis import Diagnosis
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.theme import ACCENT, GREY, INK, canvas
from swarmeval.views.why import findings
from swarmeval.views.why.findings import Finding

MOST_ROWS = 8
LIGHT = "#b4bac3"


class Bar(NamedTuple):
    """One row of a figure."""

    name: str
    value: float
    low: float = np.nan
    high: float = np.nan
    color: str = ACCENT
    #: The same on passes, which is drawn as a second bar.
    on_passes: float = np.nan


class Topic(NamedTuple):
    """A question, with the functions that word and draw its answer."""

    heading: str
    finding: Callable[[Diagnosis], Finding | None]
    draw: Callable[[Diagnosis, str, Axes | None], Axes]


def plot_why(why: Diagnosis, finding: str = "money", ax: Axes | None = None) -> Axes:
    """Draw one finding of a diagnosis.

    Args:
        why: What `se.diagnose` returned.
        finding: "money", "spend", "time", "failures", "lost" or "savings".
        ax: Where to draw. The default is a new figure.

    Returns:
        The axes. A finding that the calls do not show raises `InputError`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> why = se.diagnose(result, se.load_calls(EXAMPLES / "calls.csv"))
        >>> se.views.plot_why(why, "lost").get_label()
        'In 32% of failures, an agent had the right answer'
    """
    Diagnosis.expect(why)
    if finding not in TOPICS:
        raise unknown_choice("finding", finding, TOPICS)
    topic = TOPICS[finding]
    found = topic.finding(why)
    if found is None:
        raise InputError(f"The calls of {why.candidate} show nothing under “{topic.heading}”.")
    return topic.draw(why, found.title, ax)


def _money(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    agents = findings.agents_of(why).sort_values("more_on_failures", ascending=False, kind="stable")
    both = agents["gap_low"].notna().any()  # There are enough passes and failures to compare.
    bars = []
    for name, row in zip(fmt.labels(agents.index, 26), agents.to_dict("records"), strict=True):
        if both:
            ends = row["failed_low"], row["failed_high"]
            bars.append(Bar(name, row["share_failed"], *ends, on_passes=row["share_passed"]))
        else:
            bars.append(Bar(name, row["share"], row["share_low"], row["share_high"]))
    return _share_bars(bars, title, f"Share of the {why.systems['measure'][why.candidate]}", ax)


def _time(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    system = why.systems.loc[why.candidate].to_dict()
    agents = findings.agents_of(why).sort_values("wait_share", ascending=False, kind="stable")
    shown, rest = agents[: MOST_ROWS - 3], agents[MOST_ROWS - 3 :]
    ends = system["parallel_low"], system["parallel_high"]
    bars = [Bar("several calls at once", system["parallel_share"], *ends, color=GREY)]
    for name, row in zip(fmt.labels(shown.index, 22), shown.to_dict("records"), strict=True):
        bars.append(Bar(f"{name} alone", row["wait_share"], row["wait_low"], row["wait_high"]))
    if len(rest):
        bars.append(Bar(f"{fmt.count(len(rest), 'other')} alone", rest["wait_share"].sum()))
    bars.append(Bar("no model call", system["idle_share"], color=LIGHT))
    axis = f"Share of an attempt's time, on average {fmt.seconds(system['time_s'])}"
    return _share_bars(bars, title, axis, ax)


def _failures(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    signs = findings.signs_of(why).sort_values("more_on_failures", ascending=False, kind="stable")
    bars = []
    for sign in signs.head(MOST_ROWS).to_dict("records"):
        on_passes = np.nan if sign["kind"] == "label" else sign["share_passed"]
        name = findings.sign_name(why, sign, 34)
        bars.append(Bar(name, sign["share"], sign["low"], sign["high"], on_passes=on_passes))
    return _share_bars(bars, title, "Share of attempts", ax, len(signs))


def _lost(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    systems = why.systems.dropna(subset="lost_share")
    n_agents = why.agents.groupby("system").size()[systems.index]
    systems = systems[(n_agents > 1) | (systems["n_lost"] > 0)]
    short = sentences.short_names(why.assessment)
    bars = []
    for name, row in systems.iterrows():
        color = ACCENT if name == why.candidate else LIGHT
        bars.append(
            Bar(short[str(name)], row["lost_share"], row["lost_low"], row["lost_high"], color)
        )
    if len(bars) == 1:
        own = bars[0]
        bars = [
            own._replace(name="an agent had it"),
            Bar("no agent had it", 1 - own.value, 1 - own.high, 1 - own.low, LIGHT),
        ]
    return _share_bars(bars, title, "Share of failures", ax)


def _savings(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    rows = findings.best_savings(why)
    names = fmt.labels(rows["agent"], 22)
    axis = "Share of the cost saved, at the same tokens"
    if rows["model"].nunique() > 1:
        models = fmt.labels(rows["model"], 22)
        names = [f"{name} on {model}" for name, model in zip(names, models, strict=True)]
    bars = list(map(Bar, names, rows["saving_share"], rows["low"], rows["high"]))
    return _share_bars(bars, title, axis, ax)


def _spend(why: Diagnosis, title: str, ax: Axes | None) -> Axes:
    short = sentences.short_names(why.assessment)
    bars = []
    for name in findings.spend_baselines(why):
        row = why.spend.loc[name].to_dict()
        total, measure = findings.total_ratio(why, row)
        bars.append(Bar(f"{measure} against {short[name]}", total))
        for position, (key, noun) in enumerate(findings.factor_nouns(why, row).items()):
            ends = row.get(f"{key}_low", np.nan), row.get(f"{key}_high", np.nan)
            bars.append(Bar(f"{'×' if position else '='} {noun}", row[key], *ends, color=LIGHT))
    with canvas(ax, title, _height(len(bars))) as ax:
        marks = np.array([(bar.value, bar.low, bar.high) for bar in bars])
        marks = marks[np.isfinite(marks) & (marks > 0)]
        least, most = marks.min(initial=1), marks.max(initial=1)
        room = max(most / least, 2) ** 0.17
        ax.set(xscale="log", xlim=(least / room if least < 1 else 1, most * room))
        for position, bar in enumerate(bars):
            reach = float(np.clip(bar.value, least, most))  # A free side gives 0 or infinity.
            ax.barh(position, reach - 1, 0.62, left=1, color=bar.color)
            ax.hlines(position, bar.low, bar.high, INK, lw=1)
            _write(ax, fmt.times(bar.value), np.nanmax([reach, bar.high, 1]), position)
        ax.axvline(1, color=INK, lw=0.7)
        steps = (1, 2, 5) if most / least < 100 else (1,)
        ticks = [step * 10.0**power for power in range(-4, 6) for step in steps]
        ax.xaxis.set_major_locator(FixedLocator(ticks))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
        _name_rows(ax, bars, "Ratio to the baseline, on a log scale")
        for label, bar in zip(ax.get_yticklabels(), bars, strict=True):
            label.set_fontweight("bold" if bar.color == ACCENT else "normal")
    return ax


def _share_bars(
    bars: Sequence[Bar], title: str, axis: str, ax: Axes | None, n_rows: int = 0
) -> Axes:
    """Draw the first of the bars. `n_rows` is how many there are, if not all of them are given."""
    hidden = max(len(bars), n_rows) - MOST_ROWS
    if hidden > 0:
        axis += f". {hidden:,} more not shown."
        bars = bars[:MOST_ROWS]
    paired = any(pd.notna(bar.on_passes) for bar in bars)
    with canvas(ax, title, _height(len(bars), paired)) as ax:
        for position, bar in enumerate(bars):
            y, height = float(position), 0.38 if paired else 0.62
            if pd.notna(bar.on_passes):
                y -= height / 2
                ax.barh(y + height, bar.on_passes, height, color=LIGHT)
                _write(ax, fmt.percent(bar.on_passes), bar.on_passes, y + height, GREY)
            ax.barh(y, np.nan_to_num(bar.value), height, color=bar.color)
            ax.hlines(y, bar.low, bar.high, INK, lw=1)
            _write(ax, fmt.percent(bar.value), np.nanmax([bar.value, bar.high, 0]), y)
        most = np.nanmax([(0.01, bar.value, bar.high, bar.on_passes) for bar in bars])
        ax.set_xlim(0, 1.17 * most)
        ticks = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, max(most, 0.05)))
        ax.set_xticks(ticks[ticks <= min(1.17 * most, 1)])
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _name_rows(ax, bars, axis)
        if paired:
            keys = [Patch(color=ACCENT, label="failures"), Patch(color=LIGHT, label="passes")]
            ax.legend(
                handles=keys,
                ncols=2,
                loc="lower left",
                bbox_to_anchor=(0, 1),
                fontsize=8,
                borderpad=0,
            )
    return ax


def _height(rows: int, paired: bool = False) -> float:
    return 1.05 + 0.3 * rows if paired else 0.9 + 0.23 * rows


def _write(ax: Axes, text: str, x: float, y: float, color: str = INK) -> None:
    """Write a number just right of a bar."""
    ax.annotate(text, (x, y), (3, 0), textcoords="offset points", va="center", size=8, color=color)


def _name_rows(ax: Axes, bars: Sequence[Bar], axis: str) -> None:
    ax.set_yticks(range(len(bars)), [bar.name for bar in bars], size=8.5)
    ax.set_ylim(len(bars) - 0.45, -0.55)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(axis, size=8.5)


TOPICS = {
    "money": Topic("Where the money goes", findings.money, _money),
    "spend": Topic("Why the cost differs", findings.spend, _spend),
    "time": Topic("Where the time goes", findings.time, _time),
    "failures": Topic("How it fails", findings.failures, _failures),
    "lost": Topic("Found and then lost", findings.lost, _lost),
    "savings": Topic("With a cheaper model", findings.savings, _savings),
}
