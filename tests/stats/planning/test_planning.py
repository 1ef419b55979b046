import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import swarmeval as se
from tests.stats.studies import assess, tries

RNG = np.random.default_rng(0)
#: Two systems, 150 tasks and 3 repeats.
SCORES = 0.5 + RNG.uniform(-0.2, 0.2, (2, 150, 1)) + RNG.uniform(-0.25, 0.25, (2, 150, 3))
GAPS = (SCORES[0] - SCORES[1]).mean(axis=-1)
WITHIN = SCORES.var(axis=-1, ddof=1).mean(axis=-1).sum()


@pytest.fixture(scope="module")
def pilot():
    swarm, single = SCORES.tolist()
    return assess(tries("swarm", swarm, cost_usd=2), tries("single", single, cost_usd=1))


def t_power(gain, tasks, variance=None):
    shift = gain / 100 * np.sqrt(tasks / (variance or GAPS.var(ddof=1)))
    return stats.nct.sf(stats.t.isf(0.025, tasks - 1), tasks - 1, shift)


@pytest.mark.parametrize(("gain", "power"), [(2, 0.8), (-3, 0.9)])
def test_more_tasks_reach_the_power_of_a_t_test(pilot, gain, power):
    found = se.plan(pilot, gain, power)
    row = found.table.iloc[0]
    needed = optimize.brentq(lambda n: t_power(abs(gain), n) - power, 150, 3000)
    assert 150 + row["more_tasks"] == approx(needed, abs=2)
    assert row["more_tasks_usd"] == approx(row["more_tasks"] * 3 * (2 + 1))
    assert row["aim"] == ("better" if gain > 0 else "worse")
    assert found.power_at("single", [300]) == approx([t_power(abs(gain), 300)], abs=0.005)


def test_the_noise_splits_as_in_an_analysis_of_variance(pilot):
    row = se.plan(pilot).table.iloc[0]
    share = WITHIN / 3 / GAPS.var(ddof=1)
    assert row[["repeat_share", "task_share"]].tolist() == approx([share, 1 - share])
    assert t_power(row["detectable_gain"], 150) == approx(0.8, abs=0.005)


def test_repeats_remove_only_their_own_noise(pilot):
    between = GAPS.var(ddof=1) - WITHIN / 3
    needed = next(n for n in range(3, 99) if t_power(4.1, 150, between + WITHIN / n) >= 0.8)
    row = se.plan(pilot, 4.1).table.iloc[0]
    assert row["more_repeats"] == needed - 3 > 0
    assert row["more_repeats_usd"] == approx((needed - 3) * 150 * (2 + 1))
    assert row["cheaper"] == min(["tasks", "repeats"], key=lambda way: row[f"more_{way}_usd"])
    assert se.plan(pilot, 1).table[["more_repeats", "cheaper"]].iloc[0].tolist() == [
        np.inf,
        "tasks",
    ]


def test_a_gain_of_zero_plans_for_a_tie(pilot):
    row = se.plan(pilot, 0).table.iloc[0]
    needed = GAPS.var(ddof=1) * ((stats.norm.isf(0.025) + stats.norm.isf(0.1)) / 0.02) ** 2
    assert (row["aim"], 150 + row["more_tasks"]) == ("equivalent", approx(needed, abs=3))


def test_a_pilot_with_one_difference_does_not_promise_too_much():
    result = assess(tries("swarm", [1] + [1, 0] * 50), tries("single", [0] + [1, 0] * 50))
    # A gain of 8 points on passes and fails needs a variance of at least 0.08 × 0.92.
    least = (stats.norm.isf(0.025) + stats.norm.isf(0.2)) ** 2 * 0.08 * 0.92 / 0.08**2
    assert se.plan(result, 8).power_at("single", [least]) <= 0.8


def test_reruns_are_priced_and_single_tries_say_nothing_of_repeats():
    swarm = tries("swarm", [1, 0, 1, None, None, 1], cost_usd=2)
    row = se.plan(assess(swarm, tries("single", [0, 1, 1, 0, 0], cost_usd=1))).table.iloc[0]
    assert row[["reruns", "reruns_usd"]].tolist() == [3, 2 * 2 + 1]
    assert row[["repeat_share", "more_repeats"]].isna().all()


def test_one_task_gives_no_plan_and_bad_input_an_error():
    result = assess(tries("swarm", [1]), tries("single", [0]))
    assert np.isnan(se.plan(result).power_at("single", [50])).all()
    with pytest.raises(se.InputError, match="Unknown baseline"):
        se.plan(result).power_at("chain", [50])
    with pytest.raises(se.InputError, match="power is 80"):
        se.plan(result, power=80)


def test_the_tasks_that_reruns_bring_back_are_not_added_again():
    ours, theirs = [1] * 18 + [0] * 12, [1] * 15 + [0] * 15
    whole, gappy = (
        se.plan(assess(tries("swarm", ours + more), tries("single", theirs))).table.iloc[0]
        for more in ([], [1] * 10)
    )
    assert (gappy["reruns"], gappy["more_tasks"]) == (10, whole["more_tasks"] - 10)
    assert gappy["total_tasks"] == whole["total_tasks"] == 30 + whole["more_tasks"]


def test_an_open_comparison_is_planned_for_any_verdict():
    # Either "better" or "equivalent" may come of a true gain of 0.8 points.
    counts = np.array([62, 52, 1102])
    ours, theirs = np.repeat([1, 0, 1], counts), np.repeat([0, 1, 1], counts)
    plan = se.plan(assess(tries("swarm", list(ours)), tries("single", list(theirs))))
    tasks = int(plan.table["total_tasks"].item())
    wins, losses, _ = np.random.default_rng(0).multinomial(tasks, counts / 1216, 20_000).T
    mean = (wins - losses) / tasks
    half = 1.96 * np.sqrt(((wins + losses) / tasks - mean**2) / tasks)
    decided = (np.abs(mean) > half) | (np.abs(mean) + half < 0.02)
    assert decided.mean() == approx(0.8, abs=0.02)


def test_a_few_repeated_tasks_do_not_add_to_the_missing_attempts():
    rows = [{"system": "swarm", "task_id": n, "repeat": 0, "score": n % 2} for n in range(200)]
    rows += [{"system": "single", "task_id": n, "repeat": 0, "score": n % 2} for n in range(100)]
    rows += [row | {"repeat": 1} for row in rows if row["task_id"] < 10]
    assert se.plan(se.assess(rows, resamples=100)).table.loc["single", "reruns"] == 100
