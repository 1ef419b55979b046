"""The usual ways to spend more on a task: vote, debate and refine. They run only when named."""

import re
from typing import ClassVar

from pydantic import Field

from swarmeval.runner.systems.agent import Agent, Job, together
from swarmeval.runner.systems.majority import majority
from swarmeval.runner.systems.settings import MOST_AGENTS, MOST_ROUNDS, SystemSettings


class VoteSettings(SystemSettings):
    roles: ClassVar = ("voter-N",)
    takes_a_vote: ClassVar = True

    agents: int = Field(default=3, ge=1, le=MOST_AGENTS)


async def vote(job: Job, settings: VoteSettings) -> str:
    """Each agent answers alone, with the prompt that `single` gets, and the majority wins."""
    voters = [Agent(job, f"voter-{number + 1}") for number in range(settings.agents)]
    replies = await together(voter.work(job.workspace.orders.solve) for voter in voters)
    return majority(replies, job.workspace.answer_in)


class DebateSettings(SystemSettings):
    roles: ClassVar = ("debater-N",)
    takes_a_vote: ClassVar = True

    agents: int = Field(default=3, ge=2, le=MOST_AGENTS)
    rounds: int = Field(default=2, ge=1, le=MOST_ROUNDS, description="The first is a vote")

    def fewest_calls(self) -> int:
        return self.agents * self.rounds


async def debate(job: Job, settings: DebateSettings) -> str:
    """Agents answer alone, then read each other and answer again. The last majority wins."""
    debaters = [Agent(job, f"debater-{number + 1}") for number in range(settings.agents)]
    replies = await together(debater.work(job.workspace.orders.solve) for debater in debaters)
    for _ in range(settings.rounds - 1):
        replies = await together(
            debater.work(_what_the_others_said(replies, own=index))
            for index, debater in enumerate(debaters)
        )
    return majority(replies, job.workspace.answer_in)


def _what_the_others_said(replies: list[str], own: int) -> str:
    others = replies[:own] + replies[own + 1 :]
    quotes = "\n\n".join(f"Another agent replied:\n{reply}" for reply in others)
    return f"{quotes}\n\nCheck their reasoning and yours, then answer again."


class RefineSettings(SystemSettings):
    roles: ClassVar = ("agent",)

    agents: int = Field(default=1, ge=1, le=1)
    rounds: int = Field(default=2, ge=1, le=MOST_ROUNDS, description="Of criticism and revision")


async def refine(job: Job, settings: RefineSettings) -> str:
    """One agent does the task, then criticises and revises its work until it finds no fault."""
    agent = Agent(job, "agent")
    answer = await agent.work(job.workspace.orders.solve)
    for _ in range(settings.rounds):
        progress = await job.workspace.progress()
        criticism = await agent.ask(
            f"{progress}\n\nCriticise your work: check it step by step against the task, and list "
            "its faults. If it has none, end with the line NO FAULTS.".strip()
        )
        if re.search(r"(?:^\W*(?i:no faults)|NO FAULTS)\W*\Z", criticism, re.MULTILINE):
            break
        answer = await agent.work("Revise your work to mend those faults.", may_leave=True)
    return answer
