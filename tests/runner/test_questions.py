"""Whole studies on questions."""

import json

import pytest

from swarmeval.cli import main
from tests.runner.asked import adds, write_sums
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR


def test_questions_are_graded_with_no_sandbox_and_no_sight_of_the_key(study, server, monkeypatch):
    monkeypatch.setenv("PATH", "")
    server.script = adds
    assert write_sums(study, PAIR).run() == 0
    rows = study.attempts()
    assert list(rows["answer"]) == ["7301", "7302"] * 2
    assert list(rows["parity"]) == ["odd", "even"] * 2
    assert rows["passed"].all()
    assert not any("7301" in each.text or "odd" in each.text for each in server.seen)


JUDGED = '{ source = "sums.csv", grade = "judge" }'


def judged_study(study, server, verdict, systems='systems = "single"', tables=""):
    """The small model is off by one. `verdict` gives the judge's reply to the answers it sees."""

    def script(request):
        if request.model == "critic":
            return verdict(json.loads(request.body["messages"][1]["content"])["answers"])
        return (
            adds(request) if request.model == "large" else Reply("As voter-1 said:\nANSWER: 7302")
        )

    server.script = script
    return write_sums(study, systems, tables, rows=1, source=JUDGED, judge=True, retries=0)


def test_the_judge_grades_the_answer_and_the_agents_other_answers(study, server):
    def verdict(answers):
        assert answers in (["7302"], ["7,301"])
        return Reply("VERDICT: CORRECT" if answers == ["7,301"] else "VERDICT: INCORRECT")

    tables = '[variants.vote]\nmodels.voter-3 = "strong"'
    assert judged_study(study, server, verdict, 'systems = "vote"', tables).run() == 0
    row = study.attempt("vote")
    assert (row["passed"], row["any_agent_passed"]) == (False, True)
    assert row["judge_cost_usd"] == pytest.approx(server.billed("critic"))
    assert row["cost_usd"] == pytest.approx(server.billed("small", "large"))


@pytest.mark.parametrize("reply", [Reply("Hard to say."), Reply(status=500)])
def test_a_judge_with_no_verdict_is_an_error_and_never_a_fail(study, server, reply):
    def verdict(answers):
        return Reply("VERDICT: CORRECT") if answers == ["7,301"] else reply

    assert judged_study(study, server, verdict, PAIR).run() == 1
    row = study.attempt("single")
    assert (row["status"], row["passed"], row["score"]) == ("error", None, None)


def test_a_reply_that_is_cut_short_is_not_graded_on_its_last_number(study, server):
    def script(request):
        if request.turn and request.model == "large":
            return adds(request)
        return Reply("It may be near 7301", finish="length")

    server.script = script
    assert write_sums(study, PAIR, rows=1).run() == 0
    assert (study.attempt("single")["status"], study.attempt("single")["passed"]) == ("failed", 0)
    assert (study.attempt("strong")["calls"], study.attempt("strong")["passed"]) == (2, 1)


@pytest.mark.parametrize("entry", ["sums.csv", "."])
def test_a_command_cannot_be_given_the_questions_file(study, capsys, entry):
    own = f'[own.crew]\nn_agent = 1\ncommand = "cat"\nfiles = ["{entry}"]'
    assert write_sums(study, PAIR, own).run("--dry-run") == 2
    assert "holds the tasks" in capsys.readouterr().err


@pytest.mark.sandbox
def test_a_command_reads_the_question_and_prints_its_answer(study, server):
    command = f"cat {study.folder}/sums.csv || grep -q 'What is 1 plus' && echo 'ANSWER: 7,301'"
    own = f"[own.crew]\nn_agent = 1\ncommand = {json.dumps(f'({command}) | head -1')}"
    assert write_sums(study, 'systems = "crew"', own, rows=1).run() == 0
    assert study.attempt("crew")["answer"] == "7301"


def test_one_system_is_compared_with_an_earlier_run(study, server, capsys):
    server.script = adds
    write_sums(study, 'systems = "single"', rows=12)
    assert study.run("-o", "main", report=True) == 0
    server.script = lambda request: Reply("ANSWER: 0")
    assert study.run("-o", "pr") == 0
    runs = [f"new={study.folder / 'pr'}", f"main={study.folder / 'main'}"]
    assert main(["check", *runs, "--candidate", "new", "--rule", "no-worse"]) == 1
    assert main(["check", *runs, "--candidate", "main", "--rule", "no-worse"]) == 0


def test_the_tasks_command_shows_how_questions_were_read(capsys):
    assert main(["tasks", "puzzles", "stock-1-1"]) == 0
    assert "ANSWER:" in capsys.readouterr().out
