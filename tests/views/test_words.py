import pytest

import swarmeval as se
from swarmeval import views
from tests.views.studies import counted


def headline(attempts, **options):
    return views.headline(se.assess(attempts, **options)).replace("\N{NO-BREAK SPACE}", " ")


def test_a_dearer_winner_is_given_its_break_even_value():
    # 20 more tasks in 100, at $2 more a task, is $10 for each.
    text = headline(counted(100, swarm=(80, 3), strong=(60, 1), single=(30, 1)))
    assert text.startswith(
        "swarm is better: it scores 20.0 points more than the best baseline, strong"
    )
    assert text.endswith(
        "at 3.0× the cost. It pays off if one more solved task is worth over $10.00."
    )


@pytest.mark.parametrize(
    ("swarm", "single", "phrase"),
    [
        ((400, 1), (300, 2), "at 0.50× the cost. It is also cheaper."),
        ((300, 1), (400, 1), "swarm is worse: it scores 20.0 points less than single"),
        ((300, 1), (300, 1), "swarm ties with single: the gain is 0.0 points"),
        ((400, None), (300, 1), "Whether it pays off is unknown"),
    ],
)
def test_each_verdict_has_its_sentence(swarm, single, phrase):
    assert phrase in headline(counted(500, swarm=swarm, single=single))


def test_ungraded_attempts_come_first_as_a_range():
    attempts = counted(100, swarm=(80, 1), single=(75, 1)).astype({"passed": float})
    attempts.loc[90:99, "passed"] = None
    assert headline(attempts).startswith("10 ungraded attempts leave swarm at 80.0–90.0 points.")


def test_a_win_that_missing_tasks_could_overturn_says_so():
    attempts = counted(200, swarm=(130, 1), single=(115, 1)).drop(range(170, 200))
    attempts.loc[attempts["system"].eq("single") & (attempts["task_id"] >= "t170"), "passed"] = True
    assert headline(attempts).endswith("It looks better, but 30 missing tasks could overturn that.")


def test_a_lower_bound_is_marked_on_the_side_that_has_it():
    attempts = counted(100, swarm=(80, 3), single=(50, 1))
    for system, shown in {"swarm": "at ≥ 3.0× the cost", "single": "at ≤ 3.0× the cost"}.items():
        basis = attempts["system"].map({system: "lower_bound"})
        assert shown in headline(attempts.assign(cost_basis=basis))


def test_a_win_stands_beside_what_the_same_spend_buys():
    # Half of the tasks on each baseline cost $2 and score (30 + 70) / 2.
    result = se.assess(counted(100, swarm=(90, 2), cheap=(30, 1), dear=(70, 3)))
    text = views.answer(result, se.alternatives(result)).to_text()
    assert "buys at most 50.0 points with 50% cheap + 50% dear; swarm beats that." in text


def test_the_first_screen_says_when_the_contract_disagrees_and_why():
    fields = {"scenario": "coding", "task_set_id": "set", "budget_usd": 10}
    fields |= {"completed_tasks": 1000, "total_tasks": 1000}
    records = [
        fields | {"system": "swarm", "n_agent": 5, "test_pass_rate": 80, "actual_cost_usd": 2},
        fields | {"system": "sub", "n_agent": 3, "test_pass_rate": 70, "actual_cost_usd": 6},
    ]
    result = se.assess([se.BenchmarkRunRecord(**record) for record in records])
    text = views.answer(result, contract=se.contract_of(result)).to_text()
    assert text.startswith("swarm is better")
    assert "disagrees. swarm fails the contract because of its cost term, not its quality" in text
