"""Simulated studies whose true gains are known."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.core.options import Options

#: The candidate's ability, in log-odds: it scores about 55, 95 or 7 points.
LEVELS = {"middling": 0.3, "near ceiling": 3.6, "near floor": -3.2}
#: How far each baseline falls short of it. One is its equal, and one is ahead.
HANDICAPS = (0.7, 0.0, 0.3, -0.3)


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
