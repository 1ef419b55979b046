"""Everything that the runs dashboard shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from swarmeval.stats.core.options import Options
from swarmeval.stats.core.result import Result
from swarmeval.stats.runs.audit import audit_runs
from swarmeval.stats.runs.breakdown import cost_by_role, time_by_step
from swarmeval.stats.runs.change import RunComparison, compare_runs, folder_names
from swarmeval.stats.runs.selection import DAY, Moment, by_folder
from swarmeval.stats.runs.summary import combined_basis, summarize_runs
from swarmeval.stats.runs.trend import run_trend
from swarmeval.text import plural

#: Figures show this many groups of runs, and this many folders are always kept apart.
MOST_KINDS = 6
_RECENT_DAYS = 7
#: Past this many names of roles or steps, those that differ only in a number are pooled.
_MANY_NAMES = 50


@dataclass(frozen=True, repr=False)
class RunReview(Result):
    """`kinds` is `summarize_runs`, the most expensive kind first. `comparison` may be None.

    `asked` tells a comparison that the user chose from the default one of recent runs. Where
    folders are kept `apart`, a kind in one folder is a group of its own; otherwise a kind is.
    `mixed` says that the comparison pools them all the same: they follow one another in time.
    """

    runs: pd.DataFrame
    kinds: pd.DataFrame
    comparison: RunComparison | None
    asked: bool
    apart: bool
    mixed: bool

    _shown = ("kinds",)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """`kinds` under the groups' names, with the task kind alone as `kind`."""
        kinds = self.kinds.reset_index()
        kinds["kind"] = kinds["task_kind"]
        return (by_folder(kinds) if self.apart else kinds).set_index("task_kind")

    @cached_property
    def grouped(self) -> pd.DataFrame:
        """`runs`, with each one's group as its `task_kind`."""
        return by_folder(self.runs) if self.apart else self.runs

    @property
    def leading(self) -> list[str]:
        """The groups that figures show."""
        return list(self.groups.index[:MOST_KINDS])

    @cached_property
    def roles(self) -> pd.DataFrame:
        return cost_by_role(self.grouped, self._too_many("by_role"))

    @cached_property
    def steps(self) -> pd.DataFrame:
        return time_by_step(self.grouped, self._too_many("steps"))

    @cached_property
    def audit(self) -> pd.DataFrame:
        return audit_runs(self.runs)

    @cached_property
    def sources(self) -> pd.DataFrame:
        """Runs and dollars by group, `source` and `cost_basis`."""
        usd = self.grouped.groupby(["task_kind", "source", "cost_basis"], dropna=False)["usd"]
        return pd.DataFrame({"n_runs": usd.size(), "usd": usd.sum(min_count=1)})

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """Runs and dollars by group and `status`, of the runs that did not finish."""
        runs = self.grouped[self.grouped["done"].astype(float) == 0]
        keys = [runs["task_kind"], runs["status"]]
        usd = runs["usd"].groupby(keys, dropna=False, observed=True)
        table = pd.DataFrame({"n_runs": usd.size(), "usd": usd.sum(min_count=1)})
        table["cost_basis"] = combined_basis(runs["cost_basis"], keys)
        return table.sort_values("n_runs", ascending=False, kind="stable")

    @cached_property
    def riskiest(self) -> pd.DataFrame:
        """The runs with a catastrophic or severe incident, the worst and latest first."""
        grave = self.runs[(self.runs["catastrophic"] > 0) | (self.runs["severe"] > 0)]
        return grave.sort_values(["catastrophic", "severe", "run"], ascending=False)

    def trend(self, measure: str = "usd", period: str | None = None) -> pd.DataFrame:
        """`run_trend` of the leading groups."""
        leading = self.grouped["task_kind"].isin(self.leading)
        return run_trend(self.grouped[leading], measure, period)

    def _too_many(self, column: str) -> bool:
        return len(set().union(*self.runs[column].dropna())) > _MANY_NAMES

    def _title(self) -> str:
        return f"{plural(len(self.runs), 'run')}, by task kind"


def review_runs(
    runs: pd.DataFrame,
    split: Moment | None = None,
    folders: Sequence[str] | None = None,
    *,
    confidence: float = 0.95,
    seed: int = 0,
) -> RunReview:
    """Summarise runs, and look for changes.

    By default two folders are compared with each other, and more are shown apart. One folder, or
    many that follow one another in time, make a single history. Its last seven days, or its later
    half if it is shorter, are compared with what came before, in the leading kinds.

    Args:
        runs: The table from `load_runs`.
        split: Compare the runs from this day on with earlier ones, as in "2026-08-24".
        folders: Compare these two folders, the older first.
        confidence: The level at which all the intervals hold together.
        seed: For the resampling.

    Returns:
        A `RunReview`, which the sections of `swarmeval.views.runs` show.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> se.review_runs(runs).comparison.after
        'from 2026-08-24 on'
    """
    Options.checked(confidence=confidence, seed=seed)
    kinds = summarize_runs(runs).sort_values(["usd", "n_runs"], ascending=False)
    n_folders, side_by_side = len(folder_names(runs)), _overlap(runs)
    apart = n_folders > 1 and (n_folders <= MOST_KINDS or side_by_side or folders is not None)
    asked = split is not None or folders is not None or n_folders == 2
    compared = by_folder(runs) if side_by_side and split is not None else runs
    if not (asked or apart):
        compared = runs[runs["task_kind"].isin(kinds.index[:MOST_KINDS])]
        split = _recent(compared)
    comparison = None
    if asked or split:
        comparison = compare_runs(compared, split, folders, confidence=confidence, seed=seed)
    if apart:
        kinds = summarize_runs(runs, by="folder").loc[kinds.index]
    mixed = apart and split is not None and not side_by_side
    return RunReview(runs, kinds, comparison, asked, apart, mixed)


def _overlap(runs: pd.DataFrame) -> bool:
    days = runs["started"].dt.floor("D").groupby(runs["folder"], observed=True)
    spans = days.agg(["min", "max"]).sort_values("min")
    return not (spans["min"].iloc[1:].to_numpy() > spans["max"].iloc[:-1].to_numpy()).all()


def _recent(runs: pd.DataFrame) -> str | None:
    days = runs["started"].dt.floor("D").dropna()
    if days.nunique() < 2:
        return None
    length = min(_RECENT_DAYS, ((days.max() - days.min()).days + 1) // 2)
    return f"{days.max() - (length - 1) * DAY:%Y-%m-%d}"
