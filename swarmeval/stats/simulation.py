"""Check the intervals and the planner on simulated studies whose truth is known.

`python -m swarmeval.stats.simulation` prints the tables in docs/methods.md. All data is simulated.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment import assess
from swarmeval.stats.core.intervals import known_mean, paired_spread, t_critical
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.ratios import RatioMargins, ratio_of_totals
from swarmeval.stats.planning import plan
from swarmeval.stats.rank_simulation import rank_table
from swarmeval.stats.worth import own_costs

#: The candidate's ability, in log-odds: it scores about 55, 95 or 7 points.
LEVELS = {"middling": 0.3, "near ceiling": 3.6, "near floor": -3.2}
#: How far each baseline falls short of it. One is its equal, and one is ahead.
HANDICAPS = (0.7, 0.0, 0.3, -0.3)
#: For `cost_claims`: first equal costs with heavy tails, then real savings.
COST_DESIGNS = (
    *((1.0, 2.0, 2.0), (1.0, 2.0, 0.5), (1.0, 2.0, 0.0), (1.0, 1.0, 0.0)),
    *((0.8, 0.5, 0.5), (0.7, 1.0, 1.0), (0.7, 1.0, 0.0), (0.2, 2.0, 2.0)),
)
#: For `false_claims`: which of the candidate's attempts are hidden, how, and what share of them.
GAP_PATTERNS = {
    "random errors": ("random", "error", 0.15),
    "failures become errors": ("failed", "error", 0.15),
    "failures are not run": ("failed", "not run", 0.15),
    "the most costly become errors": ("costly", "error", 0.15),
    "the most costly few lack a cost": ("costly", "no cost", 0.03),
    "the most costly fifth lack a cost": ("costly", "no cost", 0.2),
    "the most costly third lack a cost": ("costly", "no cost", 0.33),
    "the most costly are not run": ("costly", "not run", 0.15),
}

_PRICES = ("break_even", "cost_per_success")


@dataclass(frozen=True)
class World:
    """Tasks differ in difficulty, systems differ on each task or group, and repeats are noisy."""

    tasks: int
    repeats: int = 1
    baselines: int = 1
    level: str = "middling"
    binary: bool = True
    groups: int | None = None

    @cached_property
    def units(self) -> Any:
        """Each task's group. The largest group is about three times the smallest."""
        if self.groups is None:
            return np.arange(self.tasks)
        sizes = np.linspace(1, 3, self.groups)
        return np.searchsorted(
            sizes.cumsum() / sizes.sum(), (np.arange(self.tasks) + 0.5) / self.tasks
        )

    @property
    def _ability(self) -> Floats:
        return floats(LEVELS[self.level] - np.array([0, *HANDICAPS[: self.baselines]]))

    @property
    def true_gains(self) -> Floats:
        return floats(self.true_scores[0] - self.true_scores[1:])

    @property
    def true_scores(self) -> Floats:
        """By Gauss-Hermite quadrature over the normal effects that `scores` draws."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(80)
        group_spread = 0.7 if self.groups else 0
        spread = np.sqrt(1.0**2 + 0.5**2 + group_spread**2)
        return floats(expit(self._ability[:, None] + spread * nodes) @ weights / weights.sum())

    def scores(self, rng: np.random.Generator, studies: int) -> Floats:
        """An array of (studies, systems, tasks, repeats)."""
        shape = (studies, self.baselines + 1, self.tasks)
        odds = self._ability[:, None] + rng.normal(0, 1, (studies, 1, self.tasks))
        odds += rng.normal(0, 0.5, shape)
        if self.groups:
            odds += rng.normal(0, 0.7, (*shape[:2], self.groups))[..., self.units]
        chance = np.broadcast_to(expit(odds)[..., None], (*shape, self.repeats))
        return floats(
            rng.binomial(1, chance) if self.binary else rng.beta(8 * chance, 8 - 8 * chance)
        )

    def attempts(self, rng: np.random.Generator) -> pd.DataFrame:
        """One study as an attempts table, in which the candidate is "swarm"."""
        scores = self.scores(rng, 1)[0]
        system, task, repeat = (axis.ravel() for axis in np.indices(scores.shape))
        names = np.array(["swarm", *(f"baseline {n + 1}" for n in range(self.baselines))])
        table = {"system": names[system], "task_id": task.astype(str), "repeat": repeat + 1}
        groups = {"group": self.units[task].astype(str)} if self.groups else {}
        return pd.DataFrame(table | groups | {"score": scores.ravel(), "simulated": True})

    def intervals(self, scores: Floats) -> tuple[Floats, Floats]:
        """The intervals of `assess`, for many studies at once."""
        means = scores.mean(axis=-1)
        spread = paired_spread(means[:, :1], means[:, 1:], self.units)
        return spread.interval(Options().alpha(self.baselines))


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


def cost_coverage(
    studies: int = 2_000,
    sizes: Iterable[tuple[int, int]] = ((30, 1), (200, 1), (10, 12), (30, 12), (30, 100)),
    seed: int = 0,
) -> pd.DataFrame:
    """How often all cost-ratio intervals cover, for (tasks per slice, slices).

    The candidate's cost is log-normal with σ = 1. Slices are independent, so a family's coverage
    is that of one slice to the power of their number.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for (tasks, slices), baseline in product(sizes, ("independent", "correlated", "fixed")):
        covered = []
        for batch in range(max(studies, studies * slices // 4) // 100):
            noise = rng.normal(size=(2, 100, tasks))
            mix = {"independent": noise[1], "correlated": 0.6 * noise[0] + 0.8 * noise[1]}
            ours, theirs = 3 * np.exp(noise[0]), np.exp(mix.get(baseline, 0 * noise[0] + 0.5))
            df, alpha = np.full(100, tasks - 1.0), Options().alpha(slices)
            found = ratio_of_totals(ours, theirs, df, alpha, max(2_000 // slices, 500), batch)
            covered.append(((found.low <= 3) & (found.high >= 3)).mean())
        design = {"tasks": tasks, "slices": slices, "baseline": baseline}
        rows.append(design | {"coverage": np.mean(covered) ** slices})
    return pd.DataFrame(rows)


def cost_claims(
    studies: int = 4_000,
    sizes: Iterable[int] = (30, 100, 300),
    designs: Iterable[tuple[float, float, float]] = COST_DESIGNS,
    seed: int = 0,
) -> pd.DataFrame:
    """How often the interval says that the candidate costs less, and that it costs more.

    A design is the true cost ratio, then σ of the candidate's and the baseline's log-normal costs.
    At a ratio of 1, every claim is false.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for (times, our_sigma, their_sigma), tasks in product(designs, sizes):
        ours = times * rng.lognormal(-(our_sigma**2) / 2, our_sigma, (studies, tasks))
        theirs = rng.lognormal(-(their_sigma**2) / 2, their_sigma, (studies, tasks))
        df = np.full(studies, tasks - 1.0)
        margins = RatioMargins.of(ours, theirs, df, Options().alpha(1), 1_000, seed)
        found = margins.interval(ours, theirs)
        no_allowance = replace(margins, unseen_below=floats(0), unseen_above=floats(0))
        plain = no_allowance.interval(ours, theirs)
        rows.append(
            {
                "ratio": times,
                "candidate_sigma": our_sigma,
                "baseline_sigma": their_sigma,
                "tasks": tasks,
                "costs_less": (found.high < 1).mean(),
                "costs_more": (found.low > 1).mean(),
                "either_by_bootstrap_alone": ((plain.high < 1) | (plain.low > 1)).mean(),
            }
        )
    return pd.DataFrame(rows)


def tie_with_gaps(rng: np.random.Generator, pattern: str, tasks: int, sigma: float) -> pd.DataFrame:
    """A study of two equal systems, in which some of the candidate's results are hidden.

    `pattern` is one of `GAP_PATTERNS`. Costs are log-normal with this σ.
    """
    table = World(tasks).attempts(rng)
    ours = (table["system"] == "swarm").to_numpy()
    table["score"] = floats(rng.random(len(table)) < 0.6)
    table["cost_usd"] = cost = rng.lognormal(0, sigma, len(table))
    luck = rng.random(len(table))
    # Each pattern hides the candidate's attempts that rank highest, up to a share of them all.
    rank_by = {"random": luck, "failed": luck - floats(table["score"]), "costly": cost}
    which, what, share = GAP_PATTERNS[pattern]
    hidden = ours & (rank_by[which] > np.quantile(rank_by[which][ours], 1 - share))
    if what == "not run":
        return table[~hidden]
    if what == "error":
        table.loc[hidden, ["score", "cost_usd"]] = np.nan, 0.0
    else:
        table.loc[hidden, "cost_usd"] = np.nan
    return table


def false_claims(
    studies: int = 400,
    patterns: Iterable[str] = GAP_PATTERNS,
    sigmas: Iterable[float] = (0.5, 1.0, 2.0),
    seed: int = 0,
) -> pd.DataFrame:
    """How often `assess` gives a win, or a lower cost, to one of two equal systems on 100 tasks."""
    rng = np.random.default_rng(seed)
    rows = []
    for pattern, sigma in product(patterns, sigmas):
        tables = (tie_with_gaps(rng, pattern, 100, sigma) for _ in range(studies))
        gains = pd.concat(assess(table, resamples=500).gains for table in tables)
        rows.append(
            {
                "pattern": pattern,
                "sigma": sigma,
                "better": (gains["verdict"] == "better").mean(),
                "costs_less": (gains["cost_ratio_high"] < 1).mean(),
            }
        )
    return pd.DataFrame(rows)


def price_coverage(
    studies: int = 1_000, sizes: Iterable[int] = (30, 200), seed: int = 0
) -> pd.DataFrame:
    """How often the intervals of the break-even value and of the cost per success cover.

    Costs are log-normal with σ = 1, and a failure costs twice as much as a success. A break-even
    value counts only in the studies that report one.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for tasks in sizes:
        world = World(tasks)
        quality = world.true_scores
        cost = np.array([3, 1]) * (2 - quality) * np.exp(0.5)
        truth = [(cost[0] - cost[1]) / world.true_gains[0], cost[0] / quality[0]]
        ends = []
        for _ in range(studies):
            table = world.attempts(rng)
            price = np.where(table["system"] == "swarm", 3, 1) * (2 - table["score"])
            table["cost_usd"] = price * rng.lognormal(size=len(table))
            result = assess(table, resamples=500)
            found = {**result.gains.iloc[0], **pd.DataFrame(own_costs(result)).iloc[0]}
            lows = [found[f"{name}_low"] for name in _PRICES]
            highs = [found[f"{name}_high"] for name in _PRICES]
            ends.append([lows, highs])
        low, high = floats(ends).transpose(1, 2, 0)
        covered = (low <= floats(truth)[:, None]) & (floats(truth)[:, None] <= high)
        shares = known_mean(np.where(np.isnan(low), np.nan, covered))
        rows.append({"tasks": tasks, **dict(zip(_PRICES, shares, strict=True))})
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


def main() -> None:
    """Print every table."""
    cells = coverage().fillna({"groups": 0}).astype({"groups": int})
    worst = cells.pivot_table("coverage", ["groups", "tasks"], ["level", "binary"], "min")
    widths = cells.query("tasks == 200 and groups == 0 and level == 'middling'")
    tables = {
        "Least coverage over 1 and 3 repeats, 1 and 4 baselines": worst,
        "Width against Šidák's paired t": widths.drop(columns=["groups", "coverage"]),
        "Least coverage with rare collapses": collapse_coverage(),
        "Least coverage of all ranks, and their greatest width against Holm's": rank_table(),
        "Coverage of the cost ratio": cost_coverage(),
        "Claims about cost": cost_claims(),
        "False claims under a true tie": false_claims(),
        "Coverage of prices": price_coverage(),
        "Power reached when planning for 80%": planned_power(pilots=200),
    }
    for title, table in tables.items():
        print(f"{title} (simulated)\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
