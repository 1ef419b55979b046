"""Verdicts and the contract's figures from tables of records."""

from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import swarmeval as se
from swarmeval.stats.contract.details import at_spend
from swarmeval.stats.core.options import Options
from swarmeval.stats.where.slices import task_set_slices
from tests.stats.studies import SUB, SWARM, assess, record, tries

TESTS_ONLY = dict.fromkeys(["code_review_score", "user_acceptance"])
AMOUNTS = st.sampled_from([None, 0, 2, 6, 20])
POINTS = st.sampled_from([0, 33.3, 70, 100])
FIELDS = st.fixed_dictionaries(
    {
        "n_agent": st.integers(1, 5),
        "test_pass_rate": POINTS,
        "code_review_score": st.none() | POINTS,
        "user_acceptance": st.none() | POINTS,
        "budget_usd": AMOUNTS,
        "actual_cost_usd": AMOUNTS,
    }
)


def plain(system, rate, tasks=200, **fields):
    counts = {"completed_tasks": tasks, "total_tasks": tasks, "test_pass_rate": rate}
    return SUB | TESTS_ONLY | counts | {"system": system} | fields


def known(values):
    return [None if pd.isna(value) else value for value in values]


@settings(max_examples=25)
@given(st.lists(st.tuples(FIELDS, FIELDS, FIELDS), min_size=1, max_size=3), st.booleans())
def test_the_table_equals_the_evaluator(sets, symmetric):
    sets = [
        [
            record(system=system, task_set_id=str(number), **fields)
            for system, fields in zip(["swarm", "a", "b"], each, strict=True)
        ]
        for number, each in enumerate(sets)
    ]
    found = se.contract_gains([r for each in sets for r in each][::-1], symmetric_cost=symmetric)
    expected = [se.evaluate(swarm, rest, symmetric) for swarm, *rest in sets]
    for name in ("g_e", "c_swarm", "c_base", "g_e_c"):
        values = [getattr(c, name) for each in expected for c in each.comparisons]
        assert known(found.gains[name]) == values
    valid = [each.swarm_valid for each in expected]
    assert known(found.sets["swarm_valid"]) == valid
    assert found.swarm_valid is (False if False in valid else None if None in valid else True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"actual_cost_usd": 2}, "cost term"),
        ({"actual_cost_usd": 20}, "spending"),
        ({"actual_cost_usd": None}, "unknown cost"),
        ({"n_agent": 3}, "quality"),
        ({"test_pass_rate": 0}, "quality"),
        # Q is 68 against 65.5, but the shared input gives 68 against 70.
        (TESTS_ONLY | {"test_pass_rate": 68, "n_agent": 1}, "different inputs"),
    ],
)
def test_what_decides_the_contract(changes, cause):
    assert se.contract_gains([SWARM | changes, SUB]).gains["cause"].item() == cause


def test_the_spend_above_which_the_contract_passes():
    gains = se.contract_gains([SWARM, SUB]).gains
    assert at_spend(gains, [2, 6, 20])[0] == approx([-7.3315, -3.1077, 5.0231], abs=5e-5)
    spend = gains["passes_above_usd"].item()
    near = [record(SWARM, actual_cost_usd=spend * step) for step in (0.999, 1.001)]
    assert [se.evaluate(swarm, [record()]).swarm_valid for swarm in near] == [False, True]
    assert se.contract_gains([SWARM, plain("sub", 0)]).gains["passes_above_usd"].item() == 0


def test_repeats_are_averaged_and_add_no_tasks():
    rows = [plain("swarm", 60), plain("swarm", 80), plain("sub", 50)]
    own = se.contract_gains(rows).metrics.iloc[0]
    assert own[["quality", "quality_min", "quality_max", "repeats"]].tolist() == [70, 60, 80, 2]
    once = se.assess([plain("swarm", 70), rows[2]])
    pd.testing.assert_frame_equal(se.assess(rows).gains, once.gains)


def test_a_baseline_that_was_never_compared_is_no_pass():
    rows = [SWARM | {"actual_cost_usd": 20}, SUB, plain("strong", 99, task_set_id="other")]
    found = se.contract_gains(rows)
    assert (found.swarm_valid, found.uncompared) == (None, ["strong"])


def test_skipping_a_task_set_is_no_pass():
    rows = [SWARM | {"actual_cost_usd": 20}, SUB, SUB | {"task_set_id": "hard"}]
    found = se.contract_gains(rows)
    assert (found.swarm_valid, found.uncompared_sets) == (None, ["hard"])
    assert found.within("set-1").swarm_valid is True


def test_records_of_no_tasks_still_have_the_contracts_figures():
    result = se.assess([plain("swarm", 80, 0), plain("sub", 70, 0)])
    assert (result.verdict, result.gains["n_tasks"].item()) == ("inconclusive", 0)
    assert se.contract_of(result).gains["g_e"].item() == 10


def test_the_contract_is_unknown_without_grades():
    def contract(*scores):
        about = {"n_agent": 1, "cost_usd": 1, "scenario": ["x", "y"]}
        parts = [tries(n, s, **about) for n, s in zip(["swarm", "a", "b"], scores, strict=True)]
        return se.contract_of(assess(*parts), 10)

    assert contract([1, 1], [0, 0], [0, 0]).swarm_valid is True
    assert contract([1, 1], [0, 0], [None, None]).uncompared == ["b"]
    assert contract([1, 1], [0, 0], [None, None]).swarm_valid is None
    assert contract([1, None], [0, 1], [0, 1]).swarm_valid is None
    assert contract([0, 1], [1, 0], [None, None]).swarm_valid is False
    assert contract([None, None], [0, 0], [0, 0]) is None


def test_the_interval_is_near_newcombes():
    row = se.assess([plain("swarm", 70), plain("sub", 50)]).gains.iloc[0]
    a, b = (stats.binomtest(k, 200).proportion_ci(method="wilson") for k in (140, 100))
    down, up = np.hypot(0.7 - a.low, b.high - 0.5), np.hypot(a.high - 0.7, 0.5 - b.low)
    assert [row["low"], row["high"]] == approx([20 - 100 * down, 20 + 100 * up], abs=0.5)
    assert se.assess([SWARM, SUB]).verdict == "inconclusive"  # 10 points on 10 tasks.


@pytest.mark.parametrize("tasks", [10, 30])
def test_the_interval_covers_any_two_pass_rates(tasks):
    counts = np.arange(tasks + 1)
    ends = []
    for ours in counts:
        rows = [plain(f"{k:02}", 100 * k / tasks, tasks) for k in counts]
        # Each baseline gets the interval that a lone one has at 95%.
        with patch.object(Options, "alpha", return_value=0.05):
            gains = se.assess([plain("swarm", 100 * ours / tasks, tasks), *rows]).gains
        ends.append(gains[["low", "high"]].to_numpy().T / 100)
    low, high = np.swapaxes(ends, 0, 1)
    for a, b in product(np.linspace(0.02, 0.98, 17), repeat=2):
        chance = np.outer(stats.binom.pmf(counts, tasks, a), stats.binom.pmf(counts, tasks, b))
        assert chance[(low <= a - b) & (a - b <= high)].sum() >= 0.93


def test_gains_of_records_use_shared_inputs():
    result = se.assess([plain("swarm", 70, code_review_score=100), plain("sub", 70)])
    assert result.gains["gain"].item() == 0


def test_fewer_tasks_or_task_sets_are_no_win():
    short = se.assess([plain("swarm", 90, 100), plain("sub", 60)]).gains.iloc[0]
    assert short["verdict"] == "inconclusive" and "swarm on all the tasks of" in short["reason"]
    rows = [plain("swarm", 90), plain("sub", 60), plain("sub", 60, task_set_id="hard")]
    assert "lacks: hard" in se.assess(rows).gains["reason"].item()
    assert se.assess(rows, tasks="shared").verdict == "better"
    assert task_set_slices(se.assess(rows), ["set-1"]).verdicts["verdict"].item() == "better"


def test_rolling_errors_up_into_records_makes_no_win():
    attempts = [tries("swarm", [1] * 50 + [None] * 50), tries("single", [1, 0] * 50)]
    result = se.assess(se.to_records(pd.concat(attempts), n_agent=1))
    assert (result.verdict, result.gains["n_errors"].item()) == ("inconclusive", 50)
    assert result.systems.loc["swarm", ["quality_min", "quality_max"]].tolist() == [50, 100]


def test_records_can_count_errors_as_failures():
    result = se.assess([plain("swarm", 90), plain("sub", 90, graded_tasks=100)], errors="fail")
    assert result.gains[["gain", "verdict"]].iloc[0].tolist() == [approx(45), "better"]


def test_a_repeat_of_a_few_tasks_counts_for_those_alone():
    rows = [plain("swarm", 50), plain("swarm", 100, graded_tasks=2), plain("sub", 50)]
    own = se.assess(rows).systems.loc["swarm"]
    assert own[["quality", "quality_min"]].tolist() == approx([100 * 102 / 202, 100 * 102 / 400])


@pytest.mark.parametrize(
    ("repeats", "basis"),
    [
        ([{"actual_cost_usd": 0}], "unknown"),
        ([{"actual_cost_usd": 0, "model_tokens": 0}], "unknown"),
        ([{"actual_cost_usd": 0, "cost_basis": "exact"}], "exact"),
        ([{"actual_cost_usd": 1, "cost_basis": "estimate"}], "estimate"),
        ([{"actual_cost_usd": 1}, {"actual_cost_usd": None}], "lower_bound"),
        ([{"actual_cost_usd": 1, "graded_tasks": 159}], "lower_bound"),
    ],
)
def test_an_unsure_cost_of_a_record_earns_nothing(repeats, basis):
    result = se.assess([*(plain("swarm", 90, **each) for each in repeats), plain("sub", 50)])
    priced = basis in ("exact", "estimate")
    assert result.systems.loc["swarm", ["cost_basis", "on_frontier"]].tolist() == [basis, priced]
    assert result.gains["cost_verdict"].item() == ("dominant" if priced else "unclear")


def test_what_needs_tasks_says_so():
    with pytest.raises(se.InputError, match="needs attempts"):
        se.plan(se.assess([SWARM, SUB]))


def test_worth_shows_the_costs_of_records_without_intervals():
    found = se.worth(se.assess([SWARM, SUB]))
    own = found.systems.loc["swarm"]
    assert own["cost_per_task"] == found.assessment.systems.loc["swarm", "cost_per_task"] > 0
    assert own[["cost_per_task_low", "cost_per_success_high", "frontier_chance"]].isna().all()
    assert ".systems" in repr(found)
