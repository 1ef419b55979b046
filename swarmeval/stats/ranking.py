"""A leaderboard: which systems are ahead of which, with no candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas.arrays import Floats, difference, floats
from swarmeval.stats.assessment import Assessment, arrange, assess, result_of, validated
from swarmeval.stats.core.all_pairs import all_pairs, of_systems, pair_indexes
from swarmeval.stats.core.intervals import Codes, known_mean
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import (
    Average,
    CostAxis,
    ErrorRule,
    Options,
    RepeatRule,
    TaskRule,
    check_range,
)
from swarmeval.stats.core.orderings import order_pairs, rank_intervals
from swarmeval.stats.core.paired import Columns
from swarmeval.stats.core.planned import with_progress
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.systems import ADJUSTED_POINTS, systems_table
from swarmeval.stats.reruns import Reruns, Screened
from swarmeval.tables.records import is_records
from swarmeval.text import listing, plural

#: `Ranking.pairs` has a row for each two systems, so it grows with the square of this.
MOST_SYSTEMS = 1_000

_DEFAULT = Options()
_OPTIONS = (
    "average",
    "margin",
    "confidence",
    "tasks",
    "errors",
    "repeats",
    "cost",
    "planned_tasks",
)
_OPPOSITES = {
    "gain": "gain",
    "low": "high",
    "high": "low",
    "worst_gain": "best_gain",
    "best_gain": "worst_gain",
    "worst_low": "best_high",
    "best_high": "worst_low",
}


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
        options = self.options.model_dump(include=set(_OPTIONS))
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


def rank(
    table: Any,
    systems: Sequence[str] | None = None,
    *,
    average: Average = _DEFAULT.average,
    margin: float = _DEFAULT.margin,
    confidence: float = _DEFAULT.confidence,
    tasks: TaskRule = _DEFAULT.tasks,
    errors: ErrorRule = _DEFAULT.errors,
    repeats: RepeatRule = _DEFAULT.repeats,
    cost: CostAxis = _DEFAULT.cost,
    planned_tasks: int | None = None,
    **unknown: object,
) -> Ranking:
    """Rank all systems, with intervals of rank that hold for all of them together.

    Args:
        table: A DataFrame or a list of rows, of attempts.
        systems: The systems to rank. The default is all.
        average: "sets" counts each task set equally in every mean, and "tasks" each task.
        margin: Systems within this many points of each other tie.
        confidence: The level at which all the ranks hold together.
        tasks: "shared" declares that a smaller task list was by design.
        errors: "fail" scores errors as the system's own failures.
        repeats: Which tries are scored where some tasks have more than others, as in `assess`.
        cost: The cost axis: "usd", "tokens" or "time".
        planned_tasks: How many tasks a study that may stop early is to have, as in `assess`.
        **unknown: Any other keyword raises an `InputError` that names the nearest option.

    Returns:
        A `Ranking`, with a `table` by system and the gains of all `pairs`.

    Example:
        >>> import swarmeval as se
        >>> solved = {"debate": 36, "vote": 34, "single": 16}
        >>> ranking = se.rank([
        ...     {"system": name, "task_id": task, "passed": task < count}
        ...     for name, count in solved.items()
        ...     for task in range(40)
        ... ])
        >>> ranking.could_be_first
        ['debate', 'vote']
        >>> ranking.table.loc["single", ["rank_low", "rank_high"]].astype(int).tolist()
        [3, 3]
    """
    if unknown:
        raise unknown_choice("option", min(unknown), ["systems", *_OPTIONS])
    options = Options.checked(
        average=average,
        margin=margin,
        confidence=confidence,
        tasks=tasks,
        errors=errors,
        repeats=repeats,
        cost=cost,
        planned_tasks=planned_tasks,
    )
    data = validated(table, "rank")
    if is_records(data):
        raise InputError("A ranking needs attempts, one row per try. Records hold only totals.")
    return rank_attempts(data, _chosen(data, systems), options)


def ranking_of(given: object) -> Ranking:
    """`given` if it is a ranking, or else the ranking of the systems of the assessment given."""

    def compute(result: Assessment) -> Ranking:
        options = result.options.model_dump(include=set(_OPTIONS))
        # With a factor, several systems may stand behind each name that was assessed.
        assessed = result.source["system"][result.data["system"].isin(result.systems.index)]
        return rank(result.source, list(assessed.unique()), **options)

    return result_of(given, Ranking, compute)


def rank_attempts(data: pd.DataFrame, names: list[str], options: Options) -> Ranking:
    """Rank the named systems of validated attempts. The names are sorted."""
    screened = arrange(data, names, options)
    matrix = screened.indexed.matrix_for(options)
    first, second = pair_indexes(len(names))
    both_ran = _shared(matrix.tries > 0)[first, second]
    options = with_progress(options, screened.indexed.attempts, both_ran)
    pairs, reruns = _ordered_pairs(screened, matrix, options)
    if len(names) > 1 and not both_ran.any():
        raise InputError(
            f"No two of {listing(names)} share a task, so they cannot be ranked. "
            "Tasks pair only when their ids and task sets are the same."
        )
    pairs["n_tasks"] = _shared(matrix.graded > 0)[first, second].astype(int)

    reference = _reference(matrix, pairs["gain"])
    table = _own_results(matrix, names, reference, pairs["gain"], options)
    table = _with_ranks(table, *rank_intervals(pairs, len(names)))
    return Ranking(
        table=table,
        pairs=_both_ways(pairs, names, table.index),
        options=options,
        data=data,
        reference=names[reference],
        reruns=reruns,
    )


def _ordered_pairs(
    screened: Screened, matrix: Matrix, options: Options
) -> tuple[Columns, tuple[Reruns, ...]]:
    """The verdicts of all pairs, and the reruns. A mere suspicion counts if it changed one."""
    names = screened.indexed.systems
    measured = all_pairs(matrix, options)
    pairs = order_pairs(measured, len(names), options)
    if screened.cautious is None and screened.skew is None:
        return pairs, screened.shown
    first_tries = None
    if screened.cautious:
        first_tries = all_pairs(
            screened.cautious.matrix(options.cost, options.average), options
        ).observed
    confirmed = order_pairs(measured, len(names), options, first_tries, screened.skew)
    changed = confirmed["verdict"] != pairs["verdict"]
    doubted = {names[row] for side in pair_indexes(len(names)) for row in side[changed]}
    suspected = [each for each in screened.suspected if each.system in doubted]
    return confirmed, (*screened.shown, *suspected)


def _chosen(data: pd.DataFrame, systems: Sequence[str] | None) -> list[str]:
    names = sorted(data["system"].unique())
    if systems is not None:
        wanted = {str(name) for name in ([systems] if isinstance(systems, str) else systems)}
        if not wanted:
            raise InputError("systems is empty. Leave it out to rank all the systems.")
        if not wanted.issubset(names):
            raise unknown_choice("system", min(wanted.difference(names)), names)
        names = sorted(wanted)
    if len(names) > MOST_SYSTEMS:
        raise InputError(
            f"{len(names):,} systems is past the limit of {MOST_SYSTEMS:,} for a ranking. "
            "Choose some with systems=[...]."
        )
    return names


def _shared(has_task: Any) -> Floats:
    """For each two systems, how many tasks both have."""
    counts = floats(has_task)
    return floats(counts @ counts.T)


def _reference(matrix: Matrix, gains: Floats) -> int:
    """The row of the system against which those that ran other tasks are placed.

    Each system with grades on the most tasks would place them a little differently. This is the
    one that comes nearest to the mean of those places. Of equals, it is the best.
    """
    n_graded = (matrix.graded > 0).sum(axis=-1)
    fullest = np.flatnonzero(n_graded == n_graded.max())
    first, second = pair_indexes(len(n_graded))
    leads = np.zeros((len(n_graded), len(n_graded)))
    leads[first, second], leads[second, first] = gains, -gains
    quality = 100 * matrix.mean(matrix.score)[fullest]
    places = quality[:, None] - leads[fullest]
    distance = np.nansum((places - known_mean(places.T)) ** 2, axis=1)
    return int(fullest[np.lexsort([-quality, distance.round(6)])[0]])


def _own_results(
    matrix: Matrix, names: list[str], reference: int, gains: Floats, options: Options
) -> pd.DataFrame:
    """The table of `Assessment.systems` with the reference as candidate, in the order of names."""
    first, second = pair_indexes(len(names))
    lead = np.append(-gains[second == reference], gains[first == reference])
    order = [reference, *(row for row in range(len(names)) if row != reference)]
    table = systems_table(
        of_systems(matrix, order),
        [names[row] for row in order],
        pd.DataFrame({"gain": lead}),
        options,
        paired=True,
    )
    return table.loc[names]


def _with_ranks(table: pd.DataFrame, rank_low: Codes, rank_high: Codes) -> pd.DataFrame:
    """Add the ranks, and sort by them. Skipping hard tasks does not raise a system's rank."""
    moved = (table["frontier_quality"] - table["quality"]).abs() > ADJUSTED_POINTS
    placed = table["quality"].mask(moved, table["frontier_quality"])
    place = placed.round(9).rank(method="min", ascending=False)
    ranks = pd.DataFrame(
        {
            "quality": table["quality"],
            "rank": place if place.hasnans else place.astype(int),
            # Pairs that share different tasks can disagree with the order of the table.
            "rank_low": np.fmin(rank_low, place).astype(int),
            "rank_high": np.fmax(rank_high, place).astype(int),
            "ranked_quality": placed,
        }
    )
    table = pd.concat([ranks, table.drop(columns="quality")], axis=1)
    return table.sort_values(["rank", "cost_max"], kind="stable")


def _both_ways(pairs: Columns, names: list[str], order: "pd.Index[str]") -> pd.DataFrame:
    """Each pair and its mirror image, sorted by the systems' ranks."""
    verdicts = pairs["verdict"]
    mirrored = pairs | {name: 0 - pairs[opposite] for name, opposite in _OPPOSITES.items()}
    mirrored["verdict"] = np.select(
        [verdicts == "better", verdicts == "worse"], ["worse", "better"], verdicts
    )
    place = order.get_indexer(pd.Index(names))
    first, second = (place[side] for side in pair_indexes(len(names)))
    system, other = np.append(first, second), np.append(second, first)
    rows = np.lexsort([other, system])
    levels: Any = [order, order]
    codes: Any = [system[rows], other[rows]]
    return pd.DataFrame(
        {name: np.append(pairs[name], mirrored[name])[rows] for name in pairs},
        index=pd.MultiIndex(levels, codes, names=["system", "other"]),
    )
