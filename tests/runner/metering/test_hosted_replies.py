"""Through the real SDKs, a reply that is no answer is named, and its text is never graded."""

import pytest
from inspect_ai.model import GenerateConfig
from inspect_ai.util import LimitExceededError

from swarmeval.runner.metering.columns import system_columns
from swarmeval.runner.metering.faults import StudyOutage
from tests.runner.hosted import (
    CLAUDE,
    GEMINI,
    GPT,
    GPT_5,
    ROUTED,
    blocked_prompt,
    candidate,
    chat,
    error,
    message,
    response,
)

TOO_LONG = "This endpoint's maximum context length is 8192 tokens. You requested about 9000."
FLAGGED = "Your input was flagged for violence: this model requires moderation."
THOUGHT = response(None, "max_output_tokens", reasoning=900)
#: The model, its answer, the fault, and words that the row's problem must have.
FAULTS = {
    "openai's 400": (
        GPT_5,
        error(400, "Flagged, 42.", code="invalid_prompt"),
        "blocked",
        "Flagged",
    ),
    "openai's filter": (GPT, chat("4", "content_filter"), "blocked", "blocked"),
    "responses' filter": (GPT_5, response("4", "content_filter"), "blocked", "blocked"),
    "chat refuses": (GPT, chat(None, refusal="Not 42."), "refusal", "Not 42."),
    "responses refuse": (GPT_5, response("Not 42.", kind="refusal"), "refusal", "Not 42."),
    "claude refuses": (CLAUDE, message("It is 4", "refusal"), "refusal", "refused"),
    "claude's 400": (
        CLAUDE,
        error(400, "Output blocked by content filtering"),
        "blocked",
        "blocked",
    ),
    "gemini's prompt": (GEMINI, blocked_prompt(), "blocked", "SAFETY"),
    "gemini's reply": (GEMINI, candidate(None, "SAFETY"), "blocked", "SAFETY"),
    "gemini's other": (GEMINI, candidate(None, "OTHER"), "empty", "OTHER"),
    "recitation": (GEMINI, candidate(None, "RECITATION"), "recitation", "RECITATION"),
    "malformed": (
        GEMINI,
        candidate(None, "MALFORMED_FUNCTION_CALL"),
        "malformed_call",
        "MALFORMED_FUNCTION_CALL",
    ),
    "openrouter's 403": (ROUTED, error(403, FLAGGED, code=403), "blocked", "violence"),
    "gpt-5 thinks": (GPT_5, THOUGHT, "reasoning", "reply_tokens"),
    "claude thinks": (CLAUDE, message(None, "max_tokens", "Hm."), "reasoning", "reply_tokens"),
    "gemini thinks": (GEMINI, candidate(None, "MAX_TOKENS"), "reasoning", "reply_tokens"),
    "openrouter is full": (ROUTED, error(400, TOO_LONG, code=400), "context", "8192"),
    "full, in a 200": (ROUTED, error(200, TOO_LONG, code=400), "context", "8192"),
    "claude is full": (CLAUDE, error(400, "prompt is too long: 9000 tokens"), "context", "9000"),
}
GOOD = {GPT: chat(), GPT_5: response(), CLAUDE: message(), GEMINI: candidate(), ROUTED: chat()}


@pytest.mark.parametrize(("name", "answer", "fault", "words"), FAULTS.values(), ids=FAULTS)
def test_a_reply_that_is_no_answer(host, caller, name, answer, fault, words):
    host.answers = [GOOD[name], answer]
    calls = caller(name)
    output = calls.ask(times=2)
    assert (output.completion, output.message.text) == ("", "")
    assert (output.stop_reason == "model_length") == (fault == "context")
    row = system_columns(calls.meter, calls.ledger)
    assert (row["reply_fault"], row["cost_basis"], calls.meter.fault) == (fault, "estimate", None)
    assert words in row["problem"]


@pytest.mark.parametrize(
    ("name", "answer"),
    [(GPT, chat("It is", "length")), (GEMINI, candidate("It is", "MAX_TOKENS"))],
)
def test_a_reply_that_is_only_cut_short_stands(host, caller, name, answer):
    host.answers = [answer]
    calls = caller(name)
    assert calls.ask().completion == "It is"
    assert not system_columns(calls.meter, calls.ledger).get("reply_fault")


def test_reasoning_that_fills_a_models_first_reply_stops_the_study(host, caller):
    host.answers = [THOUGHT]
    calls = caller(GPT_5, limits={"reply_tokens": 900})
    with pytest.raises(StudyOutage, match=r"900 tokens.*limits\.reply_tokens"):
        calls.ask()
    assert calls.millionths == [100 + 9000]


def test_a_model_that_answered_in_an_earlier_run_stops_only_its_attempt(host, caller):
    host.answers = [response(), THOUGHT]
    caller(GPT_5).ask()
    calls = caller(GPT_5)
    with pytest.raises(LimitExceededError):
        calls.ask(times=15)
    assert (len(host.paths), calls.meter.limit, calls.meter.fault) == (3, "reply_tokens", None)


def test_a_systems_own_short_limit_does_not_stop_the_study(host, caller):
    host.answers = [THOUGHT]
    calls = caller(GPT_5)
    assert calls.ask(config=GenerateConfig(max_tokens=900)).completion == ""
    assert "max_tokens" in system_columns(calls.meter, calls.ledger)["problem"]


@pytest.mark.parametrize("effort", ["minimal", "low", "medium", "high"])
def test_claudes_thinking_fits_the_default_reply(host, caller, effort):
    host.answers = [message()]
    caller(CLAUDE, reasoning_effort=effort).ask()
    (body,) = host.bodies
    assert body["thinking"]["budget_tokens"] + 4096 <= body["max_tokens"]


@pytest.mark.parametrize(("name", "dropped"), [(GPT, 0), (GEMINI, 0), (GPT_5, 1), (CLAUDE, 1)])
def test_the_ledger_says_when_a_temperature_was_not_sent(host, caller, name, dropped):
    host.answers = [GOOD[name]]
    calls = caller(name)
    calls.ask(config=GenerateConfig(temperature=0.25))
    assert ("0.25" not in str(host.bodies[0])) == dropped
    assert calls.ledger.entries[0].temperature_dropped == dropped
