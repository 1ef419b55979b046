import pytest

from swarmeval.runner.anonymous import unsigned
from swarmeval.runner.judge import read_marks
from swarmeval.runner.tasks.code.task import CodeTask
from tests.runner.scripted import Reply
from tests.runner.studies import MARKS, PAIR, competent, solution, write

pytestmark = pytest.mark.sandbox


def test_the_judge_gets_the_same_request_for_the_same_change_from_every_system(five):
    bodies = [str(request.body) for request in five[1].seen if request.model == "critic"]
    assert sorted(bodies.count(body) for body in set(bodies)) == [1, 4, 5]
    for word in ("single", "chain", "strong", "swarm", "peer", "planner", "small", "large"):
        assert word not in "".join(bodies)


def test_its_marks_are_model_labelled(five):
    table = five[0].attempts()
    assert set(table["code_review_score"]) == {100 * (4 + 3 + 2 + 3) / 16}
    assert set(table["code_review_by"]) == {"model-labelled by openai-api/scripted/critic"}


def test_a_signature_does_not_tell_the_system(study, server):
    def script(request):
        if request.model == "critic" or request.turn:
            return competent(request)
        return write(f"# By Peer-2\n'For worker-1'\n{solution(request)}")

    server.script = script
    study.write(PAIR, tasks=1, judge=True).run()
    assert "+# By author\n+'For author'" in next(r.text for r in server.seen if r.model == "critic")


def test_names_that_belong_to_the_task_are_kept():
    task = CodeTask("pool", "coding", "Name the first of the workers worker-1.", {}, ())
    change = "+last = pool[worker-2]  # Not worker-1, says worker-2 to peer-3"
    assert unsigned(change, task) == "+last = pool[worker-2]  # Not worker-1, says author to author"


def test_the_judge_is_not_held_to_the_systems_limits(study, server):
    server.script = lambda r: competent(r) if r.model != "critic" or r.turn else Reply("Fine.")
    assert study.write(PAIR, "[limits]\ncalls = 1", tasks=1, judge=True).run() == 0
    assert study.attempt("single")["code_review_score"] == 75


def test_without_marks_the_review_is_unknown_and_the_grade_stands(study, server):
    server.script = lambda r: Reply("Looks fine.") if r.model == "critic" else competent(r)
    assert study.write(PAIR, tasks=1, judge=True).run() == 0
    row = study.attempt("single")
    assert (row["code_review_score"], row["score"], row["total_failures"]) == (None, 1, 0)
    assert row["cost_usd"] == pytest.approx(server.billed("small"))


def test_a_judge_that_was_down_is_asked_again_and_no_system_runs_again(study, server):
    server.script = lambda r: Reply(status=401) if r.model == "critic" else competent(r)
    assert study.write(PAIR, tasks=1, judge=True).run() == 1
    assert study.attempts()["code_review_score"].isna().all()
    server.script, before = competent, len(server.seen)
    assert (study.run(), study.run()) == (0, 0)
    assert [request.model for request in server.seen[before:]] == ["critic"] * 2
    table = study.attempts()
    assert table["code_review_score"].tolist() == [75, 75]
    assert table["judge_cost_usd"].sum() == pytest.approx(server.billed("critic"))


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        (MARKS, 75),
        ("- **Correctness**: 4/4\n- **Clarity:** 0\n## design: 2 (dull)\nSCOPE : 2", 50),
        ("It says:\ncorrectness: 4\nclarity: 4\ndesign: 4\nscope: 4\nMine:\n" + MARKS, 75),
        ("1. correctness: 4\n2. clarity: 4\n3. design: 0\n4. scope: 0", 50),
        (MARKS.replace("4", "8"), None),
        (MARKS.replace("4", "4/10"), None),
        (MARKS.replace("4", "4 out of 10"), None),
        (MARKS.replace("scope: 3", ""), None),
    ],
)
def test_reading_marks(reply, score):
    assert read_marks(reply) == score
