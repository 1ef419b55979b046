"""Costs that are missing, lower bounds, or those of errors: the figures, bounds and claims."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import swarmeval as se
from swarmeval.stats import simulation
from swarmeval.stats.assessment import gates
from swarmeval.stats.core.study import costs
from tests.stats.studies import SUB, SWARM, assess, gain, tries

STRONG, WEAK = [1] * 80 + [0] * 20, [1] * 30 + [0] * 70
AXES = {"usd": "cost_usd", "tokens": "total_tokens", "time": "time_s"}


@pytest.mark.parametrize("axis", AXES)
def test_errors_that_cost_nothing_do_not_make_a_system_cheap(axis):
    swarm = tries("swarm", [None] * 10 + STRONG[10:], **{AXES[axis]: [0] * 10 + [105] * 90})
    result = assess(swarm, tries("single", WEAK, **{AXES[axis]: 100}), cost=axis)
    own, row = result.systems.loc["swarm"], result.gains.iloc[0]
    assert own[["cost_per_task", "cost_min", "cost_max"]].tolist() == approx([105, 94.5, 105])
    assert own[["n_cost_tasks", "n_incomplete_costs"]].tolist() == [90, 10]
    assert row[["cost_ratio", "cost_ratio_min", "cost_ratio_max"]].tolist() == approx(
        [1.05, 0.945, 1.05]
    )
    assert (row["verdict"], row["cost_verdict"], row["n_cost_tasks"]) == ("better", "unclear", 90)
    assert not gates.within_cost(result, 100) and gates.within_cost(result, 105)
    assert not gates.within_cost_ratio(result, 1) and gates.within_cost_ratio(result, 1.05)


def test_an_error_declared_a_failure_has_a_complete_cost():
    swarm = tries("swarm", [None] * 10 + STRONG[10:], cost_usd=[0.5] * 10 + [1] * 90)
    own = assess(swarm, tries("single", WEAK, cost_usd=2), errors="fail").systems.loc["swarm"]
    assert own[["cost_per_task", "cost_max", "n_cost_tasks"]].tolist() == approx([0.95, 0.95, 100])


def test_one_gap_in_500_blocks_nothing():
    spent = list(np.random.default_rng(0).lognormal(0, 0.5, 500))
    swarm = tries("swarm", STRONG * 5, cost_usd=[None, *spent[1:]])
    result = assess(swarm, tries("single", WEAK * 5, cost_usd=1.5))
    assert result.systems["cost_max"]["swarm"] == approx((sum(spent[1:]) + max(spent[1:])) / 500)
    assert result.gains["cost_verdict"].item() == "dominant"
    assert result.systems["on_frontier"].tolist() == [True, False]
    assert gates.within_cost(result, 1.2)
    assert se.worth(result).acceptability([1])["swarm"].item() == 1


@pytest.mark.parametrize(
    ("gaps", "most", "verdict"), [(20, 1, "dominant"), (21, np.inf, "unclear")]
)
def test_past_a_fifth_there_is_no_upper_bound(gaps, most, verdict):
    swarm = tries("swarm", STRONG, cost_usd=[None] * gaps + [1] * (100 - gaps))
    result = assess(swarm, tries("single", WEAK, cost_usd=9))
    assert result.systems.loc["swarm", ["cost_per_task", "cost_max"]].tolist() == [1, most]
    assert result.gains["cost_verdict"].item() == verdict
    assert gates.within_cost(result, 1e9) == result.systems["on_frontier"]["swarm"] == (most == 1)
    assert np.isinf(se.worth(result).systems["cost_per_success_high"]["swarm"]) == (most > 1)


def test_a_slice_that_holds_all_the_gaps_has_no_upper_bound():
    scenario = ["a"] * 20 + ["b"] * 80
    swarm = tries("swarm", STRONG, cost_usd=[None] * 10 + [1] * 90, scenario=scenario)
    found = se.slices(assess(swarm, tries("single", WEAK, cost_usd=9, scenario=scenario)))
    assert found.gains["cost_ratio_max"].tolist() == approx([np.inf, 1 / 9])
    assert found.gains["n_cost_tasks"].tolist() == [10, 80]


def test_the_ratio_uses_the_tasks_that_are_complete_on_both_sides():
    swarm = tries("swarm", [[1, 1]] * 10, cost_usd=[[None, 50], 8, *[2] * 8])
    row = gain(swarm, tries("single", [0] * 10, cost_usd=[7, None, *[1] * 8]))
    assert row[["cost_ratio", "extra_cost", "n_cost_tasks"]].tolist() == [2, 1, 8]
    assert row["cost_ratio_min"] == approx((25 + 8 + 16) / (7 + 7 + 8))
    assert row["cost_ratio_max"] == approx((50 + 8 + 16) / (7 + 0 + 8))


def test_no_tokens_is_an_unknown_count():
    swarm = tries("swarm", STRONG, input_tokens=0, output_tokens=0)
    result = assess(swarm, tries("single", WEAK, total_tokens=9), cost="tokens")
    assert result.systems["cost_basis"].tolist() == ["unknown", "exact"]
    assert not gates.within_cost(result, 1e9)


def test_best_buys_leave_open_the_values_that_gaps_could_move():
    swarm = tries("swarm", STRONG, cost_usd=[None] * 10 + [3] * 90)
    found = se.worth(assess(swarm, tries("single", WEAK, cost_usd=1)))
    # swarm costs from 2.7 to 3, and solves 0.5 more of the tasks.
    assert found.best_buys.to_numpy().ravel() == approx([0, 3.4, 4, np.inf])
    assert repr(found).startswith(
        "swarm is the best buy on these tasks if a solved task is worth over $4.00."
    )
    assert found.acceptability(3.7).sum(axis=None) < 1
    assert found.acceptability(3.7, favourable=True).sum(axis=None) > 1


def test_a_record_that_lacks_a_few_grades_still_has_an_upper_bound():
    size = {"total_tasks": 500, "completed_tasks": 490}
    swarm = SWARM | size | {"graded_tasks": 499, "actual_cost_usd": 499}
    result = se.assess([swarm, SUB | size | {"actual_cost_usd": 2000}])
    own = result.systems.loc["swarm"]
    # Cantelli's inequality, for one task in 500 and a standard deviation of twice the mean.
    assert own["cost_max"] == approx((499 + 1 + 2 * 499**0.5) / 500)
    assert own["cost_min"] == approx(0.998)
    assert result.gains["cost_ratio_high"].item() < 1


def test_a_plan_prices_the_tries_that_finished():
    scores = [[1, 0], [0, 1], [1, 1], [0, 0]] * 10
    swarm = tries("swarm", [[None, 1], *scores], cost_usd=[[0, 2], *[2] * 40])
    plan = se.plan(assess(swarm, tries("single", [[1, 0], *scores[::-1]], cost_usd=1)), gain=10)
    row = plan.table.iloc[0]
    assert row["more_tasks_usd"] == approx(row["more_tasks"] * 2 * (2 + 1))
    assert "with 2 tries each" in repr(plan).splitlines()[0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 6))
def test_claims_hold_for_any_costs_within_the_bounds(seed, gaps):
    rng = np.random.default_rng(seed)
    names = ["swarm", "a", "b"]
    scores = (rng.random((3, 30)) < rng.random((3, 1))).astype(float)
    spent = rng.uniform(0.5, 1.5, (3, 30)) * rng.uniform(1, 2, (3, 1))
    hidden = rng.permuted(np.tile(np.arange(30) < gaps, (3, 1)), axis=1)

    def study(amounts):
        parts = zip(names, scores, amounts, strict=True)
        return assess(*(tries(n, s, cost_usd=list(c)) for n, s, c in parts), resamples=100)

    partial = study(np.where(hidden, np.nan, spent))
    highest = np.where(hidden, 0, spent).max(axis=1, keepdims=True)
    whole = study(np.where(hidden, highest * rng.choice([1e-9, 0.5, 1], (3, 1)), spent))
    assert whole.systems["on_frontier"][partial.systems["on_frontier"]].all()
    assert whole.systems["off_frontier"][partial.systems["off_frontier"]].all()
    assert (partial.gains["cost_ratio_min"] <= whole.gains["cost_ratio"] + 1e-9).all()
    assert (whole.gains["cost_ratio"] <= partial.gains["cost_ratio_max"] + 1e-9).all()


def test_no_pattern_of_gaps_makes_one_of_two_equal_systems_win():
    found = simulation.false_claims(studies=40, sigmas=[1.5])
    # Over 4 of 40 has a chance of 1 in 300 at a true rate of 2.5%.
    assert found[["better", "costs_less"]].max(axis=None) <= 0.1
    assert found[["better", "costs_less"]].mean().max() <= 0.05


def test_the_highest_known_cost_alone_would_be_too_low_a_bound(monkeypatch):
    monkeypatch.setattr(costs, "TAIL_STEPS", 0)
    found = simulation.false_claims(20, ["the most costly fifth lack a cost"], [1.0])
    assert found["costs_less"].item() > 0.2


def test_heavy_tails_rarely_give_a_false_claim():
    found = simulation.cost_claims(600, [100], [(1, 2, 0), (1, 2, 2), (0.8, 0.5, 0.5)])
    claims = (found["costs_less"] + found["costs_more"]).tolist()
    assert max(claims[:2]) <= 0.075 < found["either_by_bootstrap_alone"][0]
    assert claims[2] > 0.75


def test_costs_with_no_variance_rarely_give_a_false_saving():
    found = simulation.pareto_claims(600, [100], [1.5]).iloc[0]
    assert found["costs_less"] <= 0.06 and found["either_by_bootstrap_alone"] > 0.12


def test_a_heavy_tail_that_both_sides_share_hides_no_saving():
    sizes = np.random.default_rng(0).lognormal(0, 2, 100)
    swarm = tries("swarm", STRONG, cost_usd=list(0.9 * sizes))
    assert gain(swarm, tries("single", WEAK, cost_usd=list(sizes)))["cost_verdict"] == "dominant"


def test_a_file_in_which_errors_look_cheap(real_data):
    row = se.assess(se.load_attempts(real_data / "faults/errors-look-cheap.csv")).gains.iloc[0]
    assert row["cost_ratio"] == approx(1.05) and row["cost_verdict"] != "dominant"


def test_a_leaderboard_with_gaps_keeps_every_system(real_data):
    attempts = se.load_attempts(real_data / "attempts/swebench-34-systems.csv")
    result = se.assess(attempts, "Kimi-K2.5", resamples=100)
    assert result.systems["n_cost_tasks"]["Kimi-K2.5"] == 499
    assert np.isfinite(result.systems["cost_max"]).all()
    assert gates.within_cost(result, 0.5)


def test_the_ratio_on_five_benchmarks_with_gaps(real_data):
    attempts = se.load_attempts(
        {name: real_data / "openhands" / name for name in ("sub", "single")}
    )
    result = se.assess(attempts, "sub", resamples=100)
    gaia = se.slices(result, "task_set_id").gains_in("gaia")
    figures = ["cost_ratio", "n_cost_tasks"]
    assert result.gains[figures].iloc[0].tolist() == approx([1.202, 1156], abs=5e-4)
    assert gaia[figures].iloc[0].tolist() == approx([1.398, 146], abs=5e-4)
