"""Of baselines with the same quality, the one that a report names is the cheapest."""

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.stats.core.comparison.frontier import better_buy
from swarmeval.views.verdict_sentences import comparison


@pytest.mark.parametrize("cheapest", ["a", "b", "c"])
def test_the_cheapest_of_equal_baselines_is_the_best(cheapest):
    costs = {"crew": 8.0, "a": 4.0, "b": 4.0, "c": 4.0} | {cheapest: 1.0}
    rows = []
    for shift, (system, cost) in enumerate(costs.items()):
        for task in range(12):
            passed = (task + shift) % 3 > 0
            rows.append({"system": system, "task_id": task, "passed": passed, "cost_usd": cost})
    result = se.assess(pd.DataFrame(rows), candidate="crew")

    sentence = comparison("crew", result.gains, result.options)
    assert f"the best baseline, {cheapest}:" in sentence
    assert "8.0× the cost" in sentence
    assert better_buy(result.systems, "crew") == [cheapest]
