"""Keeps Inspect's providers from sending a request that the ledger does not see.

Requests that a study can do without are turned off. The others are resends within one call:
Gemini's after a malformed tool call or a part of a reply, and Anthropic's after a paused turn.
Each of those is announced to the current `Exchange`, which reserves for it.

A count of tokens is never sent: `count_tokens` estimates a token for 4 bytes.
"""

import sys
from contextvars import ContextVar
from functools import cache
from typing import Any, Protocol

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI

_BYTES_PER_TOKEN = 4


class Resends(Protocol):
    def received(self, reply: object) -> None:
        """The provider's own reply to the open request has arrived."""

    async def before_request(self) -> None:
        """Reserve for another request if the open one has its reply. Raises if it cannot fit."""


EXCHANGE: ContextVar[Resends] = ContextVar("exchange")


def close_side_doors(api: Any) -> None:
    """Change one of Inspect's providers, so that it sends only what the ledger has reserved."""
    api.count_tokens = _estimate_tokens
    api.compact = lambda *args, **options: ModelAPI.compact(api, *args, **options)  # Refuses.
    provider = type(api).__name__
    if provider == "OpenAIAPI" and api.streaming is None:
        api.streaming = False  # A stream that the server refuses would be sent again.
    if provider == "GoogleGenAIAPI":
        _watch_gemini(api)
    if provider == "AnthropicAPI":
        _watch_anthropic(type(api).__module__)


def one_request_config(config: GenerateConfig) -> GenerateConfig:
    """Without a fallback to a model at another price, or OpenAI's probe for summaries."""
    summary = config.reasoning_summary or "none"
    return config.model_copy(update={"fallback_models": None, "reasoning_summary": summary})


async def _estimate_tokens(input: str | list[ChatMessage], config: object = None) -> int:
    """A solver's compaction asks for this, and needs no exact count."""
    if isinstance(input, str):
        return len(input.encode()) // _BYTES_PER_TOKEN
    sizes = [len(message.model_dump_json(exclude_none=True).encode()) for message in input]
    return sum(sizes) // _BYTES_PER_TOKEN


def _watch_gemini(api: Any) -> None:
    api.streaming = False
    make_client = api.model_client

    def model_client(*args: Any, **options: Any) -> Any:
        client = make_client(*args, **options)
        send = client.aio.models.generate_content

        async def generate_content(**request: Any) -> Any:
            await EXCHANGE.get().before_request()
            reply = await send(**request)
            EXCHANGE.get().received(reply)
            return reply

        client.aio.models.generate_content = generate_content
        return client

    api.model_client = model_client


@cache
def _watch_anthropic(module_name: str) -> None:
    """Once for the process. Calls that are not a study's pass through unchanged."""
    module: Any = sys.modules[module_name]
    read = module.model_output_from_message

    async def read_message(client: Any, model: Any, message: Any, *args: Any, **more: Any) -> Any:
        exchange = EXCHANGE.get(None)
        if exchange is None:
            return await read(client, model, message, *args, **more)
        exchange.received(message.model_dump(warnings="none"))
        # Given a client, Inspect would ask the API to count the tokens of each thought.
        output, is_paused = await read(None, model, message, *args, **more)
        if is_paused:
            await exchange.before_request()
        return output, is_paused

    module.model_output_from_message = read_message
