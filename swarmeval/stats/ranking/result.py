"""The `Ranking`, and the questions that it answers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats, difference, floats
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import (
    Options,
    check_range,
)
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.result import Result
from swarmeval.text import listing, plural

#: The options of `assess` that `rank` takes too.
RANK_OPTIONS = (
    "average",
    "margin",
    "confidence",
    "tasks",
    "errors",
    "repeats",
    "cost",
    "planned_tasks",
)


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """Every system's rank. Quality is in points, and costs are on the `cost` axis."""

    table: pd.DataFrame  #: By system, the best first.
    pairs: pd.DataFrame  #: By (system, other), both ways round: the gain of the first.
    options: Options
    data: pd.DataFrame  #: The validated attempts, all of them.
    #: Of the systems with grades on the most tasks, the most typical. One that ran other tasks is
    #: placed by its paired gain and cost ratio against this one.
    reference: str
    #: The systems whose number of tries at a task depends, or may depend, on how the first went.
    reruns: tuple[Reruns, ...]

    _made_by = "rank"
    _shown = ("table",)
    _columns: ClassVar = {
        "table": ("quality", "rank", "rank_low", "rank_high", "cost_per_task", "on_frontier")
    }

    @property
    def could_be_first(self) -> list[str]:
        """The systems that no other is shown to beat, the best first."""
        return list(self.table.index[self.table["rank_low"] == 1])

    @property
    def level_with_best(self) -> list[str]:
        """The system with the best score, and those that it is not shown to beat."""
        best = self.table.index[self.table["rank"] == 1]
        wins = self.pairs[self.pairs["verdict"] == "better"].index
        beaten = {other for system, other in wins if system in best}
        graded = self.table.index[self.table["rank"].notna()]
        return [name for name in graded if name in best or name not in beaten]

    @property
    def behind_as_graded(self) -> list[str]:
        """Those of `level_with_best` that only errors, missing tasks or reruns keep there.

        On the tasks that were graded for both, the best is clearly ahead of them.
        """
        best = self.table.index[self.table["rank"] == 1]
        leads = self.pairs[self.pairs["low"] > 0].index
        behind = {other for system, other in leads if system in best and other not in best}
        return [name for name in self.level_with_best if name in behind]

    @property
    def notes(self) -> list[str]:
        """What the loader had to say of the files."""
        return list(self.data.attrs.get("notes", []))

    @cached_property
    def assessment(self) -> Assessment:
        """The `reference` system assessed against all the others."""
        others = list(self.table.index.drop(self.reference))
        options = self.options.model_dump(include=set(RANK_OPTIONS))
        return assess(self.data, self.reference, others, resamples=100, **options)

    def affordable(self, cost: float) -> pd.DataFrame:
        """The rows of `table` that are sure to cost at most this much per task.

        Args:
            cost: The most per task, in the unit of the cost axis.

        Returns:
            The rows, the best first. A system must fit with its incomplete costs at their highest.

        Example:
            >>> import swarmeval as se
            >>> from swarmeval.bundled import EXAMPLES
            >>> se.rank(se.load_attempts(EXAMPLES / "attempts.csv")).affordable(0).empty
            True
        """
        ceiling = check_range("cost", cost, 0, np.inf)
        return self.table[difference(self._sure_cost, ceiling) <= 0]

    @property
    def _sure_cost(self) -> Floats:
        """The most that each ranked system can cost per task. It is NaN if there is no bound."""
        most = floats(np.fmax(self.table["cost_max"], self.table["frontier_cost_max"]))
        return np.where(np.isfinite(most) & self.table["rank"].notna(), most, np.nan)

    def budgets(self) -> pd.DataFrame:
        """Each system that `best_under` names at some cost, the cheapest first.

        Returns:
            By system: the `budget` per task from which it is the best, its `quality`,
            `ranked_quality` and `cost_basis`, and its `verdict` against the row before.

        Example:
            >>> import swarmeval as se
            >>> from swarmeval.bundled import EXAMPLES
            >>> se.rank(se.load_attempts(EXAMPLES / "attempts.csv")).budgets().index[0]
            'single'
        """
        table = self.table.assign(budget=self._sure_cost).dropna(subset="budget")
        cheapest_above = table["budget"].cummin().shift(fill_value=np.inf)
        steps = table[table["budget"] < cheapest_above][::-1]
        verdicts = self.pairs["verdict"]
        by_system = {upper: verdicts[upper, lower] for lower, upper in pairwise(steps.index)}
        return steps[["budget", "quality", "ranked_quality", "cost_basis"]].assign(
            verdict=steps.index.map(by_system)
        )

    def best_under(self, cost: float) -> str | None:
        """The best system that is sure to cost at most this much per task.

        Args:
            cost: The most per task, in the unit of the cost axis.

        Returns:
            Its name, or None if no system fits. Of two that score the same, it is the cheaper.

        Example:
            >>> import swarmeval as se
            >>> from swarmeval.bundled import EXAMPLES
            >>> se.rank(se.load_attempts(EXAMPLES / "attempts.csv")).best_under(100)  # Simulated.
            'swarm'
        """
        return next(iter(self.affordable(cost).index), None)

    def _title(self) -> str:
        first = self.could_be_first
        systems = plural(len(self.table), "system")
        if len(first) == 1:
            return f"{first[0]} is first of {systems}."
        return f"Of {systems}, {len(first):,} could be first: {listing(first)}."
