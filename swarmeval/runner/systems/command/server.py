"""Answers one attempt's HTTP requests as a model provider would, with the study's models."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from typing import Any

from inspect_ai.agent import AgentBridge, AgentState
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from swarmeval.runner.metering.faults import describe
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.systems.command.agent_names import AgentNames
from swarmeval.runner.systems.command.apis import APIS, Api, Body, Refusal
from swarmeval.runner.systems.command.models import ModelMenu
from swarmeval.runner.systems.command.schemas import with_plain_schemas
from swarmeval.runner.systems.command.streams import as_event_stream

#: Where frameworks send their own traces. These are accepted and dropped.
_TRACE_PATHS = ("/traces/ingest", "/v1/traces")
_REPLY_LENGTH_KEYS = ("max_completion_tokens", "max_output_tokens", "max_tokens")


@dataclass(frozen=True)
class HttpReply:
    body: str
    status: int = 200
    content_type: str = "application/json"
    #: Whether the relay has refused a request, so that the command need not go on.
    refused: bool = False


@dataclass
class _Request:
    body: Body
    #: The agent's name, if the request gave it in a header.
    agent: str | None
    #: Why the model gave no reply. The meter knows what that means for the attempt.
    model_error: Exception | None = None


#: The request that is being answered. Inspect's bridge does not hand it on to its filter.
_REQUEST: ContextVar[_Request] = ContextVar("request")


class ModelServer:
    def __init__(
        self,
        menu: ModelMenu,
        models: Mapping[str, Model],
        agents: AgentNames,
        meter: Meter,
        messages: list[ChatMessage],
    ) -> None:
        self._menu = menu
        self._agents = agents
        self._meter = meter
        #: Why the first request that was refused was refused. No later one is served.
        self.refusal: str | None = None
        self.bridge = AgentBridge(
            AgentState(messages=messages),
            filter=self._generate,
            model_aliases=dict(models),
            forward_generation_config=not menu.swapped,
            allow_remote_mcp=False,
        )

    def refuse(self, cause: str) -> HttpReply:
        self.refusal = self.refusal or cause
        return HttpReply(_error_body(self.refusal), status=400, refused=True)

    async def answer(self, request: bytes) -> HttpReply:
        """`request` is a line of JSON with the method, path and agent, and then the body."""
        first_line, _, body = request.partition(b"\n")
        try:
            return await self._route(json.loads(first_line), body)
        except Refusal as refusal:
            return self.refuse(str(refusal))
        except Exception as error:
            return self.refuse(f"The relay could not translate a request. {describe(error)}")

    async def _route(self, head: dict[str, Any], body: bytes) -> HttpReply:
        method, path = head["method"], head["path"]
        if self.refusal:
            raise Refusal(self.refusal)
        if path.endswith(_TRACE_PATHS):
            return HttpReply("{}")
        if method == "GET" and path.endswith("/models"):
            models = [{"id": name, "object": "model"} for name in self._menu.names]
            return HttpReply(json.dumps({"object": "list", "data": models}))
        api = APIS.get(path.removeprefix("/v1"))
        if method != "POST" or api is None:
            raise Refusal(
                f"The relay does not serve {method} {path}, but only Chat Completions, "
                "Responses and Anthropic Messages."
            )
        return await self._complete(api, _Request(json.loads(body), head["agent"]))

    async def _complete(self, api: Api, request: _Request) -> HttpReply:
        body = request.body
        body["model"] = self._menu.choose(body.get("model"))
        _REQUEST.set(request)  # Each request has a task, and so a context, of its own.
        try:
            reply = await api.complete(body, self.bridge)
        except Exception:
            if request.model_error is None:
                raise
            return HttpReply(_error_body(describe(request.model_error)), status=400)
        if body.get("stream"):
            return HttpReply(as_event_stream(api.events(reply)), content_type="text/event-stream")
        return HttpReply(json.dumps(reply))

    async def _generate(
        self,
        model: Model,
        messages: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice | None,
        config: GenerateConfig,
    ) -> ModelOutput:
        """Call the model in the agent's name. The bridge has put the study's settings on top."""
        request = _REQUEST.get()
        tools, config = with_plain_schemas(tools, config)
        if not self._menu.swapped:
            config = _with_what_the_bridge_drops(config, request.body, model, tools)
        model = copy(model)
        model._set_role(self._agents.name(messages, request.agent))
        failures_before = self._meter.failures
        try:
            output = await model.generate(messages, tools, tool_choice, config)
            if output.stop_reason == "model_length":
                raise self._meter.reached("context")
        except Exception as error:
            if self._meter.limit or self._meter.fault or self._meter.failures > failures_before:
                request.model_error = error
            raise
        self._agents.note_reply(output.completion)
        return output


def _with_what_the_bridge_drops(
    config: GenerateConfig, body: Body, model: Model, tools: list[ToolInfo]
) -> GenerateConfig:
    """Add the request's reply length, which the gateway holds to the limit, and its JSON mode."""
    config = config.model_copy()
    for key in _REPLY_LENGTH_KEYS:
        if body.get(key):
            config.max_tokens = int(body[key])
            break

    json_mode = {"type": "json_object"}
    formats = [body.get("response_format"), (body.get("text") or {}).get("format")]
    uses_responses = getattr(model.api, "uses_responses_api", None)
    speaks_chat_completions = uses_responses and not uses_responses(tools, config)
    if json_mode in formats and speaks_chat_completions:
        config.extra_body = {**(config.extra_body or {}), "response_format": json_mode}
    return config


def _error_body(message: str) -> str:
    """An error that both OpenAI's and Anthropic's clients can read."""
    error = {"type": "invalid_request_error", "message": message}
    return json.dumps({"type": "error", "error": error})
