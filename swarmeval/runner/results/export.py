"""From a study's logs, ledger and ratings to its attempts, records and run metrics."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Any

import pandas as pd
from inspect_ai.log import EvalSample, EvalSampleSummary

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, models_called
from swarmeval.loaders.formats.inspect.log import study_row
from swarmeval.loaders.formats.recorder.results import Attempt
from swarmeval.recording.study import write_study
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.late_reviews import late_reviews
from swarmeval.runner.results.logs import latest_logs, summaries, unabridged
from swarmeval.runner.results.ratings import mean_ratings


def write_results(prepared: PreparedStudy, ledger: Ledger) -> pd.DataFrame | None:
    """Write the files and return the attempts table, or None while nothing has been graded."""
    attempts = read_attempts(prepared, ledger)
    if all(attempt.row["status"] == "error" for attempt in attempts):
        return None

    def order(attempt: Attempt) -> tuple[Any, ...]:
        row = attempt.row
        system = prepared.study.names.index(row["system"])
        return system, row["task_set_id"], row["task_id"], row["repeat"]

    attempts.sort(key=order)
    table = pd.DataFrame([attempt.row for attempt in attempts])
    return write_study(
        prepared.folder.path,
        attempts,
        budget_usd=budgets(prepared, table),
        target_time_s=_by_scenario(table, prepared.study.limits.seconds),
    )


def read_attempts(prepared: PreparedStudy, ledger: Ledger) -> list[Attempt]:
    """Every attempt that has ended, with a grade or an error."""
    ratings = mean_ratings(prepared.folder)
    reviews = late_reviews(prepared.folder)
    calls = defaultdict(list)
    for entry in ledger.entries:
        if entry.call.purpose == "system":
            calls[entry.run_id].append(entry.call)

    attempts = []
    logs = latest_logs(prepared.folder.logs)
    for system, summary in summaries(prepared.folder.logs):
        sample = unabridged(logs[system], summary)
        if "status" not in sample.metadata:  # It was interrupted.
            continue
        run_id = str(sample.uuid)
        # A token count that the row lacks is unknown, though some of its calls have one.
        row = dict.fromkeys(TOKEN_COLUMNS) | study_row(sample.metadata)
        row |= reviews.get(run_id, {})
        row |= prepared.study.design(system)  # The first release did not store these.
        row |= prepared.plan_columns(str(sample.id))
        row["user_acceptance"] = ratings.get(sample.metadata.get("solution_id", ""))
        started = datetime.fromisoformat(sample.started_at or "")
        cut_short = "unmetered_calls" in row
        attempts.append(
            Attempt(row, started, calls[run_id], cut_short=cut_short, steps=_steps(sample))
        )
    return _with_models(attempts)


def _with_models(attempts: list[Attempt]) -> list[Attempt]:
    """Give all of a system's rows every model that it called, so that it stays one system."""
    calls: dict[str, list[Call]] = defaultdict(list)
    for attempt in attempts:
        calls[attempt.row["system"]] += attempt.calls
    models = {system: models_called(made) for system, made in calls.items()}
    named = []
    for attempt in attempts:
        model = models[attempt.row["system"]] or attempt.row.get("model")
        named.append(replace(attempt, row={**attempt.row, "model": model}))
    return named


def _steps(sample: EvalSampleSummary | EvalSample) -> dict[str, float]:
    """The seconds that each agent took, which are kept with the grade."""
    for score in (sample.scores or {}).values():
        return dict((score.metadata or {}).get("steps") or {})
    return {}


def budgets(prepared: PreparedStudy, attempts: pd.DataFrame) -> dict[str, float]:
    """The planned cost of a record, by scenario: an equal share of the budget for each task."""
    return _by_scenario(attempts, prepared.study.budget_usd / prepared.n_attempts)


def _by_scenario(attempts: pd.DataFrame, each_task: float) -> dict[str, float]:
    """Left unknown for a scenario whose task sets differ in size, as no one figure fits them."""
    sizes = attempts.groupby(["scenario", "task_set_id"])["task_id"].nunique().groupby("scenario")
    return {str(name): int(n.max()) * each_task for name, n in sizes if n.min() == n.max()}
