"""Cost ratios, break-even values, the frontier and the best buy."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

import swarmeval as se
from swarmeval.stats.assessment import gates
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.comparison.frontier import best_mix, on_frontier
from swarmeval.stats.core.intervals.ratios import Estimate, price_interval, ratio_of_totals
from tests.stats.studies import assess, gain, tries

STRONG, WEAK = [1] * 45 + [0] * 15, [1] * 15 + [0] * 45
POINTS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=7)


@pytest.mark.parametrize(
    ("verdict", "row"),
    [
        ("better", "dominant trade-off unclear"),
        ("equivalent", "dominant dominated unclear"),
        ("worse", "trade-off dominated unclear"),
        ("inconclusive", "unclear unproven unclear"),
    ],
)
def test_the_cost_verdicts(verdict, row):
    ends = [(0.2, 0.9), (1.1, 3), (0.9, 1.1)]
    assert [verdicts.cost_verdict(verdict, *each) for each in ends] == row.split()


def test_failures_are_paid_for_and_break_even_is_per_extra_success():
    swarm = tries("swarm", STRONG, cost_usd=[2] * 45 + [6] * 15)
    result = assess(swarm, tries("single", WEAK, cost_usd=1))
    row = result.gains.iloc[0]
    assert result.systems["cost_per_success"].tolist() == approx([180 / 45, 60 / 15])
    assert row[["cost_ratio", "break_even_usd"]].tolist() == approx([3, (180 - 60) / (45 - 15)])
    assert row["break_even_low"] < 4 < row["break_even_high"] < np.inf
    assert row["cost_verdict"] == "trade-off"


def test_break_even_has_no_upper_end_when_the_gain_may_be_zero():
    row = gain(tries("swarm", [1, *WEAK], cost_usd=2), tries("single", [0, *WEAK], cost_usd=1))
    assert 0 < row["break_even_low"] < row["break_even_usd"] == approx(61)
    assert (row["break_even_high"], row["cost_verdict"]) == (np.inf, "unproven")


def test_break_even_has_no_upper_end_when_errors_could_undo_the_gain():
    swarm = tries("swarm", [1] * 30 + [None] * 30, cost_usd=2)
    row = gain(swarm, tries("single", [0, 1] * 15 + [1] * 30, cost_usd=1))
    assert row["low"] > 0 and (row["break_even"], row["break_even_high"]) == (2, np.inf)


@pytest.mark.parametrize(("tasks", "group"), [(3, None), (60, "one")])
def test_too_few_independent_tasks_give_no_chances(tasks, group):
    swarm = tries("swarm", [1] * tasks, cost_usd=2, group=group)
    found = se.worth(assess(swarm, tries("single", [0] * tasks, cost_usd=1)))
    assert found.systems["frontier_chance"].isna().all() and found.acceptability([9]).empty


@pytest.mark.parametrize("correlation", [-0.6, 0, 0.6])
def test_symmetric_intervals_give_fiellers(correlation):
    def margin(price):
        variance = 1 + (0.1 * price) ** 2 - 2 * correlation * 0.1 * price
        return (4 - 0.3 * price) ** 2 - variance

    ends = price_interval(Estimate(4, 3, 5), Estimate(0.3, 0.2, 0.4), correlation)
    assert ends == approx([optimize.brentq(margin, 4 / 0.3, end) for end in (0, 1e3)])


@pytest.mark.parametrize("tasks", [400, 25_000])
def test_the_cost_ratio_agrees_with_scipys_bootstrap(tasks):
    ours, theirs = np.random.default_rng(0).lognormal(0, 0.5, (2, tasks))
    found = ratio_of_totals(ours[None], theirs[None], np.array([tasks - 1.0]), 0.05, 1_000, 0)
    error = stats.bootstrap(
        (ours, theirs),
        lambda a, b, axis: np.log(a.sum(axis) / b.sum(axis)),
        paired=True,
        n_resamples=400,
        method="basic",
        batch=50,
        rng=0,
    ).standard_error
    assert found.value == approx(ours.sum() / theirs.sum())
    reach = np.log([found.value / found.low, found.high / found.value])
    assert reach.ravel() == approx([1.96 * error] * 2, rel=0.15)


@pytest.mark.parametrize(
    ("costs", "basis"),
    [
        ({"cost_usd": None}, "unknown"),
        ({"cost_usd": 0, "input_tokens": 5000}, "unknown"),
        ({"cost_usd": [None] * 13 + [0.1] * 47}, "exact"),
        ({"cost_usd": 0.1, "cost_basis": "lower_bound"}, "lower_bound"),
    ],
)
def test_an_unsure_cost_earns_nothing(costs, basis):
    result = assess(tries("swarm", STRONG, **costs), tries("single", WEAK, cost_usd=1))
    assert result.systems["cost_basis"].tolist() == [basis, "exact"]
    # If the candidate is known to cost something, and no more is known, it may beat single.
    assert result.systems["on_frontier"].tolist() == [False, basis == "unknown"]
    assert result.gains["cost_verdict"].item() == "unclear"
    assert not gates.within_cost(result, 9) and not gates.within_cost_ratio(result, 9)
    assert list(se.worth(result).acceptability([100])) == ["single"]
    assert se.alternatives(result).table.empty


def test_a_lower_bound_can_still_count_against_its_system():
    floor, exact = {"cost_usd": 5, "cost_basis": "lower_bound"}, {"cost_usd": 1}
    dearer = gain(tries("swarm", STRONG, **floor), tries("single", WEAK, **exact))
    assert dearer["cost_verdict"] == "trade-off" and np.isnan(dearer["break_even_usd"])
    cheaper = gain(tries("swarm", STRONG, **exact), tries("single", WEAK, **floor))
    assert cheaper["cost_verdict"] == "dominant"


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict", "within"),
    [(1, 0, "trade-off", False), (0, 1, "dominant", True), (0, 0, "unclear", True)],
)
def test_free_systems(ours, theirs, verdict, within):
    swarm = tries("swarm", STRONG, cost_usd=ours, cost_basis="exact")
    result = assess(swarm, tries("single", WEAK, cost_usd=theirs, cost_basis="exact"))
    assert result.gains["cost_verdict"].item() == verdict
    assert gates.within_cost_ratio(result, 3) is within


def test_tokens_and_time_can_be_the_cost():
    swarm = tries("swarm", STRONG, input_tokens=1, output_tokens=2, cache_read_tokens=9, time_s=1)
    result = assess(swarm, tries("single", WEAK, input_tokens=3, output_tokens=1, time_s=4))
    assert se.worth(result, "tokens").gains["cost_ratio"].item() == approx(3)
    assert se.worth(result, "time").gains["cost_verdict"].item() == "dominant"
    assert np.isnan(result.but(cost="tokens").gains["break_even_usd"].item())


def test_skipping_hard_tasks_wins_no_place_on_the_frontier():
    swarm = tries("swarm", [1] * 10 + [0] * 10, cost_usd=[1] * 10 + [9] * 10)
    result = assess(swarm, tries("single", [1] * 9 + [0], cost_usd=2))
    assert result.systems["on_frontier"].tolist() == [True, False]


def best_by_linear_programme(cost, quality, budget):
    found = optimize.linprog(-quality, [cost], [budget], [np.ones(len(cost))], [1])
    return -found.fun if found.success else None


@given(POINTS, st.integers(0, 14))
def test_the_frontier_and_the_mix_are_those_of_a_linear_programme(points, halves):
    cost, quality = np.array(points, float).T
    expected = [
        best_by_linear_programme(cost, quality, c) < q + 1e-6
        and not ((cost < c) & (quality >= q)).any()
        for c, q in points
    ]
    assert on_frontier(cost, quality).tolist() == expected
    mix, best = (
        best_mix(cost, quality, halves / 2),
        best_by_linear_programme(cost, quality, halves / 2),
    )
    assert (sum(quality[i] * share for i, share in mix.items()) if mix else None) == approx(best)
    assert sum(cost[i] * share for i, share in mix.items()) <= halves / 2 + 1e-9


def test_chances_agree_with_a_plain_bootstrap():
    rng = np.random.default_rng(1)
    scores = (rng.random((3, 300)) < [[0.6], [0.42], [0.5]]).astype(float)
    costs = rng.lognormal(0, 0.5, (3, 300)) * [[3], [1], [2]]
    names = ["swarm", "a", "b"]
    parts = [tries(n, s, cost_usd=list(c)) for n, s, c in zip(names, scores, costs, strict=True)]
    found = se.worth(assess(*parts))
    picks = rng.integers(300, size=(3_000, 300))
    quality, cost = scores[:, picks].mean(axis=-1), costs[:, picks].mean(axis=-1)
    values = np.geomspace(0.01, 1e4, 2_000)
    best = np.array([(value * quality - cost).argmax(axis=0) for value in values])
    chances = found.acceptability(values[::100])
    for (row, name), at in product(enumerate(names), range(20)):
        assert chances[name].iloc[at] == approx((best[100 * at] == row).mean(), abs=0.04)
    ever = [(best == row).any(axis=0).mean() for row in range(3)]
    assert found.systems["frontier_chance"].tolist() == approx(ever, abs=0.04)


def test_best_buys_change_hands_at_the_break_even_value():
    found = se.worth(assess(tries("swarm", STRONG, cost_usd=3), tries("single", WEAK, cost_usd=1)))
    assert found.best_buys.to_numpy().ravel() == approx([0, 4, 4, np.inf])
    with pytest.raises(se.InputError, match="from 0 up"):
        found.acceptability([-1])
