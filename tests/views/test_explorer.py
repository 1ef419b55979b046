from html import escape

import pytest

import swarmeval as se
from swarmeval import views
from tests.stats.why.traced import finish, traced
from tests.views.studies import counted


@pytest.fixture
def explorer():
    attempts = counted(100, swarm=(80, 3), single=(40, 1))
    return views.Explorer(
        attempts.assign(half=(attempts["task_id"] < "t050").map({True: "a", False: "b"}))
    )


def test_the_candidate_and_the_slice_change_the_verdict(explorer):
    assert "swarm is better" in explorer.verdict.value
    explorer.candidate.value = "single"
    assert "single is worse" in explorer.verdict.value
    explorer.by.value = "half"
    assert explorer.result.gains["gain"].tolist() == pytest.approx([-20])  # 40 and 50 of 50.
    explorer.slice.value = "b"
    assert explorer.result.gains["gain"].tolist() == pytest.approx([-60])  # 0 and 30 of 50.


def test_the_value_of_a_task_picks_the_best_buy(explorer):
    explorer.value.value = 1  # They are level at $2 / 0.4 = $5.
    assert "best buy is single" in explorer.best_buy.value
    explorer.value.value = 20
    assert "best buy is swarm" in explorer.best_buy.value


def test_the_margin_decides_what_ties():
    explorer = views.Explorer(counted(30, swarm=(15, 1), single=(15, 1)))
    assert explorer.result.verdict == "inconclusive"
    explorer.margin.value = 20
    assert explorer.result.verdict == "equivalent"


def listed(explorer):
    return [task for _, task in explorer.tasks.task.options]


def test_the_tasks_that_only_one_side_solves_follow_the_baseline():
    explorer = views.Explorer(counted(10, swarm=(5, 3), single=(3, 1), strong=(6, 1)))
    assert (explorer.tasks.baseline.value, listed(explorer)) == ("strong", ["t005"])
    explorer.tasks.baseline.value = "single"
    assert listed(explorer) == ["t003", "t004"]
    assert "$3.00" in explorer.tasks.detail.value
    assert "strong" not in explorer.tasks.detail.value
    explorer.tasks.which.value = "all"
    assert len(listed(explorer)) == 10


def test_a_try_shows_its_limit_error_tokens_and_whole_answer():
    attempts = counted(10, swarm=(5, 3), single=(6, 1))
    answer = "<i>line</i>\n" * 100 + "the end"
    explorer = views.Explorer(
        attempts.assign(limit="time", problem="It hung.", total_tokens=12345, answer=answer)
    )
    for cell in (">time<", ">It hung.<", ">12,345<", ">failed<"):
        assert cell in explorer.tasks.detail.value
    assert escape(answer) in explorer.tasks.texts[0].value


def test_a_try_has_a_timeline_if_there_are_calls():
    attempts, calls = finish(*traced(tasks=12))
    tasks = views.Explorer(attempts, calls=calls).tasks
    first = tasks.timeline.value
    assert f'alt="Task {tasks.task.value}: swarm' in first
    tasks.our_try.index = 1 - tasks.our_try.index
    assert tasks.timeline.value != first


def test_a_slice_finds_the_same_calls():
    attempts, calls = finish(*traced(tasks=12))
    explorer = views.Explorer(attempts.assign(half=attempts["task_id"] // 6), calls=calls)
    explorer.by.value = "half"
    explorer.slice.index = 1
    own = explorer.tasks.our_try.value.calls
    assert set(own["task_id"]) == {explorer.tasks.task.value}
    assert own["cost_usd"].sum() == pytest.approx(explorer.tasks.our_try.value.row["cost_usd"])


def test_the_chosen_task_stays_while_the_other_controls_move(explorer):
    explorer.tasks.task.value = "t060"
    explorer.margin.value = 5
    explorer.candidate.value = "single"
    assert explorer.tasks.task.value == "t060"


def test_a_slice_that_the_candidate_never_ran_has_no_result():
    attempts = counted(20, swarm=(10, 1), single=(10, 1))
    attempts["half"] = (attempts["task_id"] < "t010").map({True: "a", False: "b"})
    explorer = views.Explorer(attempts.query("system == 'single' or half == 'a'"))
    explorer.by.value = "half"
    explorer.slice.value = "b"
    assert explorer.result is None
    assert "swarm has no attempts in this slice" in explorer.verdict.value
    explorer.slice.value = "a"
    assert explorer.result.gains["n_tasks"].tolist() == [10]


def test_a_slice_keeps_a_baseline_that_lacks_it():
    attempts = counted(100, swarm=(95, 1), single=(10, 1), strong=(90, 1))
    attempts["half"] = (attempts["task_id"] < "t050").map({True: "a", False: "b"})
    explorer = views.Explorer(attempts.query("system != 'strong' or half == 'a'"))
    explorer.by.value = "half"
    explorer.slice.value = "b"
    assert explorer.result.gains["verdict"].to_dict() == {
        "single": "better",
        "strong": "inconclusive",
    }
    assert explorer.result.verdict == "inconclusive"
    assert "swarm is better" not in explorer.verdict.value
    assert "Run strong on the 50 tasks that it lacks" in explorer.gains.value


def test_an_assessment_brings_its_candidate_baselines_and_options():
    attempts = counted(20, a=(10, 1), b=(12, 1), c=(5, 1))
    explorer = views.Explorer(se.assess(attempts, "b", ["c"], margin=7))
    assert (explorer.candidate.value, explorer.candidate.options) == ("b", ("b", "c"))
    assert explorer.margin.value == 7
