"""Replies that are no answer, from the provider's SDK to the rows of a whole study."""

import pytest

from swarmeval import load_attempts
from tests.runner.hosted import CLAUDE, GEMINI, GPT_5, candidate, message, needs_sdk, response
from tests.runner.metering.test_hosted_studies import CALL, CREW

THOUGHT = response(None, "max_output_tokens", reasoning=900)
#: The model, a good reply, a faulty one, and the fault. The right answer is 42.
FAULTS = [
    (GPT_5, response(), response("ANSWER: 42", kind="refusal"), "refusal"),
    (CLAUDE, message(), message("ANSWER: 42", "refusal"), "refusal"),
    (GEMINI, candidate(), candidate(None, "RECITATION"), "recitation"),
    (GEMINI, candidate(), candidate(None, "MALFORMED_FUNCTION_CALL"), "malformed_call"),
    (GPT_5, response(), THOUGHT, "reasoning"),
]


def write(study, model, systems='["single"]', tables=CREW):
    needs_sdk(model)
    study.folder.joinpath("crew.py").write_text(CALL)
    study.folder.joinpath("asked.csv").write_text("question,answer\nWhat is 6 x 7?,42\n")
    top = f'budget_usd = 50\ntasks = "asked.csv"\nsystems = {systems}\nmodel = "{model}"\n'
    study.file.write_text(f"{top}[limits]\nreply_tokens = 900\n{tables}")
    return study


@pytest.mark.sandbox
@pytest.mark.parametrize(("model", "good", "faulty", "fault"), FAULTS, ids=[f[3] for f in FAULTS])
def test_it_is_a_named_failure_that_is_paid_for(host, study, model, good, faulty, fault):
    host.answers = [good, faulty]
    # One good reply first, since reasoning that fills a model's first reply stops the study.
    assert write(study, model, '["vote"]', "").run() == 0
    assert write(study, model, '["vote", "single"]').run() == 0

    rows = load_attempts(study.output / "attempts.jsonl").set_index("system")
    ledger = study.ledger()
    assert len(ledger) == len(host.paths)
    for system in ("single", "crew"):
        row = rows.loc[system]
        assert (row["status"], row["score"], row["reply_fault"]) == ("failed", 0, fault)
        assert row["total_failures"] >= 1
        assert row["cost_usd"] == pytest.approx(ledger[ledger["system"] == system]["usd"].sum())
        assert row["cost_usd"] > 0
    assert rows.loc["vote", "score"] == 1  # Its one good reply outvotes two that are no answer.


@pytest.mark.sandbox
def test_reasoning_that_fills_the_first_reply_stops_a_crews_study(host, study, capsys):
    host.answers = [THOUGHT]
    write(study, GPT_5, "[]").edit("budget_usd", "repeats = 30\nbudget_usd")
    study.file.write_text(study.file.read_text() + "[requests]\nconnections = 1\n")
    assert study.run() == 1
    assert "limits.reply_tokens" in capsys.readouterr().out.partition("stopped early")[2]
    assert len(host.paths) <= 2
