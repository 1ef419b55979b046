"""From measured attempts to a study's results: the attempts table, records and run metrics."""

import hashlib
import itertools
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.contracts.calls import Call, attempt_columns
from swarmeval.contracts.metrics import FILE_NAME, RunMetrics
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.formulas.measured import build_metrics, run_name
from swarmeval.loaders.formats.recorder.folder import RUNS
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.rollup import to_records

#: An attempt's status, in the run contract's words.
_RUN_STATUS = {"ok": "done", "failed": "failed", "error": "error"}

#: One value for every record, or values by scenario or by (system, scenario).
Planned = float | Mapping[Any, float] | None


@dataclass(frozen=True)
class Attempt:
    """One try of one system at one task.

    `row` holds its columns of the attempts table. Cost and tokens come from `calls` unless `row`
    has them. The other fields are those of `build_metrics`.
    """

    row: Mapping[str, Any]
    started: datetime
    calls: Sequence[Call] = ()
    cut_short: bool = False
    steps: Mapping[str, float] = field(default_factory=dict)
    time_to_first_result_s: float | None = None
    incidents: Mapping[str, int] | None = None
    components: Mapping[str, float | None] = field(default_factory=dict)
    abstained: bool = False


@dataclass(frozen=True)
class Results:
    """The content of a study's files."""

    attempts: pd.DataFrame
    #: Each attempt's metrics, by the path of their file within the study's folder.
    runs: Mapping[str, RunMetrics]
    budget_usd: Planned
    target_time_s: Planned

    def records(self) -> pd.DataFrame | None:
        """The records, or None if nothing is graded or some system lacks its `n_agent`."""
        grades = self.attempts.get("test_pass_rate", self.attempts["score"])
        if grades.isna().all() or uncounted(self.attempts):
            return None
        records = to_records(self.attempts)
        records["budget_usd"] = _planned(records, self.budget_usd)
        records["target_time_s"] = _planned(records, self.target_time_s)
        return records


def build_results(
    attempts: Iterable[Attempt], *, budget_usd: Planned = None, target_time_s: Planned = None
) -> Results:
    """Roll up each attempt's calls, and apply the run contract."""
    names: set[str] = set()
    runs = {}
    rows = []
    for attempt in attempts:
        metrics = _metrics(attempt, taken=names)
        names.add(metrics.run)
        measured = attempt_columns(attempt.calls, cut_short=attempt.cut_short)
        row = dict(attempt.row, run=metrics.run)
        for name, value in measured.items():
            row.setdefault(name, value)
        rows.append(row)
        runs[metrics_path(row)] = metrics
    return Results(as_attempts(pd.DataFrame(rows)), runs, budget_usd, target_time_s)


def uncounted(attempts: pd.DataFrame) -> list[str]:
    """The systems that lack the number of agents, in some task set and repeat."""
    table = attempts.reindex(columns=["system", "scenario", "task_set_id", "repeat", "n_agent"])
    most = table.groupby(list(table.columns[:-1]), dropna=False)["n_agent"].max()
    return list(most[most.isna()].index.unique("system"))


def metrics_path(row: Mapping[str, Any]) -> str:
    """Where an attempt's `metrics.json` lies within the study's folder."""
    system, run = _folder_name(str(row["system"])), _folder_name(str(row["run"]))
    return f"{RUNS}/{system}/{run}/{FILE_NAME}"


def _planned(records: pd.DataFrame, plan: Planned) -> Floats:
    if not isinstance(plan, Mapping):
        return floats([plan] * len(records))
    keys = zip(records["system"], records["scenario"], strict=True)
    return floats([plan.get((system, scenario), plan.get(scenario)) for system, scenario in keys])


def _metrics(attempt: Attempt, taken: Container[str]) -> RunMetrics:
    row = attempt.row
    key = repr([row.get(name) for name in ("system", *TASK_KEY, "repeat")])
    names = (run_name(attempt.started, f"{key}{salt}") for salt in itertools.count())
    return build_metrics(
        next(name for name in names if name not in taken),
        str(row.get("scenario") or "task"),
        "blocked" if attempt.abstained else _RUN_STATUS[row.get("status", "ok")],
        calls=[call for call in attempt.calls if call.purpose == "system"],
        cut_short=attempt.cut_short,
        seconds=row.get("time_s"),
        steps=attempt.steps,
        time_to_first_result_s=attempt.time_to_first_result_s,
        incidents=attempt.incidents,
        components=attempt.components,
        abstained=attempt.abstained,
    ).model_copy(update={"simulated": row.get("simulated")})


def _folder_name(name: str) -> str:
    """The name itself where every file system takes it, else a safe one that is as distinct."""
    safe = re.sub(r"[^\w-]+", "-", name)[:60]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
