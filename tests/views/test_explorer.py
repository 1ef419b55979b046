import pytest

import swarmeval as se
from swarmeval import views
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


def test_a_task_shows_each_systems_attempt(explorer):
    assert explorer.task.value == "t040"  # The first on which they differ.
    explorer.task.value = "t099"
    assert explorer.detail.value.count(">0.0<") == 2
    assert "$3.00" in explorer.detail.value


def test_the_chosen_task_stays_while_the_other_controls_move(explorer):
    explorer.task.value = "t099"
    explorer.margin.value = 5
    explorer.candidate.value = "single"
    assert explorer.task.value == "t099"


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
