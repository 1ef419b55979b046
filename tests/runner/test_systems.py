"""The five systems from end to end, and what a study leaves behind."""

import json
import re
from collections import Counter

import pytest
from inspect_ai.log import read_eval_log

import swarmeval as se
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR, competent, solution, write

pytestmark = pytest.mark.sandbox

FIVE = ["single", "chain", "sub", "strong", "swarm"]


def test_hidden_tests_grade_every_system(five):
    table = five[0].attempts().set_index(["system", "task_id"])
    expected = {(system, task): 100 for system in FIVE for task in ("add-1", "add-2")}
    assert table["test_pass_rate"].to_dict() == expected | {("strong", "add-2"): 50}
    assert table["passed"].sum() == 9
    assert table["user_acceptance"].isna().all()


def test_each_system_has_its_roles_and_its_model(five):
    ledger = five[0].ledger().query("purpose == 'system'")
    assert ledger.groupby("system")["role"].agg(set).to_dict() == {
        "single": {"agent"},
        "chain": {"planner", "writer", "reviewer"},
        "sub": {"lead", "worker-1", "worker-2"},
        "strong": {"agent"},
        "swarm": {"peer-1", "peer-2", "peer-3"},
    }
    assert (ledger["model"].str.endswith("large") == (ledger["system"] == "strong")).all()


def test_work_is_handed_on(five):
    texts = [request.text for request in five[1].seen]
    for handed in ("suggests:\n\nAdd the number.", "assigns you:\n\ncheck it", "workers report"):
        assert sum(handed in text for text in texts) >= 2


def test_the_ledger_equals_what_the_server_saw(five):
    study, server = five
    ledger, table = study.ledger(), study.attempts()
    tokens = zip(ledger["input_tokens"], ledger["output_tokens"], strict=True)
    assert Counter(tokens) == Counter(request.tokens for request in server.seen)
    assert table["cost_usd"].sum() == pytest.approx(server.billed("small", "large"))
    assert table["judge_cost_usd"].sum() == pytest.approx(server.billed("critic"))
    assert (ledger["usd"] <= ledger["reserved_usd"]).all()


def test_no_model_sees_a_hidden_test(five):
    assert not [request for request in five[1].seen if "7300" in json.dumps(request.body)]


def test_a_study_ends_with_logs_and_both_contracts(five):
    study, server = five
    logs = [read_eval_log(path) for path in (study.output / "logs").glob("*.eval")]
    assert {log.eval.task: len(log.samples) for log in logs} == dict.fromkeys(FIVE, 2)
    records = se.load_records(study.output / "records.json").set_index("system")
    assert records["n_agent"].to_dict() == dict(zip(FIVE, [1, 3, 3, 1, 3], strict=True))
    assert records.loc["strong", "test_pass_rate"] == 75
    assert (records["code_review_score"] == 75).all()
    assert (records["budget_usd"] == 20).all()
    assert records.loc["strong", "actual_cost_usd"] == pytest.approx(server.billed("large"))
    for path in (study.output, study.output / "logs"):
        assert se.load_attempts(path)["cost_usd"].sum() == pytest.approx(
            server.billed("small", "large")
        )
    runs = se.load_runs(study.output / "runs")
    assert len(runs) == 10
    assert runs["usd"].sum() == pytest.approx(server.billed("small", "large"), abs=1e-3)


def test_text_mode_offers_no_tools_and_ends_with_the_report(study, server):
    study.write('mode = "text"', tasks=1)
    study.file.write_text(re.sub("price = .*", "free = true", study.file.read_text()))
    assert study.run(report=True) == 0
    assert study.attempts()["test_pass_rate"].tolist() == [100] * 5
    assert not any("tools" in request.body for request in server.seen)
    summary = json.loads((study.output / "report" / "summary.json").read_text())
    assert "inconclusive" in json.dumps(summary)
    assert {row["agent"] for row in summary["why"]["agents"]} >= {"planner", "writer", "peer-1"}
    assert summary["left_out"]["count"] == 0
    assert '"cost": "tokens"' in json.dumps(summary)
    assert "set budget_usd" not in (study.output / "report" / "report.html").read_text()


def test_text_mode_shows_failed_tests_and_asks_again(study, server):
    replies = ["I would add.", "```python\ndef add(x):\n    return -5\n```"]
    server.script = lambda request: Reply([*replies, f"```\n{solution(request)}```"][request.turn])
    study.write(f'{PAIR}\nmode = "text"', tasks=1).run()
    row = study.attempt("single")
    assert (row["test_pass_rate"], row["total_failures"], row["recovered_failures"]) == (100, 1, 1)
    assert "-5" in server.seen[-1].body["messages"][-1]["content"]


def test_in_text_mode_peers_do_not_leave_before_anything_is_written(study, server):
    server.script = lambda r: Reply(f"```\n{solution(r)}```" if r.turn else "I take on add.py.")
    study.write('systems = ["single", "swarm"]\nmode = "text"', tasks=1).run()
    assert study.attempt("swarm")["test_pass_rate"] == 100


def test_peers_work_at_once_read_the_board_and_cannot_overwrite_unseen_work(study, server):
    def asked(turn):
        return sum("You are peer-" in r.text and r.turn == turn for r in server.seen)

    def script(request):
        if "You are peer-" not in request.text:
            return competent(request)
        first = "You are peer-1" in request.text
        reply = Reply("Done.") if request.turn else write(solution(request) if first else "lost")
        # Nobody is answered until all three have asked, and peer-1 writes before the others.
        reply.until = lambda: asked(0) == 3 and (first or asked(1))
        return reply

    server.script = script
    study.write('systems = ["single", "swarm"]', tasks=1, timeout_s=20, retries=0).run()
    peers = [request for request in server.seen if "You are peer-" in request.text]
    assert [request.turn for request in peers[:3]] == [0, 0, 0]
    assert "Not written: peer-1 has changed add.py" in peers[-1].text
    assert "peer-1: I wrote add.py." in peers[-1].text
    assert study.attempt("swarm")["test_pass_rate"] == 100


def test_the_tools(study, server):
    steps = [
        ("replace", {"path": "add.py", "old": "absent", "new": ""}),
        ("replace", {"path": "./add.py", "old": "raise NotImplementedError", "new": "return x+1"}),
        ("read_file", {"path": "none.py"}),
        ("read_file", {"path": "add.py"}),
        ("run", {"command": "seq 100000; exit 3"}),
    ]
    server.script = lambda request: Reply("Done.") if request.turn else Reply(calls=steps)
    study.write(PAIR, tasks=1).run()
    results = [m["content"] for m in server.seen[-1].body["messages"] if m["role"] == "tool"]
    expected = ["occurs 0 times", "Wrote add.py", "Cannot read", "return x+1", "Exit status 3"]
    assert [text in result for text, result in zip(expected, results, strict=True)] == [True] * 5
    assert len(results[-1]) < 5000
    assert study.attempt("single")["test_pass_rate"] == 100


@pytest.mark.parametrize(("limit", "value"), [("calls", 3), ("tokens", 6000), ("seconds", 4)])
def test_at_a_limit_the_work_so_far_is_graded(study, server, limit, value):
    def script(request):
        reply = write(solution(request) if request.model == "small" else "def add(x): 0")
        reply.delay = 30 if limit == "seconds" and request.turn else 0
        return reply

    server.script = script
    limits = f"[limits]\nreply_tokens = 200\n{limit} = {value}"
    assert study.write(PAIR, limits, tasks=1).run() == 0
    row = study.attempt("single")
    assert (row["limit"], row["status"], row["test_pass_rate"]) == (limit, "ok", 100)
    assert study.attempt("strong")["test_pass_rate"] == 0
    seen = [request for request in server.seen if request.model == "small"]
    if limit == "seconds":  # The cancelled call may be billed.
        assert (row["calls"], row["cost_basis"], row["input_tokens"]) == (2, "lower_bound", None)
    else:
        assert {"calls": len(seen), "tokens": sum(sum(r.tokens) for r in seen)}[limit] <= value


def test_the_peers_share_one_limit(study, server):
    server.script = lambda request: Reply(calls=[("read_file", {"path": "add.py"})])
    study.write('systems = ["single", "swarm"]', "[limits]\ncalls = 4", tasks=1).run()
    assert len(server.seen) == 8
    row = study.attempt("swarm")
    assert (row["status"], row["score"], row["limit"], row["calls"]) == ("failed", 0, "calls", 4)
    assert row["cost_basis"] == "estimate"
