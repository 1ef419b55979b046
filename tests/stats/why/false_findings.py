"""Print how often each finding is reported where it is absent, for docs/methods.md.

Run it as `python -m tests.stats.why.false_findings`.
"""

import numpy as np
import pandas as pd

import swarmeval as se
from swarmeval.stats.why import failures, money, timing
from swarmeval.stats.why.spend import differing_factors, spend_table
from swarmeval.stats.why.system_calls import scored_positions, split_by_system
from swarmeval.tables.calls import as_calls
from tests.stats.why.traced import finish, traced


def rates(pairs, **shape):
    """The shares of simulated systems with each false finding, and with a share's true value."""
    found = {"most": [], "money": [], "spend": [], "time": [], "failures": [], "covered": []}
    for seed in range(pairs):
        attempts, calls = finish(*traced(seed, **shape))
        rng = np.random.default_rng([seed, 1])
        chance = rng.beta(1, 6, shape["tasks"])[calls["task_id"]]
        refused = calls[rng.random(len(calls)) < chance].assign(status="refused", cost_usd=0)
        refused = refused.assign(input_tokens=0, output_tokens=0, end=refused["start"])
        calls = as_calls(pd.concat([calls, refused], ignore_index=True))
        result = se.assess(attempts, resamples=100)
        systems = split_by_system(result, calls, scored_positions(result, calls))
        found["spend"].append(differing_factors(spend_table(result, systems)).any(axis=None))
        for own in systems:
            shares = money.agent_columns(own, result.options)
            waits = timing.timing(own, np.nan, result.options).agents
            signs = failures.failure_rows(result, own, failures.repeated_calls(own), None)
            found["most"].append(shares["is_costliest"].any())
            found["money"].append(shares["more_on_failures"].any())
            found["time"].append(waits["is_bottleneck"].any())
            found["failures"].append(any(sign["more_on_failures"] for sign in signs))
            found["covered"] += list((shares["share_low"] < 1 / 3) & (shares["share_high"] > 1 / 3))
    return {name: round(float(np.mean(values)), 3) for name, values in found.items()}


if __name__ == "__main__":
    for tasks, repeats, spread in [(12, 1, 0.5), (30, 3, 0.5), (30, 1, 1.5), (150, 1, 1.5)]:
        shape = {"tasks": tasks, "repeats": repeats, "spread": spread, "pass_rate": 0.75}
        print(shape, rates(200, **shape), flush=True)
