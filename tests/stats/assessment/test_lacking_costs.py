"""What a task with no row would have cost is unknown, unless it was left out by design."""

import numpy as np
import pandas as pd
from pytest import approx

import swarmeval as se
from swarmeval.stats.assessment import gates


def study(ours, theirs):
    """Attempts that all pass, with these costs. NaN is a task with no row."""
    costs = {"swarm": ours, "single": theirs}
    parts = [
        pd.DataFrame({"system": name, "task_id": range(len(cost)), "score": 1, "cost_usd": cost})
        for name, cost in costs.items()
    ]
    return pd.concat(parts, ignore_index=True).dropna()


def test_a_lacking_task_is_bounded_like_a_missing_cost():
    table = study([1] * 8 + [5, np.nan], [2] * 10)
    result = se.assess(table)
    own, pair = result.systems.loc["swarm"], result.gains.loc["single"]
    assert list(own[["cost_per_task", "cost_min", "cost_max"]]) == approx([13 / 9, 1.3, 1.8])
    ratios = pair[["cost_ratio", "cost_ratio_min", "cost_ratio_max"]]
    assert list(ratios) == approx([13 / 18, 0.65, 0.9])
    assert (pair["n_cost_tasks"], pair["n_incomplete_costs"]) == (9, 1)
    assert not gates.within_cost(result, 1.5) and not gates.within_cost_ratio(result, 0.8)

    shared = result.but(tasks="shared")
    assert gates.within_cost(shared, 1.5) and gates.within_cost_ratio(shared, 0.8)


def test_one_lacking_task_in_many_blocks_nothing():
    result = se.assess(study([1] * 499 + [np.nan], [2] * 500))
    assert result.gains["cost_verdict"].item() == "dominant"


def test_repeats_do_not_hide_that_over_a_fifth_of_the_tasks_are_lacking():
    once = study([1] * 7 + [np.nan] * 3, [2] * 10)
    result = se.assess(pd.concat([once.assign(repeat=number) for number in range(5)]))
    assert result.systems.loc["swarm", "cost_max"] == np.inf


def test_losing_the_most_costly_tasks_does_not_make_a_tie_look_cheaper():
    rng, cheaper = np.random.default_rng(0), 0
    for sigma in [0.5, 1, 2] * 14:
        ours, theirs = rng.lognormal(0, sigma, (2, 100))
        ours[ours > np.quantile(ours, 0.85)] = np.nan
        result = se.assess(study(ours, theirs), resamples=300)
        cheaper += result.gains["cost_ratio_high"].item() < 1
    assert cheaper <= 3
