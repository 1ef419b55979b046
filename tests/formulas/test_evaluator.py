import math

import pandas as pd
import pytest
from pytest import approx

import swarmeval as se
from swarmeval.formulas.arrays import difference
from tests.stats.studies import SWARM, record


def test_the_contracts_example():
    assert se.unified_metrics(record()) == approx(
        {
            "completion": 90,
            "quality": 65.5,
            "cost_efficiency": 166.667,
            "speed": 83.333,
            "robustness": 50,
        },
        abs=5e-4,
    )
    assert (se.quality(record()), se.cost_efficiency(record())) == approx((65.5, 1000 / 6))


def test_quality_scales_the_known_weights_back_to_one():
    assert se.quality(record(code_review_score=None, user_acceptance=None)) == 70
    assert se.quality(record(user_acceptance=None)) == approx((28 + 18) / 0.7)
    assert se.quality(record(user_acceptance=0)) == approx(46)


@pytest.mark.parametrize(
    ("spend", "c_swarm", "g_e_c", "valid", "asymmetric"),
    [
        (2, 27.5, -7.3315, False, -62.7545),
        (6, 10.8333, -3.1077, False, -58.5308),
        (20, 5.0, 5.0231, True, -50.4),
    ],
)
def test_the_worked_gains(spend, c_swarm, g_e_c, valid, asymmetric):
    swarm = record(SWARM, actual_cost_usd=spend)
    both, one = (se.compare(swarm, record(), symmetric) for symmetric in (True, False))
    found = both.g_e, both.c_swarm, both.c_base, both.g_e_c, one.c_base, one.g_e_c
    assert found == approx((10, c_swarm, 6.5, g_e_c, 1, asymmetric), abs=5e-5)
    assert se.evaluate(swarm, [record()]).swarm_valid is valid
    assert se.evaluate(swarm, record(), symmetric_cost=False).swarm_valid is False


@pytest.mark.parametrize("nothing", [0, None])
def test_a_zero_or_null_denominator_is_unknown(nothing):
    empty = record(
        completed_tasks=0,
        total_tasks=0,
        recovered_failures=0,
        **dict.fromkeys(["actual_cost_usd", "actual_time_s", "total_failures"], nothing),
    )
    assert [name for name, value in se.unified_metrics(empty).items() if value is not None] == [
        "quality"
    ]
    assert se.compare(record(SWARM), empty).g_e_c is None


def test_a_known_failure_outranks_an_unknown_gain():
    swarm, unknown = record(SWARM, actual_cost_usd=20), record(actual_cost_usd=None)
    ahead = record(SWARM, system="strong", test_pass_rate=100, actual_cost_usd=None)
    assert se.evaluate(swarm, [record(), unknown]).swarm_valid is None
    assert se.evaluate(swarm, [record(), unknown, ahead]).swarm_valid is False


@pytest.mark.parametrize("score", [0.1, 33.3, 57.7, 70, 100 / 3])
def test_float_noise_is_not_a_gain(score):
    three = dict.fromkeys(["test_pass_rate", "code_review_score", "user_acceptance"], score)
    one = record(test_pass_rate=score, code_review_score=None, user_acceptance=None)
    found = se.evaluate(record(SWARM, actual_cost_usd=20, **three), [one])
    assert (found.comparisons[0].g_e, found.swarm_valid) == (0, False)


def test_infinity_is_not_float_noise():
    assert difference([math.inf, 3, 0.1 + 0.2], [3, math.inf, 0.3]).tolist() == [
        math.inf,
        -math.inf,
        0,
    ]


def test_only_a_record_is_evaluated():
    row = pd.Series(SWARM)
    for call in (se.quality, se.unified_metrics, lambda other: se.evaluate(record(), [other])):
        with pytest.raises(se.InputError, match="takes a BenchmarkRunRecord, not a Series"):
            call(row)
    with pytest.raises(se.InputError, match="True or False"):
        se.compare(record(SWARM), record(), symmetric_cost="false")


def test_no_baseline_or_another_task_set_is_an_error():
    with pytest.raises(se.InputError, match="no baselines"):
        se.evaluate(record(SWARM), [])
    with pytest.raises(se.InputError, match="'set-2'"):
        se.evaluate(record(SWARM), [record(), record(task_set_id="set-2")])


def test_the_swarm_is_not_its_own_baseline():
    swarm = record(SWARM, actual_cost_usd=20)
    with pytest.raises(se.InputError, match="among its own baselines"):
        se.evaluate(swarm, [swarm, record()])
