from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import swarmeval as se
from tests.stats.studies import assess, tries

COLUMNS = ["pass_at_k", "pass_hat_k"]


def rates(scores, k=None, **columns):
    return se.reliability(assess(tries("swarm", scores, **columns)), k).table.loc["swarm"]


def test_fewer_tries_than_k_is_unknown():
    assert rates([[0, 0, 0]], 5)[COLUMNS].isna().all(axis=None)
    assert rates([[1, 1, 1], [1]], {2, 10**9})[COLUMNS].isna().all(axis=None)


def test_any_pass_is_not_every_pass():
    assert rates([[1, 0, 0]], 3).loc[3, COLUMNS].tolist() == [100, 0]


def test_an_error_is_neither_a_pass_nor_a_fail():
    assert rates([[1, None], [1, 0]]).to_numpy().tolist() == [[75, 75, 2], [100, 0, 1]]


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from([0, 0.5, 1]), min_size=2, max_size=6), min_size=1))
def test_both_are_means_over_every_choice_of_tries(scores):
    found = rates(scores)
    assert list(found.index) == list(range(1, min(map(len, scores)) + 1))
    for k, row in found.iterrows():
        expected = [
            100 * mean(mean(rule(s == 1 for s in c) for c in combinations(t, k)) for t in scores)
            for rule in (any, all)
        ]
        assert row[COLUMNS].tolist() == approx(expected)


@pytest.mark.parametrize(("times", "cached"), [([30, 0.01, 0.01], True), ([30, 28, 31], False)])
def test_instant_copies_look_cached(times, cached):
    copies = {"answer": "A", "output_tokens": 50, "time_s": [times] * 4, "cost_usd": 1}
    result = assess(tries("swarm", [1] * 4, cost_usd=9), tries("single", [[1] * 3] * 4, **copies))
    found = se.reliability(result)
    assert found.cached == ["single"] * cached
    assert np.isnan(found.table.loc[("single", 3), "pass_hat_k"]) == cached
    assert ("retry" not in set(se.alternatives(result).table["strategy"])) == cached


@pytest.mark.parametrize("k", [0, 1.5, "2", []])
def test_k_is_a_whole_number(k):
    with pytest.raises(se.InputError, match="whole number"):
        rates([[1, 0]], k)


def test_one_sided_tasks_and_costly_failures():
    swarm = tries("swarm", [1, 0, [0, 1], 0, None], cost_usd=[1, 2, 3, 7, 4])
    found = se.by_task(assess(swarm, tries("single", [0, 1, [0, None], 0, 1])))
    assert found.one_sided.loc["single"].tolist() == [["t000"], ["t001"]]
    assert found.failures["task"].tolist() == ["t003", "t002", "t001"]
    assert found.failed_share == approx(12 / 20)
    assert len(found.attempts("t002")) == 4


@pytest.mark.parametrize(
    ("columns", "cached"),
    [
        ({"total_tokens": 500}, True),
        ({"total_tokens": [[500, 0, 0]] * 4}, True),
        ({}, True),
        ({"total_tokens": [[500, 510, 490]] * 4}, False),
        ({"time_s": 0.01}, False),
    ],
)
def test_cached_repeats_need_no_particular_token_column(columns, cached):
    swarm = tries("swarm", [[1] * 3, [0] * 3] * 2, **{"time_s": [[4, 0.002, 0.002]] * 4} | columns)
    assert bool(se.reliability(assess(swarm)).cached) == cached
