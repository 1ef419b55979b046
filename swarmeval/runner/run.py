"""Runs a plan with Inspect's `eval_set`: one Inspect task, and so one log, for each system."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd
from dotenv import find_dotenv, load_dotenv
from inspect_ai import Task, eval_set
from inspect_ai.solver import Generate, TaskState

from swarmeval.loaders.formats.inspect.log import STUDY_MARK, STUDY_VERSION
from swarmeval.runner.attempt import Attempts, Solve
from swarmeval.runner.grading import sample_for
from swarmeval.runner.metering.gateway import Gateway
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import Plan
from swarmeval.runner.results.export import write_results
from swarmeval.runner.results.folder import save_json
from swarmeval.runner.results.late_reviews import catch_up
from swarmeval.runner.sandbox import choose_sandbox
from swarmeval.runner.schedule import RoundGate, Rounds
from swarmeval.runner.systems.agent import Job
from swarmeval.runner.systems.builtin import SYSTEMS
from swarmeval.runner.systems.custom import load_own

Announce = Callable[[Mapping[str, Any]], None]
#: A log of up to this many attempts is saved after each. Saving copies all of it, so a longer one
#: is saved 20 times, and Inspect's journal of every event keeps the rest, which slows each call.
_REWRITTEN = 500


@dataclass(frozen=True)
class Outcome:
    #: None if nothing has been graded.
    attempts: pd.DataFrame | None
    ledger: Ledger
    #: Why the study stopped before its last task.
    stopped: str | None
    interrupted: bool


def run_study(plan: Plan, announce: Announce = lambda row: None) -> Outcome:
    """Run what is not finished, and write the results. `announce` gets each attempt's row."""
    study, output = plan.study, plan.output
    solves = {name: _solve(plan, name) for name in study.names}
    sandbox = choose_sandbox(study.sandbox, plan.task_sets, output.folder)
    load_dotenv(find_dotenv(usecwd=True))  # As Inspect does, but before the models are made.
    import_module("jsonschema")  # Or Inspect loads it in the first tool call, on an attempt's time.
    with output.locked():
        gateway = Gateway(study, Ledger(output.ledger))
        model = gateway.connect(study.model)
        strong = gateway.connect(study.strong_model) if study.strong_model else None
        judge = gateway.connect(study.judge) if study.judge else None
        save_json(output.terms, plan.terms())
        output.ledger.touch()
        pending = plan.pending()
        # Twice the connections, since attempts also spend time in their sandboxes.
        rounds = Rounds(pending, plan.worst_usd, gateway.left_usd, 2 * study.requests.connections)

        def task(name: str) -> Task:
            attempts = Attempts(name, solves[name], plan.tasks, gateway, rounds, judge, announce)
            return Task(
                name=name,
                dataset=[sample_for(each, id=id) for id, (_, each) in plan.tasks.items()],
                solver=attempts.solver(),
                scorer=attempts.scorer(),
                model=strong if name == "strong" else model,
                model_roles={"strong": strong} if strong and study.own.get(name) else None,
                sandbox=sandbox,
                epochs=study.repeats,
                early_stopping=RoundGate(rounds, name, attempts.saved),
                # The log then ends as an error, and only such a log is taken up again.
                fail_on_error=True,
                continue_on_fail=True,
                metadata={STUDY_MARK: STUDY_VERSION, "system": name},
            )

        interrupted, samples = False, len(plan.tasks) * study.repeats
        try:
            with gateway.only_way():
                if study.judge:  # A client of its own, as this is another event loop.
                    asyncio.run(catch_up(plan, gateway, gateway.connect(study.judge)))
                if pending:
                    eval_set(
                        [task(name) for name in study.names],
                        log_dir=str(output.logs),
                        log_format="eval",
                        retry_attempts=1,
                        retry_immediate=False,
                        # The rounds decide what runs when.
                        max_tasks=len(study.names),
                        max_samples=samples,
                        log_realtime=samples > _REWRITTEN,
                        log_buffer=1 if samples <= _REWRITTEN else samples // 20,
                        display="none",
                        log_level="critical",
                        ctl_server=False,
                    )
        except KeyboardInterrupt:
            interrupted = True
        return Outcome(write_results(plan), gateway.ledger, rounds.stopped, interrupted)


def _solve(plan: Plan, name: str) -> Solve:
    if own := plan.study.own.get(name):
        return load_own(name, own, plan.base)

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        await SYSTEMS[name].solve(job)

    return solve
