"""From a study's logs, ledger and ratings to its attempts, records and run metrics."""

from collections import defaultdict
from datetime import datetime

import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import call_from_version_1
from swarmeval.loaders.formats.recorder.results import Attempt
from swarmeval.recording.study import write_study
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import Plan
from swarmeval.runner.results.late_reviews import late_reviews
from swarmeval.runner.results.logs import summaries
from swarmeval.runner.results.ratings import mean_ratings


def write_results(plan: Plan) -> pd.DataFrame | None:
    """Write the files and return the attempts table, or None while nothing has been graded."""
    output, study = plan.output, plan.study
    ratings, reviews = mean_ratings(output), late_reviews(output)
    calls = defaultdict(list)
    for entry in Ledger(output.ledger).entries:
        if entry.purpose == "system":
            call = call_from_version_1(entry.model_dump())
            calls[entry.run_id].append(call.but(cost_basis="estimate" if entry.usd else "exact"))
    attempts = [
        Attempt(
            {
                # A token count that the row lacks is unknown, though some of its calls have one.
                **dict.fromkeys(TOKEN_COLUMNS),
                **sample.metadata,
                **reviews.get(str(sample.uuid), {}),
                "user_acceptance": ratings.get(sample.metadata.get("solution_id", "")),
            },
            datetime.fromisoformat(sample.started_at or ""),
            calls[sample.uuid or ""],
            steps=next((s.metadata or {} for s in (sample.scores or {}).values()), {}).get("steps")
            or {},
        )
        for _, sample in summaries(output.logs)
        if "status" in sample.metadata
    ]
    if all(attempt.row["status"] == "error" for attempt in attempts):
        return None
    attempts.sort(
        key=lambda attempt: (
            study.names.index(attempt.row["system"]),
            *(attempt.row[name] for name in ("task_set_id", "task_id", "repeat")),
        )
    )
    table = pd.DataFrame([attempt.row for attempt in attempts])
    return write_study(
        output.folder,
        attempts,
        budget_usd=budgets(plan, table),
        target_time_s=_by_scenario(table, study.limits.seconds),
    )


def budgets(plan: Plan, attempts: pd.DataFrame) -> dict[str, float]:
    """The planned cost of a record, by scenario: an equal share of the budget for each task."""
    study = plan.study
    share = study.budget_usd / (len(plan.tasks) * study.repeats * len(study.names))
    return _by_scenario(attempts, share)


def _by_scenario(attempts: pd.DataFrame, each_task: float) -> dict[str, float]:
    """Left unknown for a scenario whose task sets differ in size, as no one figure fits them."""
    sizes = attempts.groupby(["scenario", "task_set_id"])["task_id"].nunique().groupby("scenario")
    return {str(name): int(n.max()) * each_task for name, n in sizes if n.min() == n.max()}
