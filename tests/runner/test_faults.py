"""A server that misbehaves. The small model meets the faults, and the large one none."""

import gzip
import json

import pytest
from inspect_ai.log import read_eval_log

from tests.runner.scripted import Reply
from tests.runner.studies import KEY, PAIR, competent, solution, write

pytestmark = pytest.mark.sandbox


def faulty(*replies):
    """The small model gives these replies first."""
    left = list(replies)
    return lambda request: left.pop(0) if left and request.model == "small" else competent(request)


def failures(row):
    return row["recovered_failures"], row["total_failures"]


def test_429_and_500_are_retried_and_not_billed(study, server):
    server.script = faulty(Reply(status=429, headers={"Retry-After": 1}), Reply(status=500))
    assert study.write(PAIR, tasks=1).run() == 0
    row, seen = study.attempt("single"), [r for r in server.seen if r.model == "small"]
    assert (row["test_pass_rate"], row["calls"], len(seen)) == (100, 3, 4)
    assert failures(row) == (1, 1)  # The rate limit is no call, and no failure.
    assert failures(study.attempt("strong")) == (0, 0)
    assert (row["cost_usd"], row["cost_basis"]) == (
        pytest.approx(server.billed("small")),
        "estimate",
    )
    assert seen[1].at - seen[0].at >= 1
    assert study.ledger()["http_status"].dropna().tolist() == [429, 500]


@pytest.mark.parametrize(
    "fault", [Reply("Late.", delay=30), Reply(status=504)], ids=["hang", "504"]
)
def test_a_request_with_no_answer_is_retried_and_keeps_its_reservation(study, server, fault):
    server.script = faulty(fault)
    assert study.write(PAIR, tasks=1, timeout_s=4).run() == 0
    row, ledger = study.attempt("single"), study.ledger().query("system == 'single'")
    assert (row["test_pass_rate"], row["cost_basis"], failures(row)) == (100, "lower_bound", (1, 1))
    assert ledger["outcome"].tolist() == ["lost", "answered", "answered"]
    assert row["cost_usd"] <= server.billed("small") + 1e-12
    assert ledger["usd"].fillna(ledger["reserved_usd"]).sum() > server.billed("small")


def test_missing_usage_is_never_free(study, server, capsys):
    def script(request):
        reply = competent(request)
        reply.usage = request.model == "large" and not request.turn
        return reply

    server.script = script
    study.write(PAIR, tasks=1).run()
    none, half = study.attempt("single"), study.attempt("strong")
    assert (none["cost_usd"], none["cost_basis"], none["input_tokens"]) == (None, "unknown", None)
    assert (half["cost_basis"], half["input_tokens"]) == ("lower_bound", None)
    assert half["cost_usd"] == pytest.approx(next(r.usd for r in server.seen if r.model == "large"))
    assert "more for 3 of unknown cost" in capsys.readouterr().out


def test_malformed_tool_calls_are_failures_that_the_agent_can_recover_from(study, server):
    bad = [("write_file", '{"path": "add.py", "cont'), ("teleport", {}), ("run", {})]

    def script(request):
        if request.turn < 3:
            return Reply(calls=[bad[request.turn]])
        if request.turn == 3 and request.model == "small":
            return write(solution(request))
        return Reply("Done.")

    server.script = script
    assert study.write(PAIR, tasks=1).run() == 0
    recovers, gives_up = study.attempt("single"), study.attempt("strong")
    assert (recovers["test_pass_rate"], failures(recovers)) == (100, (3, 3))
    assert (gives_up["status"], failures(gives_up)) == ("failed", (0, 3))


def test_a_full_context_is_the_systems_own_limit(study, server):
    server.script = faulty(Reply("Too long.", status=400, code="context_length_exceeded"))
    assert study.write(PAIR, tasks=1).run() == 0
    row = study.attempt("single")
    assert (row["status"], row["limit"], row["cost_usd"]) == ("failed", "context", None)
    assert study.ledger().query("system == 'single'")["usd"].tolist() == [0]


@pytest.mark.parametrize("status", [500, 504], ids=["out of retries", "out of tokens"])
def test_an_outage_is_an_error_that_the_next_run_makes_good(study, server, status):
    server.script = faulty(*[Reply(status=status)] * 3)
    limits = "[limits]\ntokens = 8000\nreply_tokens = 200"
    assert study.write(PAIR, limits, tasks=1, retries=2).run() == 1
    row = study.attempt("single")
    assert (row["status"], row["score"], row["recovered_failures"]) == ("error", None, 0)
    server.script, before = competent, len(server.seen)
    assert study.run() == 0
    assert [request.model for request in server.seen[before:]] == ["small"] * 2
    assert study.attempt("single")["test_pass_rate"] == 100


def test_a_wrong_key_stops_the_study_and_is_written_nowhere(study, server, capfd):
    server.script = lambda request: Reply(f"Bad key {request.key}.", status=401)
    assert study.write(PAIR, tasks=12, connections=1).run() == 1
    assert {request.key for request in server.seen} == {KEY}
    assert len(server.seen) < 12
    said = "".join(capfd.readouterr())
    assert "attempts in a row ended in an error" in said
    assert "Bad key [key]" in said
    assert KEY not in said + everything_in(study.folder)


def test_the_key_is_in_no_sandbox_log_or_result(study, server):
    def script(request):
        return Reply("Done.") if request.turn else Reply(calls=[("run", {"command": "env"})])

    server.script = script
    (study.folder / ".env").write_text(f"SCRIPTED_API_KEY={KEY}\n")
    study.write(PAIR, tasks=1).run()
    (study.folder / ".env").unlink()
    assert "PATH=" in server.seen[-1].text
    assert KEY not in json.dumps([r.body for r in server.seen]) + everything_in(study.folder)


def everything_in(folder):
    """The text of every file, Inspect's traces included, with its logs unpacked."""
    assert list(folder.rglob("*.eval"))
    return "".join(
        read_eval_log(path).model_dump_json()
        if path.suffix == ".eval"
        else gzip.decompress(path.read_bytes()).decode()
        if path.suffix == ".gz"
        else path.read_text(errors="replace")
        for path in folder.rglob("*")
        if path.is_file()
    )
