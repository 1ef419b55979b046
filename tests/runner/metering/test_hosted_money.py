"""Through the real SDKs, every request is in the ledger, at what the provider would bill."""

import socket

import pytest
from inspect_ai.model import ChatMessageUser, GenerateConfig
from inspect_ai.util import LimitExceededError

from swarmeval.runner.metering.faults import StudyOutage
from tests.runner.hosted import (
    CLAUDE,
    GEMINI,
    GPT,
    GPT_5,
    ROUTED,
    candidate,
    chat,
    error,
    message,
    response,
)

CACHED = {
    "cache_read_input_tokens": 2000,
    "cache_creation_input_tokens": 1000,
    "cache_creation": {"ephemeral_1h_input_tokens": 600, "ephemeral_5m_input_tokens": 400},
}
STATED = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110, "cost": 0.000777}
MALFORMED = candidate(None, "MALFORMED_FUNCTION_CALL")


@pytest.mark.parametrize(
    ("name", "settings", "answer", "millionths"),
    [
        (GPT, {}, chat(), 200),
        (GPT_5, {}, response(reasoning=500), 100 + 510 * 10),
        (CLAUDE, {}, message(**CACHED), 200 + 2000 * 0.1 + 600 * 2 + 400 * 1.25),
        (
            CLAUDE,
            {"reasoning_effort": "low"},
            message(thinking="Six sevens.", output_tokens=300, **CACHED),
            100 + 3000 + 2000 * 0.1 + 600 * 2 + 400 * 1.25,
        ),
        (GEMINI, {}, candidate(thoughtsTokenCount=90, cachedContentTokenCount=60), 40 + 6 + 1000),
        (ROUTED, {}, chat(usage=STATED), 777),
    ],
    ids=["chat", "responses", "claude", "claude thinks", "gemini", "openrouter"],
)
def test_one_call_is_one_request_at_its_price(host, caller, name, settings, answer, millionths):
    """OpenAI's provider would send a probe first, and Anthropic's would count thinking tokens."""
    host.answers = [answer]
    calls = caller(name, **settings)
    assert calls.ask().completion == "42"
    assert len(host.paths) == 1
    assert calls.millionths == [millionths]


@pytest.mark.parametrize(
    ("asked", "served", "multiple"),
    [("priority", "priority", 2), ("flex", "flex", 0.5), ("priority", "default", 1)],
)
def test_the_tier_that_served_a_request_sets_its_price(host, caller, asked, served, multiple):
    host.answers = [response(service_tier=served)]
    calls = caller(GPT_5, price=None, args={"service_tier": asked})
    calls.ask()
    assert host.bodies[0]["service_tier"] == asked
    assert calls.millionths == [multiple * (100 * 1.25 + 10 * 10)]


RESENDS = {
    "malformed call": (GEMINI, MALFORMED, candidate(promptTokenCount=150)),
    "continuation": (
        GEMINI,
        candidate("4", "CONTINUATION", "bW9yZQ=="),
        candidate("2", promptTokenCount=150),
    ),
    "paused turn": (CLAUDE, message("Wait.", "pause_turn"), message(input_tokens=150)),
}
each_resend = pytest.mark.parametrize(("name", "first", "last"), RESENDS.values(), ids=RESENDS)


@each_resend
def test_a_resend_is_a_request_of_its_own(host, caller, name, first, last):
    host.answers = [first, last]
    calls = caller(name)
    output = calls.ask()
    assert output.completion.endswith("42")
    assert (len(host.paths), calls.millionths) == (2, [200, 250])
    assert output.usage.total_cost == pytest.approx(450e-6)


@each_resend
def test_a_resend_that_does_not_fit_the_budget_is_not_sent(host, caller, name, first, last):
    host.answers = [first, last]
    calls = caller(name, budget=0.0006, limits={"reply_tokens": 10})
    with pytest.raises(StudyOutage, match="of the budget is left"):
        calls.ask()
    assert (len(host.paths), calls.millionths) == (1, [200])


def test_a_resend_takes_one_of_the_attempts_calls(host, caller):
    host.answers = [MALFORMED]
    calls = caller(GEMINI, limits={"calls": 2})
    with pytest.raises(LimitExceededError):
        calls.ask()
    assert (len(host.paths), calls.meter.limit) == (2, "calls")


def test_a_resend_that_fails_leaves_the_first_reply_in_the_ledger(host, caller):
    host.answers = [MALFORMED, error(500, "Internal.", code=500), candidate()]
    calls = caller(GEMINI)
    calls.ask()
    assert calls.millionths == [200, 0, 200]


@pytest.mark.parametrize("name", [GPT, GPT_5, CLAUDE, GEMINI])
def test_counting_and_compacting_send_nothing(host, caller, name):
    host.answers = [error(400, "Not expected.", code=400)]
    calls = caller(name)
    messages = [ChatMessageUser(content="word " * 400)]
    assert 400 <= calls.run(calls.model.count_tokens(messages)) <= 800
    with pytest.raises(NotImplementedError):
        calls.run(calls.model.compact(messages, []))
    assert not host.paths


def test_a_call_cannot_ask_for_a_fallback_to_another_model(host, caller):
    host.answers = [message()]
    calls = caller(CLAUDE.replace("sonnet-4-5", "opus-5"))
    calls.ask(config=GenerateConfig(fallback_models=["claude-opus-4-6"]))
    assert host.paths == ["/v1/messages"]
    assert "fallbacks" not in host.bodies[0]


@pytest.mark.parametrize("name", [GPT, CLAUDE, GEMINI])
def test_a_refused_connection_costs_nothing(caller, name):
    with socket.socket() as closed:  # Bound, so that the port is ours, but not listening.
        closed.bind(("127.0.0.1", 0))
        calls = caller(name, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(Exception, match="RequestFailed"):
            calls.ask()
    assert (calls.outcomes, calls.millionths) == (["refused"] * 2, [0, 0])


def test_a_stream_that_breaks_off_keeps_its_reservation(host, caller):
    broken = message()[1] | {"error": {"type": "overloaded_error", "message": "Overloaded"}}
    host.answers = [(200, broken, {}), message()]
    calls = caller(CLAUDE, reasoning_effort="minimal")
    calls.ask()
    assert calls.outcomes == ["lost", "answered"]
