"""A new system, or a new kind of task, takes one module and one line in a registry."""

import re

import pytest

from swarmeval.runner.config.study import read_study
from swarmeval.runner.results.folder import StudyFolder
from swarmeval.runner.results.logs import SUBMISSION, solutions
from swarmeval.runner.systems.registry import SYSTEMS, BuiltinSystem
from swarmeval.runner.systems.settings import SystemSettings
from swarmeval.runner.tasks import registry
from tests.runner import toys
from tests.runner.scripted import Reply
from tests.runner.studies import competent

RACE = 'systems = ["single", "race"]\ncandidate = "race"'


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(SYSTEMS, "race", toys.RACE)
    monkeypatch.setattr(registry, "KINDS", [toys.WORDS, *registry.KINDS])


def reverser(request):
    """Uses the tool, signs its answer, and slips on `dog` unless it is improving on another."""
    if "Reverse " not in request.text:
        return competent(request)
    word = re.search(r"Reverse (\w+)", request.text)[1]
    if not request.turn:
        return Reply(calls=[("reverse", {"text": word})])
    if "Improve on this" in request.text:
        return Reply(f"Sprinter-2 says {request.body['messages'][-1]['content']}")
    return Reply("dog" if word == "dog" else request.body["messages"][-1]["content"])


@pytest.fixture
def words(study, server):
    server.script = reverser
    (study.folder / "pets.words").write_text("cat dog")
    return study.write(RACE, judge=True).edit('"sums"', '"pets.words"')


def test_a_toy_system_runs_on_toy_tasks_with_no_sandbox(words, server, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")  # Neither bubblewrap nor Docker can be found.
    assert words.run() == 0

    table = words.attempts().set_index(["system", "task_id"])
    assert table["score"].to_dict() == {
        ("single", "cat"): 1,
        ("single", "dog"): 0,
        ("race", "cat"): 1,
        ("race", "dog"): 1,
    }
    assert table.loc["race", "n_agent"].tolist() == [2, 2]
    assert table["cost_usd"].sum() == pytest.approx(server.billed())
    assert set(words.ledger()["role"]) == {"agent", "sprinter-1", "sprinter-2"}
    shown = {sample.store[SUBMISSION] for sample in solutions(StudyFolder(words.output).logs)}
    assert shown == {"tac", "dog", "author says tac", "author says god"}

    (words.folder / "pets.words").write_text("cat rat")
    assert words.run() == 2
    assert "began with other tasks" in capsys.readouterr().err


@pytest.mark.sandbox
def test_one_study_mixes_kinds_and_any_system_can_use_the_strong_model(words, monkeypatch):
    strong_race = BuiltinSystem(toys.relay_race, SystemSettings(agents=1, model="strong"))
    monkeypatch.setitem(SYSTEMS, "race", strong_race)
    tasks = '[{ source = "pets.words", upper = true, limit = 1 }, "sums/add-1.task"]'
    assert words.edit('"pets.words"', tasks).run() == 0

    table = words.attempts().set_index(["system", "task_id"])
    assert table["passed"].tolist() == [True] * 4
    assert table.loc["race", "code_review_score"].dropna().to_dict() == {"add-1": 75}
    assert table.loc[("single", "CAT"), "answer"] == "TAC"
    ledger = words.ledger().query("system == 'race' and purpose == 'system'")
    assert set(ledger["model"]) == {"openai-api/scripted/large"}


def test_a_new_system_joins_no_study_that_does_not_name_it(study):
    assert read_study(study.write().file).names == ["single", "chain", "sub", "strong", "swarm"]


def test_a_kind_has_its_own_settings(words, capsys):
    assert words.edit('"pets.words"', '{ source = "pets.words", uper = true }').run() == 2
    assert "Did you mean 'upper'?" in capsys.readouterr().err
    assert words.edit('"pets.words", uper', '"sums", upper').run() == 2
    assert "Unknown setting 'upper'" in capsys.readouterr().err
