"""Did anything change between two periods, or two folders? Always within a task kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from swarmeval.contracts.money import PRICED, total_basis
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Codes, Floats, floats, ratio
from swarmeval.stats.core.intervals.means import Spread, t_critical, unit_sums
from swarmeval.stats.core.intervals.ratios import ratio_of_totals
from swarmeval.stats.core.options import Options, as_names, refuse_unknown_names
from swarmeval.stats.core.result import Result
from swarmeval.stats.runs.breakdown import main_mover
from swarmeval.stats.runs.selection import Moment, check_runs, date_range, moment
from swarmeval.stats.runs.summary import had_incident

#: These are compared as a ratio of means, and the other measures as a difference.
AMOUNTS = ("usd", "minutes")
_MORE_IS_BETTER = ("q", "done")

#: Days are the unit from this many on, and before that if they differ at this level.
_MANY_DAYS, _DAYS_DIFFER = 10, 0.1
#: Past this many runs, a t interval does as well as resampling them.
_MANY_RUNS = 1000

_COLUMNS = ["before", "after", "change", "low", "high", "verdict", "n_before", "n_after"]
_COLUMNS += ["unit", "basis_before", "basis_after", "exact_before", "exact_after", "mover"]


@dataclass(frozen=True, repr=False)
class RunComparison(Result):
    """`changes` has a row per task kind and measure; its intervals hold together.

    The measures are mean `usd` of the runs that lack no price, `minutes`, complete `q`, and the
    shares of runs that are `done`, had an `incident` or are `unpriced` in part. `change` is
    after/before for dollars and minutes, else after − before. `verdict` is better, worse or
    inconclusive.
    `mover` is the role or step behind most of a change in dollars or minutes, if there is one.
    """

    before: str
    after: str
    changes: pd.DataFrame
    confidence: float
    by_date: bool  #: Whether the two sides are periods, and not folders.

    _shown = ("changes",)

    def _title(self) -> str:
        return f"Runs {self.after}, against those {self.before}"


def compare_runs(
    runs: pd.DataFrame,
    split: Moment | None = None,
    folders: Sequence[str] | None = None,
    *,
    confidence: float = 0.95,
    seed: int = 0,
) -> RunComparison:
    """Compare two periods or two folders, within each task kind.

    With neither `split` nor `folders`, the runs must come from exactly two folders. Runs of one
    day often share a batch or a setting, so where days differ, the day is the interval's unit.

    Args:
        runs: The table from `load_runs`.
        split: Compare the runs from this day on with earlier ones, as in "2026-08-24".
        folders: Compare these two folders, the older first.
        confidence: The level at which all the intervals hold together.
        seed: For the resampling.

    Returns:
        A `RunComparison`, whose `changes` has a row per task kind and measure.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> se.compare_runs(runs, split="2026-08-24").changes.loc[("pr_review", "usd"), "verdict"]
        'worse'
    """
    check_runs(runs)
    options = Options.checked(confidence=confidence, seed=seed)
    names, sides = _sides(runs, split, folders)
    before, after = (dict(list(_measures(runs[side]).groupby("task_kind"))) for side in sides)
    pairs = {
        (kind, measure): (before[kind], after[kind])
        for kind in sorted(before.keys() & after.keys(), key=str)
        for measure in (*AMOUNTS, *_MORE_IS_BETTER, "incident", "unpriced")
        if before[kind][measure].count() and after[kind][measure].count()
        if measure != "unpriced" or before[kind][measure].any() or after[kind][measure].any()
    }
    alpha = options.alpha(len(pairs))
    rows = [_change(key[1], *pair, alpha, options) for key, pair in pairs.items()]
    index = pd.MultiIndex.from_tuples(list(pairs), names=["task_kind", "measure"])
    changes = pd.DataFrame(rows, index, _COLUMNS)
    return RunComparison(*names, changes, options.confidence, by_date=split is not None)


def _sides(
    runs: pd.DataFrame, split: Moment | None, folders: Sequence[str] | None
) -> tuple[tuple[str, str], list["pd.Series[bool]"]]:
    if split is not None and folders is not None:
        raise InputError("Give split or folders, not both.")
    if split is not None:
        start = moment("split", split)
        sides = [runs["started"] < start, runs["started"] >= start]
        if not all(side.any() for side in sides):
            raise InputError(f"split={split} leaves one side with no runs. {date_range(runs)}")
        return (f"before {split}", f"from {split} on"), sides
    valid = folder_names(runs)
    chosen = valid if folders is None else as_names(folders)
    refuse_unknown_names("folder", chosen, valid)
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"Give a date as split, or two folders out of {valid!r:.300}.")
    return (f"in {chosen[0]}", f"in {chosen[1]}"), [runs["folder"] == name for name in chosen]


def folder_names(runs: pd.DataFrame) -> list[str]:
    """The folders that hold runs, in the order in which they were given."""
    return list(runs["folder"].drop_duplicates().sort_values())


def _measures(runs: pd.DataFrame) -> pd.DataFrame:
    priced = runs["cost_basis"].isin(PRICED)
    return runs[["task_kind", "minutes", "q_basis", "cost_basis", "by_role", "steps"]].assign(
        day=runs["started"].dt.floor("D"),
        usd=runs["usd"].where(priced),
        q=runs["q"].where(runs["q_basis"] == "complete"),
        done=runs["done"].astype(float),
        incident=had_incident(runs),
        unpriced=floats(~priced),
    )


def _change(
    measure: str, before: pd.DataFrame, after: pd.DataFrame, alpha: float, options: Options
) -> dict[str, Any]:
    """Each side's own interval, combined by recovering the variances from the ends (MOVER)."""
    row: dict[str, Any] = {"unit": "run"}
    ends = []
    for name, side in (("before", before), ("after", after)):
        values, day = floats(side[measure]), side["day"].to_numpy()
        order = np.lexsort((values, day))  # The same resamples, whatever the order of the rows.
        known = order[~np.isnan(values[order])]
        values = values[known]
        days = _days(values, day[known])
        ends.append(_mean(values, days, measure in AMOUNTS, alpha, options))
        row |= {name: values.mean(), f"n_{name}": len(values)}
        if days is not None:
            row["unit"] = "day"
        if measure == "usd":
            bases = side["cost_basis"].iloc[known]
            row[f"basis_{name}"] = total_basis(bases.unique())
            row[f"exact_{name}"] = (bases == "exact").mean()

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if measure in AMOUNTS:
            change, low, high = _difference(*np.log(ends))
            shown = np.exp([change, low, high])
        else:
            change, low, high = shown = _difference(*ends)
    row["verdict"] = _verdict(measure, low, high)
    if measure in AMOUNTS and row["verdict"] != "inconclusive":
        row["mover"] = main_mover(
            before.dropna(subset=measure), after.dropna(subset=measure), measure
        )
    return row | dict(zip(("change", "low", "high"), shown, strict=True))


def _difference(before: Any, after: Any) -> Floats:
    """The change and the two ends of its interval, from the same three for each side."""
    old, old_low, old_high = before
    new, new_low, new_high = after
    change = new - old
    low = change - np.hypot(new - new_low, old_high - old)
    high = change + np.hypot(new_high - new, old - old_low)
    return floats([change, low, high])


def _verdict(measure: str, low: float, high: float) -> str:
    rose, fell = low > 1e-9, high < -1e-9
    if not rose and not fell:
        return "inconclusive"
    return "better" if rose == (measure in _MORE_IS_BETTER) else "worse"


def _days(values: Floats, days: NDArray[np.datetime64]) -> Codes | None:
    """A code for each run's day, if days are many or differ (one-way analysis of variance)."""
    codes, distinct = pd.factorize(days)
    count = len(distinct)
    if np.isnat(days).any() or count < 2 or count == len(values):
        return None
    sizes = np.bincount(codes)
    means = unit_sums(values, codes) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (count - 1)
    within = ((values - means[codes]) ** 2).sum() / (len(values) - count)
    differ = fdtrc(count - 1, len(values) - count, between / (within + 1e-18)) < _DAYS_DIFFER
    return codes if differ or count >= _MANY_DAYS else None


def _mean(
    values: Floats, days: Codes | None, amount: bool, alpha: float, options: Options
) -> Floats:
    """The mean and the ends of its interval over runs, widened to a t interval over days."""
    mean, count = values.mean(), len(values)
    if not amount:
        low, high = Spread.of(values, np.arange(count)).interval(alpha, least=0)
    elif count > _MANY_RUNS:
        low, high = _t_interval(values, np.arange(count), amount, alpha)
    else:
        series = values[None], np.ones((1, count)), floats([count - 1])
        low, high = floats(ratio_of_totals(*series, alpha, options.resamples, options.seed))[1:, 0]
    if days is not None:
        wide = _t_interval(values, days, amount, alpha)
        low, high = np.fmin(low, wide[0]), np.fmax(high, wide[1])
    return floats([mean, low, high])


def _t_interval(values: Floats, units: Codes, amount: bool, alpha: float) -> Floats:
    """Around the mean: on a log scale for an amount, and inside 0–1 for a share."""
    mean, spread = values.mean(), Spread.of(values, units)
    half = floats([-1, 1]) * t_critical(np.maximum(spread.df, 1), alpha) * spread.variance**0.5
    with np.errstate(over="ignore"):
        return floats(mean * np.exp(ratio(half, mean)) if amount else np.clip(mean + half, 0, 1))
