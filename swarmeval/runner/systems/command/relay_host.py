"""The host's end of the relay: takes a command's requests from the sandbox, and returns replies."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

from anyio import CancelScope
from inspect_ai.util import sandbox

from swarmeval.runner.systems.command import relay
from swarmeval.runner.systems.command.server import ModelServer

_POLL_S = 0.05


@asynccontextmanager
async def relayed(server: ModelServer) -> AsyncIterator[None]:
    """Let `server` answer the requests of a command that runs meanwhile."""
    replies: list[asyncio.Task[None]] = []
    listener = asyncio.create_task(_listen(server, replies))
    try:
        yield
        listener.cancel()
        await asyncio.gather(*replies)  # Calls that were sent are paid for: learn their cost.
    finally:
        for task in [listener, *replies]:
            task.cancel()
        with CancelScope(shield=True):  # The ledger must have their ends before the row is made.
            ends = await asyncio.gather(listener, *replies, return_exceptions=True)
        for end in ends:
            if isinstance(end, Exception):  # The command waited in vain, through no fault of its.
                server.refuse(f"The relay failed: {type(end).__name__}: {end}")


async def _listen(server: ModelServer, replies: list[asyncio.Task[None]]) -> None:
    """Take the relay's requests in order, and answer them at the same time."""
    for number in itertools.count(1):
        while True:
            with suppress(FileNotFoundError):
                request = await sandbox().read_file(f"{relay.BOX}/{number}.request", text=False)
                break
            await asyncio.sleep(_POLL_S)
        replies.append(asyncio.create_task(_answer(server, number, request)))


async def _answer(server: ModelServer, number: int, request: bytes) -> None:
    reply = await server.answer(request)
    await sandbox().write_file(f"{relay.BOX}/{number}.reply", json.dumps(asdict(reply)) + "\n")
