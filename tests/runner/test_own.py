"""A user's own system, as an Inspect solver or agent, or as a command."""

import json
import re

import pytest

from tests.runner.scripted import Reply
from tests.runner.studies import KEY, competent, solution

pytestmark = pytest.mark.sandbox

MINE = 'systems = ["single"]\ncandidate = "mine"'
SOLVERS = """
import json
from urllib.request import Request, urlopen
from openai import AsyncOpenAI
from inspect_ai.agent import react
from inspect_ai.model import get_model
from inspect_ai.solver import solver
from inspect_ai.tool import bash
from inspect_ai.util import sandbox

@solver
def ask(role=None, model=None, url=None):
    async def solve(state, generate):
        chosen = get_model(model, base_url=url) if model else get_model(role=role)
        await sandbox().write_file("add.py", (await chosen.generate(state.input_text)).completion)
        return state
    return solve

@solver
def half_metered(url):
    async def solve(state, generate):
        body = {"model": "large", "messages": [{"role": "user", "content": state.input_text}]}
        body["max_tokens"] = 99
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            await client.chat.completions.create(**body)
        headers = {"Authorization": "none"}
        urlopen(Request(url + "/chat/completions", json.dumps(body).encode(), headers)).close()
        return await ask()(state, generate)
    return solve

def agent():
    return react(tools=[bash()])
"""
PROGRAM = """
import json, os, sys, urllib.request
task = sys.stdin.read() + json.dumps(dict(os.environ))
for model, stream in [("small", True), ("strong", False)]:
    body = {"model": model, "stream": stream, "messages": [{"role": "user", "content": task}]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    text = urllib.request.urlopen(url, json.dumps(body).encode()).read().decode()
    assert text.startswith("data: ") == stream
open("add.py", "w").write(json.loads(text)["choices"][0]["message"]["content"])
"""
COMMAND = 'command = "python3 $SYSTEM_FOLDER/mine.py"\nfiles = ["mine.py"]'


@pytest.fixture
def run(study, server):
    def script(request):
        ours = "careful software engineer" in request.text
        return competent(request) if ours else Reply(solution(request))

    def run(table, text=SOLVERS, more="", **options):
        (study.folder / "mine.py").write_text(text)
        return study.write(
            MINE, f"{more}\n[own.mine]\nn_agent = 2\n{table}", tasks=1, **options
        ).run()

    server.script = script
    return run


def test_a_solver_is_graded_and_each_call_priced_at_its_own_model(run, study, server):
    assert run('solver = "mine.py@ask"\nargs = { role = "strong" }') == 0
    row = study.attempt("mine")
    assert (row["test_pass_rate"], row["n_agent"], row["calls"]) == (100, 2, 1)
    assert row["cost_usd"] == pytest.approx(server.billed("large"))


def test_calls_through_a_client_of_its_own_make_the_cost_a_lower_bound(run, study, server, capsys):
    assert run(f'solver = "mine.py@half_metered"\nargs = {{ url = "{server.url}" }}') == 0
    row = study.attempt("mine")
    assert (row["cost_basis"], row["calls"], row["unmetered_calls"]) == ("lower_bound", 1, 2)
    assert study.attempt("single")["cost_basis"] == "estimate"
    assert "mine has no full cost for 1 attempt" in capsys.readouterr().out


def test_an_inspect_agent(run, study, server):
    def script(request):
        if "submit" not in json.dumps(request.body["tools"]):
            return competent(request)
        if request.turn:
            return Reply(calls=[("submit", {"answer": "Done."})])
        return Reply(calls=[("bash", {"command": f"echo '{solution(request)}' > add.py"})])

    server.script = script
    assert run('solver = "mine.py@agent"') == 0
    assert study.attempt("mine")["test_pass_rate"] == 100


def test_a_solver_cannot_call_a_model_that_the_ledger_would_miss(run, study, server):
    args = f'args = {{ model = "openai-api/scripted/large", url = "{server.url}" }}'
    assert run(f'solver = "mine.py@ask"\n{args}') == 1
    assert "is not a model of the study" in study.attempt("mine")["problem"]
    assert not server.billed("large")


def test_a_command_calls_both_models_without_the_key(run, study, server):
    assert run(COMMAND, PROGRAM) == 0
    row, seen = study.attempt("mine"), [r for r in server.seen if "OPENAI_BASE_URL" in r.text]
    assert (row["test_pass_rate"], [r.model for r in seen]) == (100, ["small", "large"])
    assert row["cost_usd"] == pytest.approx(sum(request.usd for request in seen))
    assert not any(KEY in request.text for request in seen)


def test_a_command_has_the_same_limits(run, study):
    assert run(COMMAND, PROGRAM, "[limits]\ncalls = 1") == 0
    row = study.attempt("mine")
    assert (row["status"], row["limit"], row["calls"]) == ("failed", "calls", 1)


@pytest.mark.parametrize("model", ["small", "large"])
def test_an_outage_is_not_a_commands_failure(run, study, server, model):
    script = server.script
    server.script = lambda r: (
        Reply(status=500) if r.model == model and "OPENAI_BASE_URL" in r.text else script(r)
    )
    assert run(COMMAND, PROGRAM, retries=0) == 1
    assert study.attempt("mine")["status"] == "error"


def test_a_command_that_does_not_start_is_an_error_and_may_be_mended(run, study, server, capsys):
    assert run(COMMAND, "import no_such_framework") == 1
    assert "No module named 'no_such_framework'" in study.attempt("mine")["problem"]
    script = 'command = "$SYSTEM_FOLDER/mine.py"\nfiles = ["mine.py"]'
    assert run(script, f"#!/usr/bin/env python3{PROGRAM}") == 0
    assert (study.attempt("mine")["test_pass_rate"], len(server.seen)) == (100, 4)
    assert run(COMMAND, PROGRAM) == 2
    assert "began with other own.mine" in capsys.readouterr().err


def test_waiting_for_a_retry_takes_none_of_a_commands_seconds(run, study, server):
    script, busy = server.script, [Reply(status=429, headers={"Retry-After": 5})]
    server.script = lambda r: busy.pop() if busy and "OPENAI_BASE_URL" in r.text else script(r)
    program = f"{PROGRAM}import time; time.sleep(600)"
    assert run(COMMAND, program, "[limits]\nseconds = 4") == 0
    row = study.attempt("mine")
    assert (row["test_pass_rate"], row["limit"], row["calls"]) == (100, "seconds", 2)


def test_an_own_system_cannot_gain_a_strong_model_halfway(study, capsys):
    study.write(MINE, '[own.mine]\nn_agent = 1\ncommand = "true"', tasks=1)
    assert study.edit("[strong_model]", "[judge]").run() == 0
    study.file.write_text('strong_model = "openai/gpt-4.1"\n' + study.file.read_text())
    assert study.run("--dry-run") == 2
    assert "began with other strong_model" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('solver = "mine.py@asks"', "Did you mean 'ask'"),
        ('solver = "mine.py"', "FILE.py@FUNCTION"),
        ('solver = "gone.py@ask"', "there is no .*gone.py"),
        ('solver = "mine.py@ask"\nargs = { no = 1 }', "TypeError"),
        ('command = "true"\nfiles = ["."]', "holds the tasks or the results"),
        ('command = "true"\nfiles = ["sums/add-1.task"]', "holds the tasks or the results"),
    ],
)
def test_a_mistake_is_refused_before_any_call(run, server, capsys, table, message):
    assert run(table) == 2
    assert re.search(message, capsys.readouterr().err)
    assert not server.seen
