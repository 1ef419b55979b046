"""The `Plan`: what to run next, and what it costs."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.verdicts import deciding
from swarmeval.stats.core.result import Result
from swarmeval.stats.planning.power import Pilot
from swarmeval.text import plural

MAX_TASKS, MAX_REPEATS = 1_000_000, 100


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """By baseline. Counts and prices are on top of the present study, for the two systems.

    A count is infinite where no number would do, and missing where nothing needs settling or the
    data cannot tell. `reruns` counts the errors and missing tries to make good first.
    `total_tasks` is the size of the study after those and `more_tasks`. Each new task needs
    `candidate_tries` and `baseline_tries`, the means so far, and its price covers them all.
    With `average="sets"`, the new tasks are shared equally among the task sets.
    """

    assessment: Assessment
    power: float
    table: pd.DataFrame
    _pilots: dict[str, Pilot]

    _made_by = "plan"
    _shown = ("table",)
    _columns: ClassVar = {
        "table": (
            *("verdict", "detectable_gain", "reruns"),
            *("more_tasks", "more_tasks_usd", "more_repeats", "more_repeats_usd"),
        )
    }

    def power_at(self, baseline: str, tasks: Any) -> Floats:
        """The chance that a study of so many tasks reaches a verdict against a baseline.

        Args:
            baseline: its name.
            tasks: the size of the whole study, as a number or an array.

        Returns:
            A chance from 0 to 1 for each size, or NaN if the data cannot tell.
        """
        if baseline not in self.table.index:
            raise unknown_choice("baseline", baseline, self.table.index)
        pilot = self._pilots.get(baseline)
        if pilot is None:
            return floats(tasks) * np.nan
        return floats(pilot.power(floats(tasks) / pilot.unit_size))

    def _title(self) -> str:
        result = self.assessment
        if self.table.empty:
            return f"{result.candidate} has no baseline, so there is nothing to settle."
        gains = result.gains
        position = deciding(list(gains["verdict"]), list(gains["gain"]), list(gains["cost_ratio"]))
        row = self.table.iloc[position]
        if result.verdict != "inconclusive" and pd.isna(row["more_tasks"]):
            return f"The verdict on {result.candidate} is {result.verdict}. It needs no more runs."
        steps = []
        if row["reruns"]:
            steps.append(f"run the {plural(row['reruns'], 'missing or ungraded attempt')}")
        if row["cheaper"] == "repeats" and row["more_repeats"]:
            steps.append(f"run every task {plural(int(row['more_repeats']), 'more time')}")
        elif row["cheaper"] == "tasks" and row["more_tasks"]:
            steps.append(f"add {plural(int(row['more_tasks']), 'task')}{tries_each(row)}")
        if steps:
            advice = ", then ".join(steps)
            return f"To settle it against {row.name} with {self.power:.0%} power, {advice}."
        if row["more_tasks"] == 0:
            return f"Against {row.name}, a study of this size already has {self.power:.0%} power."
        if pd.isna(row["more_tasks"]):
            return f"Too few tasks are graded to plan the comparison with {row.name}."
        return f"No study of up to {MAX_TASKS:,} tasks is likely to settle it against {row.name}."

    def _tables(self) -> dict[str, pd.DataFrame]:
        closest_first = self.assessment.gains.sort_values("gain", kind="stable").index
        table = self.table.loc[closest_first]
        # A comparison that is settled needs nothing, which is not the same as an unknown amount.
        settled = (table["verdict"] != "inconclusive") & table["more_tasks"].isna()
        table.loc[settled, table.columns.str.startswith("more_")] = 0
        return {"table": table}


def tries_each(row: Any) -> str:
    """The tries that each new task needs, for a row of `Plan.table`. Empty if it needs one."""
    ours, theirs = round(row["candidate_tries"], 1), round(row["baseline_tries"], 1)
    if ours != theirs:
        noun = "try" if ours == 1 else "tries"
        return f" with {ours:g} {noun} each for the candidate and {theirs:g} for the baseline"
    return "" if ours == 1 else f" with {ours:g} tries each"
