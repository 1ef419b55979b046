"""70,000 prompt tokens, 69,000 of them cached, and 500 of output, as each library reports them."""

from types import SimpleNamespace

import pytest
from openai.types import CompletionUsage, CreateEmbeddingResponse

import swarmeval as se

CHAT = {"prompt_tokens": 70_000, "completion_tokens": 500, "total_tokens": 70_500}
CHAT["prompt_tokens_details"] = {"cached_tokens": 69_000}
WHOLE = {"input_tokens": 70_000, "output_tokens": 500}
REPLIES = {
    "OpenAI chat": SimpleNamespace(model="m", usage=CompletionUsage(**CHAT)),
    "OpenAI responses": {
        "model": "m",
        "usage": WHOLE | {"input_tokens_details": {"cached_tokens": 69_000}},
    },
    "OpenAI responses, streamed": {
        "type": "response.completed",
        "response": {"model": "m", "usage": CHAT},
    },
    "reasoning in the total alone": {"model": "m", "usage": CHAT | {"completion_tokens": 100}},
    "Anthropic": {
        "model": "m",
        "usage": WHOLE | {"input_tokens": 1000, "cache_read_input_tokens": 69_000},
    },
    "LiteLLM": {"model": "m", "usage": CHAT | {"cache_read_input_tokens": 69_000}},
    "Gemini": SimpleNamespace(
        model_version="m",
        usage_metadata=SimpleNamespace(
            prompt_token_count=70_000,
            cached_content_token_count=69_000,
            candidates_token_count=100,
            thoughts_token_count=400,
        ),
    ),
    "LangChain": SimpleNamespace(
        response_metadata={"model_name": "m"},
        usage_metadata=WHOLE | {"input_token_details": {"cache_read": 69_000}},
    ),
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_cached_tokens_are_billed_once(tmp_path, reply):
    recorder = se.Recorder(tmp_path, prices={"m": {"input": 2, "output": 8, "cache_read": 0.5}})
    with recorder.attempt("a") as attempt:
        attempt.call(role="lead").done(reply)
    row = recorder.write().iloc[0]
    assert (row.input_tokens, row.cache_read_tokens, row.output_tokens) == (1000, 69_000, 500)
    assert (row.model, row.cost_usd) == ("m", pytest.approx(0.002 + 0.0345 + 0.004))


def test_your_price_holds_for_the_dated_name_in_a_reply(tmp_path):
    own = {"gpt-4o": {"input": 100, "output": 0}, "gpt-4o-2024-05-13": {"input": 200, "output": 0}}
    recorder = se.Recorder(tmp_path, prices=own)
    for model in ("gpt-4o-2024-08-06", "gpt-4o-2024-05-13"):
        with recorder.attempt(model) as attempt:
            attempt.call({"model": model, "usage": WHOLE})
    assert recorder.write()["cost_usd"].tolist() == [7, 14]


def test_an_embedding_has_no_output(tmp_path):
    usage = {"prompt_tokens": 1000, "total_tokens": 1000}
    reply = CreateEmbeddingResponse(model="m", object="list", data=[], usage=usage)
    recorder = se.Recorder(tmp_path, prices={"m": {"input": 2, "output": 8}})
    with recorder.attempt("a") as attempt:
        attempt.call(reply)
    assert recorder.write()["cost_usd"].item() == pytest.approx(0.002)


def test_one_reply_without_usage_leaves_the_token_totals_unknown(tmp_path):
    recorder = se.Recorder(tmp_path)
    with recorder.attempt("a") as attempt:
        attempt.call(CHAT, usd=1)
        attempt.call({"model": "m", "usage": None})
    row = recorder.write().iloc[0]
    assert row.cost_basis == "lower_bound"
    assert row[["input_tokens", "output_tokens"]].isna().all()
    assert "a reply had no usage" in recorder.faults[0]


RATES = {"input": 2, "output": 8, "cache_write": 2.5}


def langchain_message(usage, content="hi", **metadata):
    metadata = {"model_name": "m", "model_provider": "anthropic"} | metadata
    return {
        "type": "ai",
        "content": content,
        "usage_metadata": usage,
        "response_metadata": metadata,
    }


def recorded_row(folder, reply, rates=RATES):
    recorder = se.Recorder(folder, prices={"m": rates})
    with recorder.attempt("a") as attempt:
        attempt.call(reply)
    return recorder.write().iloc[0]


def test_a_reply_from_langchains_cache_is_no_bill_and_has_no_time(tmp_path):
    reply = langchain_message(WHOLE | {"total_cost": 0}, token_usage=CHAT | {"cost": 0.5})
    row = recorded_row(tmp_path, reply)
    assert (row.cost_usd, row.cost_basis) == (0.5, "estimate")
    assert row[["time_s"]].isna().all()
    assert se.load_calls(tmp_path)["status"].tolist() == ["cached"]


def test_a_reply_and_its_replay_are_two_calls(tmp_path):
    first, replay = (langchain_message(WHOLE | mark) for mark in ({}, {"total_cost": 0}))
    row = recorded_row(tmp_path, [first | {"id": "r1"}, replay | {"id": "r1"}])
    assert row.cost_usd == pytest.approx(2 * 0.144)


@pytest.mark.parametrize(
    ("details", "provider", "rates", "basis"),
    [
        ({"cache_creation": 60_000}, "anthropic", RATES, "lower_bound"),
        ({"cache_creation": 60_000}, "anthropic", RATES | {"cache_write_1h": 2.5}, "estimate"),
        ({"cache_creation": 60_000}, "openai", RATES, "estimate"),
        ({"ephemeral_5m_input_tokens": 60_000}, "anthropic", RATES, "estimate"),
    ],
)
def test_cache_writes_of_unknown_lifetime_are_a_lower_bound(
    tmp_path, details, provider, rates, basis
):
    reply = langchain_message(WHOLE | {"input_token_details": details}, model_provider=provider)
    row = recorded_row(tmp_path, reply, rates)
    assert (row.cost_usd, row.cost_basis) == (pytest.approx(0.02 + 0.15 + 0.004), basis)
    assert row.cache_creation_tokens == 60_000


@pytest.mark.parametrize("block", ["compaction", "web_search_tool_result", "advisor_tool_result"])
def test_a_message_joined_from_a_stream_lacks_what_its_chunks_lack(tmp_path, block):
    row = recorded_row(tmp_path, langchain_message(WHOLE, content=[{"type": block}]))
    assert (row.cost_usd, row.cost_basis) == (pytest.approx(0.144), "lower_bound")
