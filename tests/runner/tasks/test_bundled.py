"""The bundled tasks and HumanEval, tried in the sandbox."""

import ast

import pytest

from swarmeval.errors import InputError
from swarmeval.runner.grading import verify
from swarmeval.runner.sandbox import SandboxSettings
from swarmeval.runner.tasks import SCENARIOS, load_task_set
from swarmeval.runner.tasks.code import humaneval

BUBBLEWRAP = SandboxSettings(provider="bubblewrap")
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS)


@every_scenario
@pytest.mark.sandbox
def test_every_reference_passes_and_no_starter_passes_any_test(scenario):
    trials = verify(load_task_set(scenario), BUBBLEWRAP)
    assert {trial.task.id: trial.problems for trial in trials if trial.problems} == {}
    assert {(t.starter.test_pass_rate, t.reference.test_pass_rate) for t in trials} == {(0, 100)}


@every_scenario
def test_a_set_has_twelve_whole_tasks_from_easy_to_hard(scenario):
    tasks = load_task_set(scenario).tasks
    levels = [task.difficulty for task in tasks]
    assert len(tasks) >= 12
    assert (levels, set(levels)) == (sorted(levels), {1, 2, 3, 4, 5})
    for task in tasks:
        assert task.scenario == scenario
        assert task.editable and task.has_transcript and len(task.hidden) >= 3, task.id
        for path, data in [*task.starter.items(), *task.reference.items()]:
            if path.endswith(".py"):
                ast.parse(data, f"{task.id}/{path}", feature_version=(3, 9))


def test_every_test_of_a_refactoring_checks_structure():
    for task in load_task_set("refactoring").tasks:
        for test in task.hidden:
            assert any("source." in step.code and step.expected for step in test.steps), task.id


@pytest.mark.sandbox
def test_humaneval_from_its_package():
    assert [task.id for task in load_task_set("humaneval").tasks] == [
        f"HumanEval/{n}" for n in range(164)
    ]
    # Floats, a helper from the prompt, random inputs, tuples, None and dicts.
    some = load_task_set("humaneval", only=[f"HumanEval/{n}" for n in (2, 32, 38, 8, 12, 111)])
    trials = verify(some, BUBBLEWRAP)
    assert [(trial.starter.passed, trial.reference.passed) for trial in trials] == [(0, 1)] * 6


def test_without_the_package_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(humaneval, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install human-eval"):
        load_task_set("humaneval")
