"""`rank`: order all systems, with intervals of rank."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from swarmeval.caller import option
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment.accept import result_of
from swarmeval.stats.assessment.inputs import arrange, validated
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.options import (
    Average,
    CostAxis,
    ErrorRule,
    Options,
    RepeatRule,
    TaskRule,
    as_names,
    refuse_unknown_names,
)
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.reruns.screening import Screened
from swarmeval.stats.core.stopping.planned import with_progress
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.ranking.all_pairs import all_pairs, observed_pairs
from swarmeval.stats.ranking.orderings import order_pairs, rank_intervals
from swarmeval.stats.ranking.pair_products import pair_indexes
from swarmeval.stats.ranking.result import RANK_OPTIONS, Ranking
from swarmeval.stats.ranking.tables import both_ways, own_results, reference_row, with_ranks
from swarmeval.tables.records import is_records
from swarmeval.text import listing

#: `Ranking.pairs` has a row for each two systems, so it grows with the square of this.
MOST_SYSTEMS = 1_000
_DEFAULT = Options()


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
    refuse_unknown_names("option", unknown, ["systems", *RANK_OPTIONS])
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
        options = result.options.model_dump(include=set(RANK_OPTIONS))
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

    reference = reference_row(matrix, pairs["gain"])
    table = own_results(matrix, names, reference, pairs["gain"], options)
    table = with_ranks(table, *rank_intervals(pairs, len(names)))
    return Ranking(
        table=table,
        pairs=both_ways(pairs, names, table.index),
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
        first_tries = observed_pairs(screened.cautious.matrix(options.cost, options.average))
    confirmed = order_pairs(measured, len(names), options, first_tries, screened.skew)
    changed = confirmed["verdict"] != pairs["verdict"]
    doubted = {names[row] for side in pair_indexes(len(names)) for row in side[changed]}
    suspected = [each for each in screened.suspected if each.system in doubted]
    return confirmed, (*screened.shown, *suspected)


def _chosen(data: pd.DataFrame, systems: Sequence[str] | None) -> list[str]:
    names = sorted(data["system"].unique())
    if systems is not None:
        wanted = set(as_names(systems))
        if not wanted:
            raise InputError("systems is empty. Leave it out to rank all the systems.")
        refuse_unknown_names("system", wanted, names)
        names = sorted(wanted)
    if len(names) > MOST_SYSTEMS:
        raise InputError(
            f"{len(names):,} systems is past the limit of {MOST_SYSTEMS:,} for a ranking. "
            f"Choose some with {option('systems')}."
        )
    return names


def _shared(has_task: Any) -> Floats:
    """For each two systems, how many tasks both have."""
    counts = floats(has_task)
    return floats(counts @ counts.T)
