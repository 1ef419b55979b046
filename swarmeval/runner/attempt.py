"""One attempt: the system works, its folder is graded, and its row goes in the sample's metadata.

Inspect's own usage figures miss cancelled calls, so the row's money comes from the ledger.
"""

import hashlib
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.model import Model, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError, working_limit

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.money import total_basis
from swarmeval.runner.grading import changes, grade, snapshot
from swarmeval.runner.judge import review, unsigned
from swarmeval.runner.metering.faults import BudgetSpent, Outage
from swarmeval.runner.metering.gateway import Gateway
from swarmeval.runner.metering.ledger import Entry, Ledger
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.schedule import Key, Rounds
from swarmeval.runner.systems.agent import Job
from swarmeval.runner.systems.workdir import Folder
from swarmeval.runner.tasks import Task, TaskSet

Solve = Callable[[Job, TaskState, Generate], Awaitable[None]]
#: Each task with its set, by sample id.
Tasks = Mapping[str, tuple[TaskSet, Task]]
#: Where a sample's store keeps the diff of its solution.
CHANGE = "swarmeval_change"
JUDGE_FAILED = "The judge failed:"


@dataclass
class Attempts:
    """The Inspect solver and scorer of one system."""

    system: str
    solve: Solve
    tasks: Tasks
    gateway: Gateway
    rounds: Rounds
    judge: Model | None
    #: Called with the row of each attempt that ends in an error, or whose grade has been saved.
    announce: Callable[[Mapping[str, Any]], None]
    _steps: dict[str, dict[str, float]] = field(default_factory=dict)
    _unsaved: dict[Key, dict[str, Any]] = field(default_factory=dict)

    def solver(self) -> Solver:
        async def work(state: TaskState, generate: Generate) -> TaskState:
            return await self._work(state, generate)

        return solver(name=self.system)(lambda: work)()

    def scorer(self) -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return await self._grade(state)

        return scorer([mean()], name="hidden_tests")(lambda: score)()

    def saved(self, key: Key) -> None:
        if key in self._unsaved:
            self.announce(self._unsaved.pop(key))

    async def _work(self, state: TaskState, generate: Generate) -> TaskState:
        study, meter = self.gateway.study, self._tab(state)
        folder = Folder(self.tasks[meter.task][1], study.sandbox.timeout_s)
        job = Job(folder, meter, study.mode, study.limits.turns)
        # Working time leaves out the waits for a connection and before a retry.
        clock, problem = working_limit(study.limits.seconds), None
        try:
            with meter.charged(), clock:
                await self.solve(job, state, generate)
        except LimitExceededError as error:
            meter.limit = meter.limit or ("seconds" if error.source is clock else error.type)
        except Exception as error:
            problem = None if meter.limit else error
        if job.agents:
            state.messages = [message for agent in job.agents for message in agent.messages]
        state.metadata = self._row(meter, clock.usage)
        if problem := meter.fault or problem:
            self._end(state, problem)
            raise problem
        self._steps[state.uuid] = meter.steps
        return state

    async def _grade(self, state: TaskState) -> Score:
        task, row = self.tasks[str(state.sample_id)][1], state.metadata
        steps = self._steps.pop(state.uuid)
        try:
            files = await snapshot()
            change = unsigned(changes(task, files), task)
            result = await grade(task, files) if change else None
        except Exception as error:
            self._end(state, error)
            raise
        state.store.set(CHANGE, change)
        row["solution_id"] = solution_id(str(state.sample_id), change)
        row["passed"] = bool(result and result.solved)
        row["test_pass_rate"] = result.test_pass_rate if result else 0.0
        if self.judge:
            meter = self._tab(state)
            row |= await judged(self.judge, self.gateway.ledger, meter, task, change)
            if isinstance(meter.outage, BudgetSpent):
                self.rounds.stop(str(meter.outage))
        row["status"] = "ok" if result else "failed"
        self._end(state)
        return Score(
            value=row["test_pass_rate"] / 100,
            explanation=f"{result.passed} of {result.total} pass." if result else "No change.",
            metadata={"steps": steps, "failed_tests": list(result.failures) if result else []},
        )

    def _tab(self, state: TaskState) -> Meter:
        return Meter(self.system, str(state.sample_id), state.epoch, state.uuid)

    def _row(self, meter: Meter, seconds: float) -> dict[str, Any]:
        """All but the grade. A column that is unknown is left out."""
        study, (task_set, task) = self.gateway.study, self.tasks[meter.task]
        entries = meter.entries
        bases = ["unknown" if e.usd is None else self.gateway.bases[e.model] for e in entries]
        basis = total_basis(bases) if entries else "exact"
        row = {
            "system": self.system,
            "task_set_id": task_set.id,
            "scenario": task.scenario,
            "task_id": task.id,
            "repeat": meter.repeat,
            "difficulty": task.difficulty,
            "model": study.model_of(self.system).name,
            "n_agent": study.n_agent(self.system),
            "cost_usd": None if basis == "unknown" else _known_usd(entries),
            "cost_basis": basis,
            "calls": len(entries),
            "time_s": round(seconds, 3),
            "total_failures": meter.failures,
            "recovered_failures": meter.recovered,
            "limit": meter.limit,
        }
        if all(each.tokens for each in entries):
            row |= {name: sum(getattr(each, name) for each in entries) for name in TOKEN_COLUMNS}
        every = self.gateway.ledger.of(meter.system, meter.task, meter.repeat)
        if earlier := [each for each in every if each.run_id != meter.run_id]:
            row |= _apart("interrupted", earlier)
        return {name: value for name, value in row.items() if value is not None}

    def _end(self, state: TaskState, error: Exception | None = None) -> None:
        if error:
            state.metadata |= {"status": "error", "problem": _reason(error)}
            self.announce(state.metadata)
        else:
            self._unsaved[str(state.sample_id), state.epoch] = state.metadata
        if isinstance(error, BudgetSpent):
            self.rounds.stop(str(error))
        entries = self.gateway.ledger.of(self.system, str(state.sample_id), state.epoch)
        usd = sum(each.most_usd for each in entries if each.run_id == state.uuid)
        self.rounds.note(self.system, usd, _reason(error) if error else None)


async def judged(
    judge: Model, ledger: Ledger, meter: Meter, task: Task, change: str
) -> dict[str, Any]:
    """The judge's columns. If it fails, the review is unknown and the tests' grade stands."""
    meter.purpose = "judge"
    row: dict[str, Any] = {"code_review_by": f"model-labelled by {judge}"}
    try:
        with meter.charged():
            model = get_model(role="judge", default=judge)
            score = await review(model, task, change) if change else 0.0
        problem = "The judge gave no marks."
    except Exception as error:
        score, problem = None, f"{JUDGE_FAILED} {_reason(error)}"
    row |= {"problem": problem} if score is None else {"code_review_score": score}
    every = ledger.of(meter.system, meter.task, meter.repeat)
    return row | _apart(
        "judge", [e for e in every if (e.run_id, e.purpose) == (meter.run_id, "judge")]
    )


def solution_id(task: str, change: str) -> str:
    """The same for the same change to the same task, whoever made it."""
    return "s-" + hashlib.sha256(ascii((task, change)).encode()).hexdigest()[:12]


def _known_usd(entries: Sequence[Entry]) -> float:
    return math.fsum(each.usd or 0 for each in entries)


def _apart(name: str, entries: Sequence[Entry]) -> dict[str, Any]:
    """The columns for money that is not the system's cost."""
    row: dict[str, Any] = {f"{name}_cost_usd": _known_usd(entries)}
    if unknown := sum(each.usd is None for each in entries):
        row[f"{name}_unpriced_calls"] = unknown
    return row


def _reason(error: BaseException) -> str:
    if isinstance(error, Outage):
        return " ".join(str(error).split())[:500]
    if type(error).__name__ == "RetryError" and error.__cause__:
        return _reason(error.__cause__)
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]
