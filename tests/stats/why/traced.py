"""Simulated studies with calls, in which a test can plant a finding."""

import numpy as np
import pandas as pd

import swarmeval as se

AGENTS = ("planner", "coder", "reviewer")


def traced(seed=0, tasks=60, repeats=2, spread=0.5, pass_rate=0.6):
    """Attempts and calls of two like systems, whose three like agents take turns.

    Hard tasks fail more and make every call longer, so that tries at one task are related.
    """
    rng = np.random.default_rng(seed)
    key = ["system", "task_id", "repeat"]
    levels = [["swarm", "single"], range(tasks), range(1, repeats + 1)]
    attempts = pd.MultiIndex.from_product(levels, names=key).to_frame(index=False)
    hardness = rng.normal(size=tasks)
    odds = pass_rate / (1 - pass_rate) * np.exp(-hardness[attempts["task_id"]])
    attempts["passed"] = rng.random(len(attempts)) < odds / (1 + odds)

    calls = attempts.merge(pd.DataFrame({"agent": AGENTS, "turn": range(3)}), how="cross")
    habit = rng.normal(0, spread / 2, (tasks, 3))[calls["task_id"], calls["turn"]]
    size = rng.lognormal(0.5 * hardness[calls["task_id"]] + habit, spread)
    calls["input_tokens"] = np.ceil(1000 * size)
    calls["output_tokens"] = np.ceil(100 * size * rng.uniform(0.5, 1.5, len(calls)))
    calls["model"] = "big"
    calls["seconds"] = size
    calls["request"] = calls["turn"]
    return attempts, calls


def finish(attempts, calls):
    """Lay the calls end to end, price them, and give each attempt the sum."""
    key = ["system", "task_id", "repeat"]
    calls = calls.copy()
    if "end" not in calls:
        calls["end"] = calls.groupby(key)["seconds"].cumsum()
        calls["start"] = calls.groupby(key)["end"].shift(fill_value=0)
    rate = calls["model"].map({"big": 10e-6, "small": 1e-6})
    calls["cost_usd"] = rate * (calls["input_tokens"] + 4 * calls["output_tokens"])
    sums = calls.groupby(key)[["cost_usd", "input_tokens", "output_tokens"]].sum()
    return attempts.join(sums, on=key), calls


def diagnosed(attempts, calls, **options):
    attempts, calls = finish(attempts, calls)
    return se.diagnose(se.assess(attempts, resamples=100), calls, **options)
