"""Asks the judge again about attempts that it could not be reached for. Their grades are kept."""

import asyncio
from typing import Any

from inspect_ai.model import Model

from swarmeval.runner.attempt import CHANGE, JUDGE_FAILED, judged
from swarmeval.runner.metering.gateway import Gateway
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.prepare import Plan
from swarmeval.runner.results.folder import Output, load_json, save_json
from swarmeval.runner.results.logs import solutions, summaries


def late_reviews(output: Output) -> dict[str, dict[str, Any]]:
    """The judge's columns that replace those in the logs, by the attempt's run id."""
    return load_json(output.reviews)


def owed_reviews(output: Output) -> dict[str, str]:
    """Why each review is missing, by the attempt's run id."""
    late, owed = late_reviews(output), {}
    for _, sample in summaries(output.logs):
        problem = late.get(str(sample.uuid), sample.metadata).get("problem") or ""
        if problem.startswith(JUDGE_FAILED):
            owed[str(sample.uuid)] = problem
    return owed


async def catch_up(plan: Plan, gateway: Gateway, judge: Model) -> None:
    late, owed = late_reviews(plan.output), owed_reviews(plan.output)

    async def ask(meter: Meter, change: str) -> None:
        row = await judged(judge, gateway.ledger, meter, plan.tasks[meter.task][1], change)
        late[meter.run_id] = {"problem": None, **row}
        save_json(plan.output.reviews, late)

    async with asyncio.TaskGroup() as group:
        for sample in solutions(plan.output.logs) if owed else ():
            if sample.uuid in owed:
                meter = Meter(sample.metadata["system"], str(sample.id), sample.epoch, sample.uuid)
                group.create_task(ask(meter, sample.store[CHANGE]))
