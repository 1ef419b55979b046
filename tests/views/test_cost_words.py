"""What the pages say of incomplete costs, of unknown results, and of adjusted numbers."""

import pytest

import swarmeval as se
from swarmeval import views
from tests.stats.studies import assess, tries

STRONG, WEAK = [1] * 80 + [0] * 20, [1] * 30 + [0] * 70


def title(result):
    return views.Plot(views.plot_frontier, result).to_text()


def test_the_headline_gives_the_least_favourable_gain_and_the_tasks_behind_a_cost():
    swarm = tries("swarm", [None] * 10 + STRONG[10:], cost_usd=[0] * 10 + [1.05] * 90)
    text = views.headline(assess(swarm, tries("single", WEAK, cost_usd=1)))
    assert "at 1.05× the cost on the 90 tasks with complete cost data" in text
    assert "Counting the 10 ungraded attempts, at worst the gain is +40.0 points." in text


def test_the_least_favourable_gain_for_a_loss_is_the_highest():
    text = views.headline(assess(tries("swarm", WEAK[:95]), tries("single", STRONG)))
    assert "Counting the 5 missing tasks, at best the gain is −45.0 points." in text


def test_a_break_even_value_says_how_far_gaps_could_raise_it():
    swarm = tries("swarm", STRONG, cost_usd=3)
    text = views.headline(assess(swarm, tries("single", WEAK, cost_usd=[None] * 10 + [1] * 90)))
    assert "worth over $4.00, or $4.20 if the incomplete costs go against it." in text


def test_the_figure_shows_what_was_measured_and_labels_what_is_adjusted():
    swarm = tries("swarm", [0, 1] * 25 + [1] * 50, cost_usd=[4] * 50 + [2] * 50)
    result = assess(swarm, tries("single", [0, 1] * 10 + [0] * 30, cost_usd=1), tasks="shared")
    ax = views.plot_frontier(result)
    measured, adjusted = (each.get_offsets().tolist() for each in ax.collections)
    assert measured == [[3, 75], [1, 20]]
    assert adjusted == [pytest.approx([0.75, 45])]
    assert "single, adjusted" in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(("top", "rival"), [(9, "a mix of low and top gave"), (4, ": top gave")])
def test_the_title_names_what_keeps_the_candidate_off_the_frontier(top, rival):
    swarm = tries("swarm", [1] * 40 + [0] * 60, cost_usd=5)
    low = tries("low", WEAK, cost_usd=1)
    assert rival in title(assess(swarm, low, tries("top", STRONG, cost_usd=top)))


def test_a_place_that_gaps_could_change_is_left_open():
    swarm = tries("swarm", WEAK, cost_usd=[None] * 10 + [1.05] * 90)
    assert "leaves open whether swarm" in title(assess(swarm, tries("single", STRONG, cost_usd=1)))


def test_a_plan_says_how_many_tries_each_new_task_needs():
    scores = [[1, 1, 1], [0, 0, 0], [1, 1, 1]] * 8
    result = assess(
        tries("swarm", [[1, 1, 1], *scores]), tries("single", [[0, 0, 0], *scores[1:], [0, 0, 0]])
    )
    text = views.plan_section(result).to_text()
    assert text == views.plan_section(se.plan(result)).to_text()
    assert "tasks with 3 tries each could settle" in text


def test_a_best_buy_that_rests_on_an_unproven_gain_says_so():
    def worth(theirs):
        result = assess(tries("swarm", STRONG, cost_usd=3), tries("single", theirs, cost_usd=1))
        return views.worth_section(result).to_text()

    assert "But it is not shown to beat single, so paying more" in worth([0, *STRONG[1:]])
    assert "not shown to beat" not in worth(WEAK)


def test_a_cost_that_is_unknown_because_a_task_was_not_run_says_so():
    result = assess(tries("swarm", STRONG[:95], cost_usd=1), tries("single", WEAK, cost_usd=2))
    text = views.worth_section(result).to_text()
    assert "incomplete for 5 attempts of swarm" in text and "a task that was not run" in text
