"""Asks a judge for a reply in a fixed form, and once more if the reply cannot be read."""

from collections.abc import Callable
from typing import TypeVar

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, Model

from swarmeval.runner.config.limits import JUDGE_TRIES

Result = TypeVar("Result")


async def ask_judge(
    judge: Model, orders: str, material: str, form: str, read: Callable[[str], Result | None]
) -> Result | None:
    """What `read` finds in the judge's reply, or None. `form` says how a reply must end."""
    messages: list[ChatMessage] = [
        ChatMessageSystem(content=f"{orders} {form}"),
        ChatMessageUser(content=material),
    ]
    for _ in range(JUDGE_TRIES):
        output = await judge.generate(messages)
        result = read(output.completion)
        if result is not None:
            return result
        messages += [output.message, ChatMessageUser(content=form)]
    return None
