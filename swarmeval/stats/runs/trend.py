"""How a kind's runs move over time."""

import pandas as pd

from swarmeval.errors import unknown_choice
from swarmeval.stats.runs.selection import check_runs
from swarmeval.stats.runs.summary import combined_basis

MEASURES = ("usd", "minutes", "time_to_first_result_s", "q")

_PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
_MOST_POINTS, _LEAST_POINTS, _RUNS_PER_POINT = 45, 3, 5


def run_trend(runs: pd.DataFrame, measure: str = "usd", period: str | None = None) -> pd.DataFrame:
    """Follow a measure over time.

    Args:
        runs: The table from `load_runs`.
        measure: "usd", "minutes", "time_to_first_result_s" or "q". Only complete q counts.
        period: "hour", "day", "week", "month" or "year". The default is the shortest that gives a
            readable line.

    Returns:
        One row per task kind and period: `mean`, the quartiles `p25` and `p75`, and `n_runs`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> list(se.run_trend(runs, "usd", "week").index.names)
        ['task_kind', 'week']
    """
    check_runs(runs)
    if measure not in MEASURES:
        raise unknown_choice("measure", measure, MEASURES)
    if period is not None and period not in _PERIODS:
        raise unknown_choice("period", period, _PERIODS)
    counted = runs[measure].notna() & runs["started"].notna()
    counted &= runs["q_basis"] == "complete" if measure == "q" else True
    runs = runs.loc[counted, ["task_kind", "started", "cost_basis", measure]]
    period = period or _readable_period(runs)
    start = runs["started"].dt.to_period(_PERIODS[period]).dt.start_time
    keys = [runs["task_kind"], start.rename(period)]
    groups = runs[measure].groupby(keys)
    trend = pd.DataFrame(
        {
            "mean": groups.mean(),
            "p25": groups.quantile(0.25),
            "p75": groups.quantile(0.75),
            "n_runs": groups.size(),
        }
    )
    if measure == "usd":
        trend["cost_basis"] = combined_basis(runs["cost_basis"], keys)
    return trend


def _readable_period(runs: pd.DataFrame) -> str:
    """Longer periods until points are few and well filled, as long as a few points remain."""
    chosen = "hour"
    for name, code in _PERIODS.items():
        periods = runs["started"].dt.to_period(code).astype("int64")
        span = periods.max() - periods.min() + 1
        if span < _LEAST_POINTS and name != "hour":
            break
        chosen = name
        filled = periods.groupby([runs["task_kind"], periods]).size().median()
        if span <= _MOST_POINTS and filled >= _RUNS_PER_POINT:
            break
    return chosen
