"""The three APIs that a command can call. Inspect's bridge translates each to any provider.

Inspect's private names are imported late, so that a move of one breaks only commands.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from inspect_ai.agent import AgentBridge

from swarmeval.runner.systems.command import streams

#: The JSON of a request or a reply.
Body = dict[str, Any]


class Refusal(Exception):
    """The relay cannot serve a request as it was meant. The message says why."""


@dataclass(frozen=True)
class Api:
    complete: Callable[[Body, AgentBridge], Awaitable[Body]]
    #: A whole reply as the events of a stream.
    events: Callable[[Body], Iterable[streams.Event]]


async def _chat_completion(body: Body, bridge: AgentBridge) -> Body:
    from inspect_ai.agent._bridge.completions import inspect_completions_api_request

    _refuse_options(body, "functions", "web_search_options", "audio")
    for tool in _own_tools(body, "function"):
        _complete_tool(tool["function"], "parameters")
    reply = await inspect_completions_api_request(body, None, bridge)
    return reply.model_dump(mode="json")


async def _response(body: Body, bridge: AgentBridge) -> Body:
    from inspect_ai.agent._bridge.responses import inspect_responses_api_request

    _refuse_options(body, "previous_response_id", "conversation", "prompt", "background")
    for tool in _own_tools(body, "function"):
        _complete_tool(tool, "parameters")
    reply = await inspect_responses_api_request(body, None, None, None, bridge)
    reply.status = "incomplete" if reply.incomplete_details else "completed"
    response = reply.model_dump(mode="json", by_alias=True)
    if any(item["type"] == "function_call" for item in response["output"]):
        response["output"] = [item for item in response["output"] if not _is_blank(item)]
    return response


async def _message(body: Body, bridge: AgentBridge) -> Body:
    from inspect_ai.agent._bridge.anthropic_api import inspect_anthropic_api_request

    _refuse_options(body, "mcp_servers", "container")
    for tool in _own_tools(body, "custom"):
        _complete_tool(tool, "input_schema")
    if body.get("output_format"):  # The earlier spelling, which the bridge would ignore.
        body["output_config"] = {"format": body["output_format"], **body.get("output_config", {})}
    reply = await inspect_anthropic_api_request(body, None, None, None, bridge)
    message = reply.model_dump(mode="json", exclude_none=True)
    message["content"] = [block for block in message["content"] if not _is_blank(block)]
    return message


def _is_blank(part: Body) -> bool:
    """Whether the bridge made this part of a reply up. A framework would take it for the answer."""
    if part["type"] == "message":
        return all(map(_is_blank, part["content"]))
    return part.get("text") in ("", "(no content)")


def _refuse_options(body: Body, *options: str) -> None:
    """Refuse what the bridge would leave out, since the reply would then answer another request."""
    for option in options:
        if body.get(option) not in (None, False, []):
            raise Refusal(
                f"The relay does not serve the option {option}. Each request must hold its "
                "whole conversation, and declare its functions in `tools`."
            )


def _own_tools(body: Body, own_type: str) -> list[Body]:
    """The request's tools. One that the provider would run, such as a web search, is refused."""
    tools: list[Body] = body.get("tools") or []
    body["tools"] = tools
    for tool in tools:
        kind = tool.get("type") or own_type
        if kind != own_type:
            raise Refusal(
                f"The relay does not serve tools of type {kind!r}, but only functions that the "
                "command runs itself."
            )
    return tools


def _complete_tool(tool: Body, schema_key: str) -> None:
    """Fill in what the APIs let a tool leave out, and the bridge requires."""
    tool["description"] = tool.get("description") or tool["name"]
    tool[schema_key] = tool.get(schema_key) or {"type": "object", "properties": {}}


#: By path, without the version.
APIS = {
    "/chat/completions": Api(_chat_completion, streams.chat_completion_events),
    "/responses": Api(_response, streams.response_events),
    "/messages": Api(_message, streams.message_events),
}
