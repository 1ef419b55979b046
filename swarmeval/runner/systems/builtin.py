"""The built-in systems. They share one agent loop, and differ only in who does what, and when.

Each takes a job and its settings, and returns its answer. Code tasks grade the folder instead.
"""

import re
from typing import ClassVar

from pydantic import Field

from swarmeval.runner.systems.agent import Agent, Board, Job, together
from swarmeval.runner.systems.majority import majority
from swarmeval.runner.systems.settings import MOST_AGENTS, MOST_ROUNDS, SystemSettings


class SingleSettings(SystemSettings):
    roles: ClassVar = ("agent",)

    agents: int = Field(default=1, ge=1, le=1)


async def single(job: Job, settings: SystemSettings) -> str:
    """One agent does it all."""
    return await Agent(job, "agent").work(job.workspace.orders.solve)


class ChainSettings(SystemSettings):
    roles: ClassVar = ("planner", "writer", "reviewer")

    agents: int = Field(default=3, ge=3, le=3)


async def chain(job: Job, settings: SystemSettings) -> str:
    """A planner, a writer and a reviewer, one after the other."""
    orders = job.workspace.orders
    plan = await Agent(job, "planner").ask(orders.plan)
    work = await Agent(job, "writer").work(orders.follow_plan.format(plan=plan))
    return await Agent(job, "reviewer").work(orders.review.format(work=work), may_leave=True)


class SubSettings(SystemSettings):
    roles: ClassVar = ("lead", "worker-N")

    agents: int = Field(default=3, ge=2, le=MOST_AGENTS, description="The lead and its workers")
    rounds: int = Field(default=2, ge=1, le=MOST_ROUNDS, description="Of handing out work")


async def sub(job: Job, settings: SubSettings) -> str:
    """A lead splits the task, and hands each part to a worker who starts with a clean context."""
    orders = job.workspace.orders
    workers = settings.agents - 1
    lead = Agent(job, "lead")
    reply = await lead.ask(
        f"{orders.lead.format(workers=workers)} Split the task into their "
        "assignments, in the order to do them: one line each, starting with 'ASSIGN:'."
    )
    # A first reply in any other form is handed on whole.
    reports = await _hand_out(job, _assignments(reply, workers) or [reply])
    for _ in range(settings.rounds - 1):
        reply = await lead.ask(
            f"{_reported(reports)}\n\n{await job.workspace.progress()}\n\n"
            "If the task is done, reply DONE. Otherwise give new 'ASSIGN:' lines."
        )
        assignments = _assignments(reply, workers)
        reports = await _hand_out(job, assignments)
        if not assignments:
            break
    if not orders.conclude:
        return reply
    return await lead.work(f"{_reported(reports)}\n\n{orders.conclude}".strip())


def _reported(reports: list[str]) -> str:
    return "\n\n".join(["Your workers report:", *reports]) if reports else ""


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


class SwarmSettings(SystemSettings):
    roles: ClassVar = ("peer-N",)

    agents: int = Field(default=3, ge=1, le=MOST_AGENTS)
    rounds: int = Field(default=2, ge=1, le=MOST_ROUNDS, description="Only for questions")


async def swarm(job: Job, settings: SwarmSettings) -> str:
    """Equal peers work at once, and coordinate through a board. Nobody leads.

    Peers who share a folder see each other's work as they go. Others read the board between rounds.
    """
    workspace = job.workspace
    board: Board = []
    peers = [Agent(job, f"peer-{number + 1}", board) for number in range(settings.agents)]
    replies = await together(
        peer.work(workspace.orders.peer.format(name=peer.role, peers=len(peers)), may_leave=True)
        for peer in peers
    )
    if not workspace.task.shares_files:
        again = "Build on the work of your peers, check it, and answer."
        for _ in range(settings.rounds - 1):
            replies = await together(peer.work(again) for peer in peers)
    return majority(replies, workspace.answer_in)
