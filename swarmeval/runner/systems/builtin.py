"""The five systems. They share one agent loop, and differ only in who does what, and when."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from inspect_ai.util import collect

from swarmeval.runner.systems.agent import Agent, Board, Job

#: Workers under the lead of `sub`, and peers in `swarm`.
WORKERS, PEERS = 2, 3
#: How many times the lead hands out work.
HANDOUTS = 2


async def single(job: Job) -> None:
    """One agent does it all."""
    await Agent(job, "agent").work("Do the task.")


async def chain(job: Job) -> None:
    """A planner, a writer and a reviewer, one after the other."""
    plan = await Agent(job, "planner").ask(
        "Write a short plan for whoever will do the task: what to change, and the edge cases. "
        "Write no code."
    )
    await Agent(job, "writer").work(f"Do the task. A planner suggests:\n\n{plan}")
    await Agent(job, "reviewer").work(
        "A colleague has done the task. Check the files against every requirement, and fix what "
        "is wrong. If nothing is, say so and change nothing.",
        may_leave=True,
    )


async def sub(job: Job) -> None:
    """A lead splits the task, and hands each part to a worker who starts with a clean context."""
    lead = Agent(job, "lead")
    orders = (
        f"You lead up to {WORKERS} workers and write no code yourself. Split the task into their "
        "assignments, in the order to do them: one line each, starting with 'ASSIGN:'."
    )
    for handout in range(HANDOUTS):
        reply = await lead.ask(orders)
        parts = re.findall(r"^\W*(?:\d+\W+)?ASSIGN\W*:[\s*]*(.+)", reply, re.MULTILINE)
        if not parts and handout:
            return
        # A first reply in any other form is handed on whole.
        parts = [*parts[: WORKERS - 1], "\n".join(parts[WORKERS - 1 :])] if parts else [reply]
        reports = [
            await Agent(job, f"worker-{number}").work(f"Your lead assigns you:\n\n{part}")
            for number, part in enumerate(filter(None, parts), 1)
        ]
        if handout + 1 < HANDOUTS:
            orders = (
                "Your workers report:\n\n" + "\n\n".join(reports) + "\n\n"
                f"{await job.folder.describe()}\n\n{(await job.folder.test())[1]}\n\n"
                "If the task is done, reply DONE. Otherwise give new 'ASSIGN:' lines."
            )


async def swarm(job: Job) -> None:
    """Equal peers work at once in one folder, and coordinate through a board. Nobody leads."""
    board: Board = []

    async def peer(number: int) -> Exception | None:
        try:
            await Agent(job, f"peer-{number}", board).work(
                f"You are peer-{number}, one of {PEERS} equal peers who do the task at the same "
                "time in the same folder. Tell the others what you take on and what you find. "
                "Build on their work, and check it against the requirements.",
                may_leave=True,
            )
        except Exception as error:  # Raising now would cancel calls that are already paid for.
            return error
        return None

    for error in await collect(*map(peer, range(1, PEERS + 1))):
        if error:
            raise error


@dataclass(frozen=True)
class System:
    solve: Callable[[Job], Awaitable[None]]
    n_agent: int


SYSTEMS = {
    "single": System(single, 1),
    "chain": System(chain, 3),
    "sub": System(sub, 1 + WORKERS),
    "strong": System(single, 1),
    "swarm": System(swarm, PEERS),
}
