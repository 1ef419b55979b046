import pytest

import swarmeval as se
from swarmeval import views
from swarmeval.views.blocks import Text
from swarmeval.views.sections.alternatives.sentences import same_spend
from tests.stats.studies import SUB, SWARM, assess, tries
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
        ((400, 1), (300, 2), "at 0.50× the cost. On these tasks it also cost less."),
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
    assert "It looks better, but 30 missing tasks could overturn that: at" in headline(attempts)


def test_a_lower_bound_is_marked_on_the_side_that_has_it():
    attempts = counted(100, swarm=(80, 3), single=(50, 1))
    for system, shown in {"swarm": "at ≥ 3.0× the cost", "single": "at ≤ 3.0× the cost"}.items():
        basis = attempts["system"].map({system: "lower_bound"})
        assert shown in headline(attempts.assign(cost_basis=basis))


def test_a_win_stands_beside_what_the_same_spend_buys():
    # Half of the tasks on each baseline cost $2 and score (30 + 70) / 2.
    result = se.assess(counted(100, swarm=(90, 2), cheap=(30, 1), dear=(70, 3)))
    text = views.answer(result, se.alternatives(result)).to_text()
    assert "a mix of 50% cheap and 50% dear scores 40.0 points less than swarm." in text


def test_a_retry_that_beats_the_winner_is_on_the_first_screen():
    # One try passes half the time. Two always pass, and cost $1.50 a task.
    swarm = tries("swarm", [1] * 80 + [0] * 20, cost_usd=3)
    result = assess(swarm, tries("single", [[0, 1]] * 100, cost_usd=1))
    assert (
        "But if answers can be checked automatically, trying single up to 2 times scores 20.0 "
        "points more than swarm, for 50% of the money."
    ) in same_spend(se.alternatives(result))


def test_break_even_names_a_baseline_that_is_not_the_best():
    text = headline(counted(100, swarm=(90, 2), cheap=(40, 1), dear=(70, 3)))
    assert text.endswith("Against cheap, it pays off if one more solved task is worth over $2.00.")


def prose(section):
    return " ".join(block.text for block in section if isinstance(block, Text))


@pytest.mark.parametrize("gap", [{"cost_basis": "lower_bound"}, {"status": "error"}])
def test_a_candidate_with_no_rival_to_weigh_is_no_best_buy(gap):
    result = assess(
        tries("swarm", [0, 1] * 9, cost_usd=3), tries("single", [1] * 18, cost_usd=1, **gap)
    )
    assert prose(views.worth_section(result)).startswith("There is no best buy")
    assert (
        views.Plot(views.plot_frontier, result).to_text().startswith("Figure: There is no frontier")
    )
    assert "spends more" not in prose(views.alternatives_section(se.alternatives(result)))


def test_identical_systems_are_one_best_buy():
    result = se.assess(counted(20, swarm=(9, 1), single=(9, 1)))
    assert "swarm is the best buy, level with single" in prose(views.worth_section(result))


def test_a_place_on_the_frontier_is_no_proof_of_a_gain():
    result = se.assess(counted(50, swarm=(31, 3), single=(30, 1)))
    assert "not shown to beat single" in views.Plot(views.plot_frontier, result).to_text()


@pytest.mark.parametrize(
    ("changes", "uneven"), [({"user_acceptance": None}, True), ({"user_acceptance": 0}, False)]
)
def test_an_input_is_missing_only_if_it_is_unknown(changes, uneven):
    text = views.data_section(se.assess([SWARM, SUB | changes])).to_text()
    assert ("not all have the same quality inputs" in text) is uneven


def test_the_spend_of_repeats_is_drawn_where_their_g_e_c_is():
    # CostEfficiency is 500 and 25. Their mean is that of a spend of $10 / 2.625.
    rows = [SWARM | {"actual_cost_usd": 2}, SWARM | {"actual_cost_usd": 40}, SUB]
    ax = views.Plot(views.plot_spend, se.contract_gains(rows)).ax
    assert "repeats count as $3.81" in [text.get_text() for text in ax.texts]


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
    assert "disagrees. swarm fails the contract because of the cost term, not its quality" in text


def test_a_baseline_that_lacks_a_task_set_neither_hides_its_evidence_nor_ranks_first():
    def record(system, task_set, rate):
        fields = {"task_set_id": task_set, "test_pass_rate": rate, "total_tasks": 200}
        unreviewed = {"code_review_score": None, "user_acceptance": None}
        return SUB | fields | unreviewed | {"system": system}

    first = [record("swarm", "a", 85), record("single", "a", 55)]
    second = [record("swarm", "b", 50), record("single", "b", 51), record("sub", "b", 40)]
    result = se.assess([*first, *second])
    assert "not shown to beat sub:" in views.headline(result)
    text = views.task_sets_section(result, se.contract_of(result)).to_text()
    assert "swarm is better: it scores 30.0 points more than single" in text
    assert "cannot be compared" not in text
