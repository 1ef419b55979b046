"""How dependable is each system over repeats?"""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from swarmeval.stats.assessment.accept import result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.reliability import Reliability, reliability
from swarmeval.views import sentences
from swarmeval.views.blocks import Needs, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.theme import ACCENT, canvas, colors_of
from swarmeval.views.sections.alternatives.sentences import short_names
from swarmeval.views.tables import Cells, json_rows, tabulate


def reliability_section(found: Reliability | Assessment) -> Section:
    """pass@k and pass^k at each system's greatest k.

    Args:
        found: What `se.reliability` or `se.assess` returned.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> "All k pass" in se.views.reliability_section(result).to_text()
        True
    """
    found = result_of(found, Reliability, reliability)
    rows = found.at_most_tries()
    cached = Text(cached_warning(found.cached)) if found.cached else None
    if not (rows["k"] > 1).any():
        step = "try every task more than once, numbered in a repeat column"
        if found.assessment.reruns:
            step += ". Reruns of only some tasks do not count"
        return Section(cached or Needs("To see reliability", step))
    if not rows["once"].any():
        advice = "No attempt has full marks. To say what counts as a pass, add a passed column."
        return Section(cached, Text(advice, "note"))
    fewer = (rows["n_tasks"] < rows["all_tasks"]).any()
    cells: Cells = {
        "System": lambda row: row["system"],
        "One try passes": lambda row: sentences.points(row["once"]),
        "k": lambda row: row["k"],
        "Tasks with k grades": (lambda row: fmt.count(row["n_tasks"])) if fewer else None,
        "Any of k passes": lambda row: sentences.points(row["pass_at_k"]),
        "All k pass": lambda row: sentences.points(row["pass_hat_k"]),
    }
    caption = (
        "pass@k and pass^k, as percentages of the tasks, at the most tries that every task had."
    )
    return Section(
        cached,
        Plot(plot_reliability, found),
        tabulate(rows, cells, caption=caption, highlight=found.candidate),
        summary={"reliability": json_rows(found.table)},
    )


def cached_warning(systems: list[str]) -> str:
    """Say that some repeats are not real repeats."""
    return (
        f"The repeats of {fmt.joined(systems)} look cached: they copy an earlier result "
        "and took almost no time. They say nothing of reliability."
    )


def plot_reliability(found: Reliability | Assessment, ax: Axes | None = None) -> Axes:
    """Draw pass@k (solid) and pass^k (dashed), for the candidate and the three best baselines.

    Args:
        found: What `se.reliability` or `se.assess` returned.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> se.views.plot_reliability(result).figure.savefig("reliability.png")
    """
    found = result_of(found, Reliability, reliability)
    rows = found.at_most_tries()
    rows = rows[rows["k"] > 1]
    baselines = found.table.index.unique("system").drop(found.candidate)
    colors = colors_of(rows.index.drop(found.candidate, errors="ignore")[:3], baselines)
    if found.candidate in rows.index:
        colors = {found.candidate: ACCENT} | colors
    short = short_names(found.assessment, 26)
    title = "No system has real repeats of every task"
    for name, row in rows.loc[list(colors)[:1]].iterrows():
        tasks = "tasks"
        if row["n_tasks"] < row["all_tasks"]:
            tasks = f"its {fmt.count(row['n_tasks'], 'fully graded task')}"
        title = (
            f"{short[str(name)]} passes {row['pass_at_k']:.0f}% of {tasks} at least once in "
            f"{row['k']:.0f} tries, and {row['pass_hat_k']:.0f}% every time"
        )
    with canvas(ax, title, 3.2) as ax:
        names = []
        for name, color in colors.items():
            curve, ours = found.table.loc[[name]].droplevel(0).dropna(), name == found.candidate
            for column, style in (("pass_at_k", "-"), ("pass_hat_k", "--")):
                ax.plot(curve.index, curve[column], style, color=color, lw=2.2 if ours else 1.1)
            names.append(
                Label(short[name], curve.index[-1], curve["pass_at_k"].iloc[-1], color, ours)
            )
        most = rows["k"].max() if names else 2
        ticks = MaxNLocator(8, integer=True).tick_values(1, most)
        ax.set(xticks=[k for k in ticks if 1 <= k <= most], xlim=(1, most + 0.55 * (most - 1)))
        ax.spines["bottom"].set_bounds(1, most)
        ax.set_xlabel("Tries, k. Solid: any passes. Dashed: all pass.", size=8.5, loc="left")
        ax.set_ylabel("Percent of tasks", size=8.5)
        name_lines(ax, names, rightward=True)
    return ax
