"""Where does it gain? By slice, and task by task."""

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.slices import Slices, slice_columns, slices
from swarmeval.stats.tasks import Tasks
from swarmeval.views import sentences
from swarmeval.views.blocks import Heading, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import forest
from swarmeval.views.kit.format import label
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.tables import NONE, Cells, Row, gain_cells, gains_rows, json_rows, tabulate

MOST_SECTIONS, MOST_ROWS = 12, 60
_NOUNS = {"scenario": "Scenario", "task_set_id": "Task set", "task set": "Task set"}

NO_BASELINE = Text("This needs a baseline. Add another system's results.", "note")


def slices_section(result: Assessment, by: str | None = None) -> Section:
    """An overview of the slices, then a section each. The default is by scenario or task set."""
    Assessment.expect(result)
    if result.gains.empty:
        return Section(NO_BASELINE)
    if by is None:
        columns = slice_columns(result)
        by = next((name for name in ("scenario", "task_set_id") if name in columns), None)
    if by is None:
        advice = (
            f"set the parameter by to {' or '.join(columns[:5])}"
            if columns
            else "add a scenario column"
        )
        return Section(Text(f"To see gains by kind of task, {advice}.", "note"))
    found = slices(result, by)
    parts = list(found.verdicts.index) if len(found.verdicts) <= MOST_SECTIONS else []
    return Section(
        Plot(plot_slices, found),
        slices_table(found),
        *(slice_detail(found, part, Heading(f"{_noun(found)}: {part}")) for part in parts),
        summary={"slices": {"by": by, "rows": json_rows(_overview(found))}},
    )


def slice_detail(found: Slices, part: object, heading: Heading | None = None) -> Section:
    """The verdict and the gains within one slice."""
    result, gains = found.assessment, found.gains_in(part)
    return Section(
        heading,
        Text(sentences.comparison(result.candidate, gains, result.options)),
        gains_rows(gains, result.options),
    )


def slices_table(found: Slices) -> Table:
    """Each slice against the baseline that decides its verdict."""
    rows, options = _overview(found), found.assessment.options
    cells: Cells = {
        _noun(found): lambda row: row["slice"],
        "Tasks": lambda row: fmt.count(row["n_tasks"]),
        "Against": lambda row: row["baseline"],
        **gain_cells(options),
        sentences.ratio_header(options): sentences.cost_ratio
        if rows["cost_ratio"].notna().any()
        else None,
    }
    caption = (
        f"The intervals hold together over all {len(rows):,} slices and their baselines, so a "
        "slice does not stand out by luck. That makes them wider than those of the whole study."
    )
    if len(rows) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} are shown, those with a verdict first."
    return tabulate(rows[:MOST_ROWS], cells, caption=caption)


def plot_slices(found: Slices, ax: Axes | None = None) -> Axes:
    """The gain in each slice over the baseline that decides it."""
    Slices.expect(found)
    rows, result = _overview(found), found.assessment
    counts = rows["verdict"].value_counts().drop("inconclusive", errors="ignore")
    parts = fmt.joined(f"{verdict} in {n}" for verdict, n in counts.items())
    noun = _NOUNS.get(found.by, "").lower()
    every = fmt.count(len(rows), noun) if noun else f"{len(rows):,} slices by {label(found.by)}"
    title = f"{label(result.candidate)} is {parts} of {every}"
    if not parts:
        title = f"None of the {every} shows a clear result on its own"
    split = "\n" if len(rows) <= 7 else " "
    several = len(result.gains) > 1
    names = [
        label(part, 22)
        + (f"{split}vs {label(rival, 24 if split == chr(10) else 16)}" if several else "")
        for part, rival in rows["baseline"].items()
    ]
    return forest(rows, names, title, result.options, ax)


def _overview(found: Slices) -> pd.DataFrame:
    keys = list(found.verdicts["baseline"].items())
    rows = found.gains.loc[keys].rename_axis(["slice", "baseline"]).reset_index("baseline")
    rows = rows.drop(columns="reason").sort_values("gain", ascending=False, kind="stable")
    return rows.sort_values("verdict", key=lambda verdict: verdict == "inconclusive", kind="stable")


def _noun(found: Slices) -> str:
    return _NOUNS.get(found.by, found.by)


def tasks_section(found: Tasks) -> Section:
    """The tasks that only one side solves, and the candidate's most expensive failures."""
    Tasks.expect(found)
    result = found.assessment
    rivals = result.gains.sort_values("gain", kind="stable").index[:5]

    def tasks(side: str) -> Cells:
        whose = {"only_candidate": "Only the candidate", "only_baseline": "Only the baseline"}[side]
        return {
            whose: lambda row: fmt.count(len(row[side])),
            "Such as" + " " * (side == "only_baseline"): lambda row: (
                ", ".join(row[side][:2]) or NONE
            ),
        }

    cells = (
        {"Baseline": lambda row: row["baseline"]} | tasks("only_candidate") | tasks("only_baseline")
    )
    caption = "Tasks that one side passes at least once and the other never does."
    if len(rivals) < len(result.gains):
        caption += f" The {len(rivals)} best baselines are shown."
    if (result.matrix.pairs.both_ran & (result.matrix.tries[0] != result.matrix.tries[1:])).any():
        caption += " The side with more tries has more chances."
    rows = found.one_sided.loc[rivals]
    apart = tabulate(rows, cells, caption=caption)
    same = Text("No task is passed by only one side.") if len(rows) else None
    return Section(apart if rows.map(len).any(axis=None) else same, _failures(found))


def _failures(found: Tasks) -> Section:
    result, failures = found.assessment, found.failures
    noun = sentences.AXIS_NOUNS[result.options.cost]
    if failures.empty:
        return Section(Text(f"No graded attempt of {result.candidate} failed."))
    partial = " Partial credit is not a pass." if failures["score"].any() else ""
    text = f"{fmt.count(len(failures), 'attempt')} of {result.candidate} did not pass"
    if not (failures["cost"] > 0).any():
        return Section(Text(f"{text}.{partial}"))
    share = f", and took {fmt.percent(found.failed_share)} of its {noun}"
    text += f"{'' if pd.isna(found.failed_share) else share}.{partial}"
    rivals, shown = len(result.gains), failures[:5]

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
    return Section(Text(f"{text} These were the most expensive:"), tabulate(shown, cells))
