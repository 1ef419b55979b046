"""When did the study stop, and what did that save?"""

from matplotlib.axes import Axes

from swarmeval.caller import option
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.planning.looks import narrowing, not_run
from swarmeval.views import sentences
from swarmeval.views.blocks import Heading, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.theme import ACCENT, GREY, INK, canvas
from swarmeval.views.sections.stopping import sentences as words
from swarmeval.views.tables import Cells, Row, tabulate


def stopping_section(result: Assessment) -> Section:
    """Where a study with `planned_tasks` stopped, what that saved, and how its interval narrowed.

    Args:
        result: What `se.assess` returned.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), planned_tasks=400)
        >>> "of 400 planned tasks" in se.views.stopping_section(result).to_text()
        True
    """
    Assessment.expect(result)
    if result.options.look is None:
        purpose = "To look at a study as it runs, and stop it early"
        return Section(Text(f"{purpose}, give {option('planned_tasks')}.", "note"))
    if not result.gains["n_tasks"].any():
        return Section(Text(words.progress(result)))
    lines = [words.progress(result), _saving(result), words.dropped(result)]
    return Section(
        Heading("When did it stop?" if result.stop else "Can it stop?"),
        Text(" ".join(filter(None, lines))),
        Plot(plot_narrowing, result),
        _table(result),
    )


def _saving(result: Assessment) -> str:
    rest = not_run(result)
    if result.stop is None or not rest["tasks"].any():
        return ""
    share, cost = fmt.percent(rest["share"].sum()), rest["cost"].sum(skipna=False)
    if not cost > 0:
        return f"Stopping saved {share} of the attempts."
    return (
        f"Stopping saved about {sentences.amount(cost, result.options)}, which is {share} of what "
        "the whole study would take at the same rate."
    )


def _table(result: Assessment) -> Section:
    early = words.early_verdicts(result)
    both_ran = result.matrix.pairs.both_ran.sum(axis=-1)
    rows = result.gains.assign(run=both_ran, excess=result.outlook.overstatement())

    def state(row: Row) -> str:
        return f"settled: {row['verdict']}" if row["settled"] else "open"

    def excess(row: Row) -> str:
        return sentences.points(row["excess"]) if row["baseline"] in early else ""

    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        "State": state,
        "Tasks run": lambda row: fmt.count(row["run"]),
        "Gain": lambda row: sentences.points(row["gain"], sign=True),
        "Likely overstated by": excess if early else None,
    }
    caption = "Each comparison as it stood when it was last checked."
    if early:
        caption += (
            " A gain that stops a study early is often partly luck. The last column is how much, "
            "on average, in points: more if the gain only just shows. The intervals allow for it."
        )
    return Section(tabulate(rows, cells, caption=caption))


def plot_narrowing(result: Assessment, ax: Axes | None = None) -> Axes:
    """Draw the gain over the deciding baseline, with its interval, as the tasks came in.

    Args:
        result: What `se.assess` returned. Without `planned_tasks`, its tasks count as the plan.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), planned_tasks=400)
        >>> se.views.plot_narrowing(result).figure.savefig("narrowing.png")
    """
    Assessment.expect(result)
    if not result.gains["n_tasks"].any():
        with canvas(ax, "No task was graded for both the candidate and a baseline", 3) as ax:
            return ax
    planned = result.options.planned_tasks or result.matrix.score.shape[-1]
    result = result.but(planned_tasks=planned)
    compared = result.gains[result.gains["n_tasks"] > 0]
    name = sentences.deciding(compared)
    path = narrowing(result).set_index("baseline").loc[[name]]
    last = path.iloc[-1]
    title = (
        f"After {fmt.count(last['n_tasks'])} of {fmt.count(planned, 'task')}, the gain over "
        f"{sentences.short_names(result)[name]} lies from {sentences.interval(last)} points"
    )
    with canvas(ax, title, 3) as ax:
        ax.fill_between(path["n_tasks"], path["low"], path["high"], color=ACCENT, alpha=0.18, lw=0)
        ax.plot(path["n_tasks"], path["gain"], color=ACCENT, lw=1.6)
        ax.plot([last["n_tasks"]] * 2, [last["low"], last["high"]], color=ACCENT, lw=2.2)
        ax.plot(last["n_tasks"], last["gain"], "o", color=ACCENT, ms=5)
        ax.axhline(0, color=INK, lw=0.8)
        # The first intervals span every possible gain, and would flatten the rest.
        room = max(1.2 * (last["high"] - last["low"]), 2)
        bottom, top = min(last["low"], 0) - room, max(last["high"], 0) + room
        ax.set(xlim=(0, planned * 1.02), ylim=(max(bottom, -102), min(top, 102)))
        if last["n_tasks"] < 0.85 * planned:
            ax.axvspan(last["n_tasks"], planned, color=GREY, alpha=0.08, lw=0)
            middle, where = (last["n_tasks"] + planned) / 2, ax.get_xaxis_transform()
            ax.text(middle, 0.92, "not run", transform=where, ha="center", color=GREY, size=8.5)
        order = "as they were run" if result.indexed.is_shuffled else "in the order of the rows"
        level = sentences.level(result.options)
        ax.set_xlabel(f"Tasks, {order}. Band: the {level} interval.", size=8.5, loc="left")
        ax.set_ylabel("Gain, in points", size=8.5)
    return ax
