"""The built-in systems. They share one agent loop, and differ only in who does what, and when.

Each takes a job and its settings, and returns its answer. Code tasks grade the folder instead.
"""

import re

from pydantic import Field

from swarmeval.runner.config.fields import Positive
from swarmeval.runner.systems.agent import Agent, Board, Job, together
from swarmeval.runner.systems.settings import SystemSettings


class SingleSettings(SystemSettings):
    agents: int = Field(default=1, ge=1, le=1)


async def single(job: Job, settings: SystemSettings) -> str:
    """One agent does it all."""
    return await Agent(job, "agent").work("Do the task.")


class ChainSettings(SystemSettings):
    agents: int = Field(default=3, ge=3, le=3)


async def chain(job: Job, settings: SystemSettings) -> str:
    """A planner, a writer and a reviewer, one after the other."""
    plan = await Agent(job, "planner").ask(
        "Write a short plan for whoever will do the task: what to change, and the edge cases. "
        "Write no code."
    )
    await Agent(job, "writer").work(f"Do the task. A planner suggests:\n\n{plan}")
    return await Agent(job, "reviewer").work(
        "A colleague has done the task. Check the files against every requirement, and fix what "
        "is wrong. If nothing is, say so and change nothing.",
        may_leave=True,
    )


class SubSettings(SystemSettings):
    agents: int = Field(default=3, ge=2, description="The lead and its workers")
    rounds: Positive = Field(default=2, description="How many times the lead hands out work")


async def sub(job: Job, settings: SubSettings) -> str:
    """A lead splits the task, and hands each part to a worker who starts with a clean context."""
    workers = settings.agents - 1
    lead = Agent(job, "lead")
    reply = await lead.ask(
        f"You lead up to {workers} workers and write no code yourself. Split the task into their "
        "assignments, in the order to do them: one line each, starting with 'ASSIGN:'."
    )
    # A first reply in any other form is handed on whole.
    reports = await _hand_out(job, _assignments(reply, workers) or [reply])
    for _ in range(settings.rounds - 1):
        reply = await lead.ask(
            "Your workers report:\n\n" + "\n\n".join(reports) + "\n\n"
            f"{await job.workspace.progress()}\n\n"
            "If the task is done, reply DONE. Otherwise give new 'ASSIGN:' lines."
        )
        assignments = _assignments(reply, workers)
        if not assignments:
            break
        reports = await _hand_out(job, assignments)
    return reports[-1] if reports else ""


def _assignments(reply: str, workers: int) -> list[str]:
    """The ASSIGN lines of a reply. If there are too many, the last worker gets all the rest."""
    lines = re.findall(r"^\W*(?:\d+\W+)?ASSIGN\W*:[\s*]*(.+)", reply, re.MULTILINE)
    if len(lines) <= workers:
        return lines
    return [*lines[: workers - 1], "\n".join(lines[workers - 1 :])]


async def _hand_out(job: Job, assignments: list[str]) -> list[str]:
    """Have a new worker do each assignment in turn, and return their reports."""
    reports = []
    for number, assignment in enumerate(filter(None, assignments), 1):
        worker = Agent(job, f"worker-{number}")
        reports.append(await worker.work(f"Your lead assigns you:\n\n{assignment}"))
    return reports


async def swarm(job: Job, settings: SystemSettings) -> str:
    """Equal peers work at once in one folder, and coordinate through a board. Nobody leads."""
    board: Board = []

    async def peer(name: str) -> str:
        return await Agent(job, name, board).work(
            f"You are {name}, one of {settings.agents} equal peers who do the task at the same "
            "time in the same folder. Tell the others what you take on and what you find. "
            "Build on their work, and check it against the requirements.",
            may_leave=True,
        )

    reports = await together(peer(f"peer-{number + 1}") for number in range(settings.agents))
    return reports[-1]
