"""Everything that the runs dashboard shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from swarmeval.stats.options import Options
from swarmeval.stats.result import Result
from swarmeval.stats.runs.audit import audit_runs
from swarmeval.stats.runs.breakdown import cost_by_role, time_by_step
from swarmeval.stats.runs.change import RunComparison, compare_runs, folder_names
from swarmeval.stats.runs.selection import DAY, Moment
from swarmeval.stats.runs.summary import summarize_runs
from swarmeval.stats.runs.trend import run_trend

#: Figures show this many task kinds, the dearest first.
MOST_KINDS = 6
_RECENT_DAYS = 7
#: Past this many names of roles or steps, those that differ only in a number are pooled.
_MANY_NAMES = 50


@dataclass(frozen=True, repr=False)
class RunReview(Result):
    """`kinds` is `summarize_runs`, the dearest kind first. `comparison` may be None.

    `asked` tells a comparison that the user chose from the default one of recent runs.
    `side_by_side` says that folders share a stretch of time, so a trend would mix them.
    """

    runs: pd.DataFrame
    kinds: pd.DataFrame
    comparison: RunComparison | None
    asked: bool
    side_by_side: bool

    _shown = ("kinds",)

    @property
    def leading(self) -> list[str]:
        """The kinds that figures show."""
        return list(self.kinds.index[:MOST_KINDS])

    @cached_property
    def roles(self) -> pd.DataFrame:
        return cost_by_role(self.runs, self._too_many("by_role"))

    @cached_property
    def steps(self) -> pd.DataFrame:
        return time_by_step(self.runs, self._too_many("steps"))

    @cached_property
    def audit(self) -> pd.DataFrame:
        return audit_runs(self.runs)

    @cached_property
    def folders(self) -> pd.DataFrame:
        """`summarize_runs` by folder."""
        return summarize_runs(self.runs, by="folder").loc[self.kinds.index]

    @cached_property
    def sources(self) -> pd.DataFrame:
        """Runs and dollars by kind, `source` and `cost_basis`."""
        usd = self.runs.groupby(["task_kind", "source", "cost_basis"], dropna=False)["usd"]
        return pd.DataFrame({"n_runs": usd.size(), "usd": usd.sum(min_count=1)})

    @cached_property
    def riskiest(self) -> pd.DataFrame:
        """The runs with a catastrophic or severe incident, the worst and latest first."""
        grave = self.runs[(self.runs["catastrophic"] > 0) | (self.runs["severe"] > 0)]
        return grave.sort_values(["catastrophic", "severe", "run"], ascending=False)

    def trend(self, measure: str = "usd", period: str | None = None) -> pd.DataFrame:
        """`run_trend` of the leading kinds."""
        return run_trend(self.runs[self.runs["task_kind"].isin(self.leading)], measure, period)

    def _too_many(self, column: str) -> bool:
        return len(set().union(*self.runs[column].dropna())) > _MANY_NAMES

    def _title(self) -> str:
        return f"{len(self.runs):,} runs, by task kind"


def review_runs(
    runs: pd.DataFrame,
    split: Moment | None = None,
    folders: Sequence[str] | None = None,
    *,
    confidence: float = 0.95,
    seed: int = 0,
) -> RunReview:
    """Summarise runs, and look for changes. The options are those of `compare_runs`.

    By default two folders are compared with each other. Otherwise the last seven days, or the
    later half of a shorter history, are compared with what came before, in the leading kinds,
    unless more folders ran side by side.
    """
    Options.checked(confidence=confidence, seed=seed)
    kinds = summarize_runs(runs).sort_values(["usd", "n_runs"], ascending=False)
    asked = split is not None or folders is not None or len(folder_names(runs)) == 2
    compared = runs if asked else runs[runs["task_kind"].isin(kinds.index[:MOST_KINDS])]
    side_by_side = _overlap(runs)
    split = split if asked or side_by_side else _recent(compared)
    comparison = None
    if asked or split:
        comparison = compare_runs(compared, split, folders, confidence=confidence, seed=seed)
    return RunReview(runs, kinds, comparison, asked, side_by_side)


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
