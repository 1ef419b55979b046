"""Choosing runs by kind and date."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import pandas as pd

from swarmeval.errors import InputError, unknown_choice

Moment = str | date
DAY = pd.Timedelta(days=1)


def select_runs(
    runs: pd.DataFrame,
    kind: str | Iterable[str] | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
) -> pd.DataFrame:
    """Choose runs by task kind and date.

    Args:
        runs: The table from `load_runs`.
        kind: A task kind, or several. The default is all.
        since: The first day that counts, as "2026-08-31".
        until: The last day that counts.

    Returns:
        Those rows. A run's start is read from its name, so a date drops runs whose name has none.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> set(se.select_runs(runs, kind="pr_review", since="2026-08-10")["task_kind"])
        {'pr_review'}
    """
    check_runs(runs)
    keep = pd.Series(True, runs.index)
    terms = []
    if kind is not None:
        kinds = [kind] if isinstance(kind, str | int) else list(kind)
        valid = sorted(runs["task_kind"].unique())
        for name in sorted(set(map(str, kinds)).difference(valid)):
            raise unknown_choice("task kind", name, valid)
        keep &= runs["task_kind"].isin(list(map(str, kinds)))
        terms.append(f"of kind {' or '.join(map(str, kinds))}")
    if since is not None:
        keep &= runs["started"] >= moment("since", since)
        terms.append(f"from {since}")
    if until is not None:
        end, whole_day = moment("until", until), len(str(until)) <= len("2026-01-31")
        keep &= runs["started"] < end + DAY if whole_day else runs["started"] <= end
        terms.append(f"until {until}")
    if not terms:
        return runs
    if not keep.any():
        raise InputError(f"There are no runs {' '.join(terms)}. {date_range(runs)}")
    note = f"Only the runs {' '.join(terms)} count: {keep.sum():,} of {len(runs):,}."
    if (since or until) and (undated := runs["started"].isna().sum()):
        note += f" The {undated:,} with no date in their name are not among them."
    chosen = runs[keep].reset_index(drop=True)
    chosen.attrs["notes"] = [*runs.attrs.get("notes", []), note]
    return chosen


def by_folder(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a kind in each folder as a kind of its own, such as "pr_review (old)"."""
    return rows.assign(task_kind=in_folder(rows["task_kind"], rows["folder"].astype("str")))


def in_folder(kind: Any, folder: Any) -> Any:
    """The name of a kind in one folder, or a column of such names."""
    return kind + " (" + folder + ")"


def moment(option: str, value: Moment) -> pd.Timestamp:
    """A date or time in ISO order, the only one that cannot be misread."""
    try:
        parsed = datetime.fromisoformat(str(value))
    except ValueError:
        raise InputError(f"{option} is {value!r}. Write a date as 2026-08-31.") from None
    if parsed.tzinfo:
        raise InputError(f"{option} is {value!r}, but run names have no time zone. Leave it out.")
    return pd.Timestamp(parsed)


def date_range(runs: pd.DataFrame) -> str:
    """A sentence for an error about dates."""
    first, last = runs["started"].min(), runs["started"].max()
    if pd.isna(first):
        return "No run's name has a date."
    return f"The runs date from {first:%Y-%m-%d} to {last:%Y-%m-%d}."


def check_runs(runs: object) -> None:
    """Refuse what `load_runs` did not make."""
    if not isinstance(runs, pd.DataFrame) or not {"task_kind", "q_basis"} <= set(runs.columns):
        raise InputError("Expected the table that load_runs returns.")
    if runs.empty:
        raise InputError("The table has no runs.")
