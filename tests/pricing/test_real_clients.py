"""Real client libraries call a loopback server, and the Recorder reads what they return.

All but OpenAI's are in the extra `providers`. A test is skipped where its library is missing.
"""

import asyncio

import pytest
from pytest import approx, importorskip

import swarmeval as se
from tests.pricing.provider_server import serving

MODEL = "house-model"
PRICES = {MODEL: {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}}
ASK = [{"role": "user", "content": "hello"}]

#: 1,000 new tokens, 9,000 cached, and 500 of output, of which 400 are reasoning.
USD = (1000 * 2 + 9000 * 0.2 + 500 * 10) / 1e6
CHAT = {
    "prompt_tokens": 10_000,
    "completion_tokens": 500,
    "total_tokens": 10_500,
    "prompt_tokens_details": {"cached_tokens": 9000, "audio_tokens": 0},
    "completion_tokens_details": {"reasoning_tokens": 400, "accepted_prediction_tokens": 0},
}
RESPONSES = {
    "input_tokens": 10_000,
    "output_tokens": 500,
    "total_tokens": 10_500,
    "input_tokens_details": {"cached_tokens": 9000, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 400},
}
GEMINI = {
    "promptTokenCount": 10_000,
    "cachedContentTokenCount": 9000,
    "candidatesTokenCount": 100,
    "thoughtsTokenCount": 400,
    "totalTokenCount": 10_500,
    "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 10_000}],
    "trafficType": "ON_DEMAND",
}
ANTHROPIC = {"input_tokens": 1000, "output_tokens": 500, "cache_read_input_tokens": 9000}
ANTHROPIC |= {"cache_creation_input_tokens": 0, "service_tier": "standard"}
#: The same, with 2,000 tokens written for five minutes and 3,000 for an hour, at twice the input.
ONE_HOUR = ANTHROPIC | {
    "cache_creation_input_tokens": 5000,
    "cache_creation": {"ephemeral_5m_input_tokens": 2000, "ephemeral_1h_input_tokens": 3000},
}
ONE_HOUR_USD = USD + (2000 * 2.5 + 3000 * 4) / 1e6
#: The same, after a pass that summarised 150,000 tokens in 4,000.
_SUMMARY = {"input_tokens": 150_000, "output_tokens": 4000}
_NO_CACHE = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
COMPACTED = ANTHROPIC | {
    "iterations": [{"type": "compaction"} | _SUMMARY | _NO_CACHE, {"type": "message"} | ANTHROPIC]
}
COMPACTED_USD = USD + (150_000 * 2 + 4000 * 10) / 1e6

CHAT_CASES = {
    "plain": ({"usage": CHAT}, USD),
    "repeated totals": (
        {"usage": CHAT, "early_usage": CHAT | {"completion_tokens": 450, "total_tokens": 10_450}},
        USD,
    ),
    "reasoning apart": ({"usage": CHAT | {"completion_tokens": 100}}, USD),
}
ANTHROPIC_CASES = {
    "plain": (ANTHROPIC, USD),
    "one hour": (ONE_HOUR, ONE_HOUR_USD),
    "compaction": (COMPACTED, COMPACTED_USD),
}
streams = pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])
chat_cases = pytest.mark.parametrize(("script", "usd"), CHAT_CASES.values(), ids=CHAT_CASES)
anthropic_cases = pytest.mark.parametrize(
    ("usage", "usd"), ANTHROPIC_CASES.values(), ids=ANTHROPIC_CASES
)


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, serving() as server:
        patch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
            patch.setenv(name, "false")
        yield server


@pytest.fixture
def recorded(tmp_path):
    """The cost and basis of an attempt with one call, given its reply or its chunks."""

    def record(reply, stream=False, faults=0, **fields):
        recorder = se.Recorder(tmp_path, prices=PRICES, n_agent=1)
        with recorder.attempt("a") as attempt:
            call = attempt.call(**fields)
            for chunk in reply if stream else [reply]:
                call.done(chunk)
        row = recorder.write().iloc[-1]
        assert len(recorder.faults) == faults, recorder.faults
        return approx(row["cost_usd"]), row["cost_basis"]

    return record


@pytest.fixture(scope="module")
def openai(server):
    with importorskip("openai").OpenAI(base_url=server.url, api_key="test") as client:
        yield client


@pytest.fixture(scope="module")
def anthropic(server):
    with importorskip("anthropic").Anthropic(base_url=server.url, api_key="test") as client:
        yield client


def async_openai(server):
    return importorskip("openai").AsyncOpenAI(base_url=server.url, api_key="test")


@streams
@chat_cases
def test_openai_chat(server, openai, recorded, script, usd, stream):
    server.script = script
    reply = openai.chat.completions.create(model=MODEL, messages=ASK, stream=stream)
    assert recorded(reply, stream) == (usd, "estimate")


@streams
def test_openai_responses(server, openai, recorded, stream):
    server.script = {"usage": RESPONSES}
    reply = openai.responses.create(model=MODEL, input="hello", stream=stream)
    assert recorded(reply, stream) == (USD, "estimate")


@streams
def test_a_stated_cost_through_openais_client(server, openai, recorded, stream):
    server.script = {"usage": CHAT | {"cost": 0.5, "is_byok": False}}
    reply = openai.chat.completions.create(model=MODEL, messages=ASK, stream=stream)
    assert recorded(reply, stream) == (0.5, "exact")


#: GPT-5 lists at $1.25 in, $0.125 cached and $10 out. Flex is half that, and priority double.
GPT_5_USD = (1000 * 1.25 + 9000 * 0.125 + 500 * 10) / 1e6
tiers = pytest.mark.parametrize(
    ("tier", "factor"), [("default", 1), ("flex", 0.5), ("priority", 2)]
)


@streams
@tiers
def test_openai_service_tiers(server, openai, recorded, tier, factor, stream):
    server.script = {"usage": CHAT, "extra": {"service_tier": tier}}
    reply = openai.chat.completions.create(model="gpt-5", messages=ASK, stream=stream)
    assert recorded(reply, stream) == (factor * GPT_5_USD, "estimate")


@streams
@anthropic_cases
def test_anthropic(server, anthropic, recorded, usage, usd, stream):
    server.script = {"usage": usage}
    reply = anthropic.beta.messages.create(model=MODEL, max_tokens=9, messages=ASK, stream=stream)
    assert recorded(reply, stream) == (usd, "estimate")


def test_anthropics_stream_helper(server, anthropic, recorded):
    server.script = {"usage": ONE_HOUR}
    with anthropic.messages.stream(model=MODEL, max_tokens=9, messages=ASK) as events:
        assert recorded(events, stream=True) == (ONE_HOUR_USD, "estimate")


def test_a_stream_that_is_dropped_early_is_a_lower_bound(server, anthropic, recorded):
    server.script = {"usage": ANTHROPIC}
    events = list(anthropic.messages.create(model=MODEL, max_tokens=9, messages=ASK, stream=True))
    assert recorded(events[:3], stream=True) == (USD - 499 * 10 / 1e6, "lower_bound")


@streams
def test_gemini(server, recorded, stream):
    server.script = {"usage": GEMINI}
    options = {"base_url": server.url}
    genai = importorskip("google.genai")
    with genai.Client(vertexai=False, api_key="test", http_options=options) as client:
        ask = client.models.generate_content_stream if stream else client.models.generate_content
        assert recorded(ask(model=MODEL, contents="hello"), stream) == (USD, "estimate")


def langchain_reply(model, stream):
    return model.stream("hello") if stream else model.invoke("hello")


def chat_openai(server, model=MODEL, **options):
    return importorskip("langchain_openai").ChatOpenAI(
        model=model, base_url=server.url, api_key="test", stream_usage=True, **options
    )


@streams
@chat_cases
def test_langchain_on_openai(server, recorded, script, usd, stream):
    server.script = script
    assert recorded(langchain_reply(chat_openai(server), stream), stream) == (usd, "estimate")


@streams
@tiers
def test_langchain_service_tiers(server, recorded, tier, factor, stream):
    server.script = {"usage": CHAT, "extra": {"service_tier": tier}}
    reply = langchain_reply(chat_openai(server, "gpt-5", use_responses_api=False), stream)
    assert recorded(reply, stream) == (factor * GPT_5_USD, "estimate")


def test_langchains_callback_result_with_a_stated_cost(server, recorded):
    server.script = {"usage": CHAT | {"cost": 0.5}}
    message = importorskip("langchain_core.messages").HumanMessage("hello")
    assert recorded(chat_openai(server).generate([[message]])) == (0.5, "exact")


def test_a_reply_from_langchains_cache_is_not_a_bill(server, recorded, tmp_path):
    server.script = {"usage": CHAT | {"cost": 0.5}}
    model = chat_openai(server, cache=importorskip("langchain_core.caches").InMemoryCache())
    assert recorded(model.invoke("hello")) == (0.5, "exact")
    assert recorded(model.invoke("hello")) == (0.5, "estimate")
    assert se.load_calls(tmp_path)["status"].tolist() == ["cached"]  # It replaced the first try.


def chat_anthropic(server, **options):
    return importorskip("langchain_anthropic").ChatAnthropic(
        model=MODEL, base_url=server.url, api_key="test", max_tokens=9, **options
    )


@pytest.mark.parametrize(
    ("usage", "usd", "stream"),
    [
        (ANTHROPIC, USD, False),
        (ANTHROPIC, USD, True),
        (ONE_HOUR, ONE_HOUR_USD, False),
        (COMPACTED, COMPACTED_USD, False),
    ],
)
def test_langchain_on_anthropic(server, recorded, usage, usd, stream):
    server.script = {"usage": usage}
    assert recorded(langchain_reply(chat_anthropic(server), stream), stream) == (usd, "estimate")


def test_langchains_stream_drops_the_lifetime_of_cache_writes(server, recorded):
    server.script = {"usage": ONE_HOUR}
    at_least = (USD + 5000 * 2.5 / 1e6, "lower_bound")
    chunks = chat_anthropic(server).stream("hello")
    assert recorded(chunks, stream=True, faults=1) == at_least
    joined = chat_anthropic(server, streaming=True).invoke("hello")
    assert recorded(joined, faults=1) == at_least


def run_pydantic_ai(model):
    return asyncio.run(importorskip("pydantic_ai").Agent(model).run("hello"))


def assert_pydantic_ai_costs(result, recorded, usd):
    assert recorded(result) == (usd, "estimate")
    assert recorded(result.response) == (usd, "estimate")
    assert recorded(result.usage, model=MODEL) == (usd, "estimate")


def test_pydantic_ai_on_openai(server, recorded):
    server.script = {"usage": CHAT}
    provider = importorskip("pydantic_ai.providers.openai").OpenAIProvider(
        openai_client=async_openai(server)
    )
    model = importorskip("pydantic_ai.models.openai").OpenAIChatModel(MODEL, provider=provider)
    assert_pydantic_ai_costs(run_pydantic_ai(model), recorded, USD)


@anthropic_cases
def test_pydantic_ai_on_anthropic(server, recorded, usage, usd):
    server.script = {"usage": usage}
    provider = importorskip("pydantic_ai.providers.anthropic").AnthropicProvider(
        base_url=server.url, api_key="test"
    )
    model = importorskip("pydantic_ai.models.anthropic").AnthropicModel(MODEL, provider=provider)
    assert_pydantic_ai_costs(run_pydantic_ai(model), recorded, usd)


def test_openai_agents(server, recorded):
    server.script = {"usage": RESPONSES}
    agents = importorskip("agents")
    config = agents.RunConfig(tracing_disabled=True)

    async def run():
        model = agents.OpenAIResponsesModel(MODEL, async_openai(server))
        agent = agents.Agent(name="solver", model=model)
        result = await agents.Runner.run(agent, "hello", run_config=config)
        streamed = agents.Runner.run_streamed(agent, "hello", run_config=config)
        return result, [event async for event in streamed.stream_events()]

    result, events = asyncio.run(run())
    for reply in (result, result.raw_responses[0], result.context_wrapper.usage):
        assert recorded(reply, model=MODEL) == (USD, "estimate")
    assert recorded(events, stream=True) == (USD, "estimate")
    assert recorded(events + events, stream=True) == (2 * USD, "estimate")  # A run of two turns.
