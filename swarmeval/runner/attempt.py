"""One attempt: the system works, its submission is graded, and its row goes in Inspect's log.

The row is kept in the sample's metadata.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import Limit, LimitExceededError, working_limit

from swarmeval.contracts.calls import models_called
from swarmeval.runner.anonymous import unsigned
from swarmeval.runner.judge import review_columns
from swarmeval.runner.metering.columns import judge_columns, system_columns
from swarmeval.runner.metering.faults import StudyOutage, describe
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.logs import SUBMISSION
from swarmeval.runner.schedule import Key, Rounds
from swarmeval.runner.systems.agent import Job, Solve

#: Called with the row of each attempt that ends in an error, or whose grade has been saved.
Announce = Callable[[Mapping[str, Any]], None]
#: The time that a task's own code has, past `limits.seconds`, to read the system's last answer.
_TASK_GRACE_S = 30


@dataclass
class Attempts:
    """The Inspect solver and scorer of one system."""

    system: str
    solve: Solve
    prepared: PreparedStudy
    ledger: Ledger
    rounds: Rounds
    judge: Model | None
    announce: Announce
    _ungraded: dict[str, Job] = field(default_factory=dict)
    _unsaved: dict[Key, dict[str, Any]] = field(default_factory=dict)

    def solver(self) -> Solver:
        async def work(state: TaskState, generate: Generate) -> TaskState:
            return await self._work(state, generate)

        return solver(name=self.system)(lambda: work)()

    def scorer(self) -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return await self._grade(state)

        names = sorted({task.score_name for _, task in self.prepared.tasks.values()})
        return scorer([mean()], name="_or_".join(names))(lambda: score)()

    def saved(self, key: Key) -> None:
        if key in self._unsaved:
            self.announce(self._unsaved.pop(key))

    async def _work(self, state: TaskState, generate: Generate) -> TaskState:
        study = self.prepared.study
        meter = self._new_meter(state)
        _, task = self.prepared.tasks[meter.task]
        job = Job(task.workspace(study.sandbox.timeout_s), meter, study.mode, study.limits.turns)
        # Working time leaves out the waits for a connection and before a retry.
        clock = working_limit(study.limits.seconds + _TASK_GRACE_S)
        problem = None

        async def system() -> None:
            # A clock of its own, so that the end of its time cancels only the system.
            own_clock = working_limit(max(study.limits.seconds - clock.usage, 0))
            try:
                with own_clock:
                    await self.solve(job, state, generate)
            except LimitExceededError as error:
                _note_limit(meter, error, own_clock)
                raise
            finally:
                if job.agents:
                    state.messages = [each for agent in job.agents for each in agent.messages]

        try:
            with meter.charged(), clock:
                await job.workspace.run(system, state)
        except LimitExceededError as error:
            _note_limit(meter, error, clock)
        except Exception as error:
            if not meter.limit:  # Otherwise the limit is the likely cause, and the work is graded.
                problem = error

        state.metadata |= self._row(meter, clock.usage)
        problem = meter.fault or problem
        if problem:
            self._end(state, problem)
            raise problem
        self._ungraded[state.uuid] = job
        return state

    async def _grade(self, state: TaskState) -> Score:
        job = self._ungraded.pop(state.uuid)
        task = job.workspace.task
        judge_meter = replace(self._new_meter(state), purpose="judge")
        job.workspace.judge = self.judge
        try:
            submission = await job.workspace.submission(state)
            with judge_meter.charged():
                grade = await job.workspace.grade(submission, state)
        except Exception as error:
            state.metadata |= judge_columns(judge_meter, self.ledger)
            self._end(state, judge_meter.outage or error)
            raise

        agents = [agent.role for agent in job.agents] + job.meter.roles
        anonymous = unsigned(submission, task, agents)
        state.store.set(SUBMISSION, anonymous)
        row = state.metadata
        row["solution_id"] = solution_id(str(state.sample_id), anonymous)
        row |= grade.columns
        row |= judge_columns(judge_meter, self.ledger)
        if self.judge:
            row |= await review_columns(self.judge, self.ledger, judge_meter, task, anonymous)
        if isinstance(judge_meter.outage, StudyOutage):
            self.rounds.stop(str(judge_meter.outage))
        row["status"] = "ok" if submission else "failed"
        self._end(state)
        return Score(
            value=grade.score,
            explanation=grade.explanation,
            metadata={"steps": job.meter.steps, **grade.details},
        )

    def _new_meter(self, state: TaskState) -> Meter:
        return Meter(self.system, str(state.sample_id), state.epoch, state.uuid)

    def _row(self, meter: Meter, seconds: float) -> dict[str, Any]:
        """All but the grade. A column that is unknown is left out."""
        study = self.prepared.study
        task_set, task = self.prepared.tasks[meter.task]
        calls = [entry.call for entry in meter.entries]
        row = {
            "system": self.system,
            "task_set_id": task_set.id,
            "scenario": task.scenario,
            "task_id": task.id,
            "repeat": meter.repeat,
            "difficulty": task.difficulty,
            **task.labels,
            "model": models_called(calls) or study.main_model(self.system).name,
            "n_agent": study.n_agent(self.system),
            **study.design(self.system),
            **self.prepared.plan_columns(meter.task),
            **system_columns(meter, self.ledger),
            "time_s": round(seconds, 3),
            "total_failures": meter.failures,
            "recovered_failures": meter.recovered,
            "limit": meter.limit,
        }
        return {name: value for name, value in row.items() if value is not None}

    def _end(self, state: TaskState, error: Exception | None = None) -> None:
        problem = describe(error) if error else None
        if problem:
            state.metadata |= {"status": "error", "problem": problem}
            self.announce(state.metadata)
        else:
            self._unsaved[str(state.sample_id), state.epoch] = state.metadata
        if isinstance(error, StudyOutage):
            self.rounds.stop(str(error))
        entries = self.ledger.of(self.system, str(state.sample_id), state.epoch)
        usd = sum(entry.most_usd for entry in entries if entry.run_id == state.uuid)
        if self.rounds.stages:
            self.rounds.stages.record(state.metadata)
        self.rounds.note(self.system, usd, problem)


def _note_limit(meter: Meter, error: LimitExceededError, clock: Limit) -> None:
    """Keep the name of the first limit that the attempt reaches."""
    if not meter.limit:
        meter.limit = "seconds" if error.source is clock else error.type


def solution_id(task: str, submission: str) -> str:
    """The same for the same submission to the same task, whoever made it."""
    return "s-" + hashlib.sha256(ascii((task, submission)).encode()).hexdigest()[:12]
