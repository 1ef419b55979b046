"""The quick form of the simulation. Each bound allows for the noise of so few studies."""

import numpy as np
import pytest
from pytest import approx

import swarmeval as se
from swarmeval.stats import simulation
from swarmeval.stats.core.intervals import means as intervals
from swarmeval.stats.simulation import World


def test_the_intervals_cover_and_are_not_wide():
    cells = simulation.coverage(studies=200)
    by_design = cells.fillna(0).groupby(["tasks", "groups", "level", "binary"])["coverage"].mean()
    assert len(cells) == 144 and by_design.min() >= 0.93
    assert (
        cells.query("tasks == 200 and groups != groups and level == 'middling'").width.max() < 1.1
    )


def test_the_simulation_catches_a_plain_t_interval(monkeypatch):
    world = World(10, level="near ceiling")
    scores = world.scores(np.random.default_rng(0), 1_000)

    def covered():
        low, high = world.intervals(scores)
        return ((low <= world.true_gains) & (world.true_gains <= high)).mean()

    assert covered() >= 0.93
    monkeypatch.setattr(intervals, "FADE", {0: 0.0})
    monkeypatch.setattr(intervals, "UNSEEN", 0.0)
    assert covered() < 0.8


@pytest.mark.parametrize("world", [World(30, 3, 4, groups=10), World(40, binary=False)])
def test_it_simulates_what_assess_does_around_the_stated_truth(world):
    gains = se.assess(world.attempts(np.random.default_rng(0))).gains
    low, high = world.intervals(world.scores(np.random.default_rng(0), 1))
    assert approx(100 * np.concatenate([low, high])) == gains[["low", "high"]].to_numpy().T
    means = world.scores(np.random.default_rng(1), 3_000).mean(axis=(0, 2, 3))
    assert means == approx(world.true_scores, abs=0.005)


def test_cost_ratios_cover_alone_and_in_slices():
    found = simulation.cost_coverage(1_500, [(30, 1), (30, 12)])
    assert found.query("slices == 1")["coverage"].min() >= 0.92
    assert found["coverage"].min() >= 0.89


def test_prices_cover():
    assert simulation.price_coverage(120, [100]).drop(columns="tasks").min(axis=None) >= 0.9


def test_plans_reach_their_power():
    assert simulation.planned_power(pilots=25, studies=40)["power"].mean() == approx(0.8, abs=0.05)


def test_steady_partial_credit_does_not_rule_out_a_rare_collapse():
    assert simulation.collapse_coverage(studies=400)["coverage"].min() >= 0.88
