"""What must hold on any study, however small or messy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pytest import approx

import swarmeval as se
from tests.stats.studies import assess, messy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def every_table(rows):
    result = assess(rows)
    tasks = se.by_task(result)
    return [
        *(result.gains, result.systems, se.worth(result).systems, se.worth(result).acceptability()),
        *(f(result).table for f in (se.alternatives, se.reliability, se.plan)),
        *(se.slices(result).gains, tasks.failures, tasks.one_sided),
    ]


@settings(max_examples=20)
@given(messy())
def test_row_order_changes_nothing(rows):
    shuffled = rows.sample(frac=1, random_state=0)
    for ours, theirs in zip(every_table(rows), every_table(shuffled), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@settings(max_examples=20)
@given(messy())
def test_names_change_nothing(rows):
    names = {"swarm": "m", "a": "z", "b": "007"}
    ours, theirs = assess(rows), assess(rows.replace({"system": names}), candidate="m")
    for read in (lambda r: r.gains.drop(columns="reason"), lambda r: r.systems):
        renamed = read(ours).rename(names)
        pd.testing.assert_frame_equal(renamed, read(theirs).loc[renamed.index])


@given(messy(["swarm", "a"]))
def test_swapping_two_systems_negates_the_gain(rows):
    one, other = (assess(rows, candidate=name).gains.iloc[0] for name in ("swarm", "a"))
    ours = one[["gain", "low", "high", "worst_low", "best_high"]].tolist()
    theirs = (-other[["gain", "high", "low", "best_high", "worst_low"]]).tolist()
    assert ours == approx(theirs, nan_ok=True)
    mirror = {"better": "worse", "worse": "better"}
    assert other["verdict"] == mirror.get(one["verdict"], one["verdict"])
    assert (one["wins"], one["ties"]) == (other["losses"], other["ties"])
    with np.errstate(divide="ignore"):
        inverse = 1 / other[["cost_ratio", "cost_ratio_high", "cost_ratio_low"]].to_numpy(float)
    ratios = one[["cost_ratio", "cost_ratio_low", "cost_ratio_high"]].tolist()
    assert ratios == approx(list(inverse), nan_ok=True)


@given(messy())
def test_estimates_lie_within_their_intervals(rows):
    result = assess(rows)
    gains, costs = result.gains.dropna(subset="gain"), se.worth(result).systems
    assert (gains["low"] < gains["high"]).all()
    chains = [
        gains[["worst_low", "low", "gain", "high", "best_high"]],
        result.systems[["quality_min", "quality", "quality_max"]],
        result.systems[["low", "quality", "high"]],
        *(gains[[f"{n}_low", n, f"{n}_high"]] for n in ("cost_ratio", "break_even")),
        *(costs[[f"{n}_low", n, f"{n}_high"]] for n in ("cost_per_task", "cost_per_success")),
        se.alternatives(result).table[["worst_low", "low", "gain", "high", "best_high"]],
    ]
    for chain in chains:
        values = chain.to_numpy(float)
        assert not (values[:, :-1] > values[:, 1:] + 1e-6).any(), chain
