"""`diagnose` as the calls grow."""

import numpy as np
import pandas as pd
from harness import case

import swarmeval as se


def study(n_calls):
    """A simulated study of 5 systems, with 10 calls by 5 agents in each attempt, in mixed order."""
    rng = np.random.default_rng(0)
    systems = ["swarm", *(f"system {number}" for number in range(4))]
    key = ["system", "task_id", "repeat"]
    levels = [systems, [f"task {number}" for number in range(n_calls // 100)], [1, 2]]
    attempts = pd.MultiIndex.from_product(levels, names=key).to_frame(index=False)
    calls = attempts.loc[attempts.index.repeat(10)].reset_index(drop=True)
    calls["agent"] = rng.choice([f"agent {number}" for number in range(5)], n_calls)
    calls["model"] = rng.choice(["large", "small"], n_calls)
    calls["start"] = rng.uniform(0, 60, n_calls)
    calls["end"] = calls["start"] + rng.lognormal(2, 0.5, n_calls)
    calls["input_tokens"], calls["output_tokens"] = rng.integers(100, 5000, (2, n_calls))
    rate = np.where(calls["model"] == "large", 1e-5, 1e-6)
    calls["cost_usd"] = rate * (calls["input_tokens"] + 4 * calls["output_tokens"])
    calls["request"] = rng.integers(20, size=n_calls).astype(str)
    attempts["cost_usd"] = calls["cost_usd"].to_numpy().reshape(-1, 10).sum(axis=1)
    attempts["passed"] = rng.random(len(attempts)) < 0.6
    return se.assess(attempts), se.load_calls(calls.sample(frac=1, random_state=0))


@case("`diagnose`, 1,000,000 calls", beside="100,000 calls", target=1 / 12)
def _(folder):
    large, small = study(1_000_000), study(100_000)
    return lambda: se.diagnose(*large), lambda: se.diagnose(*small)
