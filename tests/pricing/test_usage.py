import json
from types import SimpleNamespace

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import swarmeval as se
from swarmeval.contracts.calls import Call
from swarmeval.pricing.prices import Prices
from swarmeval.pricing.usage import read_reply, read_usage

HOUSE = {"house-model": {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}}


def spellings(new, output, read, written, thought):
    """One call, as each provider and framework reports it. `output` excludes `thought`."""
    prompt, made = new + read + written, output + thought
    total = {"total_tokens": prompt + made}
    chat = {"prompt_tokens": prompt, "completion_tokens": made}
    whole = {"input_tokens": prompt, "output_tokens": made}
    apart = {"input_tokens": new, "output_tokens": made}
    details = {"cached_tokens": read, "cache_write_tokens": written}
    anthropic = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    inspect = {"input_tokens_cache_read": read, "input_tokens_cache_write": written}
    thinking = {"completion_tokens_details": {"reasoning_tokens": thought}}
    return {
        "OpenAI chat": chat | total | thinking | {"prompt_tokens_details": details},
        "OpenAI responses": whole | total | {"input_tokens_details": details},
        "xAI": chat
        | total
        | thinking
        | {"completion_tokens": output, "prompt_tokens_details": details},
        "Anthropic": apart | anthropic,
        "Anthropic with a total of its own": apart | anthropic | total,
        "LiteLLM": chat | total | anthropic | {"prompt_tokens_details": {"cached_tokens": read}},
        "a proxy that leaves the cache out": chat | total | anthropic | {"prompt_tokens": new},
        "LangChain": whole
        | {"input_token_details": {"cache_read": read, "cache_creation": written}},
        "pydantic-ai": whole
        | {"cache_read_tokens": read, "cache_write_tokens": written, "details": {"x_tokens": 7}},
        "Inspect": apart | total | inspect | {"reasoning_tokens": thought},
        "our columns": apart | {"cache_read_tokens": read, "cache_creation_tokens": written},
        "Bedrock": {
            "inputTokens": new,
            "outputTokens": made,
            "totalTokens": prompt + made,
            "cacheReadInputTokens": read,
            "cacheWriteInputTokens": written,
        },
    }


COUNT = st.integers(0, 10**6)


@given(COUNT, COUNT, COUNT, COUNT, COUNT)
def test_every_spelling_gives_the_same_tokens(new, output, read, written, thought):
    thought += thought in (read + written, written)  # Or else a total could mean either.
    for name, usage in spellings(new, output, read, written, thought).items():
        call = read_usage(usage)
        assert (call.tokens, call.fault) == ((new, output + thought, read, written), None), name


@pytest.mark.parametrize(
    ("name", "provider", "flavor"),
    [
        ("OpenAI chat", "openai", "chat"),
        ("OpenAI responses", "openai", "responses"),
        ("Anthropic", "anthropic", "default"),
    ],
)
def test_the_price_library_reads_the_same(name, provider, flavor):
    usage = spellings(100, 20, 3000, 400, 50)[name]
    found = genai_prices.extract_usage({"usage": usage}, provider_id=provider, api_flavor=flavor)
    call = read_usage(usage)
    assert (call.prompt_tokens, call.output_tokens) == (3500, found.usage.output_tokens)
    assert found.usage.input_tokens == 3500
    assert call.tokens[2:] == (found.usage.cache_read_tokens, found.usage.cache_write_tokens)


CHAT = {"prompt_tokens": 1000, "completion_tokens": 50}
WHOLE = {"input_tokens": 1000, "output_tokens": 50}
OLD_INSPECT = WHOLE | {"input_tokens_cache_read": 900, "total_tokens": 1050}


@pytest.mark.parametrize(
    "usage",
    [
        CHAT | {"prompt_cache_hit_tokens": 900, "prompt_cache_miss_tokens": 100},
        CHAT | {"cached_tokens": 900},
        CHAT | {"num_cached_tokens": 900, "prompt_tokens_details": {"cached_tokens": 0}},
        CHAT | {"cached_prompt_tokens": 900, "successful_requests": 3},
        WHOLE | {"cached_input_tokens": 900},
        {"inputTokens": 1000, "outputTokens": 50, "cachedInputTokens": 900},
        {"n_input_tokens": 1000, "n_output_tokens": 50.0, "n_cache_tokens": "900"},
        {"promptTokenCount": 1000, "candidatesTokenCount": 50, "cachedContentTokenCount": 900},
        OLD_INSPECT,
        OLD_INSPECT | {"output_tokens": 10, "reasoning_tokens": 40},
        CHAT | {"cached_tokens": 900, "completion_tokens": 10, "reasoning_tokens": 40},
    ],
    ids=json.dumps,
)
def test_other_spellings_of_cached_tokens_and_reasoning(usage):
    call = read_usage(usage)
    assert (call.tokens, call.fault) == ((100, 50, 900, 0), None)


def test_inspects_own_object():
    model = pytest.importorskip("inspect_ai.model")
    usage = model.ModelUsage(**WHOLE, total_tokens=1950, input_tokens_cache_read=900, total_cost=2)
    call = read_reply(model.ModelOutput(model="m", usage=usage))
    assert (call.model, call.tokens, call.cost) == ("m", (1000, 50, 900, 0), (2, "exact"))


@pytest.mark.parametrize(
    "reply",
    [
        {"usage": {"billed_units": WHOLE, "tokens": {"input_tokens": 1200, "output_tokens": 50}}},
        {"prompt_eval_count": 1000, "eval_count": 50, "total_duration": 9},
        SimpleNamespace(usage=SimpleNamespace(**CHAT)),
        {"llm_output": {"token_usage": CHAT}, "generations": [[{"text": "a"}], [{"text": "b"}]]},
        CHAT,
    ],
)
def test_other_places_for_the_usage(reply):
    call = read_reply(reply)
    assert (call.tokens, call.fault) == ((1000, 50, 0, 0), None)


def cost(reply, prices=HOUSE, model="house-model"):
    call = read_reply(reply)
    usd, basis = Prices(prices).price(call.but(model=call.model or model)).cost
    return None if usd is None else approx(usd), basis


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"cost": 0.5}, (0.5, "exact")),
        ({"cost": {"request_cost": 0.1, "total_cost": 0.5}}, (0.5, "exact")),
        ({"cost_in_usd_ticks": 5 * 10**9}, (0.5, "exact")),
        (
            {"cost": 0.02, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}},
            (0.42, "exact"),
        ),
        ({"cost": 0.02, "is_byok": True}, (0.0025, "estimate")),
        ({"cost": 0}, (0.0025, "estimate")),
    ],
)
def test_a_stated_cost(stated, expected):
    assert cost(CHAT | stated) == expected


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (CHAT | {"dream_tokens": 70_000}, 0.0025),
        (CHAT | {"warm_cache_tokens": 900}, 0.0007),
        (CHAT | {"prompt_tokens_details": {"audio_tokens": 500}}, 0.0025),
        (CHAT | {"total_tokens": 10}, 0.0025),
        (CHAT | {"cached_tokens": 5000}, 0.0015),
        ({"completion_tokens": 50}, 0.0005),
        ({"total_tokens": 1050}, None),
        ({"in": 1000, "out": 50}, None),
        (CHAT | {"prompt_tokens": -1}, None),
        (CHAT | {"prompt_tokens": float("nan")}, None),
        (CHAT | {"prompt_tokens": "many"}, None),
    ],
    ids=str,
)
def test_usage_that_is_not_understood_is_a_fault_and_never_a_plain_number(tmp_path, usage, usd):
    assert cost({"usage": usage}) == (usd, "lower_bound" if usd else "unknown")
    recorder = se.Recorder(tmp_path, prices=HOUSE, n_agent=1, model="house-model")
    with recorder.attempt("a") as attempt:
        attempt.call({"usage": usage})
    assert recorder.write()["input_tokens"].isna().all()
    assert len(recorder.faults) == 1


NAMES = st.sampled_from(
    [
        *("prompt_tokens", "input_tokens", "output_tokens", "total_tokens", "cached_tokens"),
        *("prompt_tokens_details", "iterations", "cost", "is_byok", "cost_details", "model"),
        *("promptTokenCount", "billed_units", "inputTokens", "cacheDetails", "service_tier"),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=5),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, JSON, max_size=4), st.sampled_from([{}, CHAT]))
def test_no_usage_raises_or_gives_a_negative_count(junk, base):
    call = read_usage(base | junk)
    assert min(*call.tokens, Prices(HOUSE).price(call).cost_usd or 0) >= 0


def langchain_chunk(prompt, output, **fields):
    usage = {"input_tokens": prompt, "output_tokens": output, "total_tokens": prompt + output}
    return {"type": "AIMessageChunk", "usage_metadata": usage, **fields}


@given(st.integers(1, 10**5), st.lists(st.integers(0, 500), min_size=1, max_size=6))
def test_a_stream_gives_the_same_tokens_however_it_is_cut(prompt, pieces):
    totals = [sum(pieces[: count + 1]) for count in range(len(pieces))]
    streams = [
        [langchain_chunk(prompt, 0), *(langchain_chunk(0, piece) for piece in pieces)],
        [langchain_chunk(prompt, total) for total in totals],
        [{"usage": {"prompt_tokens": prompt, "completion_tokens": total}} for total in totals],
        [
            {"type": "message_start", "message": {"usage": WHOLE | {"input_tokens": prompt}}},
            *({"type": "message_delta", "usage": {"output_tokens": n + 50}} for n in totals),
        ],
    ]
    for chunks, already in zip(streams, (0, 0, 0, 50), strict=True):
        call = read_reply(chunks)
        assert (call.tokens, call.is_counted) == ((prompt, already + sum(pieces), 0, 0), True)


def test_a_stream_that_stops_early_or_hides_compaction_is_a_lower_bound():
    unfinished = [{"choices": [{"finish_reason": None}], "usage": CHAT}] * 2
    compacted = [langchain_chunk(0, 0, content=[{"type": "compaction"}]), langchain_chunk(1000, 50)]
    assert cost(unfinished) == cost(compacted) == (0.0025, "lower_bound")


def test_each_pass_is_priced_at_its_own_model_and_length():
    # Sonnet 4.5 lists at $3 in, and at $6 for a prompt of over 200,000 tokens.
    one_pass = {"input_tokens": 150_000, "output_tokens": 0}
    usage = one_pass | {"iterations": [one_pass, one_pass, WHOLE | {"model": "house-model"}]}
    assert cost({"usage": usage}, model="claude-sonnet-4-5") == (0.9025, "estimate")
    assert cost({"usage": usage}, prices={}, model="claude-sonnet-4-5") == (0.9, "lower_bound")


def test_one_hour_writes_and_searches_have_their_own_prices():
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 10**5}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 10**5}
    own = {"house-model": HOUSE["house-model"] | {"cache_write_1h": 7, "web_search": 20}}
    assert cost(usage, model="claude-sonnet-4-5") == (0.6, "estimate")
    assert cost(usage, prices=own) == (0.7, "estimate")

    usage["server_tool_use"] = {"web_search_requests": 3}
    assert cost(usage, model="claude-sonnet-4-5") == (0.63, "estimate")
    assert cost(usage, prices=own) == (0.76, "estimate")
    assert cost(usage) == (0.4, "lower_bound")


@pytest.mark.parametrize(
    ("tier", "expected"),
    [
        ("standard", (0.00375, "estimate")),
        ("batch", (0.001875, "estimate")),
        ("priority", (0.00375, "lower_bound")),
        ("unheard-of", (None, "unknown")),
    ],
)
def test_service_tiers(tier, expected):
    assert cost(WHOLE | {"service_tier": tier}, model="claude-sonnet-4-5") == expected


def test_only_a_declared_zero_is_exact():
    prices = Prices(HOUSE, free="local")
    empty = Call(model="house-model", input_tokens=0, output_tokens=0, cost_usd=0)
    assert prices.price(empty).cost == (None, "unknown")
    assert prices.price(Call(model="local", status="unfinished")).cost == (0, "exact")


@pytest.mark.parametrize(
    ("name", "usd", "basis"),
    [
        ("additive-stream.json", 0.11, "estimate"),
        ("compaction.json", 0.385, "estimate"),
        ("one-hour-cache.json", 0.606, "estimate"),
        ("billed-cost.json", 0.0425, "exact"),
    ],
)
def test_replies_that_were_once_misread(real_data, tmp_path, name, usd, basis):
    reply = json.loads((real_data / "faults/usage" / name).read_text())
    with se.Recorder(tmp_path, prices=HOUSE) as recorder, recorder.attempt("a") as attempt:
        call = attempt.call()
        for chunk in reply if isinstance(reply, list) else [reply]:
            call.done(chunk)
    row = recorder.write().iloc[0]
    assert (row["cost_usd"], row["cost_basis"]) == (approx(usd), basis)


def test_a_table_with_reasoning_counted_apart(real_data):
    table = se.load_attempts(real_data / "faults/usage/reasoning-apart.jsonl", prices=HOUSE)
    assert table["cost_usd"].item() == approx(0.133)


def test_the_replies_to_several_requests_add_up():
    first = {"id": "a", "model": "house-model", "usage": CHAT}
    assert cost([first, first]) == (0.0025, "estimate")
    assert cost([first, first | {"id": "b"}]) == (0.005, "estimate")
    assert cost([CHAT, CHAT | {"prompt_tokens": 2000}]) == (0.007, "estimate")
    assert cost([first, {"id": "b", "usage": CHAT | {"cost": 1}}]) == (1.0025, "estimate")
    assert cost([first, first | {"id": "b", "model": "unheard-of"}]) == (0.0025, "lower_bound")
