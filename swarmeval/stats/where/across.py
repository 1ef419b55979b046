"""A method across models: its gain on each, and whether the gain differs between them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Codes, Floats, difference, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.intervals.means import Spread, paired_spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.reruns.first_tries import without
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.codes import combined_codes
from swarmeval.stats.core.study.matrix import Pairs
from swarmeval.stats.core.study.task_columns import task_values
from swarmeval.stats.where.slices import slices
from swarmeval.text import listing, plural

#: Every two values are compared, so the work grows with the square of their number.
MOST_VALUES = 200

_KEY = ["baseline", "value", "other"]
_COLUMNS = ["difference", "low", "high", "p_value", "verdict", "n_tasks", "worst_low", "best_high"]
_VERDICTS = {"better": "larger", "worse": "smaller"}

#: The candidate's scores and a baseline's, each by value and task.
_Scores = tuple[Floats, Floats]


@dataclass(frozen=True, repr=False, eq=False)
class Across(Result):
    """The comparison for each value of the `within` column, such as each model.

    In `differences`, `difference` is the gain on `value` minus the gain on `other`, in points, on
    the tasks that both have. Its verdict is "larger", "smaller", "equivalent" or "inconclusive".
    The intervals of each table hold together.
    """

    assessment: Assessment
    within: str
    gains: pd.DataFrame  #: By value and baseline, with the columns of `Assessment.gains`.
    systems: pd.DataFrame  #: By value and system: quality and cost.
    differences: pd.DataFrame  #: By baseline and each two values that share tasks.
    n_tasks: int  #: The tasks of the study, each counted once.

    _made_by = "across"
    _shown = ("gains", "differences")
    _columns: ClassVar = {
        "gains": ("gain", "low", "high", "verdict", "n_tasks", "cost_ratio"),
        "differences": tuple(_COLUMNS[:6]),
    }

    @property
    def n_compared(self) -> int:
        """On how many values the candidate has a result to compare with some baseline's."""
        return len(self.gains[self.gains["n_tasks"] > 0].index.unique(0))

    @property
    def differs(self) -> list[str]:
        """The baselines over which the gain is shown to differ between values."""
        shown = self.differences["verdict"].isin(_VERDICTS.values())
        return list(self.differences.index[shown].unique("baseline"))

    def _title(self) -> str:
        gain = f"The gain of {self.assessment.candidate}"
        values = f"{plural(self.n_compared, 'value')} of {self.within}"
        if self.differs:
            return f"{gain} over {listing(self.differs)} differs between the {values}."
        return f"{gain} is not shown to differ between the {values}."


def across(result: Assessment) -> Across:
    """Give the gain for each model, or other value of `within`, and test whether it differs.

    Args:
        result: What `assess` returned, with the option `within`.

    Returns:
        `Across`, with `gains` for each value, the `differences` between every two of those gains,
        and in `differs` the baselines for which a difference is shown.

    Example:
        >>> import swarmeval as se
        >>> solved = {("debate", "small"): 70, ("single", "small"): 30,
        ...           ("debate", "large"): 80, ("single", "large"): 80}
        >>> rows = [
        ...     {"method": method, "model": model, "task_id": task, "passed": task < count}
        ...     for (method, model), count in solved.items()
        ...     for task in range(100)
        ... ]
        >>> found = se.across(se.assess(rows, "debate", factor="method", within="model"))
        >>> found.gains["gain"].round().tolist(), found.differs
        ([0.0, 40.0], ['single'])
    """
    Assessment.expect(result)
    within = result.options.within
    if within is None or result.gains.empty:
        raise InputError(
            'This needs a baseline, and a result of se.assess with within=, such as within="model".'
        )
    grid = _Grid.of(result, within)
    each = slices(result, within)
    differences = _differences(result, grid)
    return Across(result, within, each.gains, each.systems, differences, len(grid.units))


@dataclass(frozen=True)
class _Grid:
    """Rearranges the matrix's columns, one for each task and value, as values × tasks."""

    labels: list[object]
    value: Codes  #: By column of the matrix.
    task: Codes  #: By column of the matrix.
    units: Codes  #: By task.
    sets: Codes | None  #: By task.

    @classmethod
    def of(cls, result: Assessment, within: str) -> "_Grid":
        indexed, matrix = result.indexed, result.matrix
        value, labels = task_values(indexed, within)
        if len(labels) > MOST_VALUES:
            raise InputError(
                f"{within} has {len(labels):,} values, past the limit of {MOST_VALUES:,}."
            )
        task, first = combined_codes(indexed.tasks, list(indexed.tasks.columns.drop(within)))
        order = np.argsort(matrix.units[first], kind="stable")
        first = first[order]
        sets = None if matrix.sets is None else matrix.sets[first]
        return cls(labels, value, np.argsort(order)[task], matrix.units[first], sets)

    def spread_out(self, scores: Floats) -> Floats:
        """One series of scores as values × tasks."""
        grid = np.full((len(self.labels), len(self.units)), np.nan)
        grid[self.value, self.task] = scores
        return grid

    def contrasts(self, own: _Scores, rest: _Scores, row: int) -> Spread:
        """Half of the gain on one value minus that on each later value.

        `own` has the candidate's and the baseline's grids to use for that value, and `rest` for
        the later ones. Halves lie between −1 and 1, as `Spread` needs.
        """
        later = slice(row + 1, None)
        in_favour = (own[0][row] + rest[1][later]) / 2
        against = (own[1][row] + rest[0][later]) / 2
        return paired_spread(in_favour, against, self.units, self.sets)


def _cases(
    result: Assessment, grid: _Grid, row: int, cautious: list[Pairs]
) -> list[tuple[_Scores, _Scores]]:
    """The cases in which a difference must hold too: one value's scores, then the other's."""
    pairs = result.matrix.pairs
    ours, theirs = pairs.ours[row], pairs.theirs[row]
    scope = Pairs(ours, theirs).scope(result.options.task_rule)

    def if_unknowns_score(outcome: int) -> _Scores:
        our_bound = np.where(scope, ours.bound(outcome), np.nan)
        return grid.spread_out(our_bound), grid.spread_out(theirs.bound(1 - outcome))

    least, most = if_unknowns_score(0), if_unknowns_score(1)
    cases = [(least, most), (most, least)]
    for each in cautious:
        first = grid.spread_out(each.ours.score[row]), grid.spread_out(each.theirs.score[row])
        cases.append((first, first))
    return cases


def _differences(result: Assessment, grid: _Grid) -> pd.DataFrame:
    """Compare the gains of every two values, task by task."""
    pairs, n_values = result.matrix.pairs, len(grid.labels)
    doubts = (*result.screened.shown, *result.screened.suspected)
    doubted = {each.system for each in doubts if not each.set_aside}
    cautious = _without_possible_reruns(result) if doubted else []
    measured, n_intervals = [], 0
    for row, baseline in enumerate(result.gains.index):
        seen = grid.spread_out(pairs.ours.score[row]), grid.spread_out(pairs.theirs.score[row])
        is_doubted = result.candidate in doubted or baseline in doubted
        cases = _cases(result, grid, row, cautious if is_doubted else [])
        graded = floats(~np.isnan(seen[0] + seen[1]))
        shared = graded @ graded.T
        n_intervals += int(np.count_nonzero(np.triu(shared, 1)))
        for value in range(n_values - 1):
            spreads = [grid.contrasts(own, rest, value) for own, rest in [(seen, seen), *cases]]
            measured.append((baseline, value, shared[value, value + 1 :], spreads))

    alpha, rows = result.options.alpha(int(n_intervals)), []
    for baseline, value, n_tasks, spreads in measured:
        columns = _judge(spreads[0], spreads[1:], result.options, alpha)
        columns["n_tasks"] = n_tasks.astype(int)
        for at in np.flatnonzero(n_tasks):
            key = [baseline, grid.labels[value], grid.labels[value + 1 + at]]
            rows.append([*key, *(columns[name][at] for name in _COLUMNS)])
    return pd.DataFrame(rows, columns=[*_KEY, *_COLUMNS]).set_index(_KEY)


def _without_possible_reruns(result: Assessment) -> list[Pairs]:
    """The scores of first tries: by their numbers, and by the order that reruns would imply."""
    indexed = result.indexed
    studies = [without(indexed, np.diff(indexed.cells, prepend=-1) == 0)]
    if result.screened.cautious:
        studies.append(result.screened.cautious)
    return [each.matrix(result.options.cost).pairs for each in studies]


def _judge(seen: Spread, cases: list[Spread], options: Options, alpha: float) -> dict[str, Any]:
    """The differences that were seen, each with a verdict that survives all the other cases."""
    low, high = (200 * end for end in seen.interval(alpha))
    worst_low, best_high = low, high
    for case in cases:
        ends = case.interval(alpha)
        worst_low, best_high = np.fmin(worst_low, 200 * ends[0]), np.fmax(best_high, 200 * ends[1])
    found = []
    for at in range(len(low)):
        looks = verdicts.read(low[at], high[at], options.margin)
        if not verdicts.survives(looks, worst_low[at], best_high[at], options.margin):
            looks = "inconclusive"
        found.append(_VERDICTS.get(looks, looks))
    return {
        "difference": 200 * difference(1 + seen.mean, 1),
        "low": low,
        "high": high,
        "p_value": options.adjusted(seen.p_value(), alpha),
        "verdict": found,
        "worst_low": worst_low,
        "best_high": best_high,
    }
