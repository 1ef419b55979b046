"""Leaderboards, on simulated studies. `evalstats` comes with the `bench` extra."""

from itertools import combinations

import numpy as np
import pandas as pd
from harness import case, write_attempts
from scipy import stats

import swarmeval as se


def beside_scipy(name, error_share, target):
    @case(name, beside="a loop of `scipy.stats.ttest_rel`", target=target)
    def _(folder):
        table = pd.read_csv(write_attempts(100, 2_000), dtype={"task_id": str, "passed": float})
        is_error = np.random.default_rng(0).random(len(table)) < error_share
        table["passed"] = table["passed"].mask(is_error)
        scores = table["passed"].to_numpy().reshape(100, -1)  # Arranging them is not timed.
        policy = "omit" if error_share else "propagate"
        return (
            lambda: se.rank(table),
            lambda: [stats.ttest_rel(a, b, nan_policy=policy) for a, b in combinations(scores, 2)],
        )


beside_scipy("`rank`, 100 × 2,000", 0, 10)
beside_scipy("`rank`, 100 × 2,000, 1% errors", 0.01, 10)


def by_design(name, column, values, **options):
    """The loop knows neither groups nor weights, so it does less, and these have no target."""

    @case(name, beside="a loop of `scipy.stats.ttest_rel`")
    def _(folder):
        table = pd.read_csv(write_attempts(100, 2_000))
        table[column] = values(table["task_id"]).astype(str)
        scores = table["passed"].to_numpy(float).reshape(100, -1)
        return (
            lambda: se.rank(table, **options),
            lambda: [stats.ttest_rel(a, b) for a, b in combinations(scores, 2)],
        )


by_design("`rank`, 100 × 2,000 in 500 groups", "group", lambda task: task // 4)
by_design(
    "`rank`, 100 × 2,000 over 5 sets", "task_set_id", lambda task: task // 450, average="sets"
)


@case("`rank`, 20 × 2,000", beside="`evalstats.compare`, quality alone", target=10, rounds=1)
def _(folder):
    import evalstats

    table = pd.read_csv(write_attempts(20, 2_000), dtype={"task_id": str})
    names = {"system": "model", "task_id": "item", "passed": "score"}
    theirs = table[list(names)].rename(columns=names).astype({"score": float})
    return (
        lambda: se.rank(table),
        lambda: evalstats.compare(evalstats.load_from(theirs), factors="model"),
    )
