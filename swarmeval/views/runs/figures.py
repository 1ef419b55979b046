"""The dashboard's figures of rows: money, time, incidents and changes."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from swarmeval.contracts.metrics import SEVERITIES
from swarmeval.contracts.money import total_basis
from swarmeval.formulas.arrays import floats
from swarmeval.stats.runs.change import AMOUNTS, RunComparison
from swarmeval.stats.runs.review import RunReview
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.format import label
from swarmeval.views.kit.theme import GREY, INK, PALETTE, canvas
from swarmeval.views.runs import axes, sentences

BLUE = PALETTE[0]
_RED = "#a3261b"
_BASES = {"exact": BLUE, "estimate": "#9ccbe8", "lower_bound": GREY}
_SEVERITIES = dict(zip(SEVERITIES, ("#3d0a05", _RED, "#e08a6d", "#f3d5c4"), strict=True))
_VERDICTS = {"worse": _RED, "better": BLUE, "inconclusive": GREY}
_SECONDS = (0.001, 0.01, 0.1, 1, 10, 60, 600, 3600, 36_000, 360_000)
_SECONDS_BETWEEN = (0.003, 0.03, 0.3, 3, 30, 180, 1800, 10_800, 108_000)
#: A figure has about this many rows at most.
_ROWS = 24


def plot_spend(review: RunReview, ax: Axes | None = None) -> Axes:
    """Each leading kind's total cost, split by how far it can be trusted."""
    kinds = review.groups.loc[review.leading]
    totals = list(map(fmt.money, kinds["usd"], kinds["cost_basis"]))
    parts = review.sources["usd"].groupby(["task_kind", "cost_basis"]).sum().unstack()
    parts = parts.reindex(index=kinds.index, columns=list(_BASES)).fillna(0)
    top = int(kinds["usd"].fillna(-1).argmax())
    most = len(kinds) > 1 and kinds["usd"].max() == review.groups["usd"].max()
    verb = "cost the most:" if most else "cost"
    title = f"{axes.short(kinds.index[top])} {verb} {totals[top]}"
    with canvas(ax, title, axes.height(len(kinds), 0.3)) as ax:
        axes.stacked_bars(ax, parts, _BASES, sentences.BASES, totals)
        ax.xaxis.set_major_formatter(axes.Dollars())
        ax.set_xlabel("Total cost")
    return ax


def plot_incidents(review: RunReview, ax: Axes | None = None) -> Axes:
    """Incidents per 100 runs, by severity, in the kinds that have the most."""
    kinds = review.groups.nlargest(len(review.leading), "n_with_incident")
    kinds = kinds.assign(share=kinds["n_with_incident"] / kinds["n_incidents_known"])
    kinds = kinds.sort_values("share", ascending=False)
    rates = 100 * kinds[list(SEVERITIES)].div(kinds["n_incidents_known"].replace(0, np.nan), axis=0)
    shares = [_share_of_runs(share) for share in kinds["share"]]
    title = f"{axes.short(kinds.index[0])} has an incident in {shares[0]}"
    with canvas(ax, title, axes.height(len(kinds), 0.3)) as ax:
        axes.stacked_bars(
            ax, rates.fillna(0), _SEVERITIES, {name: name for name in SEVERITIES}, shares
        )
        ax.set_xlabel("Incidents per 100 runs")
    return ax


def plot_roles(review: RunReview, ax: Axes | None = None) -> Axes:
    """Each role's share of its kind's cost. The smallest roles share a bar."""
    groups = _by_kind(review, review.roles.dropna(subset="share"))
    most = min(8, _ROWS // max(len(groups), 1))
    for kind, roles in groups.items():
        if len(roles) > most:
            rest = roles.iloc[most - 1 :]
            pooled = rest[["usd", "share"]].sum().to_frame(f"{len(rest):,} other roles").T
            pooled["cost_basis"] = total_basis(rest["cost_basis"])
            groups[kind] = pd.concat([roles.iloc[: most - 1], pooled])
    title = _largest(groups, "cost by role")
    with canvas(ax, title, axes.height(axes.count_rows(groups))) as ax:
        y, rows = axes.grouped_rows(ax, groups, ["share", "usd", "cost_basis"])
        costs = map(fmt.money, rows["usd"], rows["cost_basis"])
        ax.bar_label(ax.barh(y, floats(rows["share"]), 0.7, color=BLUE), list(costs), padding=4)
        ax.set(xlim=(0, 1.25), xticks=np.linspace(0, 1, 5), xlabel="Share of what its roles spent")
        ax.spines["bottom"].set_bounds(0, 1)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_steps(review: RunReview, ax: Axes | None = None) -> Axes:
    """The time of each kind's longest steps: the median, and the middle 80% of runs."""
    groups = _by_kind(review, review.steps.dropna(subset="share"))
    groups = {kind: steps.head(min(8, _ROWS // len(groups))) for kind, steps in groups.items()}
    title = _largest(groups, "time by step")
    with canvas(ax, title, axes.height(axes.count_rows(groups))) as ax:
        y, rows = axes.grouped_rows(ax, groups, ["p10", "median", "p90"])
        low, median, high = np.maximum(floats(rows).T, _SECONDS[0])
        ax.hlines(y, low, high, color=BLUE, alpha=0.35, linewidth=3)
        ax.plot(median, y, "o", color=BLUE, markersize=4.5)
        ax.set(xscale="log", xlabel="Time in one run: median and middle 80% (log scale)")
        least, most = (low.min(), high.max()) if len(rows) else (1, 1)
        ax.set_xlim(least / 2, most * 2)
        ticks = (*_SECONDS, *_SECONDS_BETWEEN) if most < 100 * least else _SECONDS
        axes.log_ticks(ax, {tick: axes.round_duration(tick) for tick in ticks})
        axes.beside(ax, y, map(sentences.duration, rows["median"]))
    return ax


def plot_changes(
    comparison: RunComparison, scale: Literal["ratio", "points"] = "ratio", ax: Axes | None = None
) -> Axes:
    """Changes with their intervals: cost and time as ratios, or quality and shares in points."""
    rows = comparison.changes.reset_index("measure")
    rows = rows[rows["measure"].isin(AMOUNTS) == (scale == "ratio")]
    shown = rows["verdict"] != "inconclusive"
    outcomes = "quality or outcomes" if (rows["measure"] == "q").any() else "outcomes"
    title = _changed(rows[shown], "cost or time" if scale == "ratio" else outcomes)
    rows = rows.assign(shown=shown).sort_values(["shown", "n_after"], ascending=False).head(_ROWS)
    groups = {
        text: rows[rows["measure"] == measure].sort_index()
        for measure, text in sentences.MEASURES.items()
        if (rows["measure"] == measure).any()
    }
    with canvas(ax, title, axes.height(axes.count_rows(groups) + 1)) as ax:
        y, rows = axes.grouped_rows(ax, groups, ["low", "change", "high", "verdict", "measure"])
        ends = floats(rows[["low", "change", "high"]]).T
        colours = [_VERDICTS[verdict] for verdict in rows["verdict"]]
        after, before = (
            label(side, 24) for side in (comparison.after, sentences.earlier(comparison))
        )
        what = f"Runs {after}, against those {before}"
        if scale == "ratio":
            ends = np.clip(ends, 1 / 50, 50)
            reach = np.fmax.reduce([ends, 1 / ends], axis=None, initial=1.5) * 1.05
            ax.set(xscale="log", xlim=(1 / reach, reach), xlabel=f"Ratio of means\n{what}")
            ticks = (0.1, 0.3, 1, 3, 10) if reach > 6 else (0.25, 0.5, 1, 2, 4)
            axes.log_ticks(
                ax, {tick: f"{tick:g}×" for tick in (ticks if reach > 2 else (0.7, 1, 1.4))}
            )
        else:
            ends = 100 * ends
            ax.set_xlabel(f"Change in points out of 100\n{what}")
            ax.grid(axis="x")
        ax.axvline(int(scale == "ratio"), color=INK, linewidth=0.8)
        ax.hlines(y, ends[0], ends[2], color=colours, linewidth=1.4)
        ax.scatter(ends[1], y, s=20, color=colours, zorder=3)
        verdicts = ["" if v == "inconclusive" else f", {v}" for v in rows["verdict"]]
        sizes = map(sentences.ratio if scale == "ratio" else sentences.points, rows["change"])
        axes.beside(ax, y, map(str.__add__, sizes, verdicts))
    return ax


def _share_of_runs(share: float) -> str:
    return fmt.UNKNOWN if pd.isna(share) else f"{fmt.percent(share)} of runs"


def _changed(shown: pd.DataFrame, what: str) -> str:
    if shown.empty:
        return f"No change in {what} is shown"
    first = shown.sort_values(["verdict", "n_after"], ascending=False).iloc[0]
    way = "rose" if first["after"] > first["before"] else "fell"
    title = f"{sentences.MEASURES[first['measure']]} {way} in {axes.short(first.name)}"
    if len(shown) > 1:
        title += f", and {fmt.count(len(shown) - 1, 'other measure')} changed"
    return title


def _largest(groups: Mapping[str, pd.DataFrame], what: str) -> str:
    for kind, parts in groups.items():
        share = fmt.percent(parts["share"].iloc[0])
        return f"“{axes.short(parts.index[0])}” takes {share} of the {what} in {axes.short(kind)}"
    return f"No run has its {what}"


def _by_kind(review: RunReview, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    kinds = review.groups.index.intersection(table.index.unique(0), sort=False)
    return {kind: pd.DataFrame(table.xs(kind)) for kind in kinds[: len(review.leading)]}
