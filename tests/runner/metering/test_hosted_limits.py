"""Through the real SDKs, a rate limit is waited out, and a quota stops the study."""

import time

import pytest

from swarmeval.runner.metering import provider
from swarmeval.runner.metering.columns import system_columns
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
    gemini_quota,
    message,
    response,
)

BUSY = error(429, "Rate limit reached on tokens per min (TPM).", code="rate_limit_exceeded")
MINUTE = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier"
RATE_LIMITS = {
    "chat": (GPT, BUSY, chat()),
    "responses": (GPT_5, BUSY, response()),
    "claude": (CLAUDE, error(429, "Slow down.", type="rate_limit_error"), message()),
    "claude is overloaded": (CLAUDE, error(529, "Overloaded", type="overloaded_error"), message()),
    "gemini": (GEMINI, gemini_quota(MINUTE), candidate()),
    "gemini is overloaded": (GEMINI, error(503, "The model is overloaded.", code=503), candidate()),
    "openrouter, in a 200": (ROUTED, error(200, "Rate-limited upstream.", code=429), chat()),
}
QUOTAS = {
    "openai": (GPT, error(429, "You exceeded your current quota.", code="insufficient_quota")),
    "never fits": (GPT, error(429, "Request too large for gpt-4.1-mini on tokens per min (TPM).")),
    "not today": (GPT, error(429, "Rate limit reached (RPD).", {"Retry-After": 7200})),
    "claude": (CLAUDE, error(400, "Your credit balance is too low to access the Anthropic API.")),
    "claude's cap": (CLAUDE, error(400, "You have reached your specified API usage limits.")),
    "gemini's day": (GEMINI, gemini_quota(MINUTE.replace("Minute", "Day"))),
    "gemini's plan": (GEMINI, gemini_quota(MINUTE, limit=0)),
    "openrouter": (ROUTED, error(402, "Insufficient credits.", code=402)),
}


@pytest.mark.parametrize(("name", "busy", "answer"), RATE_LIMITS.values(), ids=RATE_LIMITS)
def test_a_rate_limit_takes_no_retry_call_token_or_dollar(host, caller, name, busy, answer):
    host.answers = [busy] * 3 + [answer]
    calls = caller(name, retries=0, limits={"calls": 1, "tokens": 2000, "reply_tokens": 1000})
    assert calls.ask().completion == "42"
    assert calls.millionths == [0, 0, 0, 200]
    assert calls.meter.failures == 0
    assert system_columns(calls.meter, calls.ledger)["calls"] == 1


def test_other_errors_still_run_out_of_retries(host, caller):
    host.answers = [BUSY, BUSY, error(500, "Internal.")]
    calls = caller(GPT, retries=1)
    with pytest.raises(Exception, match="RequestFailed"):
        calls.ask()
    assert (len(host.paths), calls.meter.failures) == (4, 2)


def test_gemini_states_its_wait_in_the_body(host, caller):
    times = []

    def timed(answer):
        return lambda body: times.append(time.monotonic()) or answer

    host.answers = [timed(gemini_quota(MINUTE, "0.4s")), timed(candidate())]
    caller(GEMINI).ask()
    assert times[1] - times[0] >= 0.4


@pytest.mark.parametrize(("name", "answer"), QUOTAS.values(), ids=QUOTAS)
def test_an_exhausted_quota_stops_the_study_at_once(host, caller, name, answer):
    host.answers = [answer]
    calls = caller(name)
    with pytest.raises(StudyOutage, match="quota") as raised:
        calls.ask()
    assert answer[1]["error"]["message"] in str(raised.value)
    assert (calls.millionths, calls.meter.fault) == ([0], raised.value)


def test_a_rate_limit_that_never_lifts_stops_the_study(host, caller, monkeypatch):
    monkeypatch.setattr(provider, "PATIENCE_S", 0.05)
    host.answers = [BUSY]
    with pytest.raises(StudyOutage, match="has answered nothing"):
        caller(GPT).ask()
