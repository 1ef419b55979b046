"""Check the intervals of gain, and the planner's power, on simulated studies."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.core.intervals.means import paired_spread, t_critical
from swarmeval.stats.core.options import Options
from swarmeval.stats.planning.plan import plan
from swarmeval.stats.simulation.world import LEVELS, World


def coverage(studies: int = 4_000, seed: int = 0) -> pd.DataFrame:
    """For each design, how often all intervals cover, and their width against Šidák's paired t."""
    sizes = [(10, None), (30, None), (200, None), (30, 10), (200, 10), (200, 30)]
    rng = np.random.default_rng(seed)
    rows = []
    for (tasks, groups), repeats, baselines, level, binary in product(
        sizes, (1, 3), (1, 4), LEVELS, (True, False)
    ):
        world = World(tasks, repeats, baselines, level, binary, groups)
        scores = world.scores(rng, studies)
        low, high = world.intervals(scores)
        gaps = (scores[:, :1] - scores[:, 1:]).mean(axis=-1)
        critical = t_critical(tasks - 1, Options().alpha(world.baselines))
        plain = 2 * critical * gaps.std(axis=-1, ddof=1) / np.sqrt(tasks)
        covered = ((low <= world.true_gains) & (world.true_gains <= high)).all(axis=-1)
        design = {name: getattr(world, name) for name in World.__dataclass_fields__}
        rows.append(
            design | {"coverage": covered.mean(), "width": (high - low).mean() / plain.mean()}
        )
    return pd.DataFrame(rows)


def collapse_coverage(studies: int = 4_000, seed: int = 0) -> pd.DataFrame:
    """Coverage of the gain when both score about 80, but the candidate rarely collapses to 0.

    `spread` is the standard deviation of the other differences, in points. Each figure is the
    least over studies that expect 0.5 to 6 collapses.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for tasks, spread in product((50, 100, 200), (1, 3, 10)):
        theirs = np.full((studies, tasks), 0.8)
        noise = spread / 100 * np.sqrt(3) * rng.uniform(-1, 1, theirs.shape)
        luck, covered = rng.random(theirs.shape), []
        for chance in np.array([0.5, 1, 2, 2.5, 3, 4, 6]) / tasks:
            ours = np.where(luck < chance, 0, theirs + noise)
            low, high = paired_spread(ours, theirs, np.arange(tasks)).interval(Options().alpha(1))
            covered.append(((low <= -0.8 * chance) & (high >= -0.8 * chance)).mean())
        rows.append({"tasks": tasks, "spread": spread, "coverage": min(covered)})
    return pd.DataFrame(rows)


def planned_power(pilots: int = 40, studies: int = 100, seed: int = 0) -> pd.DataFrame:
    """How often a study of the size that `plan` gives for 80% power shows the true gain."""
    rng = np.random.default_rng(seed)
    designs = [
        (World(30), "tasks"),
        (World(30, repeats=3, baselines=4), "tasks"),
        (World(50, level="near ceiling"), "tasks"),
        (World(20, binary=False), "tasks"),
        (World(50, repeats=2), "repeats"),
    ]
    rows = []
    for world, way in designs:
        shown = []
        for _ in range(pilots):
            pilot = assess(world.attempts(rng), resamples=100)
            more = plan(pilot, gain=100 * world.true_gains[0]).table[f"more_{way}"].iloc[0]
            if np.isfinite(more):
                larger = replace(world, **{way: getattr(world, way) + int(more)})
                shown.append((larger.intervals(larger.scores(rng, studies))[0][:, 0] > 0).mean())
        design = {name: getattr(world, name) for name in World.__dataclass_fields__}
        rows.append(design | {"more": way, "power": np.mean(shown)})
    return pd.DataFrame(rows).drop(columns="groups")
