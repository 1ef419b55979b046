"""Make the contract's records from attempts, without counting reruns as passes over a task set."""

from collections.abc import Mapping

import pandas as pd

from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.reruns.screening import screen
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.tables import rollup
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.notes import add_notes
from swarmeval.text import plural


def to_records(
    attempts: pd.DataFrame,
    budget_usd: float | Mapping[str, float] | None = None,
    target_time_s: float | Mapping[str, float] | None = None,
    n_agent: int | Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """Roll attempts up into one record for each system, scenario, task set and repeat.

    Quality is the mean of what was graded. A total is unknown unless all its parts are known.
    Reruns of only the failures, or only the passes, get no record of their own: as in `assess`,
    what they spent is added to the first tries, and `attrs["notes"]` says so.

    Args:
        attempts: A table of attempts, as `load_attempts` returns.
        budget_usd: The budget for one pass over a task set: a number, or a dict by scenario.
        target_time_s: The time allowed for that pass, in the same form.
        n_agent: A number, or a dict by system. It overrides the column of that name.

    Returns:
        A table with the fields of `BenchmarkRunRecord`.

    Example:
        >>> import pandas as pd
        >>> import swarmeval as se
        >>> attempts = pd.DataFrame({"system": "swarm", "task_id": ["a", "b"], "passed": [1, 0]})
        >>> se.to_records(attempts, n_agent=3)["test_pass_rate"].tolist()
        [50.0]
    """
    records = rollup.to_records(attempts, budget_usd, target_time_s, n_agent)
    if (records["graded_tasks"] == records["total_tasks"]).all():
        return records

    table = as_attempts(attempts).drop(columns="group", errors="ignore")  # Records have no groups.
    screened = screen(IndexedAttempts.of(table, list(table["system"].unique())), "auto")
    if any(each.set_aside for each in screened.shown):
        first_tries = screened.indexed.attempts.sort_index()
        records = rollup.to_records(first_tries, budget_usd, target_time_s, n_agent)
    return add_notes(records, map(_note, screened.shown))


def _note(reruns: Reruns) -> str:
    extra = f"{reruns.system} has extra tries at {plural(reruns.n_tasks, 'task')}"
    if reruns.pattern == "best so far":
        extra = f"{reruns.system} seems to carry its best score on to later tries"
    if reruns.set_aside:
        return (
            f"{extra}, which follow from how the first went. Its records score the first tries, "
            "and count what all tries spent."
        )
    return f"{extra}, which may be reruns. The records of its later repeats may be skewed."
