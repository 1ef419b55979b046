"""What should we run next?"""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from swarmeval.stats.assessment.accept import result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.planning.plan import plan as make_plan
from swarmeval.stats.planning.result import MAX_TASKS, Plan, tries_each
from swarmeval.views import sentences
from swarmeval.views.blocks import Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.kit.theme import GREY, canvas, colors_of
from swarmeval.views.sections.slices import NO_BASELINE
from swarmeval.views.tables import NONE, Cells, Row, json_rows, tabulate


def plan_section(plan: Plan | Assessment) -> Section:
    """What would settle the open comparisons, and what this study could have detected.

    Args:
        plan: what `plan` or `assess` returned.

    Returns:
        A section, which shows itself in a notebook.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 24 + [0] * 16 + [0] * 4 + [1] * 22 + [0] * 14,
    ... })
    >>> "could settle the comparison" in se.views.plan_section(se.assess(attempts)).to_text()
    True
    """
    plan = result_of(plan, Plan, make_plan)
    if plan.table.empty:
        return Section(NO_BASELINE)
    return Section(
        Text(next_step(plan)),
        Plot(plot_power, plan) if len(_reachable(plan)) else None,
        plan_table(plan) if plan.table["detectable_gain"].notna().any() else None,
        summary={"plan": json_rows(plan.table)},
    )


def next_step(plan: Plan) -> str:
    """The advice, for the baseline that decides the verdict."""
    result = plan.assessment
    name = sentences.deciding(result.gains)
    row = plan.table.loc[name].to_dict()
    parts = [what_would_settle(plan) or _still_open(plan)]
    if result.verdict == "inconclusive" and pd.notna(row["cheaper"]) and row["more_tasks"]:
        parts.append(_assumption(row, result.candidate, plan.power))
        if result.matrix.sets is not None:
            parts.append("New tasks are shared equally among the task sets.")
        if result.options.within:
            parts.append(f"A new task counts once for each {result.options.within} that runs it.")
        if (
            row["cheaper"] == "tasks"
            and len(result.gains) > 1
            and result.options.task_rule == "all"
        ):
            parts.append("The other baselines must run the new tasks too, which costs extra.")
    if math.isfinite(row["detectable_gain"]):
        parts.append(
            f"Against {name}, this study could detect a gain of "
            f"{sentences.points(row['detectable_gain'])} points or more."
        )
    return " ".join(filter(None, parts))


def _under_a_plan(result: Assessment, name: str, more_tasks: float) -> str:
    """The advice for a study that may stop early, whose size was fixed before it began."""
    needed = result.gains["n_tasks"][name] + more_tasks
    if needed <= result.options.planned_tasks:
        return f"The rest of the planned tasks could settle the comparison with {name}."
    return (
        f"The comparison with {name} may take about {fmt.count(needed, 'task')}. A plan cannot be "
        "raised once its results have been seen, so that many would be a new study."
    )


def what_would_settle(plan: Plan) -> str:
    """The cheapest way to a verdict, or nothing if there is one already."""
    result = plan.assessment
    if result.verdict != "inconclusive":
        return ""
    name = sentences.deciding(result.gains)
    row = plan.table.loc[name].to_dict()
    found = result.gains.loc[name].to_dict()
    kinds = {"missing": found["n_missing"], "ungraded": found["n_errors"]}
    kind = " or ".join(word for word, n in kinds.items() if n)
    reruns = f"the {fmt.count(row['reruns'], f'{kind} attempt')}{_price(row, 'reruns')}"
    first = f"First run {reruns}. " if row["reruns"] else ""
    if pd.isna(row["more_tasks"]):
        advice = {
            0: "Grade both on the same tasks, with a quality input in common.",
            1: "One task is too few for a verdict. Add more.",
        }.get(found["n_tasks"], "One group of related tasks is too few for a verdict. Add more.")
        return first.strip() or advice
    if row["more_tasks"] == 0:
        return f"To settle it, run {reruns}." if first else "A few more tasks may settle it."
    if pd.isna(row["cheaper"]):
        return f"{first}No study of up to {MAX_TASKS:,} tasks is likely to settle it."
    if result.options.look:
        return first + _under_a_plan(result, name, row["more_tasks"])
    way = _way(row, row["cheaper"])
    if first:
        return f"{first}If the comparison with {name} stays open, {way} could settle it."
    return f"{sentences.capital(way)} could settle the comparison with {name}."


def _still_open(plan: Plan) -> str:
    settled = "The overall verdict needs no more runs"
    count = (plan.table["verdict"] == "inconclusive").sum()
    if not count:
        return f"{settled}."
    verb = "is" if count == 1 else "are"
    return f"{settled}, though {fmt.count(count, 'comparison')} {verb} still open."


def _assumption(row: Any, candidate: str, power: float) -> str:
    text = (
        f"That assumes a true gain of {sentences.points(row['assumed_gain'], sign=True)} points, "
        f"and would give a verdict {fmt.percent(power)} of the time, most likely that "
        f"{candidate} is {row['aim']}."
    )
    other = "repeats" if row["cheaper"] == "tasks" else "tasks"
    if math.isfinite(row[f"more_{other}"]):
        return f"{text} {sentences.capital(_way(row, other))} would also do, and cost more."
    limit = {
        "repeats": "Repeating the present tasks would not be enough.",
        "tasks": "More tasks alone would not be enough.",
    }[other]
    if other == "repeats" and row["repeat_share"] > 0.5:
        limit += " Repeats cause most of the noise, but so few tasks keep the interval wide."
    return text if pd.isna(row[f"more_{other}"]) else f"{text} {limit}"


def _way(row: Any, more: str) -> str:
    ways = {
        "tasks": f"adding {fmt.count(row['more_tasks'], 'task')}{tries_each(row)}",
        "repeats": f"running every task {fmt.count(row['more_repeats'], 'more time')}",
    }
    return ways[more] + _price(row, f"more_{more}")


def _price(row: Any, name: str) -> str:
    price = row[f"{name}_usd"]
    return f" ({fmt.money(price, row['cost_basis'])})" if math.isfinite(price) else ""


def plan_table(plan: Plan | Assessment) -> Table:
    """By baseline: the smallest detectable gain, the source of the noise, and what to add.

    Args:
        plan: what `plan` or `assess` returned.

    Returns:
        A table, which shows itself in a notebook.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 24 + [0] * 16 + [0] * 4 + [1] * 22 + [0] * 14,
    ... })
    >>> "More tasks" in se.views.plan_table(se.assess(attempts)).to_text()
    True
    """
    plan = result_of(plan, Plan, make_plan)
    table = plan.table.loc[plan.assessment.gains.sort_values("gain", kind="stable").index]

    def more(name: str) -> Any:
        def cell(row: Row) -> str:
            if pd.isna(row[name]) or row[name] == 0:
                return NONE
            if math.isinf(row[name]):
                return "not enough"
            tries = tries_each(row) if name == "more_tasks" else ""
            return fmt.count(row[name]) + tries + _price(row, name)

        return cell if table[name].notna().any() else None

    def aim(row: Row) -> str:
        return NONE if pd.isna(row["aim"]) else row["aim"]

    def detectable(row: Row) -> str:
        gain = row["detectable_gain"]
        return ">100" if math.isinf(gain) else sentences.points(gain)

    split = table["repeat_share"].notna().any()
    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        "Detectable gain": detectable,
        "Noise from tasks": (lambda row: fmt.percent(row["task_share"])) if split else None,
        "From repeats": (lambda row: fmt.percent(row["repeat_share"])) if split else None,
        "More tasks": more("more_tasks"),
        "Or more repeats": more("more_repeats"),
        "Likeliest verdict": aim if table["aim"].notna().any() else None,
    }
    caption = (
        "The detectable gain is the smallest real gain, in points, that a study like this finds "
        f"{fmt.percent(plan.power)} of the time."
    )
    if table["aim"].notna().any():
        caption += " Prices cover both systems. A gain seen in a small study is often too high."
    if not split:
        caption += " To split the noise into tasks and repeats, try each task more than once."
    return tabulate(table, cells, caption=caption)


def plot_power(plan: Plan | Assessment, ax: Axes | None = None) -> Axes:
    """The chance of a verdict as tasks are added, for the closest open comparisons.

    Args:
        plan: what `plan` or `assess` returned.
        ax: where to draw. The default is a new figure.

    Returns:
        The axes.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 24 + [0] * 16 + [0] * 4 + [1] * 22 + [0] * 14,
    ... })
    >>> se.views.plot_power(se.assess(attempts)).get_ylabel()
    'Chance of a verdict'
    """
    plan = result_of(plan, Plan, make_plan)
    more = _reachable(plan)[:4]
    now = plan.assessment.gains["n_tasks"][more.index]
    total = plan.table["total_tasks"][more.index]
    short = sentences.short_names(plan.assessment)
    title = "No comparison is waiting for more tasks"
    if len(more):
        closest = more.index[0]
        tasks = fmt.count(more[closest], "more task") + tries_each(plan.table.loc[closest])
        title = f"{tasks} could settle the comparison with {short[closest]}"
    with canvas(ax, title, 3.0) as ax:
        ax.axhline(plan.power, color=GREY, lw=0.6, ls=":")
        names = []
        for name, color in colors_of(more.index, plan.table.index).items():
            sizes = np.geomspace(now[name], 2.5 * total.max(), 80)
            needed = total[name]
            ax.plot(sizes, plan.power_at(name, sizes), color=color)
            ax.scatter([needed], [plan.power], 22, color, zorder=3)
            names.append(Label(short[name], needed, plan.power, color))
        ax.set(xscale="log", ylim=(0, 1.05), yticks=np.linspace(0, 1, 6))
        low, high = ax.get_xlim()
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
        ax.xaxis.set(major_formatter="{x:,.0f}", minor_locator=NullLocator())
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_xlabel("Tasks in all (log scale)", size=8.5)
        ax.set_ylabel("Chance of a verdict", size=8.5)
        name_lines(ax, names)
    return ax


def _reachable(plan: Plan) -> "pd.Series[float]":
    order = plan.assessment.gains.sort_values("gain", kind="stable").index
    more = plan.table["more_tasks"][order].astype(float)
    return more[np.isfinite(more) & (more > 0)]
