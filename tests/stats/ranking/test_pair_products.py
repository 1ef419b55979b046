"""Matrix products give what taking each pair's differences gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmeval as se
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.ranking.pair_products import complete_spreads, pair_indexes
from tests.stats.ranking.test_ranking import messy


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    n_tasks=st.sampled_from([1, 2, 7, 60]),
    group_size=st.sampled_from([1, 3, 100]),
    by_sets=st.booleans(),
    levels=st.sampled_from([1, 1000]),
)
def test_complete_scores_in_groups_and_sets(seed, n_tasks, group_size, by_sets, levels):
    rng = np.random.default_rng(seed)
    scores = rng.binomial(levels, rng.random((6, 1)), (6, n_tasks)) / levels * 0.9
    scores[1], scores[2], scores[3] = scores[0], scores[0] + 0.1, 0  # Differences that do not vary.
    units = np.sort(rng.integers(n_tasks, size=n_tasks) // 3) if group_size == 3 else None
    if units is None:
        units = np.arange(n_tasks) // group_size
    sets = rng.integers(3, size=n_tasks) if by_sets else None
    first, second = pair_indexes(6)
    for theirs in (scores, np.where(rng.random(scores.shape) < 0.1, 1, scores)):
        found = complete_spreads(scores, theirs, units, sets)
        expected = paired_spread(scores[first], theirs[second], units, sets)
        np.testing.assert_allclose(found.interval(0.05), expected.interval(0.05), atol=1e-7)
        np.testing.assert_allclose(found.p_value(), expected.p_value(), atol=1e-7)


@pytest.mark.parametrize("options", [{}, {"average": "sets"}])
def test_errors_in_a_grouped_study_bound_each_gain_as_assess_does(options):
    table = messy(5, 3, "groups")
    table = table[table.groupby("task_id")["system"].transform("nunique") == 3]
    pairs = se.rank(table, **options).pairs.loc["1"]
    expected = se.assess(table, "1", resamples=100, **options).gains.loc[pairs.index]
    assert (expected["worst_gain"] < expected["gain"]).all()
    columns = ["gain", "worst_gain", "best_gain"]
    np.testing.assert_allclose(pairs[columns], expected[columns], atol=1e-9)
