"""A crew in pydantic-ai: a planner, a solver with a tool, and a checker on another provider."""

import asyncio
import sys

from pydantic import BaseModel
from pydantic_ai import Agent


class Verdict(BaseModel):
    answer: str


planner = Agent(
    "openai-chat:gpt-4.1",
    instructions="Plan how to answer the question.",
    model_settings={"temperature": 0.2},
)
solver = Agent(
    "openai-responses:gpt-4.1-mini",
    instructions="Follow the plan step by step, and state your answer.",
)
checker = Agent(
    "anthropic:claude-haiku-4-5",
    instructions="Check the work, and give the final answer alone.",
    output_type=Verdict,
)


@solver.tool_plain
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


async def main(question):
    plan = await planner.run(question)
    async with solver.run_stream(f"{question}\n\nThe plan:\n{plan.output}") as solving:
        work = await solving.get_output()
    async with checker.run_stream(f"{question}\n\nThe work:\n{work}") as checking:
        print("ANSWER:", (await checking.get_output()).answer)


asyncio.run(main(sys.stdin.read()))
