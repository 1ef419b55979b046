"""The dashboard's wording of single values."""

from typing import Any

import pandas as pd

from swarmeval.stats.runs.change import AMOUNTS, RunComparison
from swarmeval.views.kit import format as fmt

_SPACE = "\N{NO-BREAK SPACE}"

MEASURES = {
    "usd": "Cost per run",
    "minutes": "Time per run",
    "time_to_first_result_s": "Time to first result",
    "q": "Quality of fully scored runs",
    "done": "Runs that finished",
    "incident": "Runs with an incident",
    "unpriced": "Runs that lack a price",
}
BASES = {
    "exact": "exact",
    "estimate": "≈ estimated",
    "lower_bound": "≥ lower bound",
    "unknown": "unknown",
}


def name(text: object) -> str:
    """A kind, status, role or step, which a producer may have left empty."""
    return str(text) or "(unnamed)"


def duration(seconds: Any) -> str:
    """Seconds, minutes or hours, whichever reads best."""
    if pd.isna(seconds) or seconds < 100:
        return fmt.seconds(seconds)
    unit, size = ("min", 60) if seconds < 6000 else ("h", 3600)
    return f"{fmt.figures(seconds / size, 2)}{_SPACE}{unit}"


def q_with_coverage(q: Any, coverage: Any, abstained: bool = False) -> str:
    """q never shows alone."""
    if pd.isna(q):
        return "abstained" if abstained else fmt.UNKNOWN
    remark = f"{fmt.percent(coverage)} coverage"
    if abstained:
        remark = f"abstained, {remark}"
    return f"{fmt.number(q, 2)} ({remark})"


def of_runs(shown: str, known: Any, runs: Any) -> str:
    """A value, with the number of runs behind it if some are unknown."""
    return shown if known in (0, runs) else f"{shown} ({fmt.count(known, 'run')})"


def level(measure: str, value: Any, basis: Any = "exact") -> str:
    """A value of one of `MEASURES`."""
    if measure == "usd":
        return fmt.money(value, basis)
    if measure in ("minutes", "time_to_first_result_s"):
        return duration(value * (60 if measure == "minutes" else 1))
    return fmt.number(value, 2) if measure == "q" else fmt.percent(value)


def change(measure: str, value: Any) -> str:
    """A ratio for dollars and minutes, else a difference: of q, or in points of a share."""
    if measure in AMOUNTS:
        return ratio(value)
    return fmt.number(value, 2, sign=True) if measure == "q" else points(value)


def ratio(value: Any) -> str:
    """After over before."""
    return ">100×" if value > 100 else "<0.01×" if value < 0.01 else fmt.times(value)


def points(value: Any) -> str:
    """A difference of two shares, in points out of 100."""
    return fmt.number(100 * value, 1 if abs(value) < 0.1 else 0, sign=True)


def change_with_unit(measure: str, value: Any) -> str:
    """`change`, for where no header gives the unit."""
    if measure in (*AMOUNTS, "q") or pd.isna(value):
        return change(measure, value)
    return f"{change(measure, value)}{_SPACE}points"


def earlier(comparison: RunComparison) -> str:
    """The older side, in a sentence that has named the newer one."""
    return "before" if comparison.by_date else comparison.before


def day(moment: pd.Timestamp) -> str:
    """A date that reads the same in every country."""
    return f"{moment:%Y-%m-%d}"
