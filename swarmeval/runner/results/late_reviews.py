"""Asks the judge again about attempts that it could not be reached for. Their grades are kept."""

import asyncio
from contextlib import suppress
from typing import Any

from inspect_ai.model import Model

from swarmeval.runner.judge import REVIEW_OWED, review_columns
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.folder import StudyFolder, load_json, save_json
from swarmeval.runner.results.logs import SUBMISSION, solutions, summaries

#: How the first release stored an owed review: as the start of its `problem`.
_OWED_IN_VERSION_1 = "The judge failed:"


def late_reviews(folder: StudyFolder) -> dict[str, dict[str, Any]]:
    """The judge's columns that replace those in the logs, by the attempt's run id."""
    return load_json(folder.reviews)


def owed_reviews(folder: StudyFolder) -> dict[str, str]:
    """Why each review is missing, by the attempt's run id."""
    late = late_reviews(folder)
    owed = {}
    for _, sample in summaries(folder.logs):
        row = late.get(str(sample.uuid), sample.metadata)
        problem = row.get("problem") or ""
        if row.get(REVIEW_OWED, problem.startswith(_OWED_IN_VERSION_1)):
            owed[str(sample.uuid)] = problem
    return owed


async def catch_up(prepared: PreparedStudy, ledger: Ledger, judge: Model) -> None:
    """Ask for every owed review, and save each as it comes."""
    folder = prepared.folder
    late = late_reviews(folder)
    owed = owed_reviews(folder)
    if not owed:
        return

    async def ask(meter: Meter, submission: str) -> None:
        _, task = prepared.tasks[meter.task]
        columns = await review_columns(judge, ledger, meter, task, submission)
        late[meter.run_id] = {"problem": None, REVIEW_OWED: None} | columns
        with suppress(OSError):  # Other reviews are under way and paid for. The last save raises.
            save_json(folder.reviews, late)

    async with asyncio.TaskGroup() as group:
        for sample in solutions(folder.logs):
            if sample.uuid in owed:
                system = sample.metadata["system"]
                meter = Meter(system, str(sample.id), sample.epoch, sample.uuid, "judge")
                group.create_task(ask(meter, sample.store[SUBMISSION]))
    save_json(folder.reviews, late)
