"""A command in a study: which models it gets, and which of its endings are errors."""

import json
import re

import pytest
from inspect_ai.util import ExecResult

from swarmeval.runner.systems.command.crashes import outside_cause
from tests.runner.scripted import Reply

pytestmark = pytest.mark.sandbox

ASK = """
import json, os, sys, urllib.request
def post(path, body, headers={}):
    url = os.environ["OPENAI_BASE_URL"] + path
    return urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
def ask(model, **headers):
    body = {"model": model, "temperature": 0.7, "messages": [{"role": "user", "content": "Hi"}]}
    return json.load(post("/chat/completions", body, headers))["choices"][0]["message"]["content"]
"""


def write(study, **programs):
    """A study of these commands alone, on one question."""
    study.folder.joinpath("sums.csv").write_text("question,answer\nWhat is 1 + 1?,2\n")
    tables = ""
    for name, program in programs.items():
        study.folder.joinpath(f"{name}.py").write_text(ASK + program)
        tables += f'[own.{name}]\nn_agent = 1\nfiles = ["{name}.py"]\n'
        tables += f'command = "python3 $SYSTEM_FOLDER/{name}.py"\n'
    return study.write("systems = []", tables).edit('"sums"', '"sums.csv"')


def add_model(study, name, more=""):
    table = f'\n[models."{name}"]\nname = "openai-api/scripted/critic"\nbase_url = "{study.url}"\n'
    table += f"price = {{ input = 2, output = 2 }}\n{more}"
    study.file.write_text(study.file.read_text() + table)


@pytest.fixture(autouse=True)
def answers_two(server):
    server.script = lambda request: Reply("2")


def test_an_unknown_model_is_an_error_until_the_study_names_it(study, server, capsys):
    program = """
post("/traces/ingest", {})
ask("large", **{"X-Swarmeval-Agent": "lead"})
try:
    ask("gpt-4.1")
except Exception:
    print("I carry on regardless", file=sys.stderr)
print("2")
"""
    assert write(study, crew=program).run() == 1
    problem = "1 error: .*'gpt-4.1'.*'default', 'strong', 'small', 'large'"
    assert re.search(problem, capsys.readouterr().out)

    add_model(study, "gpt-4.1", "temperature = 0")
    assert study.run() == 0
    sent = [(request.model, request.body["temperature"]) for request in server.seen[1:]]
    assert sent == [("large", 0.7), ("critic", 0)]
    assert study.attempt("crew")["cost_usd"] == pytest.approx(sum(r.usd for r in server.seen[1:]))
    assert list(study.ledger()["role"]) == ["lead", "lead", "ask"]

    add_model(study, "large")  # The name would now mean another model.
    assert study.run("--dry-run") == 2
    assert "began with other own.crew.models" in capsys.readouterr().err


def test_a_printed_object_is_graded_by_its_answer_and_rows_name_the_models_called(study):
    program = r"""
ask("large")
if "2 + 0" in sys.stdin.read():
    ask("critic")
print("\x1b[1;32manswer=2 confidence=0.9\x1b[0m")
"""
    write(study, crew=program)
    study.folder.joinpath("sums.csv").write_text("question,answer\n1 + 1?,2\n2 + 0?,2\n")
    add_model(study, "critic")
    assert study.run() == 0
    rows = study.attempts()
    assert list(rows["answer"]) == ["2", "2"]
    assert set(rows["model"]) == {"openai-api/scripted/critic + openai-api/scripted/large"}


def test_errors_with_one_cause_are_counted_together_and_say_what_to_add(study, capsys):
    write(study, crew='print(os.urandom(8).hex()); ask("gpt-4.1")')
    study.file.write_text("repeats = 2\n" + study.file.read_text())
    assert study.run() == 1
    assert re.search(r'2 errors: .*"gpt-4.1" = "PROVIDER/MODEL" under', capsys.readouterr().out)


def test_only_a_crash_of_its_own_making_is_graded(study):
    write(
        study,
        own='ask("small"); raise ValueError("The agents disagree")',
        lazy='ask("small"); import no_such_parser',
        greedy='ask("small"); bytearray(4 << 30)',
        embeds='ask("small"); post("/embeddings", {})',
    )
    assert study.run() == 1
    assert (study.attempt("own")["status"], study.attempt("own")["passed"]) == ("failed", False)
    for name, cause in [
        ("lazy", "not in its venv.*no_such_parser"),
        ("greedy", "sandbox.memory_mb.*MemoryError"),
        ("embeds", "does not serve POST /v1/embeddings(?!.*HTTP Error)"),
    ]:
        assert study.attempt(name)["status"] == "error"
        assert re.search(cause, study.attempt(name)["problem"])


def test_a_refusal_is_an_error_even_if_the_crew_then_runs_out_of_time(study, capsys):
    write(study, crew='try: ask("nobody")\nexcept Exception: import time; time.sleep(99)')
    study.file.write_text(study.file.read_text() + "\n[limits]\nseconds = 3")
    assert study.run() == 1
    assert "1 error: Unknown model 'nobody'" in capsys.readouterr().out


def test_a_study_of_the_first_release_goes_on_with_its_one_model(study, server, capsys):
    write(study, crew='print(ask(os.environ.get("MODEL", "gpt-4.1")))')
    add_model(study, "gpt-4.1")
    assert study.run() == 0
    # Make it a study as that release stored it, with no word on names.
    study.file.write_text("repeats = 2\n" + study.file.read_text().partition("\n[models")[0])
    stored = json.loads((study.output / "terms.json").read_text())
    del stored["terms"]["own.crew.models"], stored["terms"]["models.gpt-4.1"]
    (study.output / "terms.json").write_text(json.dumps(stored))

    assert study.run() == 0
    assert [request.model for request in server.seen] == ["critic", "small"]
    assert "temperature" not in server.seen[1].body
    capsys.readouterr()
    assert study.run("--dry-run") == 0
    assert "own.crew began under an earlier swarmeval" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("status", "stderr", "cause"),
    [
        (1, "openai.APIConnectionError: Connection error.", "has none"),
        (1, "KeyError: 'TAVILY_API_KEY'", "needs a key"),
        (137, "", "memory"),
        (127, "bash: python: No such file", "not in its venv"),
        (1, "agents.exceptions.MaxTurnsExceeded: Max turns (10) exceeded", None),
        (1, "ImportError: in a test that it ran\n" + "a line\n" * 5 + "KeyError: 'plan'", None),
    ],
)
def test_a_cause_in_the_sandbox_is_recognised(status, stderr, cause):
    found = outside_cause(ExecResult(False, status, "", stderr))
    assert cause in found if cause else found is None
