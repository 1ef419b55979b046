"""Where does it gain? By slice, and task by task."""

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.caller import option
from swarmeval.errors import InputError
from swarmeval.stats.assessment.accept import assessment_of, result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.study.task_columns import PREFIX
from swarmeval.stats.where.slices import Slices, slice_columns, slices
from swarmeval.stats.where.tasks import Tasks, by_task
from swarmeval.views import sentences, verdict_sentences
from swarmeval.views.blocks import Fold, Heading, Needs, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import forest
from swarmeval.views.kit.format import label
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.alternatives.sentences import short_names
from swarmeval.views.tables import (
    NONE,
    Cells,
    Row,
    cost_ratio_cell,
    gain_cells,
    gains_rows,
    json_rows,
    tabulate,
)

MOST_SECTIONS, MOST_ROWS = 12, 60
_NOUNS = {
    "scenario": "Scenario",
    "task_set_id": "Task set",
    "task set": "Task set",
    PREFIX: "Task group",
}

NO_BASELINE = Needs("This needs a baseline. To have one", "add another system's results")


def slices_section(
    result: Assessment | Slices, by: str | None = None, *, known_before: bool = False
) -> Section:
    """An overview of the slices, then a section for each.

    Args:
        result: What `se.assess` or `se.slices` returned.
        by: The column to slice by. The default is the scenario, or else the task set.
        known_before: As in `se.slices`.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> "hard" in se.views.slices_section(result, by="difficulty").to_text()
        True
    """
    study = assessment_of(result)
    if study.gains.empty:
        return Section(NO_BASELINE)
    if isinstance(result, Slices) and by in (None, result.by):
        found = result
    else:
        by = by or _default_column(study)
        if by is None:
            return Section(Needs("To see gains by kind of task", _how_to_slice(study)))
        found = slices(study, by, known_before=known_before)
    parts = list(found.verdicts.index) if len(found.verdicts) <= MOST_SECTIONS else []
    details = [slice_detail(found, part, Heading(f"{_noun(found)}: {part}")) for part in parts]
    return Section(
        Plot(plot_slices, found),
        slices_table(found),
        Fold("Every baseline in each of them", Section(*details)) if details else None,
        summary={"slices": {"by": by, "rows": json_rows(_overview(found))}},
    )


def slice_detail(found: Slices, part: object, heading: Heading | None = None) -> Section:
    """The verdict and the gains within one slice."""
    result, gains = found.assessment, found.gains_in(part)
    return Section(
        heading,
        Text(verdict_sentences.comparison(result.candidate, gains, result.options)),
        gains_rows(gains, result.options),
    )


def slices_table(found: Slices | Assessment) -> Table:
    """Each slice against the baseline that decides its verdict.

    Args:
        found: What `se.slices` returned, or `se.assess` for its scenarios or task sets.

    Returns:
        A `Table`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> "coding" in se.views.slices_table(result).to_text()
        True
    """
    found = result_of(found, Slices, _default_slices)
    rows, options = _overview(found), found.assessment.options
    cells: Cells = {
        _noun(found): lambda row: row["slice"],
        "Tasks": lambda row: fmt.count(row["n_tasks"]),
        "Against": lambda row: row["baseline"],
        **gain_cells(options),
    }
    if rows["cost_ratio"].notna().any():
        cells = {**cells, sentences.ratio_header(options): cost_ratio_cell}
    caption = (
        f"The intervals hold together over all {len(rows):,} slices and their baselines, so a "
        "slice does not stand out by luck. That makes them wider than those of the whole study."
    )
    if len(rows) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} are shown, those with a verdict first."
    return tabulate(rows[:MOST_ROWS], cells, caption=caption)


def plot_slices(found: Slices | Assessment, ax: Axes | None = None) -> Axes:
    """Draw the gain in each slice over the baseline that decides it.

    Args:
        found: What `se.slices` returned, or `se.assess` for its scenarios or task sets.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> se.views.plot_slices(result).figure.savefig("slices.png")
    """
    found = result_of(found, Slices, _default_slices)
    rows, result = _overview(found), found.assessment
    counts = rows["verdict"].value_counts().drop("inconclusive", errors="ignore")
    parts = fmt.joined(f"{verdict} in {n}" for verdict, n in counts.items())
    noun = _NOUNS.get(found.by, "").lower()
    every = fmt.count(len(rows), noun) if noun else f"{len(rows):,} slices by {label(found.by)}"
    title = f"{short_names(result)[result.candidate]} is {parts} of {every}"
    if not parts:
        title = f"None of the {every} shows a clear result on its own"
    names = fmt.labels(rows.index, 22)
    if len(result.gains) > 1:
        gap, most = ("\n", 24) if len(rows) <= 7 else (" ", 16)
        short = short_names(result, most)
        pairs = zip(names, rows["baseline"], strict=True)
        names = [f"{name}{gap}vs {short[rival]}" for name, rival in pairs]
    return forest(rows, names, title, result.options, ax)


def _default_column(result: Assessment) -> str | None:
    columns = slice_columns(result)
    return next((name for name in ("scenario", "task_set_id", PREFIX) if name in columns), None)


def _default_slices(result: Assessment) -> Slices:
    by = _default_column(result)
    if by is None:
        raise InputError("The data has no scenarios or task sets. Pass se.slices(result, by=...).")
    return slices(result, by)


def _how_to_slice(result: Assessment) -> str:
    columns = slice_columns(result)
    if not columns:
        return "add a scenario column"
    others = f" (or {', '.join(columns[1:5])})" if len(columns) > 1 else ""
    return f"use {option('by', columns[0])}{others}"


def _overview(found: Slices) -> pd.DataFrame:
    rows = found.deciding_gains().rename_axis(["slice", "baseline"])
    return rows.reset_index("baseline").drop(columns="reason")


def _noun(found: Slices) -> str:
    return _NOUNS.get(found.by, found.by)


def tasks_section(found: Tasks | Assessment) -> Section:
    """The tasks that only one side solves, and the candidate's most expensive failures.

    Args:
        found: What `se.by_task` or `se.assess` returned.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
        >>> "Only the candidate" in se.views.tasks_section(result).to_text()
        True
    """
    found = result_of(found, Tasks, by_task)
    return Section(_one_sided(found), _failures(found))


def _one_sided(found: Tasks) -> Table | Text | None:
    gains = found.assessment.gains
    rows = found.one_sided.loc[gains.sort_values("gain", kind="stable").index[:5]]
    if rows.empty:
        return None
    if not rows.map(len).any(axis=None):
        return Text("No task is passed by only one side.")
    cells: Cells = {
        "Baseline": lambda row: row["baseline"],
        "Only the candidate": lambda row: fmt.count(len(row["only_candidate"])),
        "Such as": lambda row: ", ".join(row["only_candidate"][:2]) or NONE,
        "Only the baseline": lambda row: fmt.count(len(row["only_baseline"])),
        # The space keeps the two headers apart.
        "Such as ": lambda row: ", ".join(row["only_baseline"][:2]) or NONE,
    }
    caption = "Tasks that one side passes at least once and the other never does."
    if len(rows) < len(gains):
        caption += f" The {len(rows)} best baselines are shown."
    if found.uneven_tries:
        caption += " The side with more tries has more chances."
    return tabulate(rows, cells, caption=caption)


def _failures(found: Tasks) -> Section:
    result, failures = found.assessment, found.failures
    noun = sentences.AXIS_NOUNS[result.options.cost]
    if failures.empty:
        return Section(Text(f"No graded attempt of {result.candidate} failed."))
    partial = " Partial credit is not a pass." if failures["score"].any() else ""
    text = f"{fmt.count(len(failures), 'attempt')} of {result.candidate} did not pass"
    if not (failures["cost"] > 0).any():
        return Section(Text(f"{text}.{partial}"))
    if pd.notna(found.failed_share):
        known = "known " if result.systems["n_incomplete_costs"].iloc[0] else ""
        text += f", and took {fmt.percent(found.failed_share)} of its {known}{noun}"
    text += f".{partial}"
    rivals, shown = len(result.gains), failures.dropna(subset="cost")[:5]

    def solvers(row: Row) -> str:
        return f"{row['solved_by_baselines']} of {row['graded_baselines']}"

    cells: Cells = {
        "Task": lambda row: row["task"],
        sentences.capital(noun): lambda row: sentences.amount(
            row["cost"], result.options, row["cost_basis"]
        ),
        "Score": (lambda row: sentences.points(row["score"])) if shown["score"].any() else None,
        "Baselines that solve it": solvers if rivals else None,
    }
    among = " with a known cost" if failures["cost"].isna().any() else ""
    return Section(Text(f"{text} These were the most expensive{among}:"), tabulate(shown, cells))
