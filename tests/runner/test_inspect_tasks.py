"""Studies on existing Inspect tasks."""

import pytest

import swarmeval as se
from swarmeval.runner.tasks import load_task_set
from swarmeval.runner.tasks.inspect.scores import as_number
from tests.runner.asked import write_sums
from tests.runner.scripted import Reply

TASKS = '''
import anyio
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, choice, includes, match
from inspect_ai.scorer import model_graded_fact, scorer
from inspect_ai.solver import generate, multiple_choice, prompt_template, system_message, use_tools
from inspect_ai.solver import solver
from inspect_ai.tool import bash, tool
from inspect_ai.util import sandbox

@tool
def shelf():
    async def execute(item: str):
        """Count an item.

        Args:
            item: Its name.
        """
        return "There are 7311."
    return execute

@task
def tooled(item="jars"):
    sample = Sample(f"How many {item}?", target="7311", id=1, metadata={"room": "cellar"})
    steps = [system_message("You keep a shop."), prompt_template("{prompt} Look in the {room}.")]
    return Task([sample], solver=[*steps, use_tools(shelf()), generate()], scorer=match())

@task
def agentic():
    return Task(json_dataset("counts.json"), solver=react(tools=[shelf()]), scorer=includes())

@task
def picked():
    sample = Sample("Which is a fruit?", choices=["stone", "plum"], target="B")
    return Task([sample], solver=multiple_choice(), scorer=choice())

@solver
def waits():
    async def solve(state, generate):
        await anyio.sleep_forever()
    return solve

@task
def stuck():
    return Task([Sample("Who wrote it?", target="Quillon")], solver=waits(), scorer=match())

@task
def graded():
    return Task([Sample("Who wrote it?", target="Quillon")], scorer=model_graded_fact())

@scorer([accuracy()])
def has_copy():
    async def score(state, target):
        found = await sandbox().exec(["cat", "copy.txt"])
        return Score(value=CORRECT if found.stdout == target.text else INCORRECT)
    return score

@task
def boxed():
    sample = Sample("Copy the note.", target="hello", files={"note.txt": "note.txt"})
    steps = [use_tools(bash()), generate()]
    return Task([sample], solver=steps, scorer=has_copy(), sandbox="local")
'''
SOLVER = """
from inspect_ai.solver import solver

@solver
def peek():
    async def solve(state, generate):
        assert not state.target.text and "room" not in state.metadata
        return await generate(state)
    return solve

@solver
def never_stops():
    async def solve(state, generate):
        while True:
            state = await generate(state)
    return solve
"""


def shopkeeper(request):
    if request.model == "critic":
        return Reply("GRADE: C" if "Quillon" in request.text else "GRADE: I")
    if "fruit" in request.text:
        return Reply("A plum is one.\nANSWER: B")
    if "Who wrote" in request.text:
        return Reply("The one with the quill.")
    if request.turn:
        return Reply(request.body["messages"][-1]["content"].strip("."))
    if "Copy the note" in request.text:
        (tool,) = request.body["tools"]
        (argument,) = tool["function"]["parameters"]["required"]
        return Reply(calls=[("bash", {argument: "cp note.txt copy.txt && echo done"})])
    return Reply(calls=[("shelf", {"item": "jars"})])


@pytest.fixture
def write(study, server):
    """Writes a study of these tasks, which lie in a folder of their own."""
    folder = study.folder / "evals"
    folder.mkdir()
    (folder / "shop.py").write_text(TASKS)
    (folder / "note.txt").write_text("hello")
    (folder / "counts.json").write_text('[{"input": "How many lids?", "target": "7311"}]')
    (study.folder / "mine.py").write_text(SOLVER)
    server.script = shopkeeper

    def write(names, *settings, **options):
        source = [f"evals/shop.py@{name}" for name in names.split()]
        return write_sums(study, *settings, source=source, **options)

    return write


def test_each_system_gets_the_tasks_prompts_and_tools_but_not_its_target(write, server):
    own = '[own.mine]\nn_agent = 1\nsolver = "mine.py@peek"'
    study = write("tooled agentic picked graded", 'systems = ["single", "vote"]', own, judge=True)
    assert study.run() == 0
    rows = study.attempts()
    assert list(rows["passed"]) == [True] * 12
    assert set(rows["room"].dropna()) == {"cellar"}
    assert set(rows.loc[rows["judge_cost_usd"] > 0, "scenario"]) == {"graded"}
    assert rows["cost_usd"].sum() == pytest.approx(server.billed("small"))

    openings = [each for each in server.seen if each.model == "small" and not each.turn]
    assert not [each for each in openings if "7311" in each.text or "Quillon" in each.text]
    tooled = [each.text for each in openings if "jars" in each.text]
    assert all("You keep a shop." in text and "Look in the cellar." in text for text in tooled)
    assert len(tooled) == 5
    before = len(server.seen)
    assert study.run() == 0
    assert len(server.seen) == before


def test_a_graders_unread_reply_is_an_error(write, server):
    server.script = lambda request: Reply("Hard to say.")
    assert write("graded", 'systems = "single"', judge=True).run() == 1


@pytest.mark.sandbox
def test_the_studys_sandbox_takes_the_place_of_a_local_one(write):
    study = write("boxed", 'systems = "single"')
    assert study.run() == 0
    assert study.attempt("single")["passed"]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("graded", 'systems = "single"', "graded by a judge"),
        ("boxed", 'systems = "debate"', "one shared folder"),
        ("absent", "", "did not load"),
        (
            "agentic",
            'own.c = { n_agent = 1, command = "x", files = ["evals/counts.json"] }',
            "holds",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(write, capsys, name, settings, message):
    assert write(name, settings).run("--dry-run") == 2
    assert message in capsys.readouterr().err


def test_at_a_limit_the_tasks_scorer_gets_the_last_answer(write):
    own = '[limits]\ncalls = 1\n[own.mine]\nn_agent = 1\nsolver = "mine.py@never_stops"'
    study = write("graded picked", 'systems = ["refine"]', own, judge=True)
    assert study.run() == 0
    rows = study.attempts().query("scenario == 'graded'")
    assert list(rows["limit"]) == ["calls", "calls"]
    assert list(rows["answer"]) == ["the one with the quill"] * 2
    assert study.attempts().query("scenario == 'picked'")["passed"].all()


def test_when_time_runs_out_the_tasks_solver_still_reads_the_last_answer(write, server):
    def stalls_after_an_answer(request):
        return Reply("ANSWER: B", until=lambda: not request.turn)

    server.script = stalls_after_an_answer
    own = '[limits]\nseconds = 2\n[own.mine]\nn_agent = 1\nsolver = "mine.py@never_stops"'
    study = write("picked", 'systems = ["refine"]', own)
    assert study.run() == 0
    assert list(study.attempts()["limit"]) == ["seconds", "seconds"]
    assert list(study.attempts()["passed"]) == [True, True]


def test_a_tasks_own_solver_cannot_run_for_ever(write, monkeypatch):
    monkeypatch.setattr("swarmeval.runner.attempt._TASK_GRACE_S", 0.5)
    study = write("stuck", 'systems = "single"', "[limits]\nseconds = 1")
    assert study.run() == 0
    assert study.attempt("single")["limit"] == "seconds"


def test_a_file_of_several_tasks_needs_a_name(write, study):
    with pytest.raises(se.InputError, match="several tasks"):
        load_task_set("evals/shop.py", base=study.folder)


def test_an_edit_to_the_task_gives_another_id(write, study):
    first, same = (load_task_set("evals/shop.py@picked", base=study.folder).id for _ in "12")
    (study.folder / "evals" / "shop.py").write_text(TASKS.replace("choice()", "choice( )"))
    assert first == same != load_task_set("evals/shop.py@picked", base=study.folder).id


@pytest.mark.parametrize("value", [float("nan"), 7, "maybe", [1], {"f1": 1}])
def test_a_score_that_is_not_understood_is_never_zero(value):
    with pytest.raises(ValueError, match=r"score|float"):
        as_number(value, None)
