"""A crew in openai-agents: a planner hands off to a solver with a tool, and a checker reviews."""

import asyncio
import sys

from agents import Agent, ModelSettings, Runner, function_tool
from pydantic import BaseModel


class Verdict(BaseModel):
    answer: str


@function_tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


solver = Agent(
    name="solver",
    instructions="Follow the plan step by step, and state your answer.",
    model="gpt-4.1-mini",
    tools=[multiply],
)
planner = Agent(
    name="planner",
    instructions="Plan how to answer the question, then hand off.",
    model="gpt-4.1",
    model_settings=ModelSettings(temperature=0.2),
    handoffs=[solver],
)
checker = Agent(
    name="checker",
    instructions="Check the work, and give the final answer alone.",
    model="gpt-4.1-nano",
    output_type=Verdict,
)


async def main(question):
    work = await Runner.run(planner, question)
    check = Runner.run_streamed(checker, f"{question}\n\nThe work:\n{work.final_output}")
    async for _ in check.stream_events():
        pass
    print("ANSWER:", check.final_output.answer)


asyncio.run(main(sys.stdin.read()))
