"""The relay's three APIs, as the providers' own clients see them, with no sandbox between."""

import asyncio
import json
from typing import Literal

import anthropic
import openai
import pytest
from inspect_ai.model import get_model
from pydantic import BaseModel

from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.systems.command.agent_names import AgentNames, KnownPrompts
from swarmeval.runner.systems.command.models import ModelMenu
from swarmeval.runner.systems.command.server import ModelServer
from tests.runner.scripted import Handler, Reply, Server

HELLO = [{"role": "user", "content": "Héllo"}]
PARAMETERS = {"type": "object", "properties": {"x": {"type": "integer"}}}


class Relay(Handler):
    """Does the job of the relay in the sandbox."""

    def do_POST(self):
        head = {"method": "POST", "path": self.path.partition("?")[0], "agent": None}
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = asyncio.run(self.server.script(json.dumps(head).encode() + b"\n" + body))
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body.encode())))
        self.end_headers()
        self.wfile.write(reply.body.encode())


@pytest.fixture
def clients(server):
    name = "openai-api/scripted/small"

    async def answer(request):
        model = get_model(name, base_url=server.url, api_key="none", memoize=False)
        model.config.max_tokens = 500
        menu = ModelMenu.of({"default": ModelSettings(name=name)})
        agents = AgentNames(KnownPrompts({}), [])
        relay = ModelServer(menu, {"default": model}, agents, Meter("s", "t", 1, "r"), [])
        async with model:
            return await relay.answer(request)

    with Server(answer) as front:
        front.RequestHandlerClass = Relay
        yield (
            openai.OpenAI(base_url=front.url, api_key="none"),
            anthropic.Anthropic(base_url=front.url.removesuffix("/v1"), api_key="none"),
        )


def chat(clients, stream):
    tool = {"type": "function", "function": {"name": "f", "parameters": PARAMETERS, "strict": True}}
    options = {"model": "small", "messages": HELLO, "tools": [tool], "max_tokens": 77}
    if stream:
        with clients[0].chat.completions.stream(**options) as events:
            reply = events.get_final_completion()
    else:
        reply = clients[0].chat.completions.create(**options)
    message = reply.choices[0].message
    calls = [json.loads(call.function.arguments) for call in message.tool_calls or []]
    return [*filter(None, [message.content]), *calls], reply.usage.completion_tokens


def responses(clients, stream):
    tool = {"type": "function", "name": "f", "parameters": PARAMETERS}
    options = {"model": "small", "input": "Héllo", "tools": [tool], "max_output_tokens": 77}
    if stream:
        with clients[0].responses.stream(**options) as events:
            deltas = [each.delta for each in events if each.type == "response.output_text.delta"]
            reply = events.get_final_response()
        assert "".join(deltas) == reply.output_text
    else:
        reply = clients[0].responses.create(**options)
    parts = [
        item.content[0].text if item.type == "message" else json.loads(item.arguments)
        for item in reply.output
    ]
    return parts, reply.usage.output_tokens


def messages(clients, stream):
    tool = {"name": "f", "input_schema": PARAMETERS}
    options = {"model": "small", "messages": HELLO, "tools": [tool], "max_tokens": 77}
    if stream:
        with clients[1].messages.stream(**options) as events:
            reply = events.get_final_message()
    else:
        reply = clients[1].messages.create(**options)
    parts = [block.text if block.type == "text" else block.input for block in reply.content]
    return parts, reply.usage.output_tokens


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", [chat, responses, messages])
def test_text_and_tool_calls_arrive_as_the_model_gave_them(clients, server, api, stream):
    calls = [("f", {"x": 1}), ("f", {"x": 2})]
    for reply, parts in [
        (Reply("好\n\nyes"), ["好\n\nyes"]),
        (Reply(calls=calls), [{"x": 1}, {"x": 2}]),
        (Reply("Both.", calls=calls[:1]), ["Both.", {"x": 1}]),
    ]:
        server.script = lambda request, reply=reply: reply
        assert api(clients, stream) == (parts, server.seen[-1].tokens[1])
    assert {request.body["max_tokens"] for request in server.seen} == {77}


class Step(BaseModel):
    kind: Literal["step"]
    const: int


class Plan(BaseModel):
    steps: list[Step]


class Tree(BaseModel):
    children: list["Tree"]


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_a_nested_output_schema_reaches_the_model_whole(clients, server, api):
    server.script = lambda request: Reply('{"steps": [{"kind": "step", "const": 3}]}')
    if api == "chat":
        reply = clients[0].chat.completions.parse(
            model="small", messages=HELLO, response_format=Plan
        )
        plan = reply.choices[0].message.parsed
    elif api == "responses":
        plan = clients[0].responses.parse(model="small", input="Hi", text_format=Plan).output_parsed
    else:
        options = {"model": "small", "messages": HELLO, "max_tokens": 99, "output_format": Plan}
        plan = clients[1].messages.parse(**options).parsed_output
    assert plan.steps[0].const == 3
    schema = server.seen[0].body["response_format"]["json_schema"]["schema"]
    step = schema["properties"]["steps"]["items"]["properties"]
    assert step["const"]["type"] == "integer"
    assert api == "messages" or step["kind"]["enum"] == ["step"]


def test_json_mode_reaches_the_model(clients, server):
    server.script = lambda request: Reply("{}")
    mode = {"type": "json_object"}
    clients[0].chat.completions.create(model="small", messages=HELLO, response_format=mode)
    assert server.seen[0].body["response_format"] == mode


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "smal"}, r"Unknown model .+smal.+ one of these: .+default.+small"),
        ({"previous_response_id": "r"}, "the option previous_response_id"),
        ({"tools": [{"type": "web_search"}]}, "tools of type .+web_search"),
        ({"text_format": Tree}, "recursive JSON schema"),
        ({"input": [{"type": "no_such_item"}]}, "could not translate"),
    ],
)
def test_what_cannot_be_served_is_refused_with_its_cause(clients, server, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        clients[0].responses.parse(**{"model": "small", "input": "Hi", **options})
    assert not server.seen


def test_a_name_that_could_mean_two_models_means_neither():
    cold = ModelSettings(name="openai/gpt-4.1", temperature=0)
    models = {"default": cold, "same": cold, "strong": ModelSettings(name="azure/gpt-4.1")}
    assert ModelMenu.of(models).names == {
        **{name: name for name in models},
        "openai/gpt-4.1": "default",
        "azure/gpt-4.1": "strong",
    }
