"""The host's end of the relay: takes a command's requests from the sandbox, and answers them."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from anyio import CancelScope
from inspect_ai.agent import AgentBridge, AgentState
from inspect_ai.model import Model, get_model, model_roles
from inspect_ai.solver import TaskState
from inspect_ai.util import sandbox

from swarmeval.runner.systems import relay

_POLL_S = 0.05


@asynccontextmanager
async def relayed(state: TaskState) -> AsyncIterator[None]:
    """Answer the model calls of a command that runs meanwhile."""
    models: dict[str, str | Model] = {name: get_model(role=name) for name in model_roles()}
    bridge = AgentBridge(AgentState(messages=state.messages), model_aliases=models)
    replies: list[asyncio.Task[None]] = []
    listener = asyncio.create_task(_listen(bridge, replies))
    try:
        yield
        listener.cancel()
        await asyncio.gather(*replies)  # Calls that were sent are paid for: learn their cost.
    finally:
        state.messages = bridge.state.messages
        for task in [listener, *replies]:
            task.cancel()
        with CancelScope(shield=True):  # The ledger must have their ends before the row is made.
            await asyncio.gather(listener, *replies, return_exceptions=True)


async def _listen(bridge: AgentBridge, replies: list[asyncio.Task[None]]) -> None:
    """Take the relay's requests in order, and answer them at the same time."""
    for number in itertools.count(1):
        while True:
            with suppress(FileNotFoundError):
                request = await sandbox().read_file(f"{relay.BOX}/{number}.request", text=False)
                break
            await asyncio.sleep(_POLL_S)
        replies.append(asyncio.create_task(_answer(bridge, number, request)))


async def _answer(bridge: AgentBridge, number: int, request: bytes) -> None:
    body: dict[str, Any]
    try:
        from inspect_ai.agent._bridge.completions import inspect_completions_api_request

        asked = json.loads(request)
        if asked.get("model") not in bridge.model_aliases:
            asked["model"] = "inspect"  # The bridge's name for the system's main model.
        body = (await inspect_completions_api_request(asked, None, bridge)).model_dump(mode="json")
    except Exception as error:
        body = {"error": {"message": f"{type(error).__name__}: {error}"[:1000]}}
    await sandbox().write_file(f"{relay.BOX}/{number}.reply", json.dumps(body) + "\n")
